/* Reads all the records of a sealed sorter once, and shows that as a phase of the progress. */
#ifndef ROCM_LTTNG_SORT_SORTER_PASS_H
#define ROCM_LTTNG_SORT_SORTER_PASS_H

#include <glib.h>

#include "replay/sort/sorter.h"

/* Declare it with g_auto(sorter_pass). The sorter must outlast it. */
typedef struct {
    struct merge *merge; /* Owned. */
    struct progress *progress;
    unsigned long steps;
} sorter_pass;

static inline sorter_pass pass_begin(struct sorter *sorter, const char *phase,
                                     struct progress *progress)
{
    progress_begin(progress, phase, sorter_records(sorter));
    return (sorter_pass){sorter_merge(sorter, NULL, NULL), progress, 0};
}

/* As merge_next(). It also fails once the work has been cancelled. */
static inline int pass_next(sorter_pass *pass, const struct record **record, struct error *error)
{
    if (progress_step(pass->progress, &pass->steps, error) < 0)
        return -1;
    return merge_next(pass->merge, record, error);
}

static inline void pass_end(sorter_pass *pass)
{
    g_clear_pointer(&pass->merge, merge_close);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sorter_pass, pass_end)

#endif
