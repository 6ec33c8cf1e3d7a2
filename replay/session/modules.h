/* Finds our shared libraries, in the build tree or wherever the installation has been moved. */
#ifndef ROCM_LTTNG_SESSION_MODULES_H
#define ROCM_LTTNG_SESSION_MODULES_H

#include "replay/base/error.h"
#include "tp/fire.h"

#define MODULE_ISOLATION "librocm-lttng-isolation.so"
#define MODULE_CLOCK "librocm-lttng-clock.so"
#define MODULE_PROVIDERS "librocm-lttng-providers.so"

/* An absolute path, to free with g_free(). NULL if the file is not there. */
char *module_find(const char *name, struct error *error);

/* Brings liblttng-ust into this process for good. It registers with a daemon as it loads. */
fire_function *module_load_providers(struct error *error);

#endif
