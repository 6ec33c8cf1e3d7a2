/*
 * Finds the steps of a run, such as training iterations, and divides each one's time. They come
 * from the outermost repeating range, from a range that the user names, or from the repeating
 * sequence of kernels. docs/steps.md has the method.
 *
 * The analysis takes one pass, and reads the events that the filters drop too, so a step keeps its
 * number under any filter.
 */
#ifndef ROCM_LTTNG_ANALYSIS_STEPS_STEPS_H
#define ROCM_LTTNG_ANALYSIS_STEPS_STEPS_H

#include "replay/analysis/occupancy.h"
#include "replay/analysis/ranks/ranks.h"
#include "replay/render/result.h"

enum step_source {
    STEPS_NONE,
    STEPS_FROM_RANGE,
    STEPS_FROM_KERNELS,
};

struct step {
    /* On the GPU. It begins when the work of earlier steps has ended, and ends at the next step. */
    struct window span;
    /* On the host, from the start of its range to that of the next. Without ranges, it is `span`.
     */
    struct window host;
    uint64_t ns[WORK_KIND_COUNT]; /* They add up to the length of `span`. */
    uint32_t kernels;
    uint8_t kind;     /* Steps of one kind run much the same kernels. From 0. */
    bool is_selected; /* The user's window holds its middle. */
};

/* The steps of one process on one GPU. */
struct step_series {
    const struct node *node;
    uint32_t run;
    int32_t pid, rank; /* The rank is EVENT_UNKNOWN if the input does not tell it. */
    int32_t agent, absolute_index;
    enum step_source source;
    char *range;        /* The name of the range, with N for each number; or NULL. */
    int64_t tid;        /* The thread of that range. */
    unsigned repeats;   /* How many repetitions make a step: 1, unless there are very many. */
    GArray *steps;      /* Of `struct step`. Step number n has the index n - 1. */
    struct window work; /* From its first work to the end of its last. */
};

/* A time of one step, or a mean or a difference of such, that went to one thing. */
struct step_part {
    enum work_kind kind; /* WORK_nothing is idle time. */
    uint64_t id;         /* A hash of the kind, the name and the cause. */
    const char *name;    /* Of the kernel or copy. For idle time the marker, the call or NULL. */
    const char *cause;   /* The key of the cause, for idle time that no marker names; or NULL. */
    double ns;
    double variance; /* In a median step: the square of its standard error. */
};

/* The steps that run much the same kernels, without the warm-up. */
struct step_kind {
    GArray *numbers;   /* Of `unsigned`, ascending. */
    GArray *durations; /* Of `uint64_t`: those steps'. */
    unsigned median_number, worst_number;
    uint64_t median_ns, min_ns, max_ns;
    unsigned samples;             /* How many of its steps are not outliers. */
    double variance;              /* The square of the median's standard error. */
    uint64_t ns[WORK_KIND_COUNT]; /* Summed over its steps and all series. */
    GArray *parts; /* Of `struct step_part`: the median step, the largest part first. */
};

/* A step that took far longer than the median of its kind. */
struct slow_step {
    unsigned number, kind;
    bool is_warm_up;
    const struct step_series *series; /* The one that the others waited for, if they did. */
    bool is_late_rank;                /* They did. */
    uint64_t duration_ns, excess_ns;
    GArray *more; /* Of `struct step_part`: what it had more of, the largest first. */
};

/* The job as a whole. For each step it takes the series that waited least for the others. */
struct step_profile {
    const struct step_series *reference; /* It stands for how the steps were found; or NULL. */
    unsigned series_count;               /* How many have such steps. */
    unsigned count, warm_up; /* All the selected steps, and how many of the first are warm-up. */
    GPtrArray *kinds;        /* Of `struct step_kind`, the most frequent first. */
    GPtrArray *slow;         /* Of `struct slow_step`: the warm-up, then the worst outliers. */
    unsigned outliers;       /* How many there are, listed or not. */
    uint64_t steady_ns[WORK_KIND_COUNT]; /* Summed over all series and steps after the warm-up. */
};

/* All borrowed. */
struct step_settings {
    const struct read_settings *reading;
    const char *range; /* The value of --step, or NULL. */
    bool needs_parts;  /* Without it, the lists of parts stay empty. */
    /* Gives a series with no steps one that spans its work. With `is_whole`, all get only that. */
    bool falls_back_to_whole, is_whole;
};

struct steps;

struct steps *steps_create(const struct step_settings *settings);
void steps_destroy(struct steps *steps);

/* A node's series are complete after its end_node(). The profile is complete after finish(). */
struct analysis steps_analysis(struct steps *steps);

/*
 * Give this to idle_listen(), with the steps as its context, and run the idle analysis before this
 * one. Without it, the cause of all idle time is "unknown".
 */
idle_listener steps_on_idle;

/*
 * The same for ranks_listen(). In the parts of a step, the time that a rank waited for another then
 * goes to what that one was doing, and not to communication.
 */
collective_listener steps_on_collective;

/* Of `struct step_series`, in the order of the nodes. Some may have no steps. */
const GPtrArray *steps_series(const struct steps *steps);
const struct step_profile *steps_profile(const struct steps *steps);

/* What scripts call each kind of part, and a part. Free the name with g_free(). */
extern const char *const step_part_kinds[WORK_KIND_COUNT];
char *step_part_name(const struct step_part *part);

/* These give texts for people. Free them with g_free(). */
char *step_series_title(const struct step_series *series); /* "rank 6", or "process 17, GPU 0" */
char *steps_describe(const struct steps *steps); /* "22, from the range ...", or "none, as ..." */
char *step_source_words(const struct step_series *series); /* "from the range ..." */
char *step_part_words(const struct step_part *part);       /* "idle within \"dataloader\"" */

/*
 * Writes the section `steps`, with a row for each series and step, and in JSON `step_summary`. Text
 * says how they were found, and shows the kinds, the warm-up and up to `top` outliers (0 for all).
 */
void steps_write(struct result *result, const struct steps *steps, unsigned top, bool lists_rows);
/* The same without the section `steps`. */
void steps_write_summary(struct result *result, const struct steps *steps, unsigned top);

#endif
