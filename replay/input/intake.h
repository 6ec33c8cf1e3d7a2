/* Where one worker of a format hands in its events, to be filtered, counted and stored. */
#ifndef ROCM_LTTNG_INPUT_INTAKE_H
#define ROCM_LTTNG_INPUT_INTAKE_H

#include "replay/filter/filter.h"
#include "replay/model/census.h"
#include "replay/model/pool.h"
#include "replay/order/sorter.h"

enum {
    INTAKE_TASKS_MAX = 1 << 16,
    INTAKE_VERDICTS = 1024,
};

typedef void survey_function(void *context, unsigned worker, const struct event *event);

/* What the intakes of one load share. All borrowed. */
struct sink {
    struct filter *filter;
    struct window window;
    struct pool *pool;
    struct sorter *events;
    struct sorter *allocations; /* They wait here, unfiltered, for their running totals. */
    survey_function *survey;    /* If not NULL, it gets the events, and no sorter does. */
    void *context;
};

/* A format uses the census, and the functions below. */
struct intake {
    struct census census;

    const struct sink *sink; /* Borrowed. */
    unsigned worker;
    uint32_t first_part;
    bool drops_rows;
    bool is_strict;
    unsigned task;                     /* Of tasks_run(). */
    const unsigned *first_failed;      /* Borrowed from it, and atomic; or NULL. */
    int64_t lead_ns;                   /* Added to every time. */
    struct feed *events, *allocations; /* Owned. */
    struct {
        const char *name; /* In the pool. */
        bool is_kept;
    } verdicts[INTAKE_VERDICTS];
};

struct intake *intake_create(const struct sink *sink, unsigned worker);
void intake_destroy(struct intake *intake);

/*
 * Starts one of a run's tasks; use each number once. Events that tie in time come out by task, and
 * then in the order taken.
 */
void intake_begin(struct intake *intake, unsigned task);

/*
 * Takes a start, an instant, a counter value, or an info event, whose time must be 0. Any other's
 * times are sound, as times.h has it. Texts are clean, within the limits of event.h,
 * and may be empty; those from the pool are cheapest. The reader sets `lane`, `change_bytes` and
 * `total_bytes`. The event's annotations may be emptied.
 */
int intake_take(struct intake *intake, struct event *event, struct error *error);

int intake_refuse_faults(const struct intake *intake, struct error *error);

/*
 * Under --strict, fails once the census has a fault or a rejected row. Call it after each step that
 * can add one, so that the first is named wherever the tasks were cut.
 */
static inline int intake_check(const struct intake *intake, struct error *error)
{
    return G_UNLIKELY(intake->is_strict) ? intake_refuse_faults(intake, error) : 0;
}

/* Ends the task. */
int intake_end(struct intake *intake, struct error *error);

/* For the reader: takes the allocations that wait in the sink, once all the runs are in. */
int intake_settle(struct intake *intake, struct progress *progress, struct error *error);

#endif
