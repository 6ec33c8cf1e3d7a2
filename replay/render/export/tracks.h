/*
 * Decides where a viewer shows each event of one node. A viewer knows only processes and threads.
 * We show a group as a process: a domain such as HIP, or a real process. We show a lane as a
 * thread: a row in which slices may nest, but never cross.
 */
#ifndef ROCM_LTTNG_RENDER_EXPORT_TRACKS_H
#define ROCM_LTTNG_RENDER_EXPORT_TRACKS_H

#include "replay/analysis/info_index.h"
#include "replay/analysis/open_ranges.h"
#include "replay/input/inputs.h"
#include "replay/model/entity_key.h"

/* The viewer's pids and tids. Starts zeroed, and serves all the nodes of a file. */
struct track_ids {
    GHashTable *taken; /* Owned. */
    uint32_t last;
    uint32_t groups;
};

struct track_options {
    const struct inputs *inputs;
    const struct node *node;
    bool has_own_clock;
    bool groups_by_process;
};

enum {
    TRACK_ADDRESS_ROOM = 48,
    RECENT_TRACKS = 256,
};

struct track_group {
    struct entity_key key;
    char *name;   /* Owned. */
    int32_t rank; /* Of a process; or EVENT_UNKNOWN. */
    uint32_t id;
};

struct track_lane {
    const struct track_group *group;
    char *name; /* Owned. */
    /* The members "pid" and "tid", each with a comma before it. */
    char address[TRACK_ADDRESS_ROOM];
    size_t address_size;

    const struct entity_key *track;
    int32_t rank; /* Or EVENT_UNKNOWN. */
    unsigned index;
    struct open_ranges slices;
};

/* The values of one counter. */
struct track_series {
    struct entity_key key;
    const struct track_group *group;
    char *name; /* Owned. */

    /* The writer adds up one kernel's values here. */
    bool has_sum;
    double sum;
    uint64_t time;
    int64_t dispatch_id;
};

struct tracks {
    struct track_options options;
    struct info_index *infos; /* Owned. The caller adds the info events, which name the tracks. */
    GPtrArray *group_list;    /* Owned. */
    GPtrArray *lanes;         /* Owned, with its lanes. */

    GHashTable *groups, *tracks, *series;       /* Owned, with their objects. */
    struct export_track *recent[RECENT_TRACKS]; /* A cache in front of `tracks`. */
};

void tracks_init(struct tracks *tracks, const struct track_options *options);
void tracks_clear(struct tracks *tracks);

/* Takes starts and instants, in the reader's order. */
const struct track_lane *tracks_lane(struct tracks *tracks, const struct event *event);

/* For a counter value, or for the bytes in use after an allocation. */
struct track_series *tracks_series(struct tracks *tracks, const struct event *event);

/*
 * Ends the first pass: sorts the groups and the lanes, gives them their ids, and empties the lanes.
 * In the second pass the same events get the same lanes again.
 */
void tracks_assign_ids(struct tracks *tracks, struct track_ids *ids);

#endif
