#include "replay/render/report/idle_section.h"

#include <inttypes.h>

#include "replay/base/numbers.h"
#include "replay/model/kernel_names.h"
#include "replay/render/report/html.h"
#include "replay/render/result.h"

enum {
    /* With more GPUs than this, only a quarter as many get a bar: those that were idle longest. */
    BARS_MAX = 32,
};

static const struct {
    const char *label, *clause;
} kinds[IDLE_KIND_COUNT] = {
    [IDLE_own_code] = {"thread in its own code", "the launching thread was in its own code"},
    [IDLE_call] = {"thread in a call", "the launching thread was in a call"},
    [IDLE_queued] = {"launched, not yet started", "work was launched but had not started"},
    [IDLE_copy] = {"waiting on a copy", "the GPU was waiting on a copy"},
    [IDLE_unknown] = {"launch not recorded", "the launching call was not recorded"},
    [IDLE_filtered] = {"filtered out", "the filters leave out the gap"},
    [IDLE_driver] = {"held up by the driver", "the driver held up launched work"},
    [IDLE_not_recorded] = {"not recorded", "nothing was recorded, so the GPU may have been busy"},
};

G_STATIC_ASSERT(IDLE_KIND_COUNT == 8); /* A new kind needs words above. */

#define STATE_WORDS(key, words) words,
static const char *const state_labels[SCHED_STATE_COUNT] = {SCHED_STATES(STATE_WORDS)};

void idle_section_write_verdict(const struct idle_overview *overview, FILE *out)
{
    if (!overview->total_ns)
        return;
    const struct overview_cause *cause = &g_array_index(overview->causes, struct overview_cause, 0);
    enum idle_kind most = 0;
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
        most = overview->kind_ns[kind] > overview->kind_ns[most] ? kind : most;
    fprintf(out, "<p id=\"verdict\">For %s of the idle time, %s. The greatest single cause: <b>",
            html_percent(percent_of(overview->kind_ns[most], overview->total_ns)).text,
            kinds[most].clause);
    html_text(out, cause->words, HTML_SENTENCE);
    fprintf(out, "</b>, with %s.</p>\n", label_duration(cause->ns).text);
}

static void write_key(const struct idle_overview *overview, const char *class, const char *label,
                      uint64_t ns, FILE *out)
{
    if (ns)
        fprintf(out, "<span><i class=\"%s\"></i>%s <b>%s</b></span>\n", class, label,
                html_percent(percent_of(ns, overview->total_ns)).text);
}

static int idle_longest_first(const void *left, const void *right)
{
    const struct idle_gpu *a = *(void *const *)left;
    const struct idle_gpu *b = *(void *const *)right;
    return ORDER(b->idle_ns, a->idle_ns);
}

static void write_bars(const struct idle_overview *overview, bool names_nodes, FILE *out)
{
    g_autoptr(GPtrArray) gpus = g_ptr_array_copy(overview->gpus, NULL, NULL);
    if (gpus->len > BARS_MAX) {
        fprintf(out, "<h3>The %u of %s GPUs that were idle longest</h3>\n", BARS_MAX / 4,
                label_count(gpus->len).text);
        g_ptr_array_sort(gpus, idle_longest_first);
        g_ptr_array_set_size(gpus, BARS_MAX / 4);
    }
    uint64_t most_ns = 0;
    for (unsigned i = 0; i < gpus->len; i++)
        most_ns = MAX(most_ns, ((const struct idle_gpu *)gpus->pdata[i])->idle_ns);
    fputs("<div class=\"strips\" id=\"idle-gpus\">\n", out);
    for (unsigned i = 0; i < gpus->len; i++) {
        const struct idle_gpu *gpu = gpus->pdata[i];
        g_autofree char *title = device_title_with_rank(gpu->device);
        fputs("<span>", out);
        html_text(out, names_nodes ? gpu->node->node->name : "", HTML_LABEL);
        fprintf(out, " %s</span><div class=\"stack\">", title);
        for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++) {
            if (gpu->kind_ns[kind])
                fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s: %s\"></i>",
                        idle_kind_keys[kind], percent_of(gpu->kind_ns[kind], most_ns),
                        kinds[kind].label, label_duration(gpu->kind_ns[kind]).text);
        }
        fprintf(out, "</div><b>%s</b>\n", label_duration(gpu->idle_ns).text);
    }
    fputs("</div>\n<div class=\"legend\" id=\"idle-kinds\">\n", out);
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
        write_key(overview, idle_kind_keys[kind], kinds[kind].label, overview->kind_ns[kind], out);
    fputs("</div>\n", out);
}

