/* The options that relate clocks: --system, --shift and --allow-mismatch, and --sync. */
#ifndef ROCM_LTTNG_CLI_SYSTEM_OPTIONS_H
#define ROCM_LTTNG_CLI_SYSTEM_OPTIONS_H

#include "replay/analysis/driver.h"
#include "replay/cli/command.h"

/* clang-format off */

/* The options take three places in a command's table, from `first` on. */
#define SYSTEM_OPTIONS(first) \
    [first] = {"system", 0, "TRACE", "An LTTng or perf trace of the run. May be repeated.\n" \
                                     "Default: the one in a folder that record made."}, \
    {"shift", 0, "NS", "Add this to the inputs' times to get the trace's,\n" \
                       "in place of the inferred difference."}, \
    {"allow-mismatch", 0, NULL, "Use the trace even if the hosts differ or the\n" \
                                "times do not overlap."}

#define SYNC_OPTION {"sync", 0, NULL, "Put all nodes on one clock, found from the\n" \
                                      "collectives. It reads the inputs twice."}

/* clang-format on */

/* Gives SYSTEM_OPTIONS to a driver that is not yet open. A failure is wrong usage. */
int system_options_parse(struct driver *driver, const struct arguments *arguments, unsigned first,
                         struct error *error);

/* After open_inputs(): finds the traces that those options name, or that came with the inputs. */
int open_system_traces(struct driver *driver, const struct arguments *arguments, unsigned first,
                       struct error *error);

/* After run_analyses(): warns of nodes that got no trace, and of traces that were not used. */
void warn_of_system_traces(const struct driver *driver);

#endif
