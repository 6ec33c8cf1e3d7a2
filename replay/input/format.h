/* What an input format provides, and what the reader hands to it. */
#ifndef ROCM_LTTNG_INPUT_FORMAT_H
#define ROCM_LTTNG_INPUT_FORMAT_H

#include "replay/input/event_sink.h"
#include "replay/input/probe.h"
#include "replay/model/origin.h"

/* What a format needs to read one run. All members are borrowed. */
struct load {
    unsigned index; /* Of the run in its file. */
    uint32_t run;   /* For the events' field. */
    unsigned workers;
    struct event_sink *const *sinks; /* One for each worker. */
    struct progress *progress;
    const char *temp_dir;
    int64_t boottime_lead_ns; /* For a run with two clocks: see reader_set_boottime_lead(). */

    /*
     * The sinks apply both. A format may save work by passing over rows that they would drop, if
     * it counts those in the statistics' `filtered` and `extent`. An allocation changes later
     * totals, so it may be passed over only after the window, or if the filter keeps neither memory
     * channel.
     */
    struct filter *filter;
    struct window window;

    /*
     * A format may take rows to be in order on the evidence of a few. If it then finds otherwise,
     * it sets the flag, atomically, and fails. The run is then loaded again without the
     * presumption.
     */
    bool presumes_order;
    int *has_met_disorder;
};

/* `file` is what open() returned. A file is opened once to describe it, and again to read it. */
struct format {
    bool (*recognises)(const struct probe *probe);

    /* Quick, whatever the file's size. The pool outlasts the file. NULL on failure. */
    void *(*open)(const struct probe *probe, struct string_pool *pool, struct error *error);
    void (*close)(void *file);

    /* NULL past the file's last run. The reader fills in the file's time and size. */
    const struct origin *(*origin)(const void *file, unsigned index);

    /*
     * Gives every sound row to a sink, and counts every other row in a sink's statistics. What
     * is stored must not depend on the number of workers. On failure the whole run is dropped, so
     * damage that leaves sound rows is a read_stats_fault() instead.
     */
    int (*load)(void *file, const struct load *load, struct error *error);

    /* May be NULL. As load(), but quicker: it only widens the `extent` of a sink's statistics. */
    int (*measure)(void *file, const struct load *load, struct error *error);
};

extern const struct format kineto_format, rocprofv3_csv_format, rocprofv3_json_format, text_format;

/* The format of a probed file. If there is none, returns NULL and says what the file is. */
const struct format *format_of(const struct probe *probe, struct error *error);

#endif
