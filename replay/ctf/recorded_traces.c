#include "replay/ctf/recorded_traces.h"

#include "replay/base/files.h"

static bool has_folder(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

static void add_if_there(GPtrArray *paths, const char *parent, const char *name)
{
    if (has_folder(parent, name))
        g_ptr_array_add(paths, g_build_filename(parent, name, NULL));
}

static void add_rank(GPtrArray *paths, const char *system, const char *rank)
{
    g_autoptr(GPtrArray) hosts = files_list(system);
    for (unsigned i = 0; i < hosts->len; i++) {
        if (!has_folder(hosts->pdata[i], rank))
            continue;
        g_autofree char *own = g_build_filename(hosts->pdata[i], rank, NULL);
        add_if_there(paths, own, "linux");
        g_autoptr(GPtrArray) ranks = files_list(hosts->pdata[i]);
        for (unsigned j = 0; j < ranks->len; j++)
            add_if_there(paths, ranks->pdata[j], "kernel");
    }
}

bool recorded_traces_use(struct driver *driver)
{
    g_autofree char *folder = g_canonicalize_filename(driver->paths[0], NULL);
    g_autofree char *rank = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (driver->paths[1] || !g_file_test(folder, G_FILE_TEST_IS_REGULAR))
        return false;
    for (char *slash; (slash = strrchr(folder, '/')) != folder;) {
        if (!rank && g_regex_match_simple("^/rank-[0-9]+$", slash, 0, 0))
            rank = g_strdup(slash + 1);
        *slash = '\0';
        if (!has_folder(folder, "profile") || !has_folder(folder, "system"))
            continue;
        g_autofree char *system = g_build_filename(folder, "system", NULL);
        if (rank)
            add_rank(paths, system, rank);
        add_if_there(paths, system, "linux");
        add_if_there(paths, system, "kernel");
        break;
    }
    if (paths->len == 0)
        return false;
    /* The sources borrow their paths for as long as the process lives. */
    g_autofree const char **names = g_new0(const char *, paths->len + 1);
    for (unsigned i = 0; i < paths->len; i++)
        names[i] = g_intern_string(paths->pdata[i]);
    driver->clock_options.allows_mismatch = true;
    return driver_find_sources(driver, names, &(struct error){0}) == 0;
}
