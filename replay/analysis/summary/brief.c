#include "replay/analysis/summary/brief.h"

#include "replay/base/label.h"

static const struct profile *profile_of(const struct summary_writer *writer, enum channel channel)
{
    const GPtrArray *profiles = writer->summary->profiles;
    for (unsigned i = 0; i < profiles->len; i++) {
        const struct profile *profile = profiles->pdata[i];
        if (profile->category->channel == channel)
            return profile;
    }
    return NULL;
}

static int write_profile(struct summary_writer writer, enum channel channel, const char *title,
                         const char *keys)
{
    writer.profile = profile_of(&writer, channel);
    if (!writer.profile)
        return 0;
    unsigned processes = writer.summary->processes->len;
    result_heading(writer.result, "%s%s%s: %s", title, processes > 1 ? " of all " : "",
                   processes > 1 ? label_many(processes, "process").text : "",
                   label_duration(writer.profile->timing.total_ns).text);
    writer.keys = keys;
    return summary_write_section(&writer, SECTION_profile);
}

static void write_memory(const struct summary_writer *writer)
{
    const struct memory_use *most = NULL;
    for (unsigned i = 0; i < writer->summary->memory->len; i++) {
        const struct memory_use *use = writer->summary->memory->pdata[i];
        if (g_str_equal(use->agent_type, "GPU") && use->peak_bytes > (most ? most->peak_bytes : 0))
            most = use;
    }
    if (most)
        result_line(writer->result, "Peak GPU memory%s: %s, in %s (--section memory).",
                    most->is_framework ? " in the framework's allocator" : "",
                    label_bytes(most->peak_bytes).text, process_title(writer, most->process));
}

/* One line for each thing that has a section of its own. */
static void write_notes(const struct summary_writer *writer)
{
    const struct summary_result *summary = writer->summary;
    struct result *result = writer->result;
    uint64_t slow = summary->outliers.slow_calls;
    uint64_t first = row_ranking_count(summary->outliers.first);
    result_heading(result, "Slow calls: %s%s. Slow first calls: %s%s.",
                   slow ? label_count(slow).text : "none", slow ? " (--section slow_calls)" : "",
                   first ? label_count(first).text : "none",
                   first ? " (--section first_calls)" : "");
    if (summary->lags->len > 0) {
        const struct lag *lag = &g_array_index(summary->lags, struct lag, 0);
        result_line(result, "Signs of lag: %u (--section lagging). The greatest is %s, in %s.",
                    summary->lags->len, label_duration(lag->lag_ns).text,
                    process_title(writer, lag->process));
    }
    write_memory(writer);
    uint64_t repeats = 0;
    uint64_t overhead_ns = 0;
    for (unsigned i = 0; i < summary->profiles->len; i++) {
        const struct profile *profile = summary->profiles->pdata[i];
        repeats += profile->category->is_repeat ? profile->timing.calls : 0;
        overhead_ns += profile->category->is_overhead ? profile->timing.self_ns : 0;
    }
    if (overhead_ns)
        result_line(result, "Profiler overhead: %s of its own work, which is in no table above.",
                    label_duration(overhead_ns).text);
    if (repeats)
        result_line(result, "The profiler repeats other rows in %s, which is not GPU time.",
                    label_many(repeats, "region").text);
    result_line(result, "For more, add --section with engines, activity, categories, profile, "
                        "workgroups, steps or all.");
}

int summary_write_brief(const struct summary_writer *writer)
{
    const struct summary_suite *suite = writer->suite;
    struct result *result = writer->result;
    g_autofree char *headline = findings_headline(suite->findings);
    g_auto(GStrv) lines = g_strsplit(headline, "\n", 0);
    for (char **line = lines; *line; line++)
        result_line(result, "%s", *line);
    bool has_gpu = gpu_time_splits(suite->gpu_time)->len > 0;
    if (has_gpu)
        findings_write(result, suite->findings);
    gpu_time_write(result, suite->gpu_time, writer->has_top ? writer->top : BRIEF_GPUS);
    if (has_gpu)
        steps_write(result, suite->steps, writer->has_top ? writer->top : 2, false);

    bool has_tree = ranges_have_gpu_time(suite->ranges);
    if ((has_tree && ranges_write(result, suite->ranges, writer->error) < 0) ||
        write_profile(*writer, CHANNEL_kernel_dispatch, "Kernels",
                      "percent total_ns calls mean_ns max_ns name") < 0 ||
        write_profile(*writer, CHANNEL_memory_copy, "Copies",
                      "percent total_ns calls bytes bytes_per_second name") < 0 ||
        write_profile(*writer, CHANNEL_hip_runtime, "Calls on the host",
                      "percent total_ns self_ns calls mean_ns max_ns name") < 0 ||
        (!has_tree && write_profile(*writer, CHANNEL_marker, "Ranges on the host",
                                    "percent total_ns self_ns calls mean_ns max_ns name") < 0))
        return -1;
    write_notes(writer);
    return 0;
}
