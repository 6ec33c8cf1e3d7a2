/* The index of a .rpdb package: a YAML file that lists the databases. */
#ifndef ROCM_LTTNG_INPUT_PACKAGE_H
#define ROCM_LTTNG_INPUT_PACKAGE_H

#include <glib.h>

#include "replay/base/error.h"

#define PACKAGE_INDEX "index.yaml"

/* 1, with the databases' paths added to `files`; 0 if there is no such index there; -1. */
int package_read(const char *index, GPtrArray *files, struct error *error);

#endif
