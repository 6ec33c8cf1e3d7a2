#include "replay/render/report/strip.h"

#include "replay/base/label.h"
#include "replay/base/numbers.h"

enum {
    TICKS_MAX = 7,
    /* In percent. Less would be under a pixel, and a little work would look like none. */
    HEIGHT_MIN = 5,
};

static const struct {
    const char *class, *words;
} layers[LAYER_COUNT] = {
    {"compute", "compute"},
    {"copy", "copies"},
    {"communication", "exposed communication"},
    {"waiting", "waiting for another rank"},
};

void strip_add(struct strip *strip, const uint64_t (*slices)[WORK_KIND_COUNT],
               const uint64_t *waits)
{
    strip->gpus++;
    for (unsigned i = 0; i < GPU_TIME_SLICES; i++) {
        uint64_t waiting_ns = MIN(waits[i], slices[i][WORK_communication]);
        strip->ns[i][LAYER_compute] += (double)slices[i][WORK_compute];
        strip->ns[i][LAYER_copy] += (double)slices[i][WORK_copy];
        strip->ns[i][LAYER_communication] += (double)(slices[i][WORK_communication] - waiting_ns);
        strip->ns[i][LAYER_waiting] += (double)waiting_ns;
    }
}

/* Draws a layer together with all those below it, which are then drawn over it. */
static void write_layer(const struct strip *strip, enum strip_layer layer, FILE *out)
{
    uint64_t slice_ns = gpu_time_slice_ns(&strip->span);
    uint64_t length_ns = window_length_ns(&strip->span);
    fprintf(out, "<path class=\"%s\" d=\"M0 100", layers[layer].class);
    for (uint64_t slice = 0; slice * slice_ns < length_ns; slice++) {
        double ns = 0;
        for (enum strip_layer below = 0; below <= layer; below++)
            ns += strip->ns[slice][below];
        double room_ns = (double)MIN(slice_ns, length_ns - slice * slice_ns) * strip->gpus;
        fprintf(out, "V%.0fh1", 100 - (ns > 0 ? MAX(ceil(100 * ns / room_ns), HEIGHT_MIN) : 0));
    }
    fputs("V100z\"/>", out);
}

void strip_write(const struct strip *strip, uint64_t scale_ns, FILE *out)
{
    uint64_t length_ns = window_length_ns(&strip->span);
    fprintf(out,
            "<div><svg role=\"img\" aria-label=\"Use over time\" style=\"width:%.2f%%\" "
            "viewBox=\"0 0 %.3f 100\" preserveAspectRatio=\"none\">",
            scale_ns ? percent_of(length_ns, scale_ns) : 100,
            (double)MAX(length_ns, 1) / (double)gpu_time_slice_ns(&strip->span));
    for (unsigned layer = LAYER_COUNT; layer-- > 0;) {
        bool is_drawn = layer == LAYER_compute;
        for (unsigned i = 0; i < GPU_TIME_SLICES; i++)
            is_drawn |= strip->ns[i][layer] > 0;
        if (is_drawn)
            write_layer(strip, layer, out);
    }
    fputs("</svg></div>", out);
}

void strip_write_axis(uint64_t scale_ns, FILE *out)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint64_t tick_ns = 1;
    for (unsigned i = 0; scale_ns / tick_ns >= TICKS_MAX; i++)
        tick_ns = i % 3 == 1 ? tick_ns / 2 * 5 : tick_ns * 2;
    unsigned unit = 0;
    uint64_t tick = tick_ns;
    for (; tick >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        tick /= 1000;
    fputs("<div class=\"axis\">", out);
    /* A label in the last tenth would run out of a narrow window. */
    for (uint64_t i = 0; i * tick_ns < scale_ns - scale_ns / 10; i++)
        fprintf(out, "<span style=\"left:%.2f%%\">%s %s</span>", percent_of(i * tick_ns, scale_ns),
                label_count(i * tick).text, i ? units[unit] : "");
    fputs("</div>\n", out);
}

void strip_write_legend(bool has_communication, bool has_waits, FILE *out)
{
    fputs("<div class=\"legend\">", out);
    for (unsigned layer = 0; layer < LAYER_communication + (unsigned)has_communication + has_waits;
         layer++)
        fprintf(out, "<span><i class=\"%s\"></i>%s</span>", layers[layer].class,
                layers[layer].words);
    fputs("<span><i class=\"nothing\"></i>idle</span></div>\n", out);
}
