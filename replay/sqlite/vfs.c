#include "replay/sqlite/vfs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEADER_SIZE = 100,
    PAGE_SIZE_AT = 16,
    RESERVED_AT = 20,
    CHANGES_AT = 24,
    PAGES_AT = 28,
    ENCODING_AT = 56,
    PAGES_VALID_AT = 92,
    LOCKS_AT = 1 << 30,
    LOCKS_SIZE = 512,
};

static sqlite3_vfs *system_vfs;

/* If there is a -wal or -journal, the bytes must be in one page, which may be taken from it. */
static int read_bytes(struct vfs_file *vfs, uint8_t *bytes, size_t size, off_t at)
{
    const struct wal *wal = vfs->wal;
    off_t moved = 0;
    if (vfs->uses_wal)
        moved = (off_t)GPOINTER_TO_SIZE(
            g_hash_table_lookup(wal->offsets, GUINT_TO_POINTER(at / wal->page_size + 1)));
    ssize_t got = moved ? pread(vfs->companion, bytes, size, moved + at % wal->page_size)
                        : pread(vfs->file, bytes, size, at);
    if (moved && (got != (ssize_t)size || !wal_is_current(wal, vfs->companion))) {
        vfs->has_changed = true;
        return SQLITE_IOERR_READ;
    }
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset(bytes + got, 0, size - (size_t)got);
    return (size_t)got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int on_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 at)
{
    int status = read_bytes((struct vfs_file *)file, bytes, (size_t)size, at);
    /* With no count in the header, SQLite uses all the pages that there are. */
    if (at == 0 && size >= HEADER_SIZE)
        memset((uint8_t *)bytes + PAGES_AT, 0, 4);
    return status;
}

static int on_close(sqlite3_file *file)
{
    struct vfs_file *vfs = (struct vfs_file *)file;
    wal_put(vfs->wal);
    if (vfs->companion >= 0)
        close(vfs->companion);
    close(vfs->file);
    return SQLITE_OK;
}

/* SQLite would fill up a part of a page with zeros, and then find rows in them. */
static int on_size(sqlite3_file *file, sqlite3_int64 *size)
{
    const struct vfs_file *vfs = (struct vfs_file *)file;
    *size = (sqlite3_int64)vfs->pages * vfs->page_size;
    return SQLITE_OK;
}

static int on_write(sqlite3_file *file G_GNUC_UNUSED, const void *bytes G_GNUC_UNUSED,
                    int size G_GNUC_UNUSED, sqlite3_int64 at G_GNUC_UNUSED)
{
    return SQLITE_READONLY;
}

static int on_truncate(sqlite3_file *file G_GNUC_UNUSED, sqlite3_int64 size G_GNUC_UNUSED)
{
    return SQLITE_READONLY;
}

