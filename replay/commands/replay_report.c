#include "replay/commands/replay_report.h"

#include <inttypes.h>

#include "replay/cli/wall_time.h"
#include "replay/commands/commands.h"

static struct label start_time(const struct replay_report *report)
{
    return wall_time_label((int64_t)((uint64_t)report->anchor.offset_ns + report->first_ns));
}

static uint64_t fired(const struct replay_report *report)
{
    return census_total_events(report->census) - report->not_enabled;
}

static char *next_command(const struct replay_report *report)
{
    g_autofree char *place = print_shell_word(report->session ? report->session : report->output);
    g_autofree char *reference = report->reference ? print_shell_word(report->reference) : NULL;
    if (reference)
        return g_strjoin(" ", "babeltrace2", reference, place, NULL);
    return g_strjoin(" ", report->session ? "lttng stop" : "babeltrace2", place, NULL);
}

static void print_times(const struct replay_report *report)
{
    if (!report->session) {
        print_line("Run: %s on %s, from %s",
                   label_duration(report->last_ns - report->first_ns).text, report->hostname,
                   start_time(report).text);
        print_line("Date %s", anchor_words(report->anchor.basis));
    }
    if (report->shift.basis != SHIFT_none)
        print_line("Shift %" PRId64 " ns, %s", report->shift.ns, shift_words(report->shift.basis));
    if (report->is_paced)
        print_line("Pacing error: median %s, p99 %s, worst %s",
                   label_duration(report->median_late_ns).text,
                   label_duration(report->p99_late_ns).text,
                   label_duration(report->worst_late_ns).text);
}

void replay_report_print(const struct replay_report *report)
{
    print_line("Replayed %s into %s%s: %s events in %s", report->input,
               report->session ? "the session " : "",
               report->session ? report->session : report->output, label_count(fired(report)).text,
               label_duration(report->elapsed_ns).text);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (report->events[channel])
            print_line("  %-18s%14s", channel_names[channel],
                       label_count(report->events[channel]).text);
    }
    print_account(report->census);
    if (report->not_enabled)
        print_line("Events that the session does not enable: %s",
                   label_count(report->not_enabled).text);
    print_line("Events discarded by the tracer: %s", label_count(report->discarded).text);
    print_times(report);
    g_autofree char *next = next_command(report);
    print_line("Next: %s", next);
}

static void document_times(json_object *document, const struct replay_report *report)
{
    json_object *clock = document_object(document, "clock");
    if (!report->session) {
        document_text(clock, "basis", anchor_key(report->anchor.basis));
        document_text(clock, "uuid", report->anchor.uuid);
        document_number(clock, "offset_ns", report->anchor.offset_ns);
        document_text(clock, "start_time", start_time(report).text);
    }
    document_count(clock, "first_ns", report->first_ns);
    document_count(clock, "last_ns", report->last_ns);
    document_number(clock, "shift_ns", report->shift.ns);
    document_text(clock, "shift_basis", shift_key(report->shift.basis));
    if (report->is_paced) {
        json_object *pacing = document_object(document, "pacing_error");
        document_count(pacing, "median_ns", report->median_late_ns);
        document_count(pacing, "p99_ns", report->p99_late_ns);
        document_count(pacing, "worst_ns", report->worst_late_ns);
    }
}

void replay_report_print_json(const struct replay_report *report)
{
    json_object *document = json_object_new_object();
    const char *status = census_total_rejected(report->census) ? "partial" : "complete";
    document_text(document, "status", report->discarded ? "failed" : status);
    document_text(document, "input", report->input);
    if (report->session) {
        document_text(document, "session", report->session);
        document_count(document, "not_enabled_events", report->not_enabled);
    } else {
        document_text(document, "output", report->output);
    }
    document_text(document, "hostname", report->hostname);
    document_count(document, "events", fired(report));
    json_object *channels = document_object(document, "channels");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (report->events[channel])
            document_count(channels, channel_names[channel], report->events[channel]);
    }
    document_account(document, report->census);
    document_count(document, "discarded_events", report->discarded);
    document_times(document, report);
    document_count(document, "elapsed_ns", report->elapsed_ns);
    g_autofree char *next = next_command(report);
    document_text(document, "next_command", next);
    document_print(document);
}
