/* Writes the comparison of two runs as one web page, with no script. */
#include "replay/analysis/diff/diff.h"
#include "replay/base/label.h"
#include "replay/render/report/page_frame.h"

enum {
    PAGE_TOP = 25,
    DATA_WARNINGS_MAX = 5,
    /* A chart has at most this many bars. Each shows the longest of the steps behind it. */
    CHART_BARS_MAX = 400,
};

static const struct {
    const char *class, *words;
} work_styles[WORK_KIND_COUNT] = {{"compute", "compute"},
                                  {"communication", "exposed communication"},
                                  {"copy", "copies"},
                                  {"none", "idle"}};

static void write_tiles(FILE *out, const struct diff *diff)
{
    struct label change, noise = {"unknown"};
    snprintf(change.text, sizeof change.text, "%+.1f%%",
             diff_percent(diff, (double)change_ns(&diff->total)));
    if (!isnan(diff->total.noise_ns))
        snprintf(noise.text, sizeof noise.text, "±%.1f%%",
                 diff_percent(diff, diff->total.noise_ns));
    page_tiles_begin(out);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        page_tile(out, diff_side_titles[side], label_duration((uint64_t)diff->total.ns[side]));
    page_tile(out, "Change", change);
    page_tile(out, "Noise", noise);
    page_tiles_end(out);
}

/* The reader of the page never saw the command's warnings. */
static void write_warnings(FILE *out, const struct diff *diff)
{
    for (unsigned i = 0; i < diff->warning_count; i++) {
        fputs("<p class=\"warning\">Warning: ", out);
        html_text(out, diff->warnings[i].message, HTML_TOOLTIP);
        fputs(".</p>\n", out);
    }
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        const GArray *warnings = diff->sides[side].driver.warnings;
        for (unsigned i = 0; i < MIN(warnings->len, DATA_WARNINGS_MAX); i++) {
            fprintf(out, "<p class=\"warning\">%s: ", diff_side_titles[side]);
            html_text(out, g_array_index(warnings, struct data_warning, i).message, HTML_TOOLTIP);
            fputs("</p>\n", out);
        }
        if (read_stats_is_partial(&diff->sides[side].driver.stats))
            fprintf(out,
                    "<p class=\"warning\">%s has unsound rows or damaged files, which are in no "
                    "figure.</p>\n",
                    diff_side_titles[side]);
    }
    if (diff->sides->driver.filter.drops_rows)
        fputs("<p class=\"warning\">Filters were given, so this is about a part of each run.</p>\n",
              out);
}

static void write_stacks(FILE *out, const struct diff *diff)
{
    double longest_ns = (double)MAX(diff->total.ns[SIDE_BASE], diff->total.ns[SIDE_NEW]);
    fputs("<h2>Where the time goes</h2>\n<div class=\"strips\" id=\"split\">\n", out);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        int64_t ns[WORK_KIND_COUNT] = {0};
        for (unsigned i = 0; i < diff->changes->len; i++) {
            const struct time_change *change = diff->changes->pdata[i];
            ns[change->part.kind] += change->ns[side];
        }
        fprintf(out, "<span>%s</span><div class=\"stack\">", diff_side_titles[side]);
        for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
            fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s: %s\"></i>",
                    work_styles[kind].class, 100 * (double)ns[kind] / longest_ns,
                    work_styles[kind].words, label_duration((uint64_t)ns[kind]).text);
        fprintf(out, "</div><b>%s</b>\n", label_duration((uint64_t)diff->total.ns[side]).text);
    }
    fputs("</div>\n<div class=\"legend\">", out);
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
        fprintf(out, "<span><i class=\"%s\"></i>%s</span>", work_styles[kind].class,
                work_styles[kind].words);
    fputs("</div>\n", out);
}

static void write_step_chart(FILE *out, const struct diff *diff)
{
    uint64_t top_ns =
        MIN(MAX(diff->kinds[SIDE_BASE]->max_ns, diff->kinds[SIDE_NEW]->max_ns),
            2 * MAX(diff->kinds[SIDE_BASE]->median_ns, diff->kinds[SIDE_NEW]->median_ns));
    fprintf(out,
            "<h2>Step by step</h2>\n<p class=\"note\">The steps that are compared, in order. A "
            "full bar is %s or more.</p>\n"
            "<div class=\"strips\" id=\"steps\">\n",
            label_duration(top_ns).text);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        const GArray *durations = diff->kinds[side]->durations;
        unsigned per_bar = (durations->len + CHART_BARS_MAX - 1) / CHART_BARS_MAX;
        fprintf(out,
                "<span>%s</span><div><svg viewBox=\"0 0 %u 100\" preserveAspectRatio=\"none\" "
                "style=\"height:64px\"><path d=\"",
                diff_side_titles[side], (durations->len + per_bar - 1) / per_bar);
        for (unsigned first = 0; first < durations->len; first += per_bar) {
            uint64_t ns = 0;
            for (unsigned i = first; i < MIN(first + per_bar, durations->len); i++)
                ns = MAX(ns, g_array_index(durations, uint64_t, i));
            fprintf(out, "M%u 100V%.1fh.85V100z", first / per_bar,
                    100 - 100 * (double)MIN(ns, top_ns) / (double)top_ns);
        }
        fprintf(out, "\"/></svg></div><b>%s</b>\n", label_many(durations->len, "step").text);
    }
    fputs("</div>\n", out);
}

void diff_write_page(FILE *out, const struct diff *diff, double limit_percent)
{
    g_autofree char *title = g_strdup_printf("%s against %s", diff->sides[SIDE_NEW].driver.paths[0],
                                             diff->sides[SIDE_BASE].driver.paths[0]);
    page_begin(out, title);
    write_tiles(out, diff);
    struct result *result = result_open(out, OUTPUT_HTML);
    diff_write_verdict(result, diff, limit_percent);
    write_warnings(out, diff);
    write_stacks(out, diff);
    if (diff_side_has_steps(diff->sides))
        write_step_chart(out, diff);
    diff_write_details(result, diff, PAGE_TOP);
    result_close(result);
    page_end(out, "<code>diff --json</code>");
}
