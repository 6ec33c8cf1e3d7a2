/*
 * What the formats that are read as one stream of records share. It cleans their texts, makes their
 * info events, and holds back the events that lack something which another record has, such as a
 * kernel whose thread is known only from its launch. Memory does not grow with the records.
 */
#ifndef ROCM_LTTNG_INPUT_EVENT_WRITER_H
#define ROCM_LTTNG_INPUT_EVENT_WRITER_H

#include "replay/input/row_times.h"
#include "replay/input/synthetic_info.h"

enum {
    EVENT_WRITER_NAME_CACHE = 4096,
    /* An event can hold this many names at once that found no room in the string pool. */
    EVENT_WRITER_SPARE_NAMES = 8,
    /* Further kernels get no kernel_symbol event. */
    EVENT_WRITER_SYMBOLS_MAX = 1 << 16,
    /* The most bytes of a link, and of a deferred event's attachment. */
    EVENT_WRITER_LINK_MAX = 64 << 10,
};

/* A format uses the first five members. */
struct event_writer {
    const struct load *load;  /* Borrowed. */
    struct read_stats *stats; /* Borrowed. */
    struct error *error;      /* Borrowed: every function below fails into it. */
    struct event event;       /* The one being made. */
    GString *args;            /* Owned: its arguments, not yet cleaned. */

    struct synthetic_info *infos[WORKERS_MAX]; /* Owned; only the first is used. */
    struct sort_queue *links;                  /* Owned. */
    GHashTable *symbols;                       /* Owned: the kernels that have been described. */
    struct event blanks[LAYOUT_COUNT];
    struct {
        uint64_t hash;
        const char *name; /* In the pool. */
        unsigned changes;
    } names[EVENT_WRITER_NAME_CACHE];
    unsigned next_spare;
    char spare_names[EVENT_WRITER_SPARE_NAMES][EVENT_NAME_MAX + 1];
    char clean_args[EVENT_TEXT_MAX + 1];
};

/* It writes to the load's first sink. */
struct event_writer *event_writer_create(const struct load *load, struct error *error);
void event_writer_destroy(struct event_writer *writer);

/* Stores the info events of the run, and ends its load. */
int event_writer_finish(struct event_writer *writer, const char *program, const char *version);

/* Starts an event whose texts are empty, signed fields unknown, and others 0. Info has no times. */
struct event *event_writer_begin(struct event_writer *writer, enum event_type type, int64_t start,
                                 int64_t end);

/* A clean copy of a name, which lasts at least until the event has been stored. */
const char *event_writer_name(struct event_writer *writer, const char *text, size_t size);

static inline const char *event_writer_string(struct event_writer *writer, const char *text)
{
    return event_writer_name(writer, text, strlen(text));
}

/* False if the filter drops arguments, so that making them is of no use. */
static inline bool event_writer_wants_args(const struct event_writer *writer)
{
    return !writer->load->filter->drops_args;
}

/* Appends "NAME=" to the event's arguments, and returns them for the value to be appended. */
GString *event_writer_argument(struct event_writer *writer, const char *name);

int event_writer_store(struct event_writer *writer);

/* Stores an info event of a process, a thread or a GPU at the end, if other events mention it. */
void event_writer_describe(struct event_writer *writer);

/* Counts a row that gives no event. It fails only under --strict. */
int event_writer_reject(struct event_writer *writer, const char *table,
                        enum rejection_reason reason, int64_t id);

/* True the first time that it is asked about a kernel, which should then get a symbol. */
bool event_writer_needs_symbol(struct event_writer *writer, int32_t pid, int64_t kernel_id);

/* Stores the kernel_symbol event that has been begun, with its names whole and in pieces. */
int event_writer_store_symbol(struct event_writer *writer, const char *name, const char *mangled);

/* What joins deferred events to a link. A format numbers its own spaces of ids. */
struct link_key {
    unsigned space;
    uint64_t id;
};

/* Keeps some bytes for the deferred events with this key. Only the first link with a key counts. */
int event_writer_link(struct event_writer *writer, struct link_key key, const void *bytes,
                      size_t size);

/* Holds the event back, in place of storing it, with `size` bytes that are the caller's own. */
int event_writer_defer(struct event_writer *writer, struct link_key key, const void *attachment,
                       size_t size);

/*
 * Gets a deferred event as the writer's, to be completed and stored. `link` is NULL if there is
 * none. The attachment is NULL if it was empty. Both are aligned for any type, and a NUL follows
 * each.
 */
typedef int deferred_function(void *context, const void *link, const void *attachment);

/* Hands over all the deferred events, and forgets them and the links. */
int event_writer_join(struct event_writer *writer, deferred_function *function, void *context);

#endif
