#include "replay/render/report/page.h"

#include "replay/render/report/html.h"
#include "replay/render/report/use_chart.h"

enum {
    FAULTS_MAX = 5,
    UNCOUNTED_PERCENT_MIN = 10,
};

static void write_head(const struct report_page *page, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
          out);
    html_text(out, page->title, HTML_NAME);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", html_style);
}

static void write_count(uint64_t count, const char *one, const char *many, FILE *out)
{
    fprintf(out, "%s %s", label_count(count).text, count == 1 ? one : many);
}

static void write_heading(const struct report_page *page, const struct gpu_use *use, FILE *out)
{
    const GPtrArray *nodes = page->summary->nodes;
    const char *host = nodes->len ? ((struct summary_node *)nodes->pdata[0])->hostname : "";
    fputs("<h1>", out);
    html_text(out, page->title, HTML_NAME);
    fputs("</h1>\n<p class=\"note\" id=\"scope\">", out);
    if (nodes->len > 1) {
        write_count(nodes->len, "node, ", "nodes, ", out);
    } else if (*host) {
        html_text(out, host, HTML_LABEL);
        fputs(": ", out);
    }
    write_count(page->summary->processes->len, "process, ", "processes, ", out);
    write_count(use->gpus, "GPU in use, ", "GPUs in use, ", out);
    write_count(read_stats_total_events(page->stats), "event", "events", out);
    fputs("</p>\n", out);
}

/* The reader of the page never saw the command, nor its warnings. */
static void write_caveats(const struct report_page *page, FILE *out)
{
    const struct read_stats *stats = page->stats;
    unsigned faults = stats->faults ? stats->faults->len : 0;
    if (!*page->filters && !read_stats_is_partial(stats))
        return;
    fputs("<div class=\"warning\" id=\"caveats\">\n", out);
    if (*page->filters) {
        fputs("<p>Filtered by <code>", out);
        html_text(out, page->filters, HTML_TOOLTIP);
        fprintf(out, "</code>. Rows left out: %s. They still explain idle time.</p>\n",
                label_count(stats->filtered).text);
    }
    if (stats->rejections)
        fprintf(out, "<p>Unsound rows, which are in no figure: %s.</p>\n",
                label_count(read_stats_total_rejected(stats)).text);
    for (unsigned i = 0; i < MIN(faults, FAULTS_MAX); i++) {
        const struct fault *fault = &g_array_index(stats->faults, struct fault, i);
        fputs("<p><code>", out);
        html_text(out, fault->input, HTML_NAME);
        fputs("</code>: ", out);
        html_text(out, fault->message, HTML_SENTENCE);
        fputs("</p>\n", out);
    }
    if (faults > FAULTS_MAX)
        fprintf(out, "<p>More faults in files: %s.</p>\n", label_count(faults - FAULTS_MAX).text);
    fputs("</div>\n", out);
}

static void write_tile(const char *words, struct label figure, FILE *out)
{
    fprintf(out, "<div class=\"tile\"><small>%s</small><b>%s</b></div>\n", words, figure.text);
}

static void write_tiles(const struct report_page *page, const struct gpu_use *use, FILE *out)
{
    const struct summary_result *summary = page->summary;
    uint64_t length_ns = 0;
    for (unsigned i = 0; i < summary->nodes->len; i++) {
        const struct summary_node *node = summary->nodes->pdata[i];
        length_ns = MAX(length_ns, node->span.last_ns - node->span.first_ns);
    }
    fputs("<div class=\"tiles\" id=\"figures\">\n", out);
    write_tile(summary->nodes->len > 1 ? "Longest node" : "Duration", label_duration(length_ns),
               out);
    if (use->gpus) {
        write_tile("GPU busy", html_percent(gpu_use_percent(use)), out);
        write_tile(use->gpus > 1 ? "Idle, summed over GPUs" : "Idle",
                   label_duration(page->idle->total_ns), out);
    }
    write_tile("Slow calls", label_count(summary->outliers.slow_calls), out);
    fputs("</div>\n", out);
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
    writer.html_id = id;
    writer.html_keys = keys;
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

static void head_anomalies(const char *title, uint64_t count, uint64_t ranked, FILE *out)
{
    fprintf(out, "<h3>%s: %s", title, count ? label_count(count).text : "none");
    if (MIN(ranked, REPORT_TOP) < count)
        fprintf(out, " (%s shown)", label_count(MIN(ranked, REPORT_TOP)).text);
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
        head_anomalies("Signs of ranks that lag", summary->lags->len, summary->lags->len, out);
    if (write_table(writer, SECTION_lagging, NULL, "process sign lag_ns own_ns typical_ns peers") <
        0)
        return -1;
    head_anomalies("Slow calls", outliers->slow_calls, row_ranking_count(outliers->slow), out);
    if (write_table(writer, SECTION_slow_calls, "slow-calls", OUTLIER_KEYS) < 0)
        return -1;
    uint64_t first_calls = row_ranking_count(outliers->first);
    head_anomalies("Slow first calls", first_calls, first_calls, out);
    return write_table(writer, SECTION_first_calls, "first-calls", OUTLIER_KEYS);
}

int report_page_write(const struct report_page *page, FILE *out, struct error *error)
{
    const struct summary_result *summary = page->summary;
    struct gpu_use use = {0};
    for (unsigned i = 0; i < summary->engines->len; i++)
        gpu_use_add(&use, summary->engines->pdata[i]);
    write_head(page, out);
    write_heading(page, &use, out);
    write_caveats(page, out);
    write_tiles(page, &use, out);
    idle_section_write_verdict(page->idle, out);
    write_uncounted(summary, out);
    use_chart_write(summary, out);
    idle_section_write(page->idle, summary->nodes->len > 1, out);
    struct summary_writer writer = {result_open(out, OUTPUT_HTML), summary, .error = error};
    bool has_failed = write_profiles(writer) < 0 || write_anomalies(writer, out) < 0;
    result_close(writer.result);
    fputs("<footer>Written by rocm-lttng " ROCM_LTTNG_VERSION
          ". Its commands <code>summary</code> and <code>idle</code> give the exact figures."
          "</footer>\n</body>\n</html>\n",
          out);
    return has_failed ? -1 : 0;
}
