/*
 * The analysis that looks across ranks: it matches their collectives, puts their nodes on one
 * clock, and says who waited for whom and why. docs/ranks.md has the method, and job.h the steps.
 *
 * It reads the events that the filters drop too, so that no filter changes a match or a clock. The
 * window and the name filters then choose the collectives that count. All results are complete
 * after the analysis's finish(), and last as long as `struct ranks`.
 */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_RANKS_H
#define ROCM_LTTNG_ANALYSIS_RANKS_RANKS_H

#include "replay/analysis/driver.h"
#include "replay/analysis/idle/idle.h"
#include "replay/clock/clock_line.h"

/* One process's use of one GPU. Nearly always that is one rank of the job. */
struct rank {
    const struct node *node;
    unsigned node_index;
    uint32_t run;
    int32_t pid, agent, absolute_index;
    int32_t number; /* In the job; EVENT_UNKNOWN if the input does not tell it. */

    uint64_t collectives; /* How many matched collectives it took part in. */
    uint64_t wait_ns, exposed_wait_ns;
    uint64_t caused_ns, last_count;
    bool is_straggler;
    GArray *causes; /* Of `struct late_cause`, the largest first. They add up to `caused_ns`. */
};

enum late_kind {
    LATE_idle,
    LATE_slower_kernel,
    LATE_more_work,
};

/* Why a rank was late. */
struct late_cause {
    enum late_kind kind;
    /* For a kernel only `name` is set, and it is NULL for other communication.
     * `ns` is the part of the others' waits that this explains. */
    struct idle_cause what;
    /* Where it happened: on the late rank itself, or on a rank that it had waited for. */
    const struct rank *origin;
};

/* One rank's kernel in a collective. The times are on its own node's clock. */
struct collective_member {
    const struct rank *rank;
    uint64_t start_ns, end_ns;
    uint64_t wait_ns, exposed_wait_ns; /* The wait begins at `start_ns`. */
};

struct collective {
    uint64_t number;       /* From 1, in time order, whatever the filters. */
    const char *name;      /* Of the latest member's kernel. */
    const char *operation; /* Such as "all_reduce"; NULL if it is unknown. */
    int64_t bytes;         /* Or EVENT_UNKNOWN. */
    const struct collective_member *members, *latest;
    unsigned count;
    uint64_t caused_ns;             /* The sum of the members' waits. */
    uint64_t transfer_ns;           /* From the latest start to the members' mean end. */
    const struct late_cause *cause; /* The largest; NULL if nobody waited. */
};

/* How one node's clock relates to that of the lowest rank's node, which is the reference. */
struct rank_clock {
    const struct node *node;
    struct window extent;   /* Of its rows. Only ranks_read() sets it. */
    bool is_known;          /* Collectives connect it to the reference. */
    struct clock_line line; /* From its times to the reference's. */
    int64_t offset_ns;      /* Its clock minus the reference, at the first matched collective. */
    double drift_ppm;
    int64_t bound_ns; /* Causality allows no larger error; EVENT_UNKNOWN if it sets no limit. */
};

/* clang-format off */

/* X(key, words): why a collective's kernel has no match. The keys appear in JSON. */
#define UNMATCHED_REASONS(X) \
    X(no_peer, "no other rank has kernels that fit them") \
    X(not_recorded, "a member of the group was not being recorded then") \
    X(no_overlap, "a member of the group has no kernel that ran at the same time") \
    X(not_barrier, "broadcasts, reductions to one rank, and sends or receives with no named peer")

/* clang-format on */

#define UNMATCHED_ENUMERATOR(key, words) UNMATCHED_##key,
enum unmatched_reason {
    UNMATCHED_REASONS(UNMATCHED_ENUMERATOR) UNMATCHED_REASON_COUNT
};

struct ranks_result {
    GPtrArray *ranks; /* Of `struct rank`, by number: those with a number or a collective. */
    struct rank_clock *clocks; /* For each of the inputs' nodes. */
    const struct rank_clock *reference;
    uint64_t run_ns; /* The median rank's time from its first kernel to its last, in the window. */
    uint64_t matched, unmatched[UNMATCHED_REASON_COUNT];
    uint64_t out_of_order;        /* Collectives in which the clocks leave an end before a start. */
    const struct rank *straggler; /* The one that the finding names; NULL if there is none. */
    bool has_hung;                /* Some ranks never called the others' last collective. */
    uint64_t
        finding_ns; /* What the straggler, or else a cause that all share, cost each GPU; or 0. */
    char *finding;  /* A sentence or two, with a line break between them. */
};

/* Gets each collective that counts, during finish(). The collective is borrowed for the call. */
typedef int collective_listener(void *context, const struct collective *collective,
                                struct error *error);

struct ranks;

/*
 * Borrows the driver, which must be open. `idle` names the causes of idle time, and its analysis
 * must come before this one. If it is NULL, all idle time is "unknown". The `top` costliest
 * collectives are kept for ranks_write(); 0 keeps all.
 */
struct ranks *ranks_create(const struct driver *driver, struct idle *idle, unsigned top);
void ranks_destroy(struct ranks *ranks);

void ranks_listen(struct ranks *ranks, collective_listener *listener, void *context);

struct analysis ranks_analysis(struct ranks *ranks);

/* A rank is compared with its peers, so this is an idle_analysis() that ignores the filters. */
struct analysis ranks_idle_analysis(struct idle *idle);

/*
 * In place of the driver, for a command that needs the result before its own read of the inputs:
 * reads every node, and leaves the driver as it was. `idle` must have been NULL.
 */
int ranks_read(struct ranks *ranks, struct error *error);

const struct ranks_result *ranks_result(const struct ranks *ranks);

/* Such as "rank 6 (node1, GPU 2)". Free the result with g_free(). */
char *rank_title(const struct rank *rank);

/* Such as `its GPU was idle within "dataloader"`. Free the result with g_free(). */
char *late_cause_words(const struct late_cause *cause);

#endif
