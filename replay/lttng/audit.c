#include "replay/lttng/audit.h"

#include <inttypes.h>

#include "replay/base/files.h"
#include "replay/ctf/metadata.h"
#include "replay/ctf/packet_index.h"
#include "replay/model/event_class.h"

/* `output`/ust/uid/<uid>/<bits>, or NULL if the folders on the way hold anything else. */
static char *find_trace(const char *output)
{
    char *path = g_build_filename(output, "ust", NULL);
    for (unsigned depth = 0; path && depth < 3; depth++) {
        g_autoptr(GPtrArray) entries = files_list(path);
        bool is_only_entry = entries->len == 1 && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        g_free(path);
        path = is_only_entry ? g_strdup(entries->pdata[0]) : NULL;
    }
    return path;
}

/* Takes ownership of `line`. */
static int expect_line(const char *metadata, char *line, struct error *error)
{
    g_autofree char *wanted = line;
    return strstr(metadata, wanted) ? 0 : fail(error, "its metadata lacks: %s", wanted);
}

static int audit_metadata(const char *trace, const struct shared_clock *clock,
                          const uint64_t events[CHANNEL_COUNT], struct error *error)
{
    g_autofree char *metadata = metadata_read(trace);
    if (!metadata)
        return fail(error, "its metadata is missing or cut short");
    if (expect_line(metadata, g_strdup_printf("offset = %" PRId64 ";", clock->offset_ns), error) ||
        expect_line(metadata, g_strdup_printf("uuid = \"%s\";", clock->uuid), error) ||
        expect_line(metadata, g_strdup_printf("hostname = \"%s\";", clock->hostname), error))
        return -1;
    for (unsigned type = 0; events && type < EVENT_TYPE_COUNT; type++) {
        if (events[event_classes[type].channel] &&
            expect_line(metadata, g_strdup_printf("name = \"%s\";", event_classes[type].name),
                        error))
            return -1;
    }
    return 0;
}

/* The channel's packets must follow each other from `first_ns` to `last_ns`. */
static int audit_stream(const char *trace, const char *channel, uint64_t events, uint64_t first_ns,
                        uint64_t last_ns, struct error *error)
{
    g_autofree char *stream = g_strconcat(channel, "_0", NULL);
    struct packet_index index;
    if (!packet_index_read(trace, stream, &index))
        return fail(error, "channel %s was not written", channel);
    if (index.discarded_events)
        return fail(error, "channel %s lost events", channel);
    if (!index.is_ordered || index.first_ns < (int64_t)first_ns)
        return fail(error, "the packets of channel %s are out of order", channel);
    /* Every event has at least a header and the field `run`, which take eight bytes. */
    if (!index.is_complete || index.last_ns != (int64_t)last_ns || index.content_bytes < 8 * events)
        return fail(error, "channel %s is incomplete", channel);
    return 0;
}

int audit_trace(const char *output, const struct shared_clock *shared_clock, uint64_t first_ns,
                const uint64_t events[CHANNEL_COUNT], const char *single_channel,
                struct error *error)
{
    g_autofree char *trace = find_trace(output);
    if (!trace)
        return fail(error, "nothing was written");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (events[channel] &&
            audit_stream(trace, single_channel ? single_channel : channel_names[channel],
                         events[channel], first_ns, shared_clock->now_ns, error) < 0)
            return -1;
    }
    return audit_metadata(trace, shared_clock, single_channel ? NULL : events, error);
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
    g_autofree char *metadata = trace ? metadata_read(trace) : NULL;
    if (!metadata || !strstr(metadata, "trace_name = \"" REPLAY_TRACE_NAME "\";"))
        return false;
    g_autofree char *index = g_build_filename(trace, "index", NULL);
    return holds_only(trace, "^(metadata|index|[a-z_]+_[0-9]+)$") &&
           holds_only(index, "^[a-z_]+_[0-9]+\\.idx$");
}
