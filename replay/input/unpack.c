#include "replay/input/unpack.h"

#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/base/text.h"
#include "replay/input/decompressor.h"
#include "replay/input/file_names.h"
#include "replay/input/format.h"

enum {
    /* How many archives may lie within one another. */
    UNPACK_DEPTH_MAX = 3,
    UNPACK_MEMBERS_MAX = 100000,
    BLOCK_SIZE = 256 << 10,
    /* An archive in a folder is opened only if a profile is this near to its start. */
    NEAR_START_MEMBERS = 256,
    NEAR_START_BYTES = 16 << 20,
    /* Descriptors that must stay free for the rest of the program. */
    SPARE_FILES = 256,
};

typedef struct archive archive_reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive_reader, archive_read_free)

/* Unpacks one file that the user has, with all that is nested in it. */
struct unpacker {
    GArray *out;
    const char *temp_dir;
    struct read_stats *stats;
    struct progress *progress;
    struct archive *outermost; /* Borrowed. The limit on size is a multiple of what it has read. */
    int64_t unpacked_bytes;
    unsigned members;
    bool is_refused; /* A limit has been passed, so nothing of it is used. */
};

/* Sets `entry` to the first member. Returns NULL if it is neither compressed nor an archive. */
static struct archive *open_packed(const char *path, struct archive_entry **entry)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(archive_reader) archive = decompressor_create();
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (decompressor_open(archive, path) != ARCHIVE_OK)
        return NULL;
    int status = archive_read_next_header(archive, entry);
    bool is_plain =
        archive_format(archive) == ARCHIVE_FORMAT_RAW && !decompressor_is_active(archive);
    return (status == ARCHIVE_OK || status == ARCHIVE_WARN) && !is_plain ? g_steal_pointer(&archive)
                                                                         : NULL;
}

static const char *name_of(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    name = name ? name : archive_entry_pathname_utf8(entry);
    while (name && (*name == '/' || g_str_has_prefix(name, "./")))
        name++;
    return name ? name : "?";
}

/* A database's list of tables is at its start. The last two words are columns of rocprof v1. */
static bool has_profiler_tables(const char *head, la_ssize_t size)
{
    static const char *const words[] = {"rocpd_", "BeginNs", "KernelName"};
    bool has_one = false;
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(words); i++)
        has_one |= memmem(head, (size_t)size, words[i], strlen(words[i])) != NULL;
    return has_one && g_str_equal(head, SQLITE_MAGIC);
}

static bool has_profile_near_start(struct archive *archive, struct archive_entry *entry)
{
    g_autofree char *head = g_malloc0(BLOCK_SIZE + 1);
    for (unsigned i = 0; i < NEAR_START_MEMBERS; i++) {
        const char *name = name_of(entry);
        if (name_is_database(name) &&
            has_profiler_tables(head, archive_read_data(archive, head, BLOCK_SIZE)))
            return true;
        if (name_is_profile(name) ||
            g_regex_match_simple("(trace|rank)[^/]*\\.json|agent_info\\.csv", name, G_REGEX_RAW, 0))
            return true;
        /* Only where the archive as a whole is compressed does passing a member cost anything. */
        if (decompressor_is_active(archive) &&
            archive_entry_size(entry) > NEAR_START_BYTES - archive_filter_bytes(archive, 0))
            return false;
        int status = archive_read_next_header(archive, &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return false;
    }
    return false;
}

/* JSON and CSV are read as a stream. A database and a text log must be unpacked. */
static bool needs_plain_file(const struct found *file, struct archive *archive)
{
    g_autofree char *head = g_malloc0(BLOCK_SIZE + 1);
    la_ssize_t size = archive_read_data(archive, head, BLOCK_SIZE);
    bool is_wanted = file->is_named || name_is_profile(file->path);
    if (size <= 0 || g_str_equal(head, SQLITE_MAGIC))
        return size > 0 && (is_wanted || has_profiler_tables(head, size));
    struct probe probe = {0};
    bool is_unknown_text = is_wanted && probe_found(&probe, file, &(struct error){0}) == 0 &&
                           probe_is_text(&probe) && !strcasestr(file->path, ".csv") &&
                           !strcasestr(file->path, ".json") &&
                           !format_of(&probe, &(struct error){0});
    probe_clear(&probe);
    return is_unknown_text;
}

static bool is_worthwhile(const struct found *file)
{
    if (!file->is_named && !name_is_compressed(file->path) && !name_is_archive(file->path))
        return false;
    struct archive_entry *entry;
    g_autoptr(archive_reader) archive = open_packed(found_source(file), &entry);
    if (archive && archive_format(archive) == ARCHIVE_FORMAT_RAW)
        return needs_plain_file(file, archive);
    return archive && (file->is_named || name_is_profile(file->path) ||
                       has_profile_near_start(archive, entry));
}

bool unpack_is_worthwhile(const char *path)
{
    return is_worthwhile(&(struct found){.path = (char *)path});
}

/* Each unpacked file holds a descriptor, and a job may have more ranks than the usual 1,024. */
static int create_file(struct unpacker *unpacker, struct found *file, struct error *error)
{
    int number = files_open_nameless(unpacker->temp_dir);
    if (number < 0) {
        unpacker->is_refused = true;
        error_hint(error, errno == EMFILE ? "unpack it first, or raise ulimit -n"
                                          : "choose another folder with --temp-dir");
        return fail_errno(error, "cannot unpack it into %s", unpacker->temp_dir);
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)number + SPARE_FILES > limit.rlim_cur) {
        limit.rlim_cur = MIN(limit.rlim_max, 2 * limit.rlim_cur + SPARE_FILES);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    file->unpacked_file = number;
    file->unpacked_path = g_strdup_printf("/proc/self/fd/%d", number);
    return 0;
}

static int write_all(int file, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR)
            return -1;
        bytes += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return 0;
}

