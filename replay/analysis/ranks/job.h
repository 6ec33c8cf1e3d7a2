/*
 * What the steps of the analysis of ranks share. In their order, the steps are:
 *
 *   collect.c      sorts collective kernels into series, and logs what each GPU did
 *   alignment.c    lines up two series from different nodes
 *   clock_links.c  joins the nodes along the best such pairs, into a rough common clock
 *   peer_groups.c  on that clock, finds the series that belong to one group of ranks
 *   matcher.c      goes through each group's series together, and yields the collectives
 *   clock_fit.c    fits each node's clock to all the collectives, and bounds its error
 *   waits.c        adds up who waited for whom, while lateness.c says why
 *   hang.c         looks at how the recordings end
 *   finding.c      names the stragglers, and puts the result into words with rank_words.c
 *
 * A "common" time is one that the line of a node has mapped. Compare those with time_since().
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_JOB_H
#define ROCM_LTTNG_ANALYSIS_RANKS_JOB_H

#include "replay/analysis/occupancy.h"
#include "replay/analysis/ranks/operation.h"
#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/ranks/span_log.h"
#include "replay/analysis/top_list.h"
#include "replay/model/entity_key.h"

enum {
    /* The timestamps of two GPUs in one node may disagree by this much. */
    TIMESTAMP_SLACK_NS = 5000
};

/* The name of a kernel, or a cause of idle time. Spans refer to it by its index in the job. */
struct job_label {
    enum work_kind kind;      /* WORK_nothing for idle time. */
    struct idle_cause what;   /* For a kernel, only `name` is set. */
    enum operation operation; /* Of a collective kernel, as far as its name tells. */
};

struct job_node {
    struct window window; /* The user's, on the node's own clock. */
    /* The nodes that collectives connect are a component, and share their common time. */
    unsigned component;
    struct clock_line line; /* From its own time to the common time. */
    double error_ns;        /* An estimate of that line's error. */
    double bound_ns;        /* What causality allows it to be. INFINITY if there is no limit. */
    bool is_connected;      /* Matched collectives lead from it to the reference node. */
};

/* What one GPU did. A span's label is a `struct job_label`. */
struct job_gpu {
    int32_t agent, absolute_index;
    /*
     * The kernels that are no collectives, each without the part that an earlier one covers. A
     * span's value is the compute time before it, and its sequence the size of its grid.
     */
    struct span_log kernels;
    struct span_log idle;
    uint64_t compute_until_ns, compute_ns;
};

/* A call or a marker range that a thread was in. */
struct host_activity {
    GString *name; /* Owned; NULL if there has been none. */
    uint64_t start_ns, end_ns;
};

/* How the recording of the thread that calls a process's collectives ends. */
struct job_thread {
    struct entity_key key;
    struct host_activity call, marker; /* The most telling of the last ones. */
    struct host_activity collective;   /* Its last call of a collective. */
    enum operation operation;          /* Of that call. */
    uint64_t in_library_until_ns;      /* The end of its outermost call into RCCL. */
    uint64_t calls, completed_calls;   /* Of collectives: all, and up to the last with a kernel. */
};

struct job_rank {
    struct rank result; /* First, so that a pointer to it is a pointer to the whole. */
    struct job_node *node;
    struct job_gpu *gpu;
    struct job_thread *thread; /* That launched its last collective, or else its last kernel. */
    unsigned index;            /* In the job's list. */
    bool is_chosen;            /* By the user's filters. */
    struct window work;        /* From its first kernel to the end of its last. */
    unsigned series_count;
    bool has_collectives;
    /* Owned; NULL unless it is absent from a hung collective and Linux was recorded. */
    char *last_state;
    uint64_t last_state_ns;
    uint64_t graph_kernel_ns;  /* The start of its last kernel of RCCL that has no call of RCCL. */
    uint64_t matched_until_ns; /* The end of its last kernel that has a match. */
};

/*
 * The kernels of one rank that probably belong to one group of ranks, and so come in the same order
 * as their peers'. A span's value is the collective's bytes. Its label holds the kernel's label and
 * the bits below, and its sequence is the input's own number or EVENT_UNKNOWN.
 */
