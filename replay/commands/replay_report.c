#include "replay/commands/replay_report.h"

#include "replay/cli/wall_time.h"
#include "replay/commands/commands.h"

static struct label start_time(const struct replay_report *report)
{
    return wall_time_label(report->anchor.offset_ns + (int64_t)report->first_ns);
}

static char *next_command(const struct replay_report *report)
{
    g_autofree char *trace = print_shell_word(report->output);
    return g_strconcat("babeltrace2 ", trace, NULL);
}

void replay_report_print(const struct replay_report *report)
{
    const struct census *census = report->census;
    print_line("Replayed %s into %s: %s events in %s", report->input, report->output,
               label_count(census_total_events(census)).text,
               label_duration(report->elapsed_ns).text);
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (census->events[channel])
            print_line("  %-18s%14s", channel_names[channel],
                       label_count(census->events[channel]).text);
    }
    print_account(census);
    print_line("Events discarded by the tracer: %s", label_count(report->discarded).text);
    print_line("Run: %s on %s, from %s", label_duration(report->last_ns - report->first_ns).text,
               report->hostname, start_time(report).text);
    print_line("Date %s", anchor_words(report->anchor.basis));
    g_autofree char *next = next_command(report);
    print_line("Next: %s", next);
}

void replay_report_print_json(const struct replay_report *report)
{
    const struct census *census = report->census;
    json_object *document = json_object_new_object();
    document_text(document, "status", census_total_rejected(census) ? "partial" : "complete");
    document_text(document, "input", report->input);
    document_text(document, "output", report->output);
    document_text(document, "hostname", report->hostname);
    document_count(document, "events", census_total_events(census));
    json_object *channels = document_object(document, "channels");
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (census->events[channel])
            document_count(channels, channel_names[channel], census->events[channel]);
    }
    document_account(document, census);
    document_count(document, "discarded_events", report->discarded);

    json_object *clock = document_object(document, "clock");
    document_text(clock, "basis", anchor_key(report->anchor.basis));
    document_text(clock, "uuid", report->anchor.uuid);
    document_number(clock, "offset_ns", report->anchor.offset_ns);
    document_count(clock, "first_ns", report->first_ns);
    document_count(clock, "last_ns", report->last_ns);
    document_text(clock, "start_time", start_time(report).text);

    document_count(document, "elapsed_ns", report->elapsed_ns);
    g_autofree char *next = next_command(report);
    document_text(document, "next_command", next);
    document_print(document);
}
