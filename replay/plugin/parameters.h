/* Reads a component's parameters, which mirror the command line's options. */
#ifndef ROCM_LTTNG_PLUGIN_PARAMETERS_H
#define ROCM_LTTNG_PLUGIN_PARAMETERS_H

#include "replay/plugin/source.h"

/* The list ends with a NULL. The names are public. */
extern const char *const parameter_names[];

/* Fills in the lists of a new component, and the settings of its driver. */
int parameters_parse(struct source_component *source, const bt_value *parameters,
                     struct error *error);

#endif
