#include "replay/lttng/system_audit.h"

#include <inttypes.h>
#include <stdio.h>

#include "replay/base/files.h"
#include "replay/base/label.h"
#include "replay/ctf/ctf_graph.h"
#include "replay/ctf/packet_index.h"
#include "replay/sched/kernel_trace.h"

/* The earliest and the latest time that any stream of one trace lacks. */
struct missing_range {
    int64_t begin_ns, end_ns;
    unsigned streams, damaged_streams;
    bool has_packets;
    const char *likely_reason;
};

static void add_range(struct missing_range *missing, int64_t begin_ns, int64_t end_ns,
                      const char *likely_reason)
{
    missing->begin_ns = MIN(missing->begin_ns, begin_ns);
    missing->end_ns = MAX(missing->end_ns, end_ns);
    missing->likely_reason = likely_reason;
    missing->damaged_streams++;
}

/* Stopping a session flushes every stream, so a whole one has a packet that ends after the stop. */
static void audit_stream(const char *trace, const char *stream, int64_t stopped_ns,
                         struct missing_range *missing, uint64_t *discarded)
{
    struct packet_index index = {0};
    bool is_whole = packet_index_read(trace, stream, &index) && index.is_complete;
    if (!is_whole || index.last_ns < stopped_ns)
        packet_index_trim(trace, stream, &index);
    missing->streams++;
    missing->has_packets |= index.stream_bytes > 0;
    *discarded += index.discarded_events;
    if (index.lacks_start)
        add_range(missing, 0, MAX(index.first_ns, index.last_ns < stopped_ns ? INT64_MAX : 0),
                  "the session was cleared or rotated while the program ran");
    else if (index.last_ns < stopped_ns)
        add_range(missing, index.pause_begin_ns ? index.pause_begin_ns : index.last_ns, INT64_MAX,
                  "the disk was full for a while, or lttng-consumerd died");
    else if (index.pause_begin_ns && index.pause_begin_ns < stopped_ns)
        add_range(missing, index.pause_begin_ns, index.pause_end_ns,
                  "the session was stopped for a while");
}

/* Without its metadata the folder is no trace, so the traces beside it can still be opened. */
static bool set_aside_if_unreadable(const char *trace, bool has_packets)
{
    g_autofree char *metadata = g_build_filename(trace, "metadata", NULL);
    g_autofree char *aside = g_strconcat(metadata, ".damaged", NULL);
    g_autoptr(graph_handle) graph =
        has_packets ? graph_open(&trace, 1, false, &(struct error){0}) : NULL;
    if (!graph)
        rename(metadata, aside);
    return !graph;
}

static void audit_one(const char *trace, int64_t started_ns, int64_t stopped_ns,
                      struct domain_losses *losses, uint64_t *discarded)
{
    struct missing_range missing = {.begin_ns = INT64_MAX};
    g_autoptr(GPtrArray) entries = files_list(trace);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *name = strrchr(entries->pdata[i], '/') + 1;
        if (g_regex_match_simple("_[0-9]+$", name, 0, 0))
            audit_stream(trace, name, stopped_ns, &missing, discarded);
    }
    if (set_aside_if_unreadable(trace, missing.has_packets)) {
        g_strlcpy(losses->missing, "all its events", sizeof losses->missing);
        missing.likely_reason = "the disk or /dev/shm was full, or lttng-consumerd died";
    } else if (missing.damaged_streams) {
        g_snprintf(
            losses->missing, sizeof losses->missing,
            "events of %u of %u CPUs, from %s to %s into the recording", missing.damaged_streams,
            missing.streams, label_duration((uint64_t)MAX(missing.begin_ns - started_ns, 0)).text,
            label_duration((uint64_t)MAX(MIN(missing.end_ns, stopped_ns) - started_ns, 0)).text);
    } else {
        return;
    }
    if (!*losses->reason)
        g_strlcpy(losses->reason, missing.likely_reason, sizeof losses->reason);
    g_autofree char *path = g_build_filename(trace, MISSING_RANGES_FILE, NULL);
    g_autofree char *line = g_strdup_printf("%" PRId64 " %" PRId64 " %s\n", missing.begin_ns,
                                            missing.end_ns, losses->reason);
    if (missing.damaged_streams)
        g_file_set_contents(path, line, -1, NULL);
}

unsigned system_audit(const char *folder, int64_t started_ns, int64_t stopped_ns,
                      struct domain_losses *losses)
{
    g_autoptr(GPtrArray) traces = graph_find_traces(folder, &(struct error){0});
    uint64_t discarded = 0;
    for (unsigned i = 0; traces && i < traces->len; i++)
        audit_one(traces->pdata[i], started_ns, stopped_ns, losses, &discarded);
    losses->discarded_events = MAX(losses->discarded_events, discarded);
    g_autoptr(GPtrArray) readable = graph_find_traces(folder, &(struct error){0});
    return readable ? readable->len : 0;
}
