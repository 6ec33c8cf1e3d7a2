/* The report on a finished replay. */
#include <inttypes.h>

#include "replay/analysis/ranks/ranks_result.h"
#include "replay/base/print.h"
#include "replay/lttng/replay.h"
#include "replay/render/read_report.h"

enum {
    CLOCKS_SHOWN_MAX = 8
};

static const struct replayed_trace *trace_at(const struct replay *replay, unsigned index)
{
    return index < replay->traces->len
               ? &g_array_index(replay->traces, struct replayed_trace, index)
               : NULL;
}

static struct label date_of(const struct replayed_trace *trace, uint64_t time_ns)
{
    return wall_time_label((int64_t)((uint64_t)trace->clock.anchor.offset_ns + time_ns));
}

static uint64_t total_of(const uint64_t events[CHANNEL_COUNT])
{
    uint64_t total = 0;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
        total += events[channel];
    return total;
}

char *replay_babeltrace_command(const char *folder, const char *second)
{
    /* babeltrace2 would take a folder called "run" for its command of that name. */
    bool is_command = g_regex_match_simple("^(convert|help|list-plugins|query|run)$", folder, 0, 0);
    g_autofree char *path = g_strconcat(is_command ? "./" : "", folder, NULL);
    g_autofree char *word = print_shell_word(path);
    g_autofree char *second_word = second ? print_shell_word(second) : NULL;
    return g_strjoin(" ", "babeltrace2", word, second_word, NULL);
}

static char *next_command(const struct replay *replay)
{
    if (replay->session) {
        g_autofree char *name = print_shell_word(replay->session);
        return g_strjoin(" ",
                         replay->is_snapshot ? "lttng snapshot record --session" : "lttng stop",
                         name, NULL);
    }
    const struct replayed_trace *first = trace_at(replay, 0);
    const char *folder = first && !replay->syncs ? first->folder : replay->output;
    const char *reference = first ? first->clock.reference.path : NULL;
    return reference ? replay_babeltrace_command(reference, folder)
                     : replay_babeltrace_command(folder, NULL);
}

static void write_channels(struct result *result, const uint64_t events[CHANNEL_COUNT],
                           bool in_text)
{
    result_object(result, "channels");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (events[channel])
            RESULT_FIELD(result, channel_names[channel], events[channel]);
        if (events[channel] && in_text)
            result_line(result, "  %-18s%14s", channel_names[channel],
                        label_count(events[channel]).text);
    }
    result_end(result);
}

static void write_clock(struct result *result, const struct replayed_trace *trace)
{
    const struct clock_plan *plan = &trace->clock;
    RESULT_FIELD(result, "hostname", node_host_name(trace->node));
    result_object(result, "clock");
    if (trace->folder) {
        RESULT_FIELD(result, "basis", anchor_wordings[plan->anchor.basis].key);
        RESULT_FIELD(result, "uuid", plan->anchor.uuid);
        RESULT_FIELD(result, "offset_ns", plan->anchor.offset_ns);
        RESULT_FIELD(result, "start_time", date_of(trace, trace->span.first_ns).text);
    }
    RESULT_FIELD(result, "first_ns", trace->span.first_ns);
    RESULT_FIELD(result, "last_ns", trace->span.last_ns);
    RESULT_FIELD(result, "shift_ns", plan->shift.ns);
    RESULT_FIELD(result, "shift_basis", shift_wordings[plan->shift.basis].key);
    result_end(result);
}

static void describe_clock(struct result *result, const struct replayed_trace *trace)
{
    const struct clock_plan *plan = &trace->clock;
    if (trace->folder) {
        result_line(result, "Run: %s on %s, from %s",
                    label_duration(trace->extent.last_ns - trace->extent.first_ns).text,
                    node_host_name(trace->node), date_of(trace, trace->extent.first_ns).text);
        result_line(result, "Date %s", anchor_wordings[plan->anchor.basis].words);
    }
    if (plan->shift.basis != SHIFT_none)
        result_line(result, "Shift %" PRId64 " ns, %s", plan->shift.ns,
                    shift_wordings[plan->shift.basis].words);
}

