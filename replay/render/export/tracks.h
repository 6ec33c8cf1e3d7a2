/*
 * Where a viewer shows each event of one node. What it calls a process is here a group: a domain,
 * or a process of one run. What it calls a thread is a lane, in which no two slices cross.
 */
#ifndef ROCM_LTTNG_RENDER_EXPORT_TRACKS_H
#define ROCM_LTTNG_RENDER_EXPORT_TRACKS_H

#include "replay/analysis/info_index.h"
#include "replay/model/entity_key.h"

/* The viewer's pids and tids. Starts zeroed, and serves all the nodes of a file. */
struct track_ids {
    GHashTable *taken; /* Owned. */
    uint32_t last;
    uint32_t groups;
};

struct track_setting {
    const struct info_index *infos;
    const char *node; /* Its name, if there are several; else NULL. */
    bool has_many_runs;
    bool groups_by_process;
};

enum {
    TRACK_ADDRESS_ROOM = 48
};

struct track_group {
    struct entity_key place;
    char *name; /* Owned. */
    uint32_t id;
};

struct track_lane {
    const struct track_group *group;
    char *name; /* Owned. */
    /* The members "pid" and "tid", each with a comma before it. */
    char address[TRACK_ADDRESS_ROOM];
    size_t address_size;

    const struct entity_key *track;
    unsigned index;
    GArray *ends; /* Owned: of the slices that are open, the innermost last. */
};

/* The values of one counter. */
struct track_series {
    struct entity_key place;
    const struct track_group *group;
    char *name; /* Owned. */

    /* The writer's: a kernel's values so far. */
    bool has_sum;
    double sum;
    uint64_t time;
    int64_t dispatch_id;
};

struct tracks;

/* Borrows what the setting points to. */
struct tracks *tracks_create(const struct track_setting *setting);
void tracks_destroy(struct tracks *tracks);

/* Takes starts and instants, in the reader's order. */
const struct track_lane *tracks_lane(struct tracks *tracks, const struct event *event);

/* For a counter value, or for the bytes in use after an allocation. */
struct track_series *tracks_series(struct tracks *tracks, const struct event *event);

/*
 * Once all the events have been through those two: sorts the groups and the lanes, gives them
 * their ids, and empties the lanes. The same events will then go to the same places again.
 */
void tracks_settle(struct tracks *tracks, struct track_ids *ids);

/* Borrowed. */
const GPtrArray *tracks_groups(const struct tracks *tracks);
const GPtrArray *tracks_lanes(const struct tracks *tracks);

#endif
