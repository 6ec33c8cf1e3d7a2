#include "replay/render/report/tables.h"

#include <inttypes.h>

#include "replay/analysis/kernel_names.h"
#include "replay/render/report/html.h"

enum topic {
    KERNELS,
    CALLS,
    MARKERS,
    COPIES,
    NO_TOPIC,
};

#define NESTING_NOTE                                                                               \
    "A total includes what is nested in it, and self time does not. A share is of the sum of the " \
    "totals, not of the run."

static const struct {
    const char *id, *title, *headings, *note;
} topics[NO_TOPIC] = {
    [KERNELS] =
        {"kernels", "Top kernels", "<Kernel|Share|Total|~Calls|~Mean|~Max",
         "Kernels that run at once each count in full, so a total can exceed the run's duration."},
    [CALLS] = {"calls", "Top calls", "<Call|Share|Total|~Self|~Calls|~Mean|~Max", NESTING_NOTE},
    [MARKERS] = {"markers", "Top marker ranges", "<Range|Share|Total|~Self|~Calls|~Mean|~Max",
                 NESTING_NOTE},
    [COPIES] = {"copies", "Copies", "<Direction|Share|Total|~Bytes|~Bandwidth|~Calls|~Mean|~Max",
                NULL},
};

static enum topic topic_of(const struct summary_category *category)
{
    switch (category->channel) {
    case CHANNEL_kernel_dispatch:
        return KERNELS;
    case CHANNEL_memory_copy:
        return COPIES;
    case CHANNEL_marker:
        return MARKERS;
    case CHANNEL_memory_allocation:
    case CHANNEL_scratch_memory:
        return NO_TOPIC;
    default:
        return category->nests && !category->family ? CALLS : NO_TOPIC;
    }
}

static void write_name(const struct subject *subject, FILE *out)
{
    bool is_kernel = subject->category->channel == CHANNEL_kernel_dispatch;
    g_autofree char *whole = (is_kernel ? kernel_name_whole : g_strdup)(subject->name);
    g_autofree char *brief = (is_kernel ? kernel_name_brief : g_strdup)(subject->name);
    fputs("<code title=\"", out);
    html_text(out, whole, HTML_TOOLTIP);
    fputs("\">", out);
    html_text(out, brief, HTML_NAME);
    fputs("</code>", out);
}

static void write_timing(enum topic topic, const struct timing *timing, uint64_t whole_ns,
                         const char *class, FILE *out)
{
    html_share(out, percent_of(timing->total_ns, whole_ns), class);
    html_number(out, label_duration(timing->total_ns).text);
    if (topic == CALLS || topic == MARKERS)
        html_minor_number(out, label_duration(timing->self_ns).text);
    if (topic == COPIES) {
        double rate = (double)timing->bytes * 1e9 / (double)MAX(timing->total_ns, 1);
        html_minor_number(out, timing->bytes ? label_bytes(timing->bytes).text : "–");
        html_minor_number(out, timing->bytes && timing->total_ns ? label_rate(rate).text : "–");
    }
    html_minor_number(out, label_count(timing->calls).text);
    html_minor_number(out, label_duration(timing_mean_ns(timing)).text);
    html_minor_number(out, label_duration(timing->max_ns).text);
    fputs("</tr>\n", out);
}

/* Ranks the names of all the topic's categories together. Returns their time. */
static uint64_t merge(const struct findings *findings, enum topic topic, struct ranking *names)
{
    uint64_t whole_ns = 0;
    for (unsigned i = 0; i < findings->profiles->len; i++) {
        const struct profile *profile = findings->profiles->pdata[i];
        if (topic_of(profile->category) != topic)
            continue;
        whole_ns = capped_sum(whole_ns, profile->timing.total_ns);
        for (unsigned row = 0; row < profile->names.rows->len; row++)
            ranking_add(names, profile->names.rows->pdata[row]);
        names->other_rows += profile->names.other_rows;
        timing_add(&names->others, &profile->names.others);
    }
    ranking_settle(names);
    return whole_ns;
}

