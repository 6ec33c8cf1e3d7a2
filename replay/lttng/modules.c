#include "replay/lttng/modules.h"

#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

char *module_find(const char *name, struct error *error)
{
    /* They all lie beside the one that the dynamic linker has already found. */
    Dl_info linked = {.dli_fname = ""};
    dladdr(dlsym(RTLD_DEFAULT, "rocm_lttng_isolate"), &linked);
    g_autofree char *folder = g_path_get_dirname(linked.dli_fname);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        error_add_errno(error, "the installation is incomplete: %s", path);
    return g_steal_pointer(&real);
}

void module_set_variables(void)
{
    g_setenv("LTTNG_UST_ALLOW_BLOCKING", "1", TRUE);
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "60000", TRUE);
    g_setenv("LTTNG_UST_WITHOUT_BADDR_STATEDUMP", "1", TRUE);
}

void *module_load(const char *name, const char *symbol, struct error *error)
{
    g_autofree char *path = module_find(name, error);
    if (!path)
        return NULL;
    void *module = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    void *entry = module ? dlsym(module, symbol) : NULL;
    if (!entry)
        error_add(error, "cannot load the tracepoint providers: %s", dlerror());
    return entry;
}