static int do_nothing(sqlite3_file *file G_GNUC_UNUSED, int how G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int on_check_lock(sqlite3_file *file G_GNUC_UNUSED, int *is_locked)
{
    *is_locked = 0;
    return SQLITE_OK;
}

static int on_control(sqlite3_file *file G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
                      void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int on_traits(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_IOCAP_IMMUTABLE;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = on_close,
    .xRead = on_read,
    .xWrite = on_write,
    .xTruncate = on_truncate,
    .xSync = do_nothing,
    .xFileSize = on_size,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = on_check_lock,
    .xFileControl = on_control,
    .xDeviceCharacteristics = on_traits,
};

/* Returns -1 unless the path is a regular file that is not empty. */
static int open_regular(const char *path, const char *suffix, struct stat *status)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    if (stat(name, status) < 0 || !S_ISREG(status->st_mode) || status->st_size == 0)
        return -1;
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Returns false if a -wal or -journal exists and cannot be read, since the database needs it. */
static bool open_companion(struct vfs_file *vfs, const char *path)
{
    for (int is_log = 1; is_log >= 0 && !vfs->wal; is_log--) {
        struct stat status = {0};
        vfs->companion = open_regular(path, is_log ? "-wal" : "-journal", &status);
        if (vfs->companion >= 0)
            vfs->wal = wal_get(vfs->companion, is_log, vfs->page_size);
        else if (S_ISREG(status.st_mode) && status.st_size > 0)
            return false;
    }
    return true;
}

static void read_header(struct vfs_file *vfs, off_t size)
{
    uint8_t header[HEADER_SIZE] = {0};
    read_bytes(vfs, header, sizeof header, 0);
    /* Two bytes, in which 1 stands for 65536. SQLite refuses a wrong size. */
    uint32_t page_size = (uint32_t)header[PAGE_SIZE_AT] << 8 | header[PAGE_SIZE_AT + 1] << 16;
    vfs->page_size = is_page_size(page_size) ? page_size : 512;
    vfs->usable_size = vfs->page_size - header[RESERVED_AT];
    vfs->is_utf8 = read_be32(header + ENCODING_AT) == SQLITE_UTF8;
    vfs->pages = (uint32_t)MIN(size / vfs->page_size, INT32_MAX);
    bool is_stated = read_be32(header + CHANGES_AT) == read_be32(header + PAGES_VALID_AT);
    vfs->stated_pages = is_stated ? read_be32(header + PAGES_AT) : 0;

    const struct wal *wal = vfs->wal;
    if (vfs->uses_wal) {
        /* The one page that SQLite keeps for file locks is never written to a log. */
        int64_t at_most = (int64_t)vfs->pages + g_hash_table_size(wal->offsets) + 1;
        vfs->stated_pages = (uint32_t)wal->pages;
        vfs->pages = (uint32_t)MIN(wal->pages, at_most);
    }
    if (!vfs->stated_pages)
        vfs->stated_pages = vfs->pages;
}

static int on_open(sqlite3_vfs *self G_GNUC_UNUSED, const char *path, sqlite3_file *file, int flags,
                   int *granted)
{
    /* SQLite's own temporary files have no name. */
    if (!path)
        return system_vfs->xOpen(system_vfs, path, file, flags, granted);
    struct vfs_file *vfs = (struct vfs_file *)file;
    struct stat status;
    *vfs = (struct vfs_file){.companion = -1};
    if (!(flags & SQLITE_OPEN_MAIN_DB) || (vfs->file = open_regular(path, "", &status)) < 0)
        return SQLITE_CANTOPEN;
    read_header(vfs, status.st_size);
    if (!open_companion(vfs, path)) {
        close(vfs->file);
        return SQLITE_CANTOPEN;
    }
    /* The companion may have a newer first page, or one from before a change of the page size. */
    vfs->uses_wal = vfs->wal && vfs->wal->pages >= 0;
    read_header(vfs, status.st_size);
    if (vfs->uses_wal && vfs->wal->pages > 0 && vfs->wal->page_size != vfs->page_size) {
        vfs->uses_wal = false;
        read_header(vfs, status.st_size);
    }
    file->pMethods = &methods;
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int on_delete(sqlite3_vfs *self G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                     int syncs G_GNUC_UNUSED)
{
    return SQLITE_READONLY;
}

/* SQLite's own would follow links, which fails for an unlinked file in /proc/self/fd. */
static int on_full_path(sqlite3_vfs *self G_GNUC_UNUSED, const char *path, int size, char *full)
{
    return g_strlcpy(full, path, (size_t)size) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

const char *vfs_name(void)
{
    static sqlite3_vfs vfs;
    static gsize registered;
    if (g_once_init_enter(&registered)) {
        /* SQLite's memory statistics would take a global lock on every allocation. */
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        system_vfs = sqlite3_vfs_find(NULL);
        vfs = *system_vfs;
        vfs.zName = "rocm-lttng-read-only";
        vfs.szOsFile = MAX(vfs.szOsFile, (int)sizeof(struct vfs_file));
        vfs.xOpen = on_open;
        vfs.mxPathname = PATH_MAX + (int)sizeof "-journal";
        vfs.xFullPathname = on_full_path;
        vfs.xDelete = on_delete;
        sqlite3_vfs_register(&vfs, 0);
        g_once_init_leave(&registered, 1);
    }
    return vfs.zName;
}

struct vfs_file *vfs_file_of(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods == &methods ? (struct vfs_file *)file : NULL;
}

bool vfs_read_page(struct vfs_file *vfs, uint32_t page, uint8_t *bytes)
{
    return page >= 1 && page <= vfs->pages &&
           read_bytes(vfs, bytes, vfs->page_size, (off_t)(page - 1) * vfs->page_size) == SQLITE_OK;
}

unsigned vfs_read_pages(struct vfs_file *vfs, uint32_t first, unsigned count, uint8_t *bytes)
{
    bool is_plain =
        count > 1 && !vfs->uses_wal && first >= 1 && (uint64_t)first + count - 1 <= vfs->pages;
    if (is_plain && read_bytes(vfs, bytes, (size_t)count * vfs->page_size,
                               (off_t)(first - 1) * vfs->page_size) == SQLITE_OK)
        return count;
    return vfs_read_page(vfs, first, bytes);
}

bool vfs_has_writer(const struct vfs_file *vfs)
{
    struct flock lock = {
        .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = LOCKS_AT, .l_len = LOCKS_SIZE};
    return fcntl(vfs->file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
