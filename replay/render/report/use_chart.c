/* The chart of what each GPU did over time. */
#include "replay/render/report/charts.h"
#include "replay/render/report/html.h"
#include "replay/render/report/strip.h"

enum {
    /* With more GPUs than this, a strip is a node's. */
    GPU_STRIPS_MAX = 32,
    NODE_STRIPS_MAX = 16,
    BUSIEST_NODES = 4,
    DENSE_FROM = 9,
};

/* The GPUs of one node. */
struct node_use {
    const struct node *node;
    struct window span;
    uint64_t compute_ns, total_ns;
    bool has_straggler;
};

static void add_gpu(struct strip *strip, const struct report *report, const struct gpu_split *split)
{
    uint64_t waits[GPU_TIME_SLICES] = {0};
    wait_totals_add_slices(&report->waits, split, waits);
    strip->span = split->node_span;
    strip_add(strip, (const uint64_t(*)[WORK_KIND_COUNT])split->slices, waits);
}

static void write_row(const struct strip *strip, const char *label, double percent,
                      uint64_t scale_ns, FILE *out)
{
    fputs("<span>", out);
    html_text(out, label, HTML_LABEL);
    fputs("</span>", out);
    strip_write(strip, scale_ns, out);
    fprintf(out, "<b>%s</b>\n", html_percent(percent).text);
}

static void write_gpus(const struct report *report, const struct node_use *use, bool names_node,
                       FILE *out)
{
    const GPtrArray *splits = gpu_time_splits(report->suite.gpu_time);
    if (names_node) {
        fputs("<h3>", out);
        html_text(out, use->node->name, HTML_NAME);
        fputs("</h3>\n", out);
    }
    fprintf(out, "<div class=\"strips use%s\">\n", splits->len >= DENSE_FROM ? " dense" : "");
    for (unsigned i = 0; i < splits->len; i++) {
        const struct gpu_split *split = splits->pdata[i];
        if (split->node != use->node)
            continue;
        struct strip strip = {0};
        add_gpu(&strip, report, split);
        g_autofree char *title = device_title_with_rank(split->device);
        write_row(&strip, title,
                  percent_of(split->ns[WORK_compute], window_length_ns(&split->work)),
                  window_length_ns(&use->span), out);
    }
    strip_write_axis(window_length_ns(&use->span), out);
    fputs("</div>\n", out);
}

static int compare_uses(const void *left, const void *right)
{
    const struct node_use *a = left;
    const struct node_use *b = right;
    return FIRST_ORDER(ORDER(b->has_straggler, a->has_straggler),
                       ORDER(percent_of(a->compute_ns, MAX(a->total_ns, 1)),
                             percent_of(b->compute_ns, MAX(b->total_ns, 1))));
}

static void write_nodes(const struct report *report, GArray *nodes, FILE *out)
{
    const GPtrArray *splits = gpu_time_splits(report->suite.gpu_time);
    g_array_sort(nodes, compare_uses);
    fprintf(out,
            "<p class=\"note\">Each strip is the mean of a node's GPUs: %sthose that computed "
            "least.",
            g_array_index(nodes, struct node_use, 0).has_straggler
                ? "first the straggler's node, and then "
                : "first ");
    if (nodes->len > NODE_STRIPS_MAX) {
        fprintf(out, " Of %s nodes, these are the first %d and the last %d.",
                label_count(nodes->len).text, NODE_STRIPS_MAX - BUSIEST_NODES, BUSIEST_NODES);
        g_array_remove_range(nodes, NODE_STRIPS_MAX - BUSIEST_NODES, nodes->len - NODE_STRIPS_MAX);
    }
    const struct node_use *uses = (const void *)nodes->data;
    uint64_t scale_ns = 0;
    for (unsigned i = 0; i < nodes->len; i++)
        scale_ns = MAX(scale_ns, window_length_ns(&uses[i].span));
    fputs("</p>\n<div class=\"strips use dense\">\n", out);
    for (const struct node_use *use = uses; use < uses + nodes->len; use++) {
        struct strip strip = {0};
        for (unsigned i = 0; i < splits->len; i++) {
            if (((struct gpu_split *)splits->pdata[i])->node == use->node)
                add_gpu(&strip, report, splits->pdata[i]);
        }
        write_row(&strip, use->node->name, percent_of(use->compute_ns, use->total_ns), scale_ns,
                  out);
    }
    strip_write_axis(scale_ns, out);
    fputs("</div>\n", out);
}

/* Returns `struct node_use`, in the order of each node's first GPU. */
static GArray *list_nodes(const struct report *report)
{
    const GPtrArray *splits = gpu_time_splits(report->suite.gpu_time);
    const struct rank *straggler = ranks_result(report->suite.ranks)->straggler;
    GArray *nodes = g_array_new(FALSE, TRUE, sizeof(struct node_use));
    for (unsigned i = 0; i < splits->len; i++) {
        const struct gpu_split *split = splits->pdata[i];
        unsigned at = nodes->len;
        while (at > 0 && g_array_index(nodes, struct node_use, at - 1).node != split->node)
            at--;
        if (at == 0)
            at = g_array_set_size(nodes, nodes->len + 1)->len;
        struct node_use *use = &g_array_index(nodes, struct node_use, at - 1);
        *use = (struct node_use){split->node, split->node_span,
                                 capped_sum(use->compute_ns, split->ns[WORK_compute]),
                                 capped_sum(use->total_ns, window_length_ns(&split->work)),
                                 straggler && straggler->node == split->node};
    }
    return nodes;
}

void use_chart_write(const struct report *report, FILE *out)
{
    g_autoptr(GArray) nodes = list_nodes(report);
    fputs("<h2>GPU use over time</h2>\n", out);
    if (nodes->len == 0) {
        fputs("<p>No kernel was recorded.</p>\n", out);
        return;
    }
    fprintf(out,
            "<p class=\"note\">Height is the share of the time. The figure is the share of compute "
            "from the GPU's first work to its last.%s</p>\n",
            nodes->len > 1 ? " Each node's time starts at its own first event." : "");
    uint64_t ns[WORK_KIND_COUNT];
    gpu_time_totals(report->suite.gpu_time, ns);
    strip_write_legend(ns[WORK_communication],
                       ns[WORK_communication] && report->waits.ranks_per_row, out);
    if (gpu_time_splits(report->suite.gpu_time)->len > GPU_STRIPS_MAX) {
        write_nodes(report, nodes, out);
        return;
    }
    for (unsigned i = 0; i < nodes->len; i++)
        write_gpus(report, &g_array_index(nodes, struct node_use, i), nodes->len > 1, out);
}