/* Appends up to about `size_max` bytes of the current entry to a file, or with none skips them. */
static int copy_data(struct unpacker *unpacker, struct archive *archive, const struct found *file,
                     int64_t size_max, struct error *error)
{
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    for (int64_t copied = 0; copied < size_max;) {
        la_ssize_t size = archive_read_data(archive, block, BLOCK_SIZE);
        if (size <= 0)
            return size == 0 ? 0 : decompressor_fail(archive, error);
        copied += size;
        unpacker->unpacked_bytes += size;
        int64_t packed_bytes = archive_filter_bytes(unpacker->outermost, -1);
        unpacker->is_refused =
            decompressor_check_ratio(packed_bytes, unpacker->unpacked_bytes, error) < 0;
        if (unpacker->is_refused || progress_advance(unpacker->progress, 0, error) < 0)
            return -1;
        if (file && write_all(file->unpacked_file, block, (size_t)size) < 0) {
            unpacker->is_refused = true;
            error_hint(error, "choose a folder with more room with --temp-dir");
            return fail_errno(error, "cannot unpack it into %s", unpacker->temp_dir);
        }
    }
    return 0;
}

/* Traces are dated by their files' times. */
static void set_time(const struct found *file, struct timespec modified)
{
    futimens(file->unpacked_file, (struct timespec[]){modified, modified});
}

/* Judges a member by its name and by its start, which has been unpacked. */
static bool is_wanted_member(const struct found *member)
{
    if (member->is_named || name_is_archive(member->path) || name_is_profile(member->path))
        return true;
    struct probe probe = {0};
    struct error ignored = {0};
    probe_found(&probe, member, &ignored);
    bool is_wanted = g_str_equal(probe.head, SQLITE_MAGIC) || format_of(&probe, &ignored) ||
                     strcasestr(member->path, "agent_info.csv");
    probe_clear(&probe);
    return is_wanted;
}

static int unpack(struct unpacker *unpacker, struct found *file, unsigned depth,
                  struct error *error);

static void note_journal(struct unpacker *unpacker, const char *path)
{
    struct error fault = {0};
    error_add(&fault, "it may hold rows of its database, and is read only if you unpack both");
    read_stats_fault_from(unpacker->stats, path, &fault);
}

/* `member` has only its path so far. What can be unpacked of a damaged one is used. */
static int unpack_member(struct unpacker *unpacker, struct archive *archive,
                         struct archive_entry *entry, struct found *member, unsigned depth,
                         struct error *error)
{
    /* A zip file's members are skipped for free, but those of a compressed tar file are not. */
    bool must_read_through = decompressor_is_active(archive);
    const char *base = strrchr(member->path, '/') + 1;
    if (name_is_journal(base) && archive_entry_size(entry) != 0)
        note_journal(unpacker, member->path);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
        *base == '.' || name_is_journal(base))
        return must_read_through ? copy_data(unpacker, archive, NULL, INT64_MAX, error) : 0;

    member->is_named = name_is_plain_database(base);
    if (create_file(unpacker, member, error) < 0)
        return -1;
    int status = copy_data(unpacker, archive, member, PROBE_SEARCH_SIZE, error);
    if (!is_wanted_member(member)) {
        found_move(unpacker->out, &(struct found){g_strdup(member->path), .is_skipped = true});
        return status == 0 && must_read_through
                   ? copy_data(unpacker, archive, NULL, INT64_MAX, error)
                   : status;
    }
    if (status == 0)
        status = copy_data(unpacker, archive, member, INT64_MAX, error);
    if (unpacker->is_refused || error->is_fatal)
        return -1;
    set_time(member,
             (struct timespec){archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)});
    return unpack(unpacker, member, depth, error) < 0 ? -1 : status;
}

