/* The layouts are those of sections 3 and 4 of https://sqlite.org/fileformat2.html. */
#include "replay/sqlite/wal.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOG_MAGIC = 0x377f0682,
    LOG_HEAD = 32,
    LOG_SALT_AT = 16,
    FRAME_HEAD = 24,
    JOURNAL_HEAD = 28,
};

static bool read_at(int file, void *bytes, size_t size, off_t at)
{
    return pread(file, bytes, size, at) == (ssize_t)size;
}

static void remember_page(struct wal *wal, uint32_t page, off_t at)
{
    g_hash_table_insert(wal->offsets, GUINT_TO_POINTER(page), GSIZE_TO_POINTER(at));
}

struct wal_checksum {
    bool is_big_endian;
    uint32_t first, second;
};

static void checksum_add(struct wal_checksum *sum, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 8) {
        uint32_t a = read_be32(bytes + at);
        uint32_t b = read_be32(bytes + at + 4);
        sum->first += (sum->is_big_endian ? a : GUINT32_SWAP_LE_BE(a)) + sum->second;
        sum->second += (sum->is_big_endian ? b : GUINT32_SWAP_LE_BE(b)) + sum->first;
    }
}

static bool checksum_is(const struct wal_checksum *sum, const uint8_t *stored)
{
    return sum->first == read_be32(stored) && sum->second == read_be32(stored + 4);
}

static void read_log(struct wal *wal, int file)
{
    uint8_t head[LOG_HEAD];
    wal->is_unfinished = true;
    if (!read_at(file, head, sizeof head, 0))
        return;
    struct wal_checksum sum = {.is_big_endian = head[3] & 1};
    checksum_add(&sum, head, LOG_HEAD - 8);
    wal->page_size = read_be32(head + 8);
    if ((read_be32(head) & ~1U) != LOG_MAGIC || !is_page_size(wal->page_size) ||
        !checksum_is(&sum, head + LOG_HEAD - 8))
        return;
    memcpy(wal->salt, head + LOG_SALT_AT, sizeof wal->salt);
    wal->is_unfinished = false;

    off_t size = FRAME_HEAD + wal->page_size;
    g_autofree uint8_t *frame = g_malloc(size);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (off_t at = LOG_HEAD;; at += size) {
        /* A frame with another salt is left from before the log was last reused. */
        ssize_t got = pread(file, frame, size, at);
        if (got < FRAME_HEAD || memcmp(frame + 8, wal->salt, sizeof wal->salt) != 0)
            return;
        wal->is_unfinished = true;
        if (got < size)
            return;
        checksum_add(&sum, frame, 8);
        checksum_add(&sum, frame + FRAME_HEAD, wal->page_size);
        uint32_t page = read_be32(frame);
        if (page == 0 || !checksum_is(&sum, frame + 16))
            return;
        g_array_append_val(pending, page);
        if (!read_be32(frame + 4))
            continue;
        for (unsigned i = 0; i < pending->len; i++)
            remember_page(wal, g_array_index(pending, uint32_t, i),
                          at - (pending->len - 1 - i) * size + FRAME_HEAD);
        g_array_set_size(pending, 0);
        wal->pages = read_be32(frame + 4);
        wal->is_unfinished = false;
    }
}

/* Returns where the records after the header at `at` end, or 0 if the journal ends among them. */
static off_t read_segment(struct wal *wal, int file, off_t at, const uint8_t *head)
{
    size_t size = 4 + wal->page_size + 4;
    g_autofree uint8_t *record = g_malloc(size);
    for (uint32_t left = read_be32(head + 8); left > 0; left--, at += (off_t)size) {
        if (!read_at(file, record, size, at))
            return 0;
        uint32_t sum = read_be32(head + 12);
        for (int i = (int)wal->page_size - 200; i > 0; i -= 200)
            sum += record[4 + i];
        if (!read_be32(record) || sum != read_be32(record + size - 4))
            return 0;
        remember_page(wal, read_be32(record), at + 4);
    }
    return at;
}

static void read_journal(struct wal *wal, int file, uint32_t page_size)
{
    static const uint8_t magic[] = {0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7};
    uint8_t head[JOURNAL_HEAD];
    if (!read_at(file, head, sizeof head, 0))
        return;
    /* A commit may zero the header. The magic comes just before the database is first changed. */
    uint32_t sector = read_be32(head + 20);
    wal->page_size = read_be32(head + 24);
    bool has_magic = memcmp(head, magic, sizeof magic) == 0;
    wal->is_unfinished = has_magic || wal->page_size != 0;
    /* Old writers leave the size of the pages to the database. */
    if (has_magic && wal->page_size == 0)
        wal->page_size = page_size;
    if (!has_magic || !is_page_size(wal->page_size) || sector < JOURNAL_HEAD)
        return;
    wal->pages = read_be32(head + 16);
    off_t at = 0;
    do {
        at = read_segment(wal, file, at + sector, head);
        at = (at + sector - 1) / sector * sector;
    } while (at && read_at(file, head, sizeof head, at) && memcmp(head, magic, sizeof magic) == 0);
}

static void wal_clear(void *wal)
{
    g_hash_table_destroy(((struct wal *)wal)->offsets);
}

void wal_put(struct wal *wal)
{
    if (wal)
        g_atomic_rc_box_release_full(wal, wal_clear);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

struct wal *wal_get(int file, bool is_log, uint32_t page_size)
{
    static GMutex lock;
    static struct wal *latest;
    static struct stat latest_status;

    struct stat status = {0};
    fstat(file, &status);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!latest || !is_same_file(&status, &latest_status)) {
        wal_put(latest);
        latest = g_atomic_rc_box_new0(struct wal);
        latest_status = status;
        *latest = (struct wal){g_hash_table_new(NULL, NULL), .pages = -1, .is_log = is_log};
        if (is_log)
            read_log(latest, file);
        else
            read_journal(latest, file, page_size);
    }
    return g_atomic_rc_box_acquire(latest);
}

bool wal_is_current(const struct wal *wal, int file)
{
    uint8_t salt[sizeof wal->salt];
    return !wal->is_log || (read_at(file, salt, sizeof salt, LOG_SALT_AT) &&
                            memcmp(salt, wal->salt, sizeof salt) == 0);
}
