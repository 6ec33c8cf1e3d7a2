#include "replay/sqlite/vfs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEADER_SIZE = 100,
    PAGE_SIZE_AT = 16,
    CHANGES_AT = 24,
    PAGES_AT = 28,
    PAGES_VALID_AT = 92,
    LOCKS_AT = 1 << 30,
    LOCKS_SIZE = 512,
};

static sqlite3_vfs *system_vfs;

/* Within one page. */
static int read_bytes(struct snapshot *snapshot, uint8_t *bytes, size_t size, off_t at)
{
    const struct wal *wal = snapshot->wal;
    off_t moved = 0;
    if (wal && wal->pages >= 0)
        moved = (off_t)GPOINTER_TO_SIZE(
            g_hash_table_lookup(wal->offsets, GUINT_TO_POINTER(at / wal->page_size + 1)));
    ssize_t got = moved ? pread(snapshot->companion, bytes, size, moved + at % wal->page_size)
                        : pread(snapshot->file, bytes, size, at);
    if (moved && (got != (ssize_t)size || !wal_is_current(wal, snapshot->companion))) {
        snapshot->has_changed = true;
        return SQLITE_IOERR_READ;
    }
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset(bytes + got, 0, size - (size_t)got);
    return (size_t)got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int on_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 at)
{
    int status = read_bytes((struct snapshot *)file, bytes, (size_t)size, at);
    /* With no count in the header, SQLite uses all the pages that there are. */
    if (at == 0 && size >= HEADER_SIZE)
        memset((uint8_t *)bytes + PAGES_AT, 0, 4);
    return status;
}

static int on_close(sqlite3_file *file)
{
    struct snapshot *snapshot = (struct snapshot *)file;
    wal_put(snapshot->wal);
    if (snapshot->companion >= 0)
        close(snapshot->companion);
    close(snapshot->file);
    return SQLITE_OK;
}

/* SQLite would fill up a part of a page with zeros, and then find rows in them. */
static int on_size(sqlite3_file *file, sqlite3_int64 *size)
{
    const struct snapshot *snapshot = (struct snapshot *)file;
    *size = (sqlite3_int64)snapshot->pages * snapshot->page_size;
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

/* -1 unless it is a regular file with something in it. */
static int open_regular(const char *path, const char *suffix, struct stat *status)
{
    g_autofree char *name = g_strconcat(path, suffix, NULL);
    if (stat(name, status) < 0 || !S_ISREG(status->st_mode) || status->st_size == 0)
        return -1;
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* False if there is one that may not be read: the database alone would be wrong. */
static bool open_companion(struct snapshot *snapshot, const char *path)
{
    for (int is_log = 1; is_log >= 0 && !snapshot->wal; is_log--) {
        struct stat status = {0};
        snapshot->companion = open_regular(path, is_log ? "-wal" : "-journal", &status);
        if (snapshot->companion >= 0)
            snapshot->wal = wal_get(snapshot->companion, is_log);
        else if (S_ISREG(status.st_mode) && status.st_size > 0)
            return false;
    }
    return true;
}

static void read_header(struct snapshot *snapshot, off_t size)
{
    uint8_t header[HEADER_SIZE] = {0};
    read_bytes(snapshot, header, sizeof header, 0);
    /* Two bytes, in which 1 stands for 65536. SQLite refuses a wrong size. */
    uint32_t page_size = (uint32_t)header[PAGE_SIZE_AT] << 8 | header[PAGE_SIZE_AT + 1] << 16;
    snapshot->page_size = is_page_size(page_size) ? page_size : 512;
    snapshot->pages = (uint32_t)MIN(size / snapshot->page_size, INT32_MAX);
    bool is_stated = read_be32(header + CHANGES_AT) == read_be32(header + PAGES_VALID_AT);
    snapshot->stated_pages = is_stated ? read_be32(header + PAGES_AT) : 0;

    const struct wal *wal = snapshot->wal;
    if (wal && wal->pages >= 0) {
        /* A log leaves out the page of the locks. */
        int64_t at_most = (int64_t)snapshot->pages + g_hash_table_size(wal->offsets) + 1;
        snapshot->stated_pages = (uint32_t)wal->pages;
        snapshot->pages = (uint32_t)MIN(wal->pages, at_most);
    }
    if (!snapshot->stated_pages)
        snapshot->stated_pages = snapshot->pages;
}

static int on_open(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, sqlite3_file *file, int flags,
                   int *granted)
{
    /* SQLite's own temporary files have no name. */
    if (!path)
        return system_vfs->xOpen(system_vfs, path, file, flags, granted);
    struct snapshot *snapshot = (struct snapshot *)file;
    struct stat status;
    *snapshot = (struct snapshot){.companion = -1};
    if (!(flags & SQLITE_OPEN_MAIN_DB) || (snapshot->file = open_regular(path, "", &status)) < 0)
        return SQLITE_CANTOPEN;
    if (!open_companion(snapshot, path)) {
        close(snapshot->file);
        return SQLITE_CANTOPEN;
    }
    read_header(snapshot, status.st_size);
    file->pMethods = &methods;
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int on_delete(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                     int syncs G_GNUC_UNUSED)
{
    return SQLITE_READONLY;
}

const char *vfs_name(void)
{
    static sqlite3_vfs vfs;
    static gsize registered;
    if (g_once_init_enter(&registered)) {
        /* Its statistics take a global lock on every allocation. Refused once SQLite is in use. */
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        system_vfs = sqlite3_vfs_find(NULL);
        vfs = *system_vfs;
        vfs.zName = "rocm-lttng-snapshot";
        vfs.szOsFile = MAX(vfs.szOsFile, (int)sizeof(struct snapshot));
        vfs.xOpen = on_open;
        vfs.xDelete = on_delete;
        sqlite3_vfs_register(&vfs, 0);
        g_once_init_leave(&registered, 1);
    }
    return vfs.zName;
}

struct snapshot *vfs_file_of(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods == &methods ? (struct snapshot *)file : NULL;
}

bool vfs_read_page(struct snapshot *snapshot, uint32_t page, uint8_t *bytes)
{
    return page >= 1 && page <= snapshot->pages &&
           read_bytes(snapshot, bytes, snapshot->page_size,
                      (off_t)(page - 1) * snapshot->page_size) == SQLITE_OK;
}

bool vfs_has_writer(const struct snapshot *snapshot)
{
    struct flock lock = {
        .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = LOCKS_AT, .l_len = LOCKS_SIZE};
    return fcntl(snapshot->file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