struct series {
    struct job_rank *rank;
    uint64_t signature; /* Equal for series that may be peers. */
    bool is_named;      /* The input names the group, so series of one signature are peers. */
    bool is_barrier;    /* If not, it holds one rank's sends to another, or its receives of them. */
    bool is_sender;
    unsigned group_size; /* As the input states it, or 0. */
    struct span_log log;
    struct window span; /* From its first start to its last end. */
    uint64_t shortest_ns;
    double best_mismatch; /* For clock_links.c: how closely it ends with its likeliest peer. */
};

enum {
    KERNEL_OPERATION = 0xf,
    KERNEL_IS_KEPT = 0x10, /* By the user's filters. */
    KERNEL_LABEL_SHIFT = 5,
};

static inline enum operation span_operation(const struct logged_span *kernel)
{
    return (enum operation)(kernel->label & KERNEL_OPERATION);
}

/* Series whose kernels are the members of the same collectives. */
struct peer_group {
    GPtrArray *series; /* Owned; its series are borrowed. */
    /* The series mix the collectives of several smaller groups, which only times tell apart. */
    bool is_mixed;
    double spread_ns; /* How far apart the ends of one collective usually are. */
};

struct costly_collective {
    struct collective collective; /* Its pointers to members and to the cause are not valid. */
    const struct rank *late;
    struct window window; /* From the first member's start to the end, on the late rank's clock. */
    struct late_cause cause;
};

/* The collectives of one operation and size of group, whose sizes are within a factor of two. */
struct bandwidth_row {
    struct entity_key key; /* run: the size of the group; pid: the operation. */
    uint64_t count, transfer_ns;
    double bytes;
};

struct job_hang {
    GPtrArray *absent; /* Of borrowed ranks that never called the collective. May be empty. */
    unsigned waiting;  /* How many ranks are in it. 0 if the job did not hang. */
    const char *collective;
    uint64_t called_ns; /* When one of those called it, in the common time of `component`. */
    unsigned component;
};

struct ranks_listener {
    collective_listener *function;
    void *context;
};

struct job {
    const struct driver *driver;
    bool has_idle;
    GArray *listeners;
    struct span_file file;
    struct job_node *nodes; /* Owned: for each of the inputs' nodes. */
    unsigned node_count;
    /* These own their items. */
    GPtrArray *ranks, *gpus, *threads, *series, *labels, *groups;
    /* Of arrays of borrowed series, one for each signature, each with its longest series first. */
    GPtrArray *signatures;

    /* How many of the job's ranks the inputs have and lack, and the first that they lack. */
    unsigned present_ranks, missing_ranks;
    int32_t first_missing;
    unsigned guessed_links;  /* Between nodes whose recordings may be lined up by the wrong step. */
    uint64_t first_match_ns; /* On the reference's clock. */
    struct top_list *costliest;
    GPtrArray *bandwidths;
    struct job_hang hang;
    struct ranks_result result;
};

struct ranks {
    struct job job;
    struct job_builder *builder;
};

static inline const struct job_label *job_label(const struct job *job, uint32_t label)
{
    return job->labels->pdata[label];
}

static inline const char *collective_name(const struct job *job, const struct logged_span *kernel)
{
    return job_label(job, kernel->label >> KERNEL_LABEL_SHIFT)->what.name;
}

static inline uint64_t common_time(const struct job_rank *rank, uint64_t time_ns)
{
    return clock_line_map(&rank->node->line, time_ns);
}

/* The reverse: a common time on the clock of the rank's own node. */
static inline uint64_t own_time(const struct job_rank *rank, uint64_t common_ns)
{
    struct clock_line back = clock_line_invert(&rank->node->line);
    return clock_line_map(&back, common_ns);
}

static inline struct window common_span(const struct series *series)
{
    return (struct window){common_time(series->rank, series->span.first_ns),
                           common_time(series->rank, series->span.last_ns)};
}

/* How far off the common times of two ranks may be from each other. */
static inline double clock_error_between(const struct job_rank *a, const struct job_rank *b)
{
    return a->node == b->node ? 0 : a->node->error_ns + b->node->error_ns;
}

#endif
