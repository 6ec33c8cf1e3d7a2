/*
 * Finds the files that are installed beside our shared libraries. In the self-contained archive,
 * those include LTTng's daemons and Babeltrace's plugins.
 */
#ifndef ROCM_LTTNG_CTF_BUNDLED_H
#define ROCM_LTTNG_CTF_BUNDLED_H

#include <dlfcn.h>
#include <glib.h>

/* The path that such a file would have, or NULL in a program that links none of those libraries. */
static inline char *bundled_path(const char *name)
{
    Dl_info linked;
    if (!dladdr(dlsym(RTLD_DEFAULT, "rocm_lttng_isolate"), &linked))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(linked.dli_fname);
    return g_build_filename(folder, name, NULL);
}

/* An absolute path to free with g_free(), or NULL if the file is not there. */
static inline char *bundled_find(const char *name)
{
    g_autofree char *path = bundled_path(name);
    return path ? realpath(path, NULL) : NULL;
}

#endif
