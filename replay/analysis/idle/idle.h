/*
 * Why the GPUs of one node were idle. Create, add every event in the reader's order, finish, and
 * read the result. docs/idle.md has the method.
 *
 * The causes are right only if the reader has dropped no kernel, copy, call or marker: give the
 * user's filter and window here, not to the reader. If a launching call is missing all the same,
 * its time is IDLE_unknown.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_IDLE_H
#define ROCM_LTTNG_ANALYSIS_IDLE_IDLE_H

#include "replay/analysis/idle/cause.h"
#include "replay/base/progress.h"
#include "replay/filter/filter.h"
#include "replay/model/window.h"

/* A bit for each channel whose intervals are calls into a library, and can launch work. */
#define IDLE_CALL_CHANNELS                                                                      \
    (1U << CHANNEL_hip_runtime | 1U << CHANNEL_hip_compiler | 1U << CHANNEL_hsa_core |          \
     1U << CHANNEL_hsa_amd_ext | 1U << CHANNEL_hsa_image_ext | 1U << CHANNEL_hsa_finalize_ext | \
     1U << CHANNEL_rccl | 1U << CHANNEL_mpi | 1U << CHANNEL_rocdecode | 1U << CHANNEL_rocjpeg)

/* A bit for each channel that the analysis looks at. */
#define IDLE_CHANNELS                                                            \
    (IDLE_CALL_CHANNELS | 1U << CHANNEL_marker | 1U << CHANNEL_kernel_dispatch | \
     1U << CHANNEL_memory_copy)

struct kernel_trace;

/* All borrowed. */
struct idle_settings {
    const char *temp_dir;
    struct progress *progress;
    unsigned top;          /* How many of the longest gaps to keep. */
    struct window window;  /* Only time within it counts; WINDOW_ALL for the whole run. */
    struct filter *filter; /* Chooses GPUs, and gaps by the work that ends them; or NULL. */
    const struct kernel_trace *system; /* Or NULL. */
    int64_t shift_ns;                  /* Added to the events' times, it gives that trace's. */
};

struct idle_gpu {
    int32_t agent;          /* As in "GPU 3": its number in the first process that used it. */
    int32_t absolute_index; /* Or EVENT_UNKNOWN. */
    const char *name;       /* Or NULL. */
    struct window work;     /* From its first kernel or copy to the end of its last. */
    struct window span;     /* The part of that in the window. It lasts busy_ns + idle_ns. */
    uint64_t busy_ns, idle_ns;
    uint64_t gaps;
    uint64_t kind_ns[IDLE_KIND_COUNT]; /* They add up to idle_ns. */
    const GArray *causes;              /* Of `struct idle_cause`, the longest first; likewise. */
};

/* A time in which no kernel ran on a GPU, cut to the window. */
struct idle_gap {
    const struct idle_gpu *gpu;
    uint64_t begin_ns, end_ns;
    const char *work; /* The kernel that ended it, or the GPU's last copy. */
    bool is_copy;
    const char *call; /* That launched the work; NULL if it was not recorded. */
    int32_t pid;      /* Of the launching thread. */
    int64_t tid;
    const GArray *causes; /* Of `struct idle_cause`, the longest first. They fill the gap. */
};

struct idle_result {
    const GPtrArray *gpus; /* Of `struct idle_gpu`, by number: those with work in the window. */
    const GPtrArray *gaps; /* Of `struct idle_gap`, the longest first. */
};

struct idle;

struct idle *idle_create(const struct idle_settings *settings);
void idle_destroy(struct idle *idle);

int idle_add(struct idle *idle, const struct event *event, struct error *error);

/* Call it once. The result lasts until idle_destroy(), and needs no reader. NULL on failure. */
const struct idle_result *idle_finish(struct idle *idle, struct error *error);

#endif
