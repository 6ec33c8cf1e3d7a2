/*
 * The runs of one node as an iterator of events in time order. It knows nothing of LTTng.
 * Open, load, then call reader_next() until it ends. One thread at a time.
 */
#ifndef ROCM_LTTNG_INPUT_READER_H
#define ROCM_LTTNG_INPUT_READER_H

#include "replay/input/nodes.h"
#include "replay/sort/event_stream.h"
#include "replay/sort/slices.h"

struct reader;

/* Borrows both. */
struct reader *reader_open(const struct node *node, const struct read_settings *settings);
void reader_close(struct reader *reader);

const struct node *reader_node(const struct reader *reader);

/*
 * Before loading: reads all the events of these channels (a bit for each), in place of those that
 * the user's filter keeps; only its `drops_args` applies. Nothing then counts as filtered, and
 * reader_window() still resolves the filter's --begin and --end.
 */
void reader_set_channels(struct reader *reader, uint32_t channels);

/* Before loading, and with reader_skip_ends(): these channels are counted, but not yielded. */
void reader_only_count(struct reader *reader, uint32_t channels);

/* Before loading: sorts each group of channels apart, unless there are slices. Use streams then. */
void reader_group_channels(struct reader *reader);

/* Needs no load: the result of reader_extent(), from a quick pass that stores nothing. */
int reader_measure(const struct reader *reader, struct window *extent, struct error *error);

/* Before loading: adds this to the rows that count CLOCK_MONOTONIC, to put all on one clock. */
void reader_set_boottime_lead(struct reader *reader, int64_t lead_ns);

/* Before loading: also cuts the window into slices. */
void reader_set_cut(struct reader *reader, const struct cut *cut);

/* Reads, filters and sorts all the runs, in place of any earlier load. It leaves no thread. */
int reader_load(struct reader *reader, struct error *error);

/* The functions below need a loaded reader. */

const struct read_stats *reader_stats(const struct reader *reader);

/* The names of many of its events lie in this pool. */
const struct string_pool *reader_pool(const struct reader *reader);

/* The times of --begin and --end on this node. An edge that was not given is WINDOW_ALL's. */
struct window reader_window(const struct reader *reader);

/* The times of the first and last sound rows, whatever the filter. Never 0. */
struct window reader_extent(const struct reader *reader);

/* The times of the first and last events that reader_next() yields. Never 0. */
struct window reader_span(const struct reader *reader);

/* The list of slices is NULL unless reader_set_cut() asked for them. */
const struct slices *reader_slices(const struct reader *reader);

/* Starts again, with only the slice at `index` in the list, which must have a timed event. */
void reader_select(struct reader *reader, unsigned index);

/* Promises that there will be no rewind, so temporary space is freed as events are read. */
void reader_read_once(struct reader *reader);

/* From the next rewind on, it yields no end events, and every `lane` is 0. Not for slices. */
void reader_skip_ends(struct reader *reader, bool skips);

/* Starts again from the first event. */
void reader_rewind(struct reader *reader);

/* As event_stream_next(), for one event at a time. */
int reader_next(struct reader *reader, const struct event **event, struct error *error);

/* It is 1 unless the channels are grouped. */
unsigned reader_group_count(const struct reader *reader);

/* Opens a stream of one group's events, which the caller closes before the reader changes. */
struct event_stream *reader_open_stream(const struct reader *reader, unsigned group);

#endif
