#include "replay/analysis/query/temp_vfs.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum {
    FILE_NAME_ROOM = 64
};

struct temp_vfs {
    sqlite3_vfs base;
    sqlite3_vfs *system;
    const char *folder;
    char name[FILE_NAME_ROOM];
};

/* A temporary file comes with no path, and with flags that make the system unlink it at once. */
static int open_file(sqlite3_vfs *base, const char *path, sqlite3_file *file, int flags,
                     int *actual_flags)
{
    struct temp_vfs *vfs = (struct temp_vfs *)base;
    if (!path) {
        /* The path must last as long as the file, so it is kept behind the system's structure. */
        size_t size = (size_t)(base->szOsFile - vfs->system->szOsFile);
        char *room = memset((char *)file + vfs->system->szOsFile, 0, size);
        snprintf(room, size, "%s/.rocm-lttng-%08x%08x", vfs->folder, g_random_int(),
                 g_random_int());
        path = room;
    }
    return vfs->system->xOpen(vfs->system, path, file, flags, actual_flags);
}

sqlite3_vfs *temp_vfs_create(const char *folder)
{
    struct temp_vfs *vfs = g_new(struct temp_vfs, 1);
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    *vfs = (struct temp_vfs){*system, system, .folder = folder};
    snprintf(vfs->name, sizeof vfs->name, "rocm-lttng-temp-%p", (void *)vfs);
    vfs->base.zName = vfs->name;
    vfs->base.szOsFile += (int)(strlen(folder) / 8 * 8) + FILE_NAME_ROOM;
    vfs->base.xOpen = open_file;
    sqlite3_vfs_register(&vfs->base, 0);
    return &vfs->base;
}

void temp_vfs_destroy(sqlite3_vfs *vfs)
{
    sqlite3_vfs_unregister(vfs);
    g_free(vfs);
}
