/*
 * The interface between the driver and an analysis. An analysis says which events it needs, and
 * the driver calls it back, one node at a time:
 *
 *     begin_node, event, event, ..., end_events, end_node; begin_node, event, ...; finish
 *
 * Analyses that run together share one read of the inputs. They are called in the order given, on
 * the driver's thread, unless they allow otherwise.
 */
#ifndef ROCM_LTTNG_ANALYSIS_ANALYSIS_H
#define ROCM_LTTNG_ANALYSIS_ANALYSIS_H

#include "replay/clock/plan.h"
#include "replay/input/reader.h"
#include "replay/sched/sched_source.h"

#define CHANNELS_ALL UINT32_MAX
#define CHANNELS_OF_METRICS (1U << CHANNEL_sample | 1U << CHANNEL_counter)

enum {
    /* What end_node() and finish() return to ask for another pass. */
    ANALYSIS_AGAIN = 1
};

/* What an analysis is told of the node that is being read. It is valid until end_node() returns. */
struct node_view {
    const struct node *node; /* This one lasts as long as the driver. */
    unsigned index;          /* Of the node among the inputs' nodes. */
    unsigned pass;           /* How many times this analysis has seen the node's events before. */

    const struct read_stats *stats; /* Counts the events that the analysis is about to get. */
    struct window span;             /* From the first of those events to the last. */
    struct window window;           /* What --begin, --end and --steps come to on this node. */
    struct filter *filter;          /* The user's. */

    /* These are zeroed unless an analysis has `needs_clock`. */
    struct clock_plan clock;
    const struct sched_source *source; /* Or NULL. It lasts as long as the driver. */

    /* An analysis that runs alone and has no event() may read this itself, in end_node(). */
    struct reader *reader;

    unsigned node_count; /* Of all the inputs. */
    GArray *warnings;    /* The driver's, for node_view_warn(). */
};

/* For an analysis that is unfiltered: whether the user's filter keeps a start or an instant. */
bool node_view_keeps(const struct node_view *view, const struct event *event);

/* Whether event() and end_events() may run on a thread of their own, and until when. */
enum analysis_thread {
    ANALYSIS_THREAD_shared,
    /* They have returned before any end_node() is called, so that may add to this analysis. */
    ANALYSIS_THREAD_own,
    /* They have returned before its own end_node(). No other analysis may use it until then. */
    ANALYSIS_THREAD_independent,
};

struct analysis {
    /* A bit for each channel that it needs. Info events are always given, and come first. */
    uint32_t channels;
    /* Further channels, whose events it does not get but the view's `stats` and `span` cover. */
    uint32_t counted_channels;
    /* If this is not 0, a node that has no event in any of these channels is skipped. */
    uint32_t required_channels;
    /* It gets the events that the user's filter and window drop too, and applies them itself. */
    bool is_unfiltered;
    bool needs_args;  /* The texts that --no-args drops, and a kernel's `short_name`. */
    bool needs_clock; /* The view's `clock` is to be settled. */
    bool skips_ends;  /* It needs no end events and no lanes. A start has the duration. */
    /* It is also given a node whose timed events the user's filter has all dropped. */
    bool takes_empty_nodes;
    /* Its event() takes less time than it takes to pass an event from one core to another. */
    bool is_light;
    enum analysis_thread thread;

    /* Each function may be NULL. It returns 0, or -1 after it has filled in the error. */
    void *context;
    int (*begin_node)(void *context, const struct node_view *view, struct error *error);
    int (*event)(void *context, const struct event *event, struct error *error);
    /* Work that needs no other analysis belongs here, where it can overlap with theirs. */
    int (*end_events)(void *context, struct error *error);
    /* ANALYSIS_AGAIN repeats this node from begin_node(), without loading it again. */
    int (*end_node)(void *context, const struct node_view *view, struct error *error);
    /* ANALYSIS_AGAIN repeats all the nodes, which are loaded again, and then finish(). */
    int (*finish)(void *context, struct error *error);
};

#endif
