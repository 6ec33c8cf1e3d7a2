#include "replay/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/text.h"

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void files_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool files_is_writable(const char *folder)
{
    if (!folder || access(folder, W_OK) < 0)
        return false;
    errno = ENOTDIR;
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

bool files_is_below(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && path[strlen(folder)] == '/';
}

const char *files_temp_dir(void)
{
    if (files_is_writable(g_getenv("TMPDIR")))
        return g_intern_string(g_getenv("TMPDIR"));
    return files_is_writable("/var/tmp") ? "/var/tmp" : "/tmp";
}

int files_open_nameless(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (file >= 0)
        return file;
    /* Network file systems have no O_TMPFILE. */
    g_autofree char *name = g_build_filename(folder, ".rocm-lttng-XXXXXX", NULL);
    file = mkostemp(name, O_CLOEXEC);
    if (file >= 0)
        unlink(name);
    return file;
}

GPtrArray *files_list(const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare_pointed);
    return paths;
}

GHashTable *files_visits_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

bool files_visit(GHashTable *visits, const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_hash_table_add(visits, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                    (uintmax_t)status.st_ino));
}
