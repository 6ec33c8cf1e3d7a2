#include "replay/lttng/modules.h"

#include "replay/base/worker_thread.h"
#include "replay/ctf/bundled.h"

char *module_find(const char *name, struct error *error)
{
    char *path = bundled_find(name);
    if (!path) {
        g_autofree char *expected = bundled_path(name);
        error_add(error, "the installation is incomplete: %s is missing", expected);
    }
    return path;
}

void module_set_variables(void)
{
    g_setenv("LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", TRUE);
    g_setenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", TRUE);
}

/*
 * Fails unless `count` more threads can run at once. liblttng-ust starts two as it loads, and if it
 * cannot, it waits for a minute and says nothing.
 */
static int check_threads(void *count, struct error *error)
{
    if ((*(unsigned *)count)-- == 0)
        return 0;
    struct worker_thread *thread = worker_thread_start(check_threads, count, error);
    return thread ? worker_thread_join(thread, error) : -1;
}

void *module_load(const char *name, const char *symbol, struct error *error)
{
    g_autofree char *path = module_find(name, error);
    if (!path || check_threads(&(unsigned){2}, error) < 0)
        return NULL;
    void *module = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    void *entry = module ? dlsym(module, symbol) : NULL;
    if (!entry)
        error_add(error, "cannot load the tracepoint providers: %s", dlerror());
    return entry;
}
