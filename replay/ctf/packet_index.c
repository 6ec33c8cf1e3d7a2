#include "replay/ctf/packet_index.h"

#include <endian.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/base/files.h"

#define INDEX_MAGIC 0xc1f1dcc1U
#define SUBBUFFER_UNIT 4096

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* The files are big-endian. An entry may have more members after these. */
struct index_header {
    uint32_t magic, major, minor, entry_size;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits, begin_ns, end_ns, discarded;
    uint64_t stream_class, stream, sequence;
};

bool packet_index_read(const char *trace, const char *stream, struct packet_index *index)
{
    g_autofree char *data_path = g_build_filename(trace, stream, NULL);
    g_autofree char *path = g_strdup_printf("%s/index/%s.idx", trace, stream);
    g_autoptr(FILE) file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    struct stat data;
    struct index_header header;
    struct index_entry entry;
    if (!file || stat(data_path, &data) < 0 || fread(&header, sizeof header, 1, file) != 1 ||
        be32toh(header.magic) != INDEX_MAGIC || be32toh(header.major) != 1 ||
        be32toh(header.entry_size) < sizeof entry)
        return false;

    *index = (struct packet_index){
        .first_ns = INT64_MAX, .is_ordered = true, .index_bytes = sizeof header};
    bool was_flushed = false;
    bool is_cut = false;
    while (fread(&entry, sizeof entry, 1, file) == 1) {
        int64_t begin_ns = (int64_t)be64toh(entry.begin_ns);
        int64_t end_ns = (int64_t)be64toh(entry.end_ns);
        uint64_t content_bytes = be64toh(entry.content_bits) / 8;
        is_cut = be64toh(entry.packet_bits) / 8 > (uint64_t)data.st_size - index->stream_bytes;
        if (is_cut)
            break;
        index->is_ordered &= be64toh(entry.offset) == index->stream_bytes &&
                             index->last_ns <= begin_ns && begin_ns <= end_ns;
        index->lacks_start |= index->stream_bytes == 0 && entry.sequence != 0;
        if (was_flushed && begin_ns > index->last_ns) {
            index->pause_begin_ns = index->pause_begin_ns ? index->pause_begin_ns : index->last_ns;
            index->pause_end_ns = begin_ns;
        }
        /* A packet begins as the one before it ends, unless that was flushed or filled exactly. */
        was_flushed = content_bytes % SUBBUFFER_UNIT != 0;
        index->first_ns = MIN(index->first_ns, begin_ns);
        index->last_ns = end_ns;
        index->content_bytes += content_bytes;
        index->discarded_events = be64toh(entry.discarded);
        index->stream_bytes += be64toh(entry.packet_bits) / 8;
        index->index_bytes += be32toh(header.entry_size);
        fseek(file, (long)(be32toh(header.entry_size) - sizeof entry), SEEK_CUR);
    }
    index->is_complete = !is_cut && index->stream_bytes == (uint64_t)data.st_size;
    return true;
}

void packet_index_trim(const char *trace, const char *stream, const struct packet_index *index)
{
    g_autofree char *data_path = g_build_filename(trace, stream, NULL);
    g_autofree char *path = g_strdup_printf("%s/index/%s.idx", trace, stream);
    if (truncate(data_path, (off_t)index->stream_bytes) < 0 || index->stream_bytes == 0 ||
        truncate(path, (off_t)index->index_bytes) < 0)
        unlink(path);
}

bool packet_index_range(const char *trace, int64_t *first_ns, int64_t *last_ns, uint8_t uuid[16])
{
    *first_ns = INT64_MAX;
    *last_ns = INT64_MIN;
    g_autoptr(GPtrArray) paths = files_list(trace);
    const char *stream = NULL;
    for (unsigned i = 0; i < paths->len; i++) {
        const char *name = strrchr(paths->pdata[i], '/') + 1;
        struct stat file;
        struct packet_index index;
        if (*name == '.' || g_str_equal(name, "metadata") || stat(paths->pdata[i], &file) < 0 ||
            !S_ISREG(file.st_mode) || file.st_size == 0)
            continue;
        if (!packet_index_read(trace, name, &index) || !index.is_ordered || !index.is_complete)
            return false;
        *first_ns = MIN(*first_ns, index.first_ns);
        *last_ns = MAX(*last_ns, index.last_ns);
        stream = paths->pdata[i];
    }
    /* The UUID follows the magic number of a packet. */
    g_autoptr(FILE) file = stream ? fopen(stream, "re") : NULL;
    return file && fseek(file, sizeof(uint32_t), SEEK_SET) == 0 && fread(uuid, 16, 1, file) == 1;
}
