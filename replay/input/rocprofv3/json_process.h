/*
 * One process in rocprofv3's JSON. Its records refer to tables of names by number, so a first pass
 * reads the tables. That pass stops at the records, unless the keys have been reordered.
 */
#ifndef ROCM_LTTNG_INPUT_ROCPROFV3_JSON_PROCESS_H
#define ROCM_LTTNG_INPUT_ROCPROFV3_JSON_PROCESS_H

#include "replay/base/id_map.h"
#include "replay/input/json_stream.h"
#include "replay/input/rocprofv3/rocprofv3_record.h"

#define TOP_KEY "rocprofiler-sdk-tool"
#define PROCESS "/" TOP_KEY "/#"

enum {
    AGENT_TYPE_CPU = 1,
    AGENT_TYPE_GPU = 2,
};

struct json_symbol {
    const char *name, *mangled;
    int64_t code_object_id;
    uint32_t sgprs, arch_vgprs, accum_vgprs, private_segment_size, group_segment_size;
};

/* rocprofv3 writes one process to a file, but a user may have joined the lists of several. */
struct json_process {
    struct rocprofv3_mapper *mapper;
    unsigned wanted, seen; /* Positions in the list of processes, from 1. */
    unsigned tables_seen;  /* A bit for each of `table_keys`. */
    bool is_other_host;
    const struct origin *origin;
    int64_t pid;

    /* Each map's objects are `const char *`, but for the agents and the symbols. */
    struct id_map kinds, operations, counters, renames, instructions, agents, symbols;
    int64_t kind_count, instruction_count;
    int32_t agent_counts[AGENT_TYPE_GPU + 1];
    GStringChunk *texts;
    size_t tables_size;

    GString *args;
    char table[64]; /* The key of the list that is being read. */
    int64_t row;
};

/* Borrows the mapper and the origin. `wanted` is the position in the list of processes, from 1. */
struct json_process *json_process_create(struct rocprofv3_mapper *mapper, unsigned wanted,
                                         const struct origin *origin);
void json_process_destroy(struct json_process *process);

/* Fills the tables, and stores the info events of the node, the process and its GPUs. */
int json_process_read_tables(struct json_process *process, const char *path,
                             struct progress *progress, struct error *error);

/* Every pass routes the start of each process here. It stops the pass after the wanted one. */
json_handler json_process_see_start;

/* An id is written as {"handle": N} or as a plain number. */
static inline int64_t handle_of(const struct json_node *object, const char *key)
{
    const struct json_node *member = json_node_get(object, key);
    return json_node_number(member, "handle", json_node_scaled(member, 0, EVENT_UNKNOWN));
}

static inline const char *find_text(const struct id_map *map, int64_t id)
{
    const char *const *text = id_map_find(map, id);
    return text ? *text : NULL;
}

static inline int64_t operation_id(int64_t kind, int64_t operation)
{
    return (int64_t)((uint64_t)kind << 32 ^ (uint64_t)operation);
}

#endif