static void write_traces(struct result *result, const struct replay *replay)
{
    static const struct result_column columns[] = {
        {"output", NULL, COLUMN_TEXT},
        {"node", NULL, COLUMN_TEXT},
        {"events", NULL, COLUMN_COUNT},
        {"slice", NULL, COLUMN_ID | NOT_IN_JSON},
        {"begin_ns", NULL, COLUMN_TIME | NOT_IN_JSON},
        {"end_ns", NULL, COLUMN_TIME | NOT_IN_JSON},
        {"shift_ns", NULL, COLUMN_ID | NOT_IN_JSON},
    };
    RESULT_SECTION(result, replay->session ? NULL : "traces", columns);
    const struct replayed_trace *trace;
    for (unsigned i = 0; (trace = trace_at(replay, i)); i++) {
        const struct window *bounds = &trace->slice.bounds;
        RESULT_ROW(result, trace->folder, trace->node->name, total_of(trace->events),
                   CELL_IF(trace->is_slice, trace->slice.number),
                   CELL_IF(trace->is_slice, bounds->first_ns),
                   CELL_IF(trace->is_slice, bounds->last_ns), trace->clock.shift.ns);
        write_channels(result, trace->events, false);
        write_clock(result, trace);
        if (i == 0 || trace->node != trace[-1].node)
            describe_clock(result, trace);
        struct label events = label_many(total_of(trace->events), "event");
        if (trace->is_slice) {
            result_line(result, "  %s: %s, --begin %" PRIu64 " --end %" PRIu64, trace->folder,
                        events.text, bounds->first_ns, bounds->last_ns);
            result_object(result, "slice");
            RESULT_FIELD(result, "number", trace->slice.number);
            RESULT_FIELD(result, "begin_ns", bounds->first_ns);
            RESULT_FIELD(result, "end_ns", bounds->last_ns);
            result_end(result);
        } else if (trace->folder && replay->driver.inputs->nodes->len > 1) {
            result_line(result, "  %s: %s", trace->folder, events.text);
        }
    }
    result_end(result);
    if (!replay->session)
        RESULT_FIELD(result, "empty_slices", replay->empty_slices);
    if (replay->empty_slices)
        result_line(result, "Slices with no event, and so no folder: %s",
                    label_count(replay->empty_slices).text);
}

static void write_pacing(struct result *result, const struct pacer *pacer)
{
    uint64_t median_ns = pacer_quantile_ns(pacer, 0.5);
    uint64_t p99_ns = pacer_quantile_ns(pacer, 0.99);
    result_line(result, "Pacing error: median %s, p99 %s, worst %s", label_duration(median_ns).text,
                label_duration(p99_ns).text, label_duration(pacer->worst_ns).text);
    result_object(result, "pacing_error");
    RESULT_FIELD(result, "median_ns", median_ns);
    RESULT_FIELD(result, "p99_ns", p99_ns);
    RESULT_FIELD(result, "worst_ns", pacer->worst_ns);
    result_end(result);
}

void replay_write_result(const struct replay *replay, struct result *result)
{
    uint64_t events[CHANNEL_COUNT] = {0};
    for (unsigned i = 0; i < replay->traces->len; i++) {
        for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
            events[channel] += trace_at(replay, i)->events[channel];
    }
    const char *target = replay->session ? replay->session : replay->output;
    g_autofree char *title = driver_title(&replay->driver);
    g_autofree char *share = g_strdup_printf("share %u/%u of ", replay->share, replay->shares);
    read_report_begin(result, &replay->driver, replay->discarded ? "failed" : NULL);
    result_line(result, "Replayed %s%s into %s%s: %s in %s", replay->shares > 1 ? share : "", title,
                replay->session ? "the session " : "", target,
                label_many(total_of(events), "event").text,
                label_duration(replay->elapsed_ns).text);
    RESULT_FIELD(result, "events", total_of(events));
    write_channels(result, events, true);
    read_report_end(result, &replay->driver, true);

    if (replay->not_enabled)
        result_line(result, "Events that the session does not enable: %s",
                    label_count(replay->not_enabled).text);
    result_line(result, "Events discarded by the tracer: %s", label_count(replay->discarded).text);
    RESULT_FIELD(result, "discarded_events", replay->discarded);
    if (replay->traces->len == 1)
        write_clock(result, trace_at(replay, 0));
    RESULT_FIELD(result, replay->session ? "session" : "output", target);
    if (replay->session)
        RESULT_FIELD(result, "not_enabled_events", replay->not_enabled);
    write_traces(result, replay);
    if (replay->ranks)
        ranks_write_clocks(result, replay->ranks, CLOCKS_SHOWN_MAX);
    if (replay->pacer.count)
        write_pacing(result, &replay->pacer);
    RESULT_FIELD(result, "elapsed_ns", replay->elapsed_ns);
    g_autofree char *next = next_command(replay);
    RESULT_FIELD(result, "next_command", next);
    if (replay->traces->len)
        result_line(result, "Next: %s", next);
}