static void write_topic(const struct findings *findings, enum topic topic, FILE *out)
{
    struct ranking names __attribute__((cleanup(ranking_clear)));
    ranking_init(&names, REPORT_TOP);
    uint64_t whole_ns = merge(findings, topic, &names);
    if (names.rows->len == 0)
        return;
    fprintf(out, "<h2>%s</h2>\n", topics[topic].title);
    if (topics[topic].note)
        fprintf(out, "<p class=\"note\">%s</p>\n", topics[topic].note);
    html_table_begin(out, topics[topic].id, topics[topic].headings);
    for (unsigned i = 0; i < names.rows->len; i++) {
        const struct ranked *row = names.rows->pdata[i];
        fputs("<tr><td>", out);
        write_name(&row->subject, out);
        fputs("</td>", out);
        write_timing(topic, &row->timing, whole_ns, "work", out);
    }
    if (names.other_rows) {
        fprintf(out, "<tr><td>%s more</td>", label_count(names.other_rows).text);
        write_timing(topic, &names.others, whole_ns, "none", out);
    }
    html_table_end(out);
}

void tables_write_profiles(const struct findings *findings, FILE *out)
{
    for (enum topic topic = 0; topic < NO_TOPIC; topic++)
        write_topic(findings, topic, out);
}

static void write_process(const struct findings *findings, const struct summary_process *process,
                          FILE *out)
{
    fprintf(out, "pid %d", process->place.pid);
    if (findings->nodes->len > 1) {
        fputs(" on ", out);
        html_text(out, process->node->name, HTML_LABEL);
    }
}

/* False if there is no row, and so no table. */
static bool begin_anomalies(const char *title, uint64_t count, unsigned shown, FILE *out)
{
    fprintf(out, "<h3>%s: %s", title, count ? label_count(count).text : "none");
    if (shown < count)
        fprintf(out, " (%u shown)", shown);
    fputs("</h3>\n", out);
    return count > 0;
}

static void write_outliers(const struct findings *findings, const char *id,
                           const struct ranking *ranking, FILE *out)
{
    html_table_begin(out, id, "<Name|Took|Median|~Calls|~Start (ns)");
    for (unsigned i = 0; i < ranking->rows->len; i++) {
        const struct ranked *row = ranking->rows->pdata[i];
        g_autofree char *shape = shape_describe(&row->subject);
        fputs("<tr><td>", out);
        write_name(&row->subject, out);
        fputs("<small>", out);
        write_process(findings, row->subject.owner, out);
        if (row->subject.shape.agent != EVENT_UNKNOWN)
            fprintf(out, ", GPU %d", row->subject.shape.agent);
        fprintf(out, "%s%s</small></td>", shape ? ", " : "", shape ? shape : "");
        html_number(out, label_duration(row->occurrence.duration_ns).text);
        html_number(out, label_duration(row->median_ns).text);
        html_minor_number(out, label_count(row->timing.calls).text);
        fprintf(out, "<td class=\"n minor\"><code>%" PRIu64 "</code></td></tr>\n",
                row->occurrence.start_ns);
    }
    html_table_end(out);
}

static void write_lags(const struct findings *findings, unsigned count, FILE *out)
{
    html_table_begin(out, "lagging", "<Process|<Sign|Lag|~Own|~Typical|~Peers");
    for (unsigned i = 0; i < count; i++) {
        const struct lag *lag = &g_array_index(findings->lags, struct lag, i);
        fputs("<tr><td>", out);
        write_process(findings, lag->process, out);
        fprintf(out, "</td><td>%s</td>", lag_wordings[lag->kind].words);
        html_number(out, label_duration(lag->lag_ns).text);
        html_minor_number(out, label_duration(lag->own_ns).text);
        html_minor_number(out, label_duration(lag->typical_ns).text);
        html_minor_number(out, label_count(lag->peers).text);
        fputs("</tr>\n", out);
    }
    html_table_end(out);
}

void tables_write_anomalies(const struct findings *findings, FILE *out)
{
    const struct outliers *outliers = &findings->outliers;
    const struct ranking *first = &outliers->first;
    unsigned lags = MIN(findings->lags->len, REPORT_TOP);
    fprintf(out,
            "<h2>Anomalies</h2>\n<p class=\"note\">A call is slow if it takes over %d times the "
            "median of its name and shape in its process, and lies far outside their spread. First "
            "calls, which often load code, are kept apart.</p>\n",
            OUTLIER_FACTOR);
    if (findings->processes->len > 1 &&
        begin_anomalies("Signs of ranks that lag", findings->lags->len, lags, out))
        write_lags(findings, lags, out);
    if (begin_anomalies("Slow calls", outliers->slow_calls, outliers->slow.rows->len, out))
        write_outliers(findings, "slow-calls", &outliers->slow, out);
    if (begin_anomalies("Slow first calls", ranking_count(first), first->rows->len, out))
        write_outliers(findings, "first-calls", first, out);
}
