/* Reads the `args` field of an event, whose form is "name=value, name=value". */
#ifndef ROCM_LTTNG_MODEL_ARGS_H
#define ROCM_LTTNG_MODEL_ARGS_H

#include <stddef.h>

/*
 * Returns the start of the named argument's value within `args`, and sets its size; or NULL. The
 * value ends at the first comma that is outside all brackets and quotes.
 */
const char *args_find(const char *args, const char *name, size_t *size);

#endif
