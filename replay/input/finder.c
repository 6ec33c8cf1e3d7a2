#include "replay/input/finder.h"

#include <string.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/clock/machine.h"
#include "replay/input/file_names.h"
#include "replay/input/package.h"

enum {
    FOUND_FILES_MAX = 1000000
};

struct finder {
    GArray *files;
    GHashTable *folders; /* Those already searched, since a link may lead back to one. */
    struct read_stats *stats;
    struct progress *progress;
};

static void found_clear(void *object)
{
    struct found *file = object;
    if (file->unpacked_path)
        close(file->unpacked_file);
    g_free(file->unpacked_path);
    g_free(file->path);
    g_clear_pointer(&file->parts, g_array_unref);
}

GArray *found_list_create(void)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct found));
    g_array_set_clear_func(files, found_clear);
    return files;
}

void found_move(GArray *list, struct found *file)
{
    g_array_append_vals(list, file, 1);
    *file = (struct found){0};
}

static int add_file(struct finder *finder, const char *path, bool is_named, struct error *error)
{
    if (finder->files->len == FOUND_FILES_MAX)
        return fail(error, "the folders hold more than %d files", FOUND_FILES_MAX);
    g_array_append_vals(finder->files, &(struct found){g_strdup(path), .is_named = is_named}, 1);
    return 0;
}

/* 1 if the file is a package's index, whether or not it can be used. */
static int add_package(struct finder *finder, const char *index, struct error *error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    struct error fault = {0};
    int status = package_read(index, files, &fault);
    if (status < 0)
        read_stats_fault_from(finder->stats, index, &fault);
    for (unsigned i = 0; i < files->len; i++) {
        if (add_file(finder, files->pdata[i], true, error) < 0)
            return -1;
    }
    return status != 0;
}

/* SQLite reads the first three together with their database, and `record` writes the last. */
static bool is_companion(const char *path)
{
    return g_str_has_suffix(path, "-wal") || g_str_has_suffix(path, "-shm") ||
           g_str_has_suffix(path, "-journal") || g_str_has_suffix(path, "/" CLOCK_FACTS_FILE);
}

static int add_path(struct finder *finder, const char *path, bool is_named, struct error *error);

static int add_folder(struct finder *finder, const char *folder, struct error *error)
{
    if (access(folder, R_OK | X_OK) < 0) {
        struct error fault = {0};
        error_add_errno(&fault, "cannot search it");
        read_stats_fault_from(finder->stats, folder, &fault);
        return 0;
    }
    g_autofree char *index = g_build_filename(folder, PACKAGE_INDEX, NULL);
    int status = add_package(finder, index, error);
    g_autoptr(GPtrArray) entries = status == 0 ? files_list(folder) : g_ptr_array_new();
    for (unsigned i = 0; status >= 0 && i < entries->len; i++) {
        const char *path = entries->pdata[i];
        if (strrchr(path, '/')[1] != '.' && !is_companion(path))
            status = add_path(finder, path, false, error);
    }
    return status < 0 ? -1 : progress_advance(finder->progress, 0, error);
}

static int add_path(struct finder *finder, const char *path, bool is_named, struct error *error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return files_visit(finder->folders, path) || is_named ? add_folder(finder, path, error) : 0;
    int is_index =
        is_named && g_str_has_suffix(path, ".yaml") ? add_package(finder, path, error) : 0;
    if (is_index)
        return MIN(is_index, 0);
    return add_file(finder, path, is_named || name_is_plain_database(path), error);
}

GArray *finder_search(const char *const *paths, struct read_stats *stats, struct progress *progress,
                      struct error *error)
{
    g_autoptr(GArray) files = found_list_create();
    g_autoptr(GHashTable) folders = files_visits_create();
    struct finder finder = {files, folders, stats, progress};
    for (; *paths; paths++) {
        if (add_path(&finder, *paths, true, error) < 0)
            return NULL;
    }
    return g_steal_pointer(&files);
}
