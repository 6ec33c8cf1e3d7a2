/* The buffer through which an export goes to its stream, compressed with gzip if that is asked. */
#ifndef ROCM_LTTNG_RENDER_EXPORT_EXPORT_OUTPUT_H
#define ROCM_LTTNG_RENDER_EXPORT_EXPORT_OUTPUT_H

#include <stdio.h>

#include "replay/base/error.h"
#include "replay/render/json_text.h"
#include "tp/event.h"

enum {
    /* This is small enough to stay in the processor's cache. */
    EXPORT_FLUSH_BYTES = 256 << 10
};

struct export_output {
    FILE *stream;         /* Borrowed. */
    const char *title;    /* Borrowed: what errors call the stream. */
    struct archive *gzip; /* Owned; NULL unless the output is compressed. */
    int fault;            /* The errno of a write that failed. */
    uint64_t size;        /* Of all that has been flushed, before compression. */
    char *at;             /* The caller writes here, and then moves it to the new end. */
    char buffer[EXPORT_FLUSH_BYTES + JSON_TEXT_ROOM(EVENT_SIZE_MAX)];
};

/* The structure must be zeroed. */
void export_output_init(struct export_output *output, FILE *stream, const char *title,
                        bool compresses);
void export_output_clear(struct export_output *output);

void export_output_flush(struct export_output *output);

/* Afterwards there is room at `at` for any one event. */
static inline void export_output_make_room(struct export_output *output)
{
    if (output->at - output->buffer >= EXPORT_FLUSH_BYTES)
        export_output_flush(output);
}

/* Fails if any write so far has failed. */
int export_output_check(const struct export_output *output, struct error *error);

/* Writes out the rest, and then checks likewise. */
int export_output_finish(struct export_output *output, struct error *error);

#endif
