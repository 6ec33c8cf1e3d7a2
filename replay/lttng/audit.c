#include "replay/lttng/audit.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "replay/base/files.h"
#include "replay/ctf/packet_index.h"
#include "replay/model/event_class.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* CTF 1.8's header of a metadata packet, in the machine's byte order. */
struct __attribute__((packed)) metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

#define METADATA_MAGIC 0x75d11d57U

/* `output`/ust/uid/<uid>/<bits>, or NULL if the folders on the way hold anything else. */
static char *find_trace(const char *output)
{
    char *path = g_build_filename(output, "ust", NULL);
    for (unsigned depth = 0; path && depth < 3; depth++) {
        g_autoptr(GPtrArray) entries = files_list(path);
        bool is_only_way = entries->len == 1 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        g_free(path);
        path = is_only_way ? g_strdup(entries->pdata[0]) : NULL;
    }
    return path;
}

/* The text of the metadata, or NULL if it is missing or cut short. */
static char *read_metadata(const char *trace)
{
    g_autofree char *path = g_build_filename(trace, "metadata", NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    /* Newer LTTng writes it as plain text, and not in packets. */
    if (g_str_has_prefix(bytes, "/* CTF 1.8"))
        return g_str_has_suffix(bytes, "\n};\n\n") ? g_steal_pointer(&bytes) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    struct metadata_header header;
    for (size_t at = 0; at < size; at += header.packet_bits / 8) {
        if (size - at < sizeof header)
            return NULL;
        memcpy(&header, bytes + at, sizeof header);
        if (header.magic != METADATA_MAGIC || header.content_bits / 8 < sizeof header ||
            header.content_bits > header.packet_bits || header.packet_bits / 8 > size - at)
            return NULL;
        g_string_append_len(text, bytes + at + sizeof header,
                            (gssize)(header.content_bits / 8 - sizeof header));
    }
    return g_strdup(text->str);
}

PRINTF_LIKE(3)
static int expect_line(const char *metadata, struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return strstr(metadata, line) ? 0 : fail(error, "its metadata lacks: %s", line);
}

static int audit_metadata(const char *trace, const struct shared_clock *shared_clock,
                          const uint64_t events[CHANNEL_COUNT], struct error *error)
{
    g_autofree char *metadata = read_metadata(trace);
    if (!metadata)
        return fail(error, "its metadata is missing or cut short");
    if (expect_line(metadata, error, "offset = %" PRId64 ";", shared_clock->offset_ns) < 0 ||
        expect_line(metadata, error, "uuid = \"%s\";", shared_clock->uuid) < 0 ||
        expect_line(metadata, error, "hostname = \"%s\";", shared_clock->hostname) < 0)
        return -1;
    for (const struct event_class *class = event_classes; class < event_classes + EVENT_TYPE_COUNT;
         class ++) {
        if (events[class->channel] &&
            expect_line(metadata, error, "name = \"%s\";", class->name) < 0)
            return -1;
    }
    return 0;
}

/* The packets must follow each other, in the file and in time, from `first_ns` to `last_ns`. */
static int audit_stream(const char *trace, const char *channel, uint64_t events, uint64_t first_ns,
                        uint64_t last_ns, struct error *error)
{
    g_autofree char *data_path = g_strdup_printf("%s/%s_0", trace, channel);
    g_autofree char *index_path = g_strdup_printf("%s/index/%s_0.idx", trace, channel);
    g_autoptr(FILE) index = fopen(index_path, "re");
    struct stat data;
    struct index_header header;
    if (!index || stat(data_path, &data) < 0 || fread(&header, sizeof header, 1, index) != 1)
        return fail(error, "channel %s was not written", channel);

    uint64_t offset = 0;
    uint64_t content_bytes = 0;
    uint64_t time_ns = first_ns;
    struct index_entry entry;
    while (fread(&entry, sizeof entry, 1, index) == 1) {
        if (be64toh(entry.discarded))
            return fail(error, "channel %s lost events", channel);
        if (be64toh(entry.offset) != offset || be64toh(entry.begin_ns) < time_ns ||
            be64toh(entry.end_ns) < be64toh(entry.begin_ns))
            return fail(error, "the packets of channel %s are out of order", channel);
        offset += be64toh(entry.packet_bits) / 8;
        content_bytes += be64toh(entry.content_bits) / 8;
        time_ns = be64toh(entry.end_ns);
        fseek(index, (long)be32toh(header.entry_size) - (long)sizeof entry, SEEK_CUR);
    }
    /* Every event has at least a header and a run: eight bytes. */
    if (offset != (uint64_t)data.st_size || time_ns != last_ns || content_bytes < 8 * events)
        return fail(error, "channel %s is incomplete", channel);
    return 0;
}

int audit_trace(const char *output, const struct shared_clock *shared_clock, uint64_t first_ns,
                const uint64_t events[CHANNEL_COUNT], struct error *error)
{
    g_autofree char *trace = find_trace(output);
    if (!trace)
        return fail(error, "nothing was written");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (events[channel] && audit_stream(trace, channel_names[channel], events[channel],
                                            first_ns, shared_clock->now_ns, error) < 0)
            return -1;
    }
    return audit_metadata(trace, shared_clock, events, error);
}

static bool holds_only(const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) entries = files_list(folder);
    for (unsigned i = 0; i < entries->len; i++) {
        if (!g_regex_match_simple(pattern, strrchr(entries->pdata[i], '/') + 1, 0, 0))
            return false;
    }
    return true;
}

bool audit_is_ours(const char *output)
{
    g_autofree char *trace = find_trace(output);
    g_autofree char *metadata = trace ? read_metadata(trace) : NULL;
    if (!metadata || !strstr(metadata, "trace_name = \"" REPLAY_TRACE_NAME "\";"))
        return false;
    g_autofree char *index = g_build_filename(trace, "index", NULL);
    return holds_only(trace, "^(metadata|index|[a-z_]+_[0-9]+)$") &&
           holds_only(index, "^[a-z_]+_[0-9]+\\.idx$");
}
