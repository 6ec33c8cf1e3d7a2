/* The last step of `record`: finds what the profiler wrote, and replays each file. */
#ifndef ROCM_LTTNG_LTTNG_RECORD_REPLAY_H
#define ROCM_LTTNG_LTTNG_RECORD_REPLAY_H

#include "replay/lttng/record.h"
#include "replay/lttng/record_folder.h"

struct record_replay {
    const struct record_options *options;
    const struct record_folder *folder;
    const char *reference; /* The folder of the traces to align with, or NULL. */
    const char *launcher;  /* One that the program's command names, or NULL. */
    struct window program; /* When the program ran, on CLOCK_BOOTTIME. */
};

/* The paths of this rank's profiles, which the caller unrefs. */
GPtrArray *record_find_profiles(const struct record_replay *replays, bool is_self_profiled);

/* Goes on after a file that cannot be replayed, but then fails at the end. */
int record_replay_all(const struct record_replay *replays, const GPtrArray *profiles,
                      struct error *error);

#endif
