/* Writes what the idle analysis has found to a result, in any format. */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_IDLE_RESULT_H
#define ROCM_LTTNG_ANALYSIS_IDLE_IDLE_RESULT_H

#include "replay/analysis/driver.h"
#include "replay/analysis/idle/idle.h"
#include "replay/render/result.h"

/* clang-format off */

/* The columns of a cause in JSON and CSV. Other results that list idle causes use them too. */
#define IDLE_CAUSE_COLUMNS \
    {"cause", NULL, COLUMN_TEXT}, {"name", NULL, COLUMN_TEXT}, {"marker", NULL, COLUMN_TEXT}, \
    {"state", NULL, COLUMN_TEXT}, {"syscall", NULL, COLUMN_TEXT}, {"by", NULL, COLUMN_TEXT}, \
    {"by_pid", NULL, COLUMN_ID}, {"reason", NULL, COLUMN_TEXT}, {"time_ns", NULL, COLUMN_DURATION}, \
    {"detail", NULL, COLUMN_TEXT}, {"file", NULL, COLUMN_TEXT}, {"peer", NULL, COLUMN_TEXT}, \
    {"peer_pid", NULL, COLUMN_ID}, {"function", NULL, COLUMN_TEXT}, \
    {"library", NULL, COLUMN_TEXT}, {"cpus", NULL, COLUMN_TEXT}, \
    {"sample_period_ns", NULL, COLUMN_DURATION}, {"waker_state", NULL, COLUMN_TEXT}, \
    {"waker_syscall", NULL, COLUMN_TEXT}, {"waker_file", NULL, COLUMN_TEXT}, \
    {"waker_function", NULL, COLUMN_TEXT}, {"waker_detail", NULL, COLUMN_TEXT}

/* clang-format on */

enum {
    IDLE_CAUSE_COLUMN_COUNT =
        sizeof((struct result_column[]){IDLE_CAUSE_COLUMNS}) / sizeof(struct result_column)
};

/* Fills in one cell for each of those columns. They borrow the cause's texts. */
void idle_cause_cells(const struct idle_cause *cause, struct cell *cells);

/* Fails, saying why, if there is nothing to explain. Warns if the filter has left no gap. */
int idle_check_found(const struct idle *idle, const struct driver *driver, struct error *error);

/* Without `shows_all`, the text explains only the GPUs that were idle longest. */
int idle_write(struct result *result, struct idle *idle, const struct driver *driver,
               bool shows_all, struct error *error);

/* The part of idle_write() that is for people. */
int idle_write_text(struct result *result, struct idle *idle, const struct driver *driver,
                    bool shows_all, struct error *error);

#endif
