#include "replay/ctf/packet_index.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"

#define INDEX_MAGIC 0xc1f1dcc1U

/* A negative offset counts from the end. */
static bool read_at(const char *path, off_t offset, void *bytes, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_read = lseek(file, offset, offset < 0 ? SEEK_END : SEEK_SET) >= 0 &&
                   read(file, bytes, size) == (ssize_t)size;
    close(file);
    return is_read;
}

static bool add_stream(const char *index, uint64_t stream_bytes, struct index_facts *facts)
{
    struct index_header header;
    struct index_entry first;
    struct index_entry last;
    if (!read_at(index, 0, &header, sizeof header) || be32toh(header.magic) != INDEX_MAGIC ||
        be32toh(header.major) != 1 || !read_at(index, sizeof header, &first, sizeof first) ||
        !read_at(index, -(off_t)be32toh(header.entry_size), &last, sizeof last))
        return false;
    facts->first_ns = MIN(facts->first_ns, (int64_t)be64toh(first.begin_ns));
    facts->last_ns = MAX(facts->last_ns, (int64_t)be64toh(last.end_ns));
    /* A packet that was never closed has no end. */
    return first.offset == 0 && be64toh(first.begin_ns) <= be64toh(last.begin_ns) &&
           be64toh(last.begin_ns) <= be64toh(last.end_ns) && be64toh(last.end_ns) <= INT64_MAX &&
           be64toh(last.offset) + be64toh(last.packet_bits) / 8 == stream_bytes;
}

bool index_read(const char *trace, struct index_facts *facts)
{
    *facts = (struct index_facts){.first_ns = INT64_MAX, .last_ns = INT64_MIN};
    g_autoptr(GPtrArray) paths = files_list(trace);
    const char *stream = NULL;
    for (unsigned i = 0; i < paths->len; i++) {
        const char *name = strrchr(paths->pdata[i], '/') + 1;
        struct stat file;
        if (*name == '.' || g_str_equal(name, "metadata") || stat(paths->pdata[i], &file) < 0 ||
            !S_ISREG(file.st_mode) || file.st_size == 0)
            continue;
        g_autofree char *index = g_strdup_printf("%s/index/%s.idx", trace, name);
        if (!add_stream(index, (uint64_t)file.st_size, facts))
            return false;
        stream = paths->pdata[i];
    }
    return stream && read_at(stream, sizeof(uint32_t), facts->uuid, sizeof facts->uuid);
}
