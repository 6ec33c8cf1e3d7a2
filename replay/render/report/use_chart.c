#include "replay/render/report/use_chart.h"

#include "replay/render/report/html.h"

enum {
    /* With more GPUs than this, a strip is a node's. */
    GPU_STRIPS_MAX = 32,
    NODE_STRIPS_MAX = 16,
    BUSIEST_NODES = 4,
    DENSE_FROM = 9,
    TICKS_MAX = 7,
    /* In percent. Less would be under a pixel, and a little work would look like none. */
    HEIGHT_MIN = 5,
};

static uint64_t length_of(const struct summary_node *node)
{
    return node->span.last_ns - node->span.first_ns;
}

void gpu_use_add(struct gpu_use *use, const struct engine *engine)
{
    if (engine->key.kind != ENGINE_KERNELS)
        return;
    use->node = engine->node;
    use->gpus++;
    use->busy_ns += (double)engine_busy_ns(engine);
    use->span_ns += (double)engine_span_ns(engine);
    for (unsigned slice = 0; slice < ENGINE_SLICES; slice++)
        use->slices[slice] += (double)engine->slices[slice];
}

double gpu_use_percent(const struct gpu_use *use)
{
    return use->span_ns > 0 ? 100 * use->busy_ns / use->span_ns : NAN;
}

/* `scale_ns` is the time that the full width stands for. */
static void write_strip(const struct gpu_use *use, const char *label, uint64_t scale_ns, FILE *out)
{
    uint64_t slice_ns = engine_slice_ns(use->node);
    uint64_t length_ns = length_of(use->node);
    fputs("<span>", out);
    html_text(out, label, HTML_LABEL);
    fprintf(out,
            "</span><div><svg role=\"img\" aria-label=\"Use over time\" style=\"width:%.2f%%\" "
            "viewBox=\"0 0 %.3f 100\" preserveAspectRatio=\"none\"><path d=\"M0 100",
            scale_ns ? percent_of(length_ns, scale_ns) : 100,
            (double)MAX(length_ns, 1) / (double)slice_ns);
    for (uint64_t slice = 0; slice * slice_ns < length_ns; slice++) {
        double room_ns = (double)MIN(slice_ns, length_ns - slice * slice_ns) * use->gpus;
        double height = ceil(100 * use->slices[slice] / room_ns);
        fprintf(out, "V%.0fh1", 100 - (height > 0 ? MAX(height, HEIGHT_MIN) : 0));
    }
    fprintf(out, "V100z\"/></svg></div><b>%s</b>\n", html_percent(gpu_use_percent(use)).text);
}

static void write_axis(uint64_t scale_ns, FILE *out)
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
    for (uint64_t i = 0; i * tick_ns < scale_ns; i++)
        fprintf(out, "<span style=\"left:%.2f%%\">%s %s</span>", percent_of(i * tick_ns, scale_ns),
                label_count(i * tick).text, i ? units[unit] : "");
    fputs("</div>\n", out);
}

static void write_gpus(const struct summary_result *summary, const struct gpu_use *node,
                       bool is_dense, FILE *out)
{
    if (summary->nodes->len > 1) {
        fputs("<h3>", out);
        html_text(out, node->node->name, HTML_NAME);
        fputs("</h3>\n", out);
    }
    fprintf(out, "<div class=\"strips use%s\">\n", is_dense ? " dense" : "");
    for (unsigned i = 0; i < summary->engines->len; i++) {
        const struct engine *engine = summary->engines->pdata[i];
        if (engine->node != node->node || engine->key.kind != ENGINE_KERNELS)
            continue;
        struct gpu_use use = {0};
        gpu_use_add(&use, engine);
        g_autofree char *title = engine_title(engine);
        write_strip(&use, title, length_of(node->node), out);
    }
    write_axis(length_of(node->node), out);
    fputs("</div>\n", out);
}

static int compare_uses(const void *left, const void *right)
{
    const struct gpu_use *a = left;
    const struct gpu_use *b = right;
    double order = a->busy_ns / MAX(a->span_ns, 1) - b->busy_ns / MAX(b->span_ns, 1);
    return (order > 0) - (order < 0);
}

static void write_nodes(GArray *nodes, FILE *out)
{
    g_array_sort(nodes, compare_uses);
    fputs("<p class=\"note\">Each strip is the mean of a node's GPUs, the least busy first.", out);
    if (nodes->len > NODE_STRIPS_MAX) {
        fprintf(out, " Of %s nodes, these are the %d least busy and the %d busiest.",
                label_count(nodes->len).text, NODE_STRIPS_MAX - BUSIEST_NODES, BUSIEST_NODES);
        g_array_remove_range(nodes, NODE_STRIPS_MAX - BUSIEST_NODES, nodes->len - NODE_STRIPS_MAX);
    }
    const struct gpu_use *uses = (const void *)nodes->data;
    unsigned count = nodes->len;
    uint64_t scale_ns = 0;
    for (unsigned i = 0; i < count; i++)
        scale_ns = MAX(scale_ns, length_of(uses[i].node));
    fputs("</p>\n<div class=\"strips use dense\">\n", out);
    for (unsigned i = 0; i < count; i++)
        write_strip(&uses[i], uses[i].node->name, scale_ns, out);
    write_axis(scale_ns, out);
    fputs("</div>\n", out);
}

void use_chart_write(const struct summary_result *summary, FILE *out)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, TRUE, sizeof(struct gpu_use));
    struct gpu_use *node = NULL;
    unsigned gpus = 0;
    for (unsigned i = 0; i < summary->engines->len; i++) {
        const struct engine *engine = summary->engines->pdata[i];
        if (engine->key.kind != ENGINE_KERNELS)
            continue;
        if (!node || node->node != engine->node) {
            g_array_set_size(nodes, nodes->len + 1);
            node = &g_array_index(nodes, struct gpu_use, nodes->len - 1);
        }
        gpu_use_add(node, engine);
        gpus++;
    }
    fputs("<h2>GPU use over time</h2>\n", out);
    if (!gpus) {
        fputs("<p>No kernel was recorded.</p>\n", out);
        return;
    }
    fprintf(out,
            "<p class=\"note\">Height is the share of time in which a kernel ran. The figure is "
            "that share from the node's first GPU work to its last.%s</p>\n",
            nodes->len > 1 ? " Nodes share no clock: each starts at its own first event." : "");
    if (gpus > GPU_STRIPS_MAX) {
        write_nodes(nodes, out);
        return;
    }
    for (unsigned i = 0; i < nodes->len; i++)
        write_gpus(summary, &g_array_index(nodes, struct gpu_use, i), gpus >= DENSE_FROM, out);
}
