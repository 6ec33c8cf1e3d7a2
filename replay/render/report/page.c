#include "replay/render/report/page.h"

#include "replay/analysis/summary/sections.h"
#include "replay/render/report/charts.h"
#include "replay/render/report/idle_section.h"
#include "replay/render/report/page_frame.h"

enum {
    /* The limits on rows keep the page small for any input. */
    TABLE_ROWS = 10,
    TREE_LINES = 25,
    SLOW_PER_GROUP = 2,
    UNCOUNTED_PERCENT_MIN = 10,
};

void report_init(struct report *report, const struct driver *driver)
{
    struct summary_suite *suite = &report->suite;
    summary_suite_init(
        suite, driver,
        &(struct suite_settings){
            DEFAULT_SECTIONS,
            {.top = TABLE_ROWS, .slow_per_group = SLOW_PER_GROUP, .merges_calls = true},
            TREE_LINES,
            IDLE_OVERVIEW_GAPS,
            .is_for_people = true,
            .keeps_slices = true,
        });
    wait_totals_listen(&report->waits, suite->ranks, suite->gpu_time);
    report->log = activity_log_create(&driver->settings, suite->idle, suite->ranks);
    summary_suite_add(suite, activity_log_analysis(report->log));
    summary_suite_add(suite, sensors_analysis(&report->sensors));
}

void report_clear(struct report *report)
{
    idle_overview_clear(&report->idle);
    sensors_clear(&report->sensors);
    activity_log_destroy(report->log);
    wait_totals_clear(&report->waits);
    summary_suite_clear(&report->suite);
}

/* The GPUs that ran kernels, taken together. */
struct kernel_use {
    unsigned gpus;
    uint64_t busy_ns, span_ns;
};

static struct kernel_use kernel_use_of(const struct summary_result *summary)
{
    struct kernel_use use = {0};
    for (unsigned i = 0; i < summary->engines->len; i++) {
        const struct engine *engine = summary->engines->pdata[i];
        if (engine->key.kind == ENGINE_KERNELS)
            use = (struct kernel_use){use.gpus + 1, capped_sum(use.busy_ns, engine_busy_ns(engine)),
                                      capped_sum(use.span_ns, engine_span_ns(engine))};
    }
    return use;
}

static void write_scope(const struct report *report, const struct summary_result *summary,
                        FILE *out)
{
    const GPtrArray *nodes = summary->nodes;
    const GPtrArray *splits = gpu_time_splits(report->suite.gpu_time);
    const char *host = nodes->len ? ((struct summary_node *)nodes->pdata[0])->hostname : "";
    const char *model = splits->len ? ((struct gpu_split *)splits->pdata[0])->device->name : NULL;
    for (unsigned i = 1; i < splits->len && model; i++)
        model =
            g_strcmp0(model, ((struct gpu_split *)splits->pdata[i])->device->name) ? NULL : model;
    fputs("<p class=\"note\" id=\"scope\">", out);
    if (nodes->len > 1) {
        fprintf(out, "%s, ", label_many(nodes->len, "node").text);
    } else if (*host) {
        html_text(out, host, HTML_LABEL);
        fputs(": ", out);
    }
    g_autofree char *safe = model ? html_escape(model, HTML_LABEL) : NULL;
    fprintf(out, "%s, %s in use%s%s%s, %s</p>\n",
            label_many(summary->processes->len, "process").text,
            label_many(kernel_use_of(summary).gpus, "GPU").text, safe ? " (" : "", safe ? safe : "",
            safe ? ")" : "",
            label_many(read_stats_total_events(&report->suite.driver->stats), "event").text);
}

