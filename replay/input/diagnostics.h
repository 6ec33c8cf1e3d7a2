/* Errors and warnings about the inputs, from the read statistics of all their nodes. */
#ifndef ROCM_LTTNG_INPUT_DIAGNOSTICS_H
#define ROCM_LTTNG_INPUT_DIAGNOSTICS_H

#include "replay/base/print.h"
#include "replay/input/inputs.h"
#include "replay/input/reader.h"

/*
 * Loads a node's reader. Returns 1 if it has events; the caller then adds its statistics to `whole`
 * when done with it. Returns 0 for a node to skip, which is already counted in `whole`: the filter
 * leaves it empty, or it cannot be read while other nodes still may.
 */
int diagnostics_load(struct reader *reader, const struct inputs *inputs,
                     const struct read_settings *settings, struct read_stats *whole,
                     struct error *error);

/* Fails, saying why, if the filter has left nothing. */
int diagnostics_check(const struct read_stats *whole, const struct filter *filter,
                      struct error *error);

/* A line for each damaged or unread file, repeated run and unmatched filter; up to a limit. */
void diagnostics_list_warnings(const struct inputs *inputs, const struct read_stats *whole,
                               const struct filter *filter, print_function *say);

/* Likewise for rejected rows, with `lead` at the start of each line. */
void diagnostics_list_rejections(const struct read_stats *whole, const char *lead,
                                 print_function *say);

#endif