static int unpack_members(struct unpacker *unpacker, struct archive *archive,
                          struct archive_entry *entry, const char *path, unsigned depth,
                          struct error *error)
{
    if (depth > UNPACK_DEPTH_MAX) {
        unpacker->is_refused = true;
        return fail(error, "it has archives nested more than %d deep", UNPACK_DEPTH_MAX);
    }
    for (int next = ARCHIVE_OK; next != ARCHIVE_EOF;
         next = archive_read_next_header(archive, &entry)) {
        if (next != ARCHIVE_OK && next != ARCHIVE_WARN)
            return decompressor_fail(archive, error);
        if (++unpacker->members > UNPACK_MEMBERS_MAX) {
            unpacker->is_refused = true;
            return fail(error, "it has more than %d members", UNPACK_MEMBERS_MAX);
        }
        g_autofree char *name = text_clean_whole(name_of(entry), strlen(name_of(entry)));
        g_autoptr(GArray) holder = found_list_create();
        found_move(holder, &(struct found){.path = g_strconcat(path, "/", name, NULL)});
        if (unpack_member(unpacker, archive, entry, &g_array_index(holder, struct found, 0), depth,
                          error) < 0)
            return -1;
    }
    return 0;
}

static int decompress(struct unpacker *unpacker, struct archive *archive, const struct found *file,
                      struct error *error)
{
    struct found plain = {.is_named = file->is_named};
    struct stat status;
    if (create_file(unpacker, &plain, error) < 0)
        return -1;
    int result = copy_data(unpacker, archive, &plain, INT64_MAX, error);
    if (stat(found_source(file), &status) == 0)
        set_time(&plain, status.st_mtim);
    plain.path = g_strdup(file->path);
    found_move(unpacker->out, &plain);

    /* SQLite's own files may have been left beside it, compressed or not. */
    const char *dot = strrchr(file->path, '.');
    for (unsigned i = 0; dot && i < 4; i++) {
        g_autofree char *journal = g_strdup_printf("%.*s%s%s", (int)(dot - file->path), file->path,
                                                   i & 1 ? "-wal" : "-journal", i & 2 ? dot : "");
        if (stat(journal, &status) == 0 && status.st_size > (i & 2 ? 128 : 0))
            note_journal(unpacker, journal);
    }
    return result;
}

/* Damage is noted here, so this fails only past a limit or when it is cancelled. */
static int unpack(struct unpacker *unpacker, struct found *file, unsigned depth,
                  struct error *error)
{
    struct archive_entry *entry;
    g_autoptr(archive_reader) archive =
        is_worthwhile(file) ? open_packed(found_source(file), &entry) : NULL;
    if (!archive) {
        found_move(unpacker->out, file);
        return 0;
    }
    if (depth == 0)
        unpacker->outermost = archive;
    struct error fault = {0};
    int status = archive_format(archive) == ARCHIVE_FORMAT_RAW
                     ? decompress(unpacker, archive, file, &fault)
                     : unpack_members(unpacker, archive, entry, file->path, depth + 1, &fault);
    if (status < 0 && (unpacker->is_refused || fault.is_fatal)) {
        *error = fault;
        return -1;
    }
    if (status < 0)
        read_stats_fault_from(unpacker->stats, file->path, &fault);
    return 0;
}

int unpack_file(struct found *file, GArray *out, const char *temp_dir, struct read_stats *stats,
                struct progress *progress, struct error *error)
{
    struct unpacker unpacker = {out, temp_dir, stats, .progress = progress};
    unsigned before = out->len;
    bool is_named = file->is_named;
    if (unpack(&unpacker, file, 0, error) == 0) {
        bool has_profile = !is_named || stats->faults;
        for (unsigned i = before; i < out->len; i++)
            has_profile |= !g_array_index(out, struct found, i).is_skipped;
        if (has_profile)
            return 0;
        error_add(error, "it is an archive, but holds no profiler's output");
    }
    g_array_set_size(out, before);
    return -1;
}
