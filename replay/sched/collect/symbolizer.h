/*
 * Names the functions at sampled addresses. While the program runs, an address becomes a file and
 * an offset, and the file is held open. Its symbols are read only after the program has ended.
 */
#ifndef ROCM_LTTNG_SCHED_COLLECT_SYMBOLIZER_H
#define ROCM_LTTNG_SCHED_COLLECT_SYMBOLIZER_H

#include <glib.h>
#include <stdbool.h>

#include "replay/sched/collect/event_spool.h"

struct symbolizer;

/* One process's executable mappings. It starts zeroed. */
struct address_space {
    GArray *mappings;  /* Owned, or NULL. They are sorted, and do not overlap. */
    bool has_jit;      /* Some mapping has no file. */
    uint32_t perf_map; /* The object for /tmp/perf-PID.map, once that has been found. */
    unsigned jit_samples;
};

struct symbolizer *symbolizer_create(void);
void symbolizer_destroy(struct symbolizer *symbolizer);

void address_space_clear(struct address_space *space);
struct address_space address_space_copy(const struct address_space *space);

/* Adds a mapping, in place of any that it overlaps. `path` is as the kernel reports it. */
void symbolizer_map(struct symbolizer *symbolizer, struct address_space *space, uint64_t start,
                    uint64_t size, uint64_t offset, uint64_t inode, const char *path);

/*
 * Looks up a call chain, which begins with the sampled address. `id` is the process's number in
 * /proc or 0, and `vpid` is its pid in its own namespace.
 */
struct sampled_code symbolizer_locate(struct symbolizer *symbolizer, struct address_space *space,
                                      int32_t id, int32_t vpid, const uint64_t *chain,
                                      size_t count);

/* Sets the sample's function, library and jit_function. They last as long as the symbolizer. */
void symbolizer_name(struct symbolizer *symbolizer, const struct sampled_code *code,
                     struct linux_event *sample);

#endif
