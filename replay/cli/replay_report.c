/* What `replay` says when it has fired its events. */
#include <inttypes.h>

#include "replay/cli/cmd_replay.h"
#include "replay/clock/wall_time.h"

static const struct replayed *trace_at(const struct replay *replay, unsigned index)
{
    return index < replay->traces->len ? &g_array_index(replay->traces, struct replayed, index)
                                       : NULL;
}

static struct label date_of(const struct replayed *trace, uint64_t time_ns)
{
    return wall_time_label((int64_t)((uint64_t)trace->clock.anchor.offset_ns + time_ns));
}

static const char *hostname_of(const struct replayed *trace)
{
    return *trace->node->origin.hostname ? trace->node->origin.hostname : trace->node->name;
}

/* Of one trace, or with NULL of all. */
static struct read_stats fired(const struct replay *replay, const struct replayed *only)
{
    struct read_stats sum = {0};
    const struct replayed *trace;
    for (unsigned i = 0; (trace = only ? (i ? NULL : only) : trace_at(replay, i)); i++) {
        for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++)
            sum.events[channel] += trace->events[channel];
    }
    return sum;
}

static char *next_command(const struct replay *replay)
{
    const struct replayed *first = trace_at(replay, 0);
    g_autofree char *place = print_shell_word(replay->session ? replay->session
                                              : first         ? first->folder
                                                              : replay->output);
    const char *path = first ? first->clock.reference.path : NULL;
    g_autofree char *reference = path ? print_shell_word(path) : NULL;
    if (reference)
        return g_strjoin(" ", "babeltrace2", reference, place, NULL);
    return g_strjoin(" ", replay->session ? "lttng stop" : "babeltrace2", place, NULL);
}

static void print_clock(const struct replayed *trace)
{
    const struct clock_plan *clock = &trace->clock;
    if (trace->folder) {
        print_line("Run: %s on %s, from %s",
                   label_duration(trace->extent.last_ns - trace->extent.first_ns).text,
                   hostname_of(trace), date_of(trace, trace->extent.first_ns).text);
        print_line("Date %s", anchor_wordings[clock->anchor.basis].words);
    }
    if (clock->shift.basis != SHIFT_none)
        print_line("Shift %" PRId64 " ns, %s", clock->shift.ns,
                   shift_wordings[clock->shift.basis].words);
}

static void print_traces(const struct replay *replay)
{
    const struct replayed *trace;
    for (unsigned i = 0; (trace = trace_at(replay, i)); i++) {
        if (i == 0 || trace->node != trace[-1].node)
            print_clock(trace);
        struct read_stats sum = fired(replay, trace);
        struct label events = label_many(read_stats_total_events(&sum), "event");
        if (trace->is_slice)
            print_line("  %s: %s, --begin %" PRIu64 " --end %" PRIu64, trace->folder, events.text,
                       trace->slice.bounds.first_ns, trace->slice.bounds.last_ns);
        else if (trace->folder && replay->reading.inputs->nodes->len > 1)
            print_line("  %s: %s", trace->folder, events.text);
    }
    if (replay->empty_slices)
        print_line("Slices with no event, and so no folder: %s",
                   label_count(replay->empty_slices).text);
}

void replay_report_print(const struct replay *replay)
{
    if (print_is_quiet()) {
        read_report_warn(&replay->reading);
        return;
    }
    g_autofree char *title = reading_title(&replay->reading);
    g_autofree char *share = g_strdup_printf("share %u/%u of ", replay->share, replay->shares);
    struct read_stats sum = fired(replay, NULL);
    print_line("Replayed %s%s into %s%s: %s in %s", replay->shares > 1 ? share : "", title,
               replay->session ? "the session " : "",
               replay->session ? replay->session : replay->output,
               label_many(read_stats_total_events(&sum), "event").text,
               label_duration(replay->elapsed_ns).text);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (sum.events[channel])
            print_line("  %-18s%14s", channel_names[channel],
                       label_count(sum.events[channel]).text);
    }
    read_report_print(&replay->reading);
    if (replay->not_enabled)
        print_line("Events that the session does not enable: %s",
                   label_count(replay->not_enabled).text);
    print_line("Events discarded by the tracer: %s", label_count(replay->discarded).text);
    print_traces(replay);
    if (replay->is_paced)
        print_line("Pacing error: median %s, p99 %s, worst %s",
                   label_duration(replay->median_late_ns).text,
                   label_duration(replay->p99_late_ns).text,
                   label_duration(replay->worst_late_ns).text);
    g_autofree char *next = next_command(replay);
    if (replay->traces->len)
        print_line("Next: %s", next);
}

