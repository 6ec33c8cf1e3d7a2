/*
 * A profiler's output as an iterator of events in time order. It knows nothing of LTTng.
 * Open, load, then call reader_next() until it ends. One thread at a time.
 */
#ifndef ROCM_LTTNG_INPUT_READER_H
#define ROCM_LTTNG_INPUT_READER_H

#include "replay/base/progress.h"
#include "replay/model/census.h"
#include "replay/model/origin.h"

struct reader;

/* Quick, and leaves no thread and no open file. NULL on failure. */
struct reader *reader_open(const char *path, struct error *error);
void reader_close(struct reader *reader);

const struct origin *reader_origin(const struct reader *reader);

/* Before loading: adds this to the rows that count CLOCK_MONOTONIC, so that all are on one clock.
 */
void reader_set_boottime_lead(struct reader *reader, int64_t lead_ns);

/* Reads and sorts the whole input. What does not fit in memory goes to `temp_dir`. */
int reader_load(struct reader *reader, const char *temp_dir, struct progress *progress,
                struct error *error);

/* Complete once the input is loaded. */
const struct census *reader_census(const struct reader *reader);

/* The times of the first and last events that reader_next() yields, once the input is loaded. */
uint64_t reader_first_ns(const struct reader *reader);
uint64_t reader_last_ns(const struct reader *reader);

/*
 * 1 with an event that is borrowed until the next call, 0 at the end, -1 on failure. It fails
 * rather than go back in time, or end before it has yielded all that the census counts.
 */
int reader_next(struct reader *reader, const struct event **event, struct error *error);

#endif