/* The bar of Linux states, if any node has a scheduling source. */
static void write_states(const struct idle_overview *overview, FILE *out)
{
    const uint64_t *state_ns = overview->state_ns;
    if (state_ns[SCHED_none] == overview->total_ns)
        return;
    fputs("<div class=\"strips\"><span>Thread in Linux</span><div class=\"stack\">", out);
    for (enum sched_state state = SCHED_none + 1; state < SCHED_STATE_COUNT; state++)
        fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\"></i>", sched_state_keys[state],
                percent_of(state_ns[state], overview->total_ns));
    fprintf(out, "</div><b>%s</b></div>\n<div class=\"legend\" id=\"idle-states\">\n",
            label_duration(overview->total_ns - state_ns[SCHED_none]).text);
    for (enum sched_state state = SCHED_none + 1; state < SCHED_STATE_COUNT; state++)
        write_key(overview, sched_state_keys[state], state_labels[state], state_ns[state], out);
    fputs("</div>\n", out);
}

static void write_causes(const struct idle_overview *overview, struct result *result)
{
    static const struct result_column columns[] = {
        {NULL, "Cause", COLUMN_TEXT},
        {NULL, "Share", COLUMN_PERCENT},
        {NULL, "Time", COLUMN_DURATION},
    };
    RESULT_SECTION(result, "causes", columns);
    for (unsigned i = 0; i < overview->causes->len; i++) {
        const struct overview_cause *cause =
            &g_array_index(overview->causes, struct overview_cause, i);
        result_bar_class(result, idle_kind_keys[cause->kind]);
        RESULT_ROW(result, cause->words, percent_of(cause->ns, overview->total_ns), cause->ns);
    }
    result_bar_class(result, "none");
    if (overview->other_causes)
        RESULT_ROW(result,
                   result_printf(result, "%s more", label_count(overview->other_causes).text),
                   percent_of(overview->other_ns, overview->total_ns), overview->other_ns);
    result_end(result);
}

static void write_gaps(const struct idle_overview *overview, bool names_nodes,
                       struct result *result)
{
    static const struct result_column columns[] = {
        {NULL, "Main cause", COLUMN_TEXT},
        {NULL, "Ended by", COLUMN_TEXT},
        {NULL, "Length", COLUMN_DURATION},
    };
    RESULT_SECTION(result, "gaps", columns);
    for (unsigned i = 0; i < overview->gaps->len; i++) {
        const struct overview_gap *gap = &g_array_index(overview->gaps, struct overview_gap, i);
        uint64_t ns = gap->end_ns - gap->begin_ns;
        g_autofree char *work = kernel_name_brief(gap->work);
        g_autofree char *title = device_title_with_rank(gap->gpu->device);
        const char *node = names_nodes ? gap->gpu->node->node->name : "";
        struct cell cause = result_markup(
            result,
            "%s: %s<small><code>--begin %" PRIu64 "</code> <code>--end %" PRIu64 "</code></small>",
            result_escape(result, gap->cause.words, HTML_SENTENCE),
            html_percent(percent_of(gap->cause.ns, ns)).text, gap->begin_ns, gap->end_ns);
        struct cell ended_by = result_markup(result, "<code>%s</code><small>%s %s</small>",
                                             result_escape(result, work, HTML_LABEL),
                                             result_escape(result, node, HTML_LABEL), title);
        RESULT_ROW(result, cause, ended_by, ns);
    }
    result_end(result);
}

void idle_section_write(const struct idle_overview *overview, bool names_nodes, FILE *out)
{
    fputs("<h2>Idle time by cause</h2>\n", out);
    if (overview->communication_ns)
        fprintf(out,
                "<p id=\"communication\">Beside <b>%s</b> of idle time, the GPUs spent <b>%s</b> "
                "in exposed communication: collectives with no compute kernel running.</p>\n",
                label_duration(overview->total_ns).text,
                label_duration(overview->communication_ns).text);
    if (!overview->total_ns) {
        fprintf(out, "<p>%s</p>\n",
                overview->gpus->len ? "No GPU was idle between its first work and its last."
                                    : "No work on a GPU was recorded.");
        return;
    }
    fputs("<p class=\"note\">Time with no kernel, between each GPU's first work and its last. A "
          "gap is explained by the work that ended it, and by the thread that launched that "
          "work.</p>\n",
          out);
    write_bars(overview, names_nodes, out);
    write_states(overview, out);
    struct result *result = result_open(out, OUTPUT_HTML);
    write_causes(overview, result);
    if (overview->gaps->len > 0)
        fputs("<h3>Longest gaps</h3>\n", out);
    write_gaps(overview, names_nodes, result);
    result_close(result);
}
