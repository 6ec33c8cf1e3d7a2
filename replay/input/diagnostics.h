/* What becomes of the inputs as their nodes are read, summed in one census. */
#ifndef ROCM_LTTNG_INPUT_DIAGNOSTICS_H
#define ROCM_LTTNG_INPUT_DIAGNOSTICS_H

#include "replay/input/inputs.h"
#include "replay/input/reader.h"

/*
 * Loads a node's reader: 1, and the caller adds its census to `whole` when done with it. 0 for a
 * node to pass over, which is accounted for: the filter leaves it empty, or it cannot be read and
 * others still may.
 */
int diagnostics_load(struct reader *reader, const struct inputs *inputs,
                     const struct read_settings *settings, struct read_stats *whole,
                     struct error *error);

/* Fails, saying why, if the filter has left nothing. */
int diagnostics_check(const struct read_stats *whole, const struct filter *filter,
                      struct error *error);

typedef void line_function(const char *format, ...) PRINTF_LIKE(1);

/* A line for each damaged file, repeated run, and filter that matches nothing; up to a limit. */
void diagnostics_list_warnings(const struct inputs *inputs, const struct read_stats *whole,
                               const struct filter *filter, line_function *say);

/* Likewise for rejected rows, each after `lead`. */
void diagnostics_list_rejections(const struct read_stats *whole, const char *lead,
                                 line_function *say);

#endif
