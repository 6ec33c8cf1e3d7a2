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
    const GPtrArray *nodes = page->findings->nodes;
    fputs("<h1>", out);
    html_text(out, page->title, HTML_NAME);
    fputs("</h1>\n<p class=\"note\" id=\"scope\">", out);
    if (nodes->len > 1) {
        write_count(nodes->len, "node, ", "nodes, ", out);
    } else if (*page->host) {
        html_text(out, page->host, HTML_LABEL);
        fputs(": ", out);
    }
    write_count(page->findings->processes->len, "process, ", "processes, ", out);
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
    const struct findings *findings = page->findings;
    uint64_t length_ns = 0;
    for (unsigned i = 0; i < findings->nodes->len; i++) {
        const struct summary_node *node = findings->nodes->pdata[i];
        length_ns = MAX(length_ns, node->span.last_ns - node->span.first_ns);
    }
    fputs("<div class=\"tiles\" id=\"figures\">\n", out);
    write_tile(findings->nodes->len > 1 ? "Longest node" : "Duration", label_duration(length_ns),
               out);
    if (use->gpus) {
        write_tile("GPU busy", html_percent(gpu_use_percent(use)), out);
        write_tile(use->gpus > 1 ? "Idle, summed over GPUs" : "Idle",
                   label_duration(idleness_total_ns(page->idleness)), out);
    }
    write_tile("Slow calls", label_count(findings->outliers.slow_calls), out);
    fputs("</div>\n", out);
}

/* The tiles alone would call a run busy that spent most of its time starting up. */
static void write_uncounted(const struct findings *findings, FILE *out)
{
    uint64_t before_ns = 0;
    uint64_t after_ns = 0;
    uint64_t length_ns = 0;
    unsigned nodes = 0;
    const struct summary_node *node = NULL;
    for (unsigned i = 0; i < findings->engines->len; i++) {
        const struct engine *engine = findings->engines->pdata[i];
        if (engine->place.kind != ENGINE_KERNELS || engine->node == node)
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

void report_page_write(const struct report_page *page, FILE *out)
{
    const struct findings *findings = page->findings;
    struct gpu_use use = {0};
    for (unsigned i = 0; i < findings->engines->len; i++)
        gpu_use_add(&use, findings->engines->pdata[i]);
    write_head(page, out);
    write_heading(page, &use, out);
    write_caveats(page, out);
    write_tiles(page, &use, out);
    idleness_write_verdict(page->idleness, out);
    write_uncounted(findings, out);
    use_chart_write(findings, out);
    idleness_write(page->idleness, findings->nodes->len > 1, out);
    tables_write_profiles(findings, out);
    tables_write_anomalies(findings, out);
    fputs("<footer>Written by rocm-lttng " ROCM_LTTNG_VERSION
          ". Its commands <code>summary</code> and <code>idle</code> give the exact figures."
          "</footer>\n</body>\n</html>\n",
          out);
}
