/* Fills a Trace Compass workspace from the user's inputs, and starts Trace Compass on it. */
#ifndef ROCM_LTTNG_VIEWER_VIEW_H
#define ROCM_LTTNG_VIEWER_VIEW_H

#include "replay/lttng/replay.h"
#include "replay/viewer/workspace.h"

/* True for a folder of CTF traces in which there is no output of a profiler to replay. */
bool view_is_trace(const char *path);

/* Adds each trace below `path`, named after its place there. */
int view_add_traces(struct workspace *workspace, const char *path, bool is_opened,
                    struct error *error);

/*
 * Adds the GPU's traces with their diagnoses, which it replays unless `record` has left just that.
 * It also adds the system traces: those in `systems`, up to a NULL, or else the recordings' own.
 * The replay's driver must be open.
 */
int view_add_profiles(struct workspace *workspace, struct replay *replay,
                      const char *const *systems, bool opens_systems, struct error *error);

/* Names the workspace and its traces. `obstacle` is why Trace Compass cannot start, or NULL. */
void view_write_result(struct result *result, const struct workspace *workspace,
                       const char *obstacle);

/* Runs Trace Compass's program on the workspace at that path, and waits until it ends. */
int view_start(const char *workspace, char *program, struct error *error);

#endif
