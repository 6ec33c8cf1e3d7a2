#include "replay/plugin/discovery.h"

#include <limits.h>
#include <string.h>

#include "replay/clock/machine.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/input/finder.h"
#include "replay/input/format.h"
#include "replay/input/unpack.h"

/*
 * The latest path that the user gave, if it is a folder that we declined. Babeltrace goes on to
 * offer everything inside it, and a query has nowhere else to keep state.
 */
static _Thread_local char declined[PATH_MAX];

/* This reads only the start of the file, which may be huge and meant for another plugin. */
static bool is_our_file(const char *path)
{
    struct probe probe = {0};
    struct error ignored = {0};
    bool is_ours = probe_file(&probe, path, false, &ignored) == 0 && format_of(&probe, &ignored);
    probe_clear(&probe);
    return is_ours || unpack_is_worthwhile(path);
}

/* True for the `profile` folder of a recording, whose replayed traces are beside it. */
static bool was_replayed(const char *folder)
{
    g_autofree char *facts = g_build_filename(folder, CLOCK_FACTS_FILE, NULL);
    g_autofree char *replays = g_build_filename(folder, "..", "gpu", NULL);
    return g_file_test(facts, G_FILE_TEST_EXISTS) && graph_has_trace(replays);
}

static bool is_our_folder(const char *folder)
{
    if (graph_has_trace(folder) || was_replayed(folder))
        return false;
    struct read_stats stats = {0};
    g_autoptr(GArray) files = finder_search((const char *const[]){folder, NULL}, &stats,
                                            &(struct progress){0}, &(struct error){0});
    read_stats_clear(&stats);
    for (unsigned i = 0; files && i < files->len; i++) {
        if (is_our_file(g_array_index(files, struct found, i).path))
            return true;
    }
    return false;
}

static bool is_in_declined(const char *path)
{
    size_t length = strlen(declined);
    return length > 0 && strncmp(path, declined, length) == 0 &&
           (path[length] == '/' || path[length] == '\0');
}

bool discovery_claims(const char *input, const char *type)
{
    if (g_str_equal(type, "string")) {
        bool declines = g_file_test(input, G_FILE_TEST_IS_DIR) && !is_our_folder(input);
        g_strlcpy(declined, declines ? input : "", sizeof declined);
        return false;
    }
    if (is_in_declined(input))
        return false;
    return g_str_equal(type, "directory") ? is_our_folder(input) : is_our_file(input);
}
