/* The `replay` command: its state, and its two destinations. */
#ifndef ROCM_LTTNG_COMMANDS_REPLAY_H
#define ROCM_LTTNG_COMMANDS_REPLAY_H

#include "replay/commands/replay_report.h"
#include "replay/input/reader.h"

struct replay {
    /* From the command line. A text is NULL if it was not given. */
    const char *align_with, *temp_dir;
    bool force, allow_mismatch, has_start_time, keeps_times;
    int64_t start_unix_ns;
    double speed; /* 0 for as fast as possible. */

    struct progress *progress;
    struct reader *reader; /* Owned. */
    struct replay_report report;
};

/* Both start with the reader open, and fill in the report. */
int replay_into_folder(struct replay *replay, struct error *error);
int replay_into_session(struct replay *replay, struct error *error);

/* For them: a job_function that loads the reader. */
int replay_load(void *replay, struct error *error);

/* For them: puts the run's times, after `report.shift`, into the report. It may load again. */
int replay_apply_shift(struct replay *replay, struct error *error);

#endif
