/* The charts of power, temperature and clock rate over time. */
#include "replay/render/report/charts.h"
#include "replay/render/report/html.h"
#include "replay/render/report/strip.h"

/* The outline goes along the highest readings, and back along the lowest. */
static void write_band(const struct sensor_range *range, double least, double most, FILE *out)
{
    char command = 'M';
    fputs(
        "<div><svg class=\"sensor\" role=\"img\" aria-label=\"Readings over time\" viewBox=\"0 -8 ",
        out);
    fprintf(out, "%d 116\" preserveAspectRatio=\"none\"><path d=\"", GPU_TIME_SLICES - 1);
    for (unsigned i = 0; i < 2 * GPU_TIME_SLICES; i++) {
        unsigned slice = i < GPU_TIME_SLICES ? i : 2 * GPU_TIME_SLICES - 1 - i;
        double value = i == slice ? range->slices[slice].most : range->slices[slice].least;
        double depth = 100 * (most - value) / (most - least);
        if (range->slices[slice].count) {
            fprintf(out, "%c%u %.0f", command, slice, isfinite(depth) ? depth : 50);
            command = 'L';
        }
    }
    fputs("\"/></svg></div>", out);
}

static void write_kind(const struct sensor_range *range, const char *title, FILE *out)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (unsigned i = 0; i < GPU_TIME_SLICES; i++) {
        least = range->slices[i].count ? MIN(least, range->slices[i].least) : least;
        most = range->slices[i].count ? MAX(most, range->slices[i].most) : most;
    }
    if (least > most)
        return;
    g_autofree char *units =
        html_escape(g_str_equal(range->units, "w") ? "W" : range->units, HTML_LABEL);
    fprintf(out, "<span>%s<small>%s</small></span>", title,
            label_many(range->sensors, "sensor").text);
    write_band(range, least, most, out);
    fprintf(out, "<b>%.4g %s<small>from %.4g</small></b>\n", most, units, least);
}

void sensor_chart_write(const struct report *report, FILE *out)
{
    static const char *const titles[SENSOR_KIND_COUNT] = {"Power", "Temperature", "Clock rate"};
    const struct sensors *sensors = &report->sensors;
    bool has_one_node = summary_result(report->suite.summary)->nodes->len == 1;
    unsigned most = 0;
    for (enum sensor_kind kind = 0; kind < SENSOR_KIND_COUNT; kind++)
        most = MAX(most, sensors->kinds[kind].sensors);
    if (!most)
        return;
    fprintf(out,
            "<h3>Sensors</h3>\n<p class=\"note\">Each chart spans its own lowest to highest "
            "reading.%s%s</p>\n<div class=\"strips\" id=\"sensors\">\n",
            most > 1 ? " The band covers all the GPUs that were monitored, used or not." : "",
            has_one_node ? "" : " Each node's run is stretched to the full width.");
    for (enum sensor_kind kind = 0; kind < SENSOR_KIND_COUNT; kind++)
        write_kind(&sensors->kinds[kind], titles[kind], out);
    if (has_one_node)
        strip_write_axis(window_length_ns(&sensors->span), out);
    fputs("</div>\n", out);
}
