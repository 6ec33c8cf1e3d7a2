/* Finds our shared libraries, in the build tree or wherever the installation has been moved. */
#ifndef ROCM_LTTNG_LTTNG_MODULES_H
#define ROCM_LTTNG_LTTNG_MODULES_H

#include "replay/base/error.h"

#define MODULE_PRELOAD "librocm-lttng-preload.so"
#define MODULE_CLOCK "librocm-lttng-clock.so"
#define MODULE_USER_PROVIDERS "librocm-lttng-user-providers.so"
#define MODULE_PROVIDERS "librocm-lttng-providers.so"

/* An absolute path, to free with g_free(). NULL if the file is not there. */
char *module_find(const char *name, struct error *error);

/* Tells liblttng-ust to wait rather than lose events. Call it before any thread starts. */
void module_set_variables(void);

/*
 * Loads a provider module and returns its entry point, or NULL. This also loads liblttng-ust, which
 * registers with the daemon at once and can never be unloaded.
 */
void *module_load(const char *name, const char *symbol, struct error *error);

#endif