static void write_findings(const struct findings *findings, FILE *out)
{
    const GArray *list = findings_list(findings);
    g_autofree char *headline = findings_headline(findings);
    if (!*headline)
        return;
    fputs("<div id=\"findings\">\n<p class=\"lead\">", out);
    html_text(out, g_strdelimit(headline, "\n", ' '), HTML_TOOLTIP);
    bool is_healthy = list->len == 0 && findings_are_complete(findings);
    fputs(is_healthy ? " Nothing stands out as a cause of lost time.</p>\n" : "</p>\n", out);
    for (unsigned i = 0; i < list->len; i++) {
        const struct finding *finding = &g_array_index(list, struct finding, i);
        g_autofree char *claim = html_escape(finding->claim, HTML_TOOLTIP);
        g_autofree char *evidence = html_escape(finding->evidence, HTML_TOOLTIP);
        fprintf(out,
                "<div class=\"finding\"><div><b>%s</b><small>%s of GPU time</small></div>"
                "<div><b>%s</b><p>%s</p><p class=\"note\">%s Next: <code>rocm-lttng "
                "%s</code></p></div></div>\n",
                label_duration(finding->cost_ns).text, html_percent(finding->percent).text, claim,
                evidence, finding->advice, finding->subcommand);
    }
    fputs("</div>\n", out);
}

static void write_tiles(const struct report *report, const struct summary_result *summary,
                        FILE *out)
{
    struct kernel_use use = kernel_use_of(summary);
    uint64_t length_ns = 0;
    for (unsigned i = 0; i < summary->nodes->len; i++) {
        const struct summary_node *node = summary->nodes->pdata[i];
        length_ns = MAX(length_ns, node->span.last_ns - node->span.first_ns);
    }
    uint64_t ns[WORK_KIND_COUNT];
    uint64_t total_ns = gpu_time_totals(report->suite.gpu_time, ns);
    page_tiles_begin(out);
    page_tile(out, summary->nodes->len > 1 ? "Longest node" : "Duration",
              label_duration(length_ns));
    /* A GPU that waits in a collective runs a kernel, so "busy" would overstate its use. */
    if (ns[WORK_communication])
        page_tile(out, "GPU computing", html_percent(percent_of(ns[WORK_compute], total_ns)));
    else if (use.gpus)
        page_tile(out, "GPU busy", html_percent(percent_of(use.busy_ns, use.span_ns)));
    if (use.gpus)
        page_tile(out, use.gpus > 1 ? "Idle, summed over GPUs" : "Idle",
                  label_duration(report->idle.total_ns));
    if (ns[WORK_communication])
        page_tile(out, use.gpus > 1 ? "Communication, summed" : "Communication",
                  label_duration(ns[WORK_communication]));
    page_tile(out, "Slow calls", label_count(summary->outliers.slow_calls));
    page_tiles_end(out);
}

/* The tiles alone would call a run busy that spent most of its time starting up. */
static void write_uncounted(const struct summary_result *summary, FILE *out)
{
    uint64_t before_ns = 0;
    uint64_t after_ns = 0;
    uint64_t length_ns = 0;
    unsigned nodes = 0;
    const struct summary_node *node = NULL;
    for (unsigned i = 0; i < summary->engines->len; i++) {
        const struct engine *engine = summary->engines->pdata[i];
        if (engine->key.kind != ENGINE_KERNELS || engine->node == node)
            continue;
        node = engine->node;
        nodes++;
        before_ns = capped_sum(before_ns, node->work.first_ns - node->span.first_ns);
        after_ns = capped_sum(after_ns, node->span.last_ns - node->work.last_ns);
        length_ns = capped_sum(length_ns, node->span.last_ns - node->span.first_ns);
    }
    if (!length_ns ||
        percent_of(capped_sum(before_ns, after_ns), length_ns) < UNCOUNTED_PERCENT_MIN)
        return;
    fprintf(out,
            "<p id=\"uncounted\">Counted as neither busy nor idle%s: <b>%s</b> before the first "
            "GPU work, and <b>%s</b> after the last.</p>\n",
            nodes > 1 ? ", as a mean over the nodes" : "", label_duration(before_ns / nodes).text,
            label_duration(after_ns / nodes).text);
}

#define NESTING_NOTE                                                                               \
    "A total includes what is nested in it, and self time does not. A share is of the sum of the " \
    "totals, not of the run."
#define CALL_KEYS "name percent total_ns self_ns calls mean_ns max_ns"
#define OUTLIER_KEYS "name duration_ns median_ns calls start_ns"

static const struct {
    enum channel channel;
    const char *id, *title, *keys, *note;
} profile_tables[] = {
    {CHANNEL_kernel_dispatch, "kernels", "Top kernels",
     "name percent total_ns calls mean_ns max_ns",
     "Kernels that run at once each count in full, so a total can exceed the run's duration."},
    {CHANNEL_hip_runtime, "calls", "Top calls", CALL_KEYS, NESTING_NOTE},
    {CHANNEL_marker, "markers", "Top marker ranges", CALL_KEYS, NESTING_NOTE},
    {CHANNEL_memory_copy, "copies", "Copies",
     "name percent total_ns bytes bytes_per_second calls mean_ns max_ns", ""},
};

