/*
 * What the steps of the analysis leave for each other, in two sorters so that memory stays fixed.
 * Calls and lulls first meet by correlation id; then all that is known is read once in time order.
 */
#ifndef ROCM_LTTNG_ANALYSIS_IDLE_NOTES_H
#define ROCM_LTTNG_ANALYSIS_IDLE_NOTES_H

#include "replay/analysis/idle/idle.h"
#include "replay/sort/sorter.h"

/* At equal times they come in this order. */
enum note_type {
    NOTE_filtered, /* A gap that the filters leave out. */
    NOTE_call,     /* A thread's outermost call. */
    NOTE_marker,
    NOTE_state,
    NOTE_copy, /* A part of a gap in which a copy runs. */
    NOTE_lull, /* A part of a gap in which nothing runs. */
};

/* A stretch of time. A type has only the members that name it. */
struct note {
    enum note_type type;
    uint64_t begin_ns, end_ns;
    uint32_t thread; /* call, marker; lull if it has a launch; for a state, its track */
    uint32_t name;   /* call, copy; for a lull, the launching call's or 0; a state's system call */
    uint32_t gpu;    /* filtered, copy, lull */
    uint64_t gap;    /* Likewise: the gap's serial number. */
    uint64_t launched_ns;  /* lull: when the launching call returned. */
    bool ends_gap;         /* lull */
    const char *text;      /* marker */
    enum idle_state state; /* state, and so are the rest */
    enum idle_reason reason;
    uint32_t by; /* A name. */
    int32_t by_pid;
};

struct idle_thread {
    uint32_t run;
    int32_t pid;
    int64_t tid;
    uint32_t number;
    uint64_t call_end_ns; /* Of its latest outermost call. */
    struct window needed; /* When a GPU was waiting for it; or zeroed. */

    /* With a kernel trace: */
    GArray *witnesses;       /* Owned, or NULL: times at which it began a call, so must have run. */
    uint64_t calls, stride;  /* One call in `stride` gives a witness. */
    enum idle_reason reason; /* For the times that no note gives it a state. */
};

struct notes {
    struct idle_settings settings;
    GPtrArray *threads; /* Of owned `struct idle_thread`, by number. */
    GPtrArray *names;   /* Of owned texts, by number. The first is NULL. */
    /* States are noted on tracks, before it is known whose they are. For each track: NULL, or a
       GArray of the numbers of its threads. */
    GPtrArray *tracks;

    GHashTable *thread_set, *name_numbers;
    struct idle_thread *latest_thread;
    struct sorter *links, *timeline;
    struct sort_writer *link_writer, *time_writer;
};

void notes_init(struct notes *notes, const struct idle_settings *settings);
void notes_clear(struct notes *notes);

struct idle_thread *notes_thread(struct notes *notes, const struct event *event);

/* A number for a text, which is 0 for NULL. Past a limit, new texts become IDLE_OTHERS. */
uint32_t notes_name(struct notes *notes, const char *text);

int notes_add(struct notes *notes, const struct note *note, struct error *error);

/* A call that may have launched work. */
int notes_add_launch(struct notes *notes, const struct event *call, const struct note *note,
                     struct error *error);

/* A lull, which waits for the launch of the work that ends it. */
int notes_add_lull(struct notes *notes, const struct event *work, const struct note *note,
                   struct error *error);

/* Gives each lull its launch, and each thread the time in which it is needed. */
int notes_link(struct notes *notes, struct error *error);

typedef void note_function(const struct note *note, void *context);

/* Ends the notes, and goes through them by the time that they begin. */
int notes_read(struct notes *notes, note_function *function, void *context, struct error *error);

#endif
