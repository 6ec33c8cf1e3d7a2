/*
 * What the files of the step analysis share. While a node is read, steps.c logs its ranges and its
 * GPU work. Then step_finder.c finds the steps in the order of the launches, and step_time.c
 * divides their time in the order of the GPU. After the last node, step_profile.c sums up the job.
 */
#ifndef ROCM_LTTNG_ANALYSIS_STEPS_STEP_STATE_H
#define ROCM_LTTNG_ANALYSIS_STEPS_STEP_STATE_H

#include "replay/analysis/group_by.h"
#include "replay/analysis/launches.h"
#include "replay/analysis/steps/steps.h"
#include "replay/model/entity_key.h"
#include "replay/sort/sort_queue.h"

enum {
    /* A series has at most this many steps. Beyond that, several repetitions make one step. */
    STEPS_MAX = 20000,
    STEP_KINDS_MAX = 16,
    RECENT_PARTS = 1 << 16,
};

/* A record of any of the logs. */
struct step_record {
    /* At one time, they sort in this order. */
    enum {
        RECORD_RANGE_END,
        RECORD_RANGE_START,
        RECORD_WORK,
        RECORD_IDLE,
    } type;
    uint32_t owner; /* The index of the range's name, or of the series. */
    uint64_t start_ns, end_ns;
    uint64_t part; /* The id of a `struct step_part`. */
    struct {
        uint32_t name, grid;          /* Hashes. */
        uint32_t tid, correlation_id; /* Their low bits. */
        uint8_t kind;                 /* An `enum work_kind`. */
        bool is_kernel;
        bool seeks_launch, has_launch; /* Whether it went to `launches`, and was matched there. */
    } work;
};

struct step_process {
    struct entity_key key;
    GPtrArray *ranges; /* Of borrowed `struct range_name`. */
    GPtrArray *series; /* Of borrowed `struct series_state`. */
    uint64_t launches;
};

/* The ranges of one name on one thread. One that lies within another of that name is ignored. */
struct range_name {
    uint64_t hash; /* Of the process, the thread and the name. It comes first, as the key. */
    uint32_t index;
    struct step_process *process;
    int64_t tid;
    uint64_t count, total_ns, launches;
    uint64_t first_ns, second_ns, last_ns, last_end_ns; /* The first three are starts. */
    uint64_t launches_before;                           /* The process's, at the latest start. */
    char name[];
};

/* A series of the node in hand. */
struct series_state {
    struct entity_key key;
    struct step_series *series; /* Borrowed. */
    uint32_t index, number;     /* Among the node's series, and among those of all nodes. */
    struct step_process *process;
    const struct device *device;
    int64_t tid; /* The thread that launched most of its work, if one did. */
    uint64_t tid_votes;
    uint64_t work, matched;    /* How much work it has, and how much with a recorded launch. */
    uint64_t first_matched_ns; /* The start of the first of those. */
};

/* What is kept of the node in hand. All is owned. */
struct step_log {
    const struct node *node;      /* Borrowed. */
    const struct node_view *view; /* Borrowed. */
    struct devices *devices;
    GHashTable *processes, *series_index, *range_index;
    GPtrArray *series, *ranges;         /* By index. The tables above own the items. */
    struct series_state *latest_series; /* Borrowed; or NULL. */
    struct launches *launches;
    struct sort_queue *by_launch; /* Ranges and work. */
    struct sort_queue *by_start;  /* Work. */
    struct sort_queue *idle;      /* Idle intervals, by their start. */
};

/* The value of a group of `part_names`. */
struct part_label {
    enum work_kind kind;
    const char *cause;
};

struct series_number {
    struct entity_key key; /* With the run, the pid and the agent. */
    unsigned number;
};

struct steps {
    struct step_settings settings;
    GPtrArray *series;
    GHashTable *series_numbers; /* Of `struct series_number`. */
    struct step_log log;
    struct group_by *parts;      /* Signed nanoseconds by {step number, series number, part id}. */
    struct group_by *part_names; /* By {part id}. */
    uint64_t *recent_parts;      /* A direct-mapped set of ids that `part_names` already has. */
    struct step_profile profile;
    GStringChunk *texts;
};

/* Returns the id of a part, and remembers its name. */
uint64_t step_part_id(struct steps *steps, enum work_kind kind, const char *name,
                      const char *cause);

/* Returns 1 with the log's next record and its time, 0 at the end, or -1. */
int step_log_next(struct sort_queue *queue, struct step_record *record, uint64_t *time_ns,
                  struct error *error);

/* These complete the series of the node in hand. */
int steps_find(struct steps *steps, struct error *error);
int steps_divide_time(struct steps *steps, struct error *error);

int step_profile_make(struct steps *steps, struct error *error);
void step_profile_clear(struct step_profile *profile);

static inline struct step *step_at(const struct step_series *series, unsigned index)
{
    return &g_array_index(series->steps, struct step, index);
}

static inline uint64_t step_length(const struct step *step)
{
    return step->span.last_ns - step->span.first_ns;
}

#endif