static void document_events(json_object *object, struct read_stats sum)
{
    document_count(object, "events", read_stats_total_events(&sum));
    json_object *channels = document_object(object, "channels");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (sum.events[channel])
            document_count(channels, channel_names[channel], sum.events[channel]);
    }
}

static void document_clock(json_object *object, const struct replayed *trace)
{
    const struct clock_plan *plan = &trace->clock;
    document_text(object, "hostname", hostname_of(trace));
    json_object *clock = document_object(object, "clock");
    if (trace->folder) {
        document_text(clock, "basis", anchor_wordings[plan->anchor.basis].key);
        document_text(clock, "uuid", plan->anchor.uuid);
        document_number(clock, "offset_ns", plan->anchor.offset_ns);
        document_text(clock, "start_time", date_of(trace, trace->span.first_ns).text);
    }
    document_count(clock, "first_ns", trace->span.first_ns);
    document_count(clock, "last_ns", trace->span.last_ns);
    document_number(clock, "shift_ns", plan->shift.ns);
    document_text(clock, "shift_basis", shift_wordings[plan->shift.basis].key);
}

static void document_traces(json_object *document, const struct replay *replay)
{
    document_text(document, "output", replay->output);
    json_object *list = document_array(document, "traces");
    const struct replayed *trace;
    for (unsigned i = 0; (trace = trace_at(replay, i)); i++) {
        json_object *entry = document_element(list);
        document_text(entry, "output", trace->folder);
        document_text(entry, "node", trace->node->name);
        document_events(entry, fired(replay, trace));
        document_clock(entry, trace);
        if (!trace->is_slice)
            continue;
        json_object *slice = document_object(entry, "slice");
        document_count(slice, "number", trace->slice.number);
        document_count(slice, "begin_ns", trace->slice.bounds.first_ns);
        document_count(slice, "end_ns", trace->slice.bounds.last_ns);
    }
    document_count(document, "empty_slices", replay->empty_slices);
}

void replay_report_print_json(const struct replay *replay)
{
    json_object *document = read_report_document(&replay->reading);
    if (replay->discarded)
        document_text(document, "status", "failed");
    document_events(document, fired(replay, NULL));
    document_count(document, "discarded_events", replay->discarded);
    if (replay->traces->len == 1)
        document_clock(document, trace_at(replay, 0));
    if (replay->session) {
        document_text(document, "session", replay->session);
        document_count(document, "not_enabled_events", replay->not_enabled);
    } else {
        document_traces(document, replay);
    }
    if (replay->is_paced) {
        json_object *pacing = document_object(document, "pacing_error");
        document_count(pacing, "median_ns", replay->median_late_ns);
        document_count(pacing, "p99_ns", replay->p99_late_ns);
        document_count(pacing, "worst_ns", replay->worst_late_ns);
    }
    document_count(document, "elapsed_ns", replay->elapsed_ns);
    g_autofree char *next = next_command(replay);
    document_text(document, "next_command", next);
    document_print(document);
}

void replay_report_print_csv(const struct replay *replay)
{
    static const struct table_column columns[] = {
        {"output", NULL, COLUMN_TEXT},  {"node", NULL, COLUMN_TEXT},
        {"events", NULL, COLUMN_COUNT}, {"slice", NULL, COLUMN_ID},
        {"begin_ns", NULL, COLUMN_ID},  {"end_ns", NULL, COLUMN_ID},
        {"shift_ns", NULL, COLUMN_ID},
    };
    struct table_rows *table = table_create(columns, G_N_ELEMENTS(columns));
    const struct replayed *trace;
    for (unsigned i = 0; (trace = trace_at(replay, i)); i++) {
        struct read_stats sum = fired(replay, trace);
        const struct slice *slice = trace->is_slice ? &trace->slice : NULL;
        table_add(table, (union table_value[]){
                             {.text = trace->folder},
                             {.text = trace->node->name},
                             {.number = (int64_t)read_stats_total_events(&sum)},
                             {.number = slice ? (int64_t)slice->number : TABLE_NO_NUMBER},
                             {.number = slice ? (int64_t)slice->bounds.first_ns : TABLE_NO_NUMBER},
                             {.number = slice ? (int64_t)slice->bounds.last_ns : TABLE_NO_NUMBER},
                             {.number = trace->clock.shift.ns},
                         });
    }
    table_print_csv(table);
    table_destroy(table);
    read_report_warn(&replay->reading);
}
