#include "replay/input/recorded_host.h"

#include <glib.h>
#include <limits.h>
#include <string.h>

#include "replay/base/text.h"
#include "replay/clock/machine.h"

enum {
    /* How many folders below the recording a program may have put its own traces. */
    LEVELS_MAX = 4
};

static char *host_in(const char *folder, const char *subfolder)
{
    g_autofree char *path = g_build_filename(folder, subfolder, RECORDED_HOST_FILE, NULL);
    g_autofree char *line = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &line, NULL, NULL))
        return NULL;
    size_t size = strcspn(line, "\n");
    return size ? text_clean_whole(line, MIN(size, HOST_NAME_MAX)) : NULL;
}

static bool exists(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/*
 * `record` has the profiler name its files HOST_PID_..., so the name gives the host even of a file
 * that was written on another one.
 */
static char *host_in_name(const char *folder, const char *name)
{
    if (!exists(folder, RECORDED_HOST_FILE) && !exists(folder, CLOCK_FACTS_FILE))
        return NULL;
    g_auto(GStrv) parts =
        g_regex_split_simple("^([-.\\w]+)_\\d+_[a-z_]+\\.(?:json|csv)$", name, G_REGEX_RAW, 0);
    return parts[0] && parts[1] ? g_strdup(parts[1]) : NULL;
}

char *recorded_host_of(const char *path, const struct origin *origin)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *of_rank = g_strdup_printf("profile/rank-%d", origin->rank);
    /*
     * A folder rank-N belongs to rank N only if the job's last rank has one too. Otherwise each
     * `record` ran several ranks, and the folders' numbers are not ranks.
     */
    g_autofree char *of_last =
        g_strdup_printf("profile/rank-%d", MAX(origin->world_size - 1, origin->rank));
    char *host = host_in_name(folder, strrchr(whole, '/') + 1);
    for (unsigned level = 0; !host && *folder && level < LEVELS_MAX; level++) {
        host = host_in(folder, ".");
        if (!host && origin->has_rank && exists(folder, of_last))
            host = host_in(folder, of_rank);
        if (!host)
            host = host_in(folder, "profile");
        *strrchr(folder, '/') = '\0';
    }
    return host;
}