static int write_table(struct summary_writer writer, enum summary_section section, const char *id,
                       const char *keys)
{
    writer.id = id;
    writer.keys = keys;
    return summary_write_section(&writer, section);
}

static int write_profiles(struct summary_writer writer)
{
    const GPtrArray *profiles = writer.summary->profiles;
    for (unsigned table = 0; table < G_N_ELEMENTS(profile_tables); table++) {
        for (unsigned i = 0; i < profiles->len; i++) {
            writer.profile = profiles->pdata[i];
            if (writer.profile->category->channel != profile_tables[table].channel)
                continue;
            result_heading(writer.result, "%s", profile_tables[table].title);
            result_line(writer.result, "%s", profile_tables[table].note);
            if (write_table(writer, SECTION_profile, profile_tables[table].id,
                            profile_tables[table].keys) < 0)
                return -1;
        }
    }
    return 0;
}

static void write_anomaly_heading(const char *title, uint64_t count, uint64_t ranked, FILE *out)
{
    fprintf(out, "<h3>%s: %s", title, count ? label_count(count).text : "none");
    if (MIN(ranked, TABLE_ROWS) < count)
        fprintf(out, " (%s shown)", label_count(MIN(ranked, TABLE_ROWS)).text);
    fputs("</h3>\n", out);
}

static int write_anomalies(struct summary_writer writer, FILE *out)
{
    const struct summary_result *summary = writer.summary;
    const struct outliers *outliers = &summary->outliers;
    result_heading(writer.result, "Anomalies");
    result_line(writer.result,
                "A call is slow if it takes over %d times the median of its name and shape in its "
                "process, and lies far outside their spread. First calls, which often load code, "
                "are kept apart.",
                OUTLIER_FACTOR);
    if (summary->processes->len > 1)
        write_anomaly_heading("Signs of ranks that lag", summary->lags->len, summary->lags->len,
                              out);
    if (write_table(writer, SECTION_lagging, NULL, "process sign lag_ns own_ns typical_ns peers") <
        0)
        return -1;
    write_anomaly_heading("Slow calls", outliers->slow_calls, row_ranking_count(outliers->slow),
                          out);
    if (write_table(writer, SECTION_slow_calls, "slow-calls", OUTLIER_KEYS) < 0)
        return -1;
    uint64_t first_calls = row_ranking_count(outliers->first);
    write_anomaly_heading("Slow first calls", first_calls, first_calls, out);
    return write_table(writer, SECTION_first_calls, "first-calls", OUTLIER_KEYS);
}

int report_write_page(struct report *report, const char *title, const char *filters, FILE *out,
                      struct error *error)
{
    const struct summary_suite *suite = &report->suite;
    const struct summary_result *summary = summary_result(suite->summary);
    if (idle_overview_fill(&report->idle, suite->idle, &suite->driver->settings, error) < 0)
        return -1;
    page_begin(out, title);
    write_scope(report, summary, out);
    page_write_caveats(out, suite->driver, filters);
    write_findings(suite->findings, out);
    write_tiles(report, summary, out);
    idle_section_write_verdict(&report->idle, out);
    write_uncounted(summary, out);
    use_chart_write(report, out);
    sensor_chart_write(report, out);
    wait_map_write(report, out);
    if (step_charts_write(report, out, error) < 0)
        return -1;
    idle_section_write(&report->idle, summary->nodes->len > 1, out);

    struct summary_writer writer = {result_open(out, OUTPUT_HTML), suite, summary, error,
                                    .top = TABLE_ROWS};
    bool has_failed = (ranges_have_gpu_time(suite->ranges) &&
                       summary_write_section(&writer, SECTION_ranges) < 0) ||
                      write_profiles(writer) < 0 || write_anomalies(writer, out) < 0;
    result_close(writer.result);
    page_end(out, "<code>summary</code>, <code>idle</code> and <code>ranks</code>");
    return has_failed ? -1 : 0;
}
