#include "replay/render/report/idleness.h"

#include <inttypes.h>

#include "replay/analysis/devices.h"
#include "replay/analysis/kernel_names.h"
#include "replay/analysis/summary/ranking.h"
#include "replay/base/hash.h"
#include "replay/base/text.h"
#include "replay/render/report/html.h"

enum {
    CAUSES = 8,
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
};

G_STATIC_ASSERT(IDLE_KIND_COUNT == 6); /* A new kind needs words above. */

#define STATE_WORDS(key, words) words,
static const char *const state_labels[IDLE_STATE_COUNT] = {IDLE_STATES(STATE_WORDS)};

struct bar {
    const char *node, *gpu;
    uint64_t idle_ns, kind_ns[IDLE_KIND_COUNT];
};

struct gap {
    const char *node, *gpu, *cause, *work;
    uint64_t begin_ns, end_ns, cause_ns;
};

/* All is owned, but the settings. */
struct idleness {
    const struct read_settings *settings;
    GStringChunk *texts;
    GArray *bars, *gaps;
    struct tallies *tallies; /* A cause's variant is its kind. */
    struct ranking causes;
    uint64_t total_ns, kind_ns[IDLE_KIND_COUNT], state_ns[IDLE_STATE_COUNT];
};

struct idleness *idleness_create(const struct read_settings *settings)
{
    struct idleness *idleness = g_new0(struct idleness, 1);
    idleness->settings = settings;
    idleness->texts = g_string_chunk_new(4096);
    idleness->bars = g_array_new(FALSE, FALSE, sizeof(struct bar));
    idleness->gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));
    idleness->tallies = tallies_create(settings->temp_dir);
    ranking_init(&idleness->causes, CAUSES);
    return idleness;
}

void idleness_destroy(struct idleness *idleness)
{
    if (!idleness)
        return;
    ranking_clear(&idleness->causes);
    tallies_destroy(idleness->tallies);
    g_array_unref(idleness->gaps);
    g_array_unref(idleness->bars);
    g_string_chunk_free(idleness->texts);
    g_free(idleness);
}

static const char *keep(struct idleness *idleness, char *text)
{
    const char *kept = g_string_chunk_insert_const(idleness->texts, text);
    g_free(text);
    return kept;
}

static const char *title_of(struct idleness *idleness, const struct idle_result *result,
                            const struct idle_gpu *gpu)
{
    struct device device = {.agent = gpu->agent, .absolute_index = gpu->absolute_index};
    for (unsigned i = 0; i < result->gpus->len; i++) {
        const struct idle_gpu *other = result->gpus->pdata[i];
        device.has_namesake |= other != gpu && other->agent == gpu->agent;
    }
    return keep(idleness, device_title(&device));
}

/* A marker says what the thread's own code was. Of any other cause it would only make many. */
static int add_cause(struct idleness *idleness, struct idle_cause cause, struct error *error)
{
    idleness->state_ns[cause.state] = capped_sum(idleness->state_ns[cause.state], cause.ns);
    if (cause.kind != IDLE_own_code)
        cause.marker = NULL;
    g_autofree char *words = idle_cause_words(&cause);
    char name[EVENT_NAME_MAX + 1];
    text_clean(name, EVENT_NAME_MAX, words, strlen(words));
    struct subject subject = {hash_bytes(0, words, strlen(words)), cause.kind, .name = name};
    struct timing timing = timing_of(cause.ns);
    return tallies_add(idleness->tallies, &subject, &timing, &(struct occurrence){0}, error);
}

static int add_gpu(struct idleness *idleness, struct bar bar, const struct idle_gpu *gpu,
                   struct error *error)
{
    bar.idle_ns = gpu->idle_ns;
    idleness->total_ns = capped_sum(idleness->total_ns, gpu->idle_ns);
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++) {
        bar.kind_ns[kind] = gpu->kind_ns[kind];
        idleness->kind_ns[kind] = capped_sum(idleness->kind_ns[kind], gpu->kind_ns[kind]);
    }
    g_array_append_val(idleness->bars, bar);
    for (unsigned i = 0; i < gpu->causes->len; i++) {
        if (add_cause(idleness, g_array_index(gpu->causes, struct idle_cause, i), error) < 0)
            return -1;
    }
    return 0;
}

int idleness_add(struct idleness *idleness, const char *node, const struct idle_result *result,
                 struct error *error)
{
    for (unsigned i = 0; i < result->gpus->len; i++) {
        const struct idle_gpu *gpu = result->gpus->pdata[i];
        struct bar bar = {node, .gpu = title_of(idleness, result, gpu)};
        if (add_gpu(idleness, bar, gpu, error) < 0)
            return -1;
    }
    for (unsigned i = 0; i < result->gaps->len; i++) {
        const struct idle_gap *gap = result->gaps->pdata[i];
        const struct idle_cause *cause = &g_array_index(gap->causes, struct idle_cause, 0);
        struct gap kept = {
            node,
            title_of(idleness, result, gap->gpu),
            keep(idleness, idle_cause_words(cause)),
            keep(idleness, kernel_name_brief(gap->work)),
            gap->begin_ns,
            gap->end_ns,
            cause->ns,
        };
        g_array_append_val(idleness->gaps, kept);
    }
    return 0;
}

static void rank_cause(void *causes, const struct total *total)
{
    ranking_add_total(causes, &total->subject, &total->timing);
}

static int longer_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left;
    const struct gap *b = right;
    return longer_first(a->end_ns - a->begin_ns, b->end_ns - b->begin_ns);
}

static int compare_bars(const void *a, const void *b)
{
    return longer_first(((const struct bar *)a)->idle_ns, ((const struct bar *)b)->idle_ns);
}

int idleness_finish(struct idleness *idleness, struct error *error)
{
    g_array_sort(idleness->gaps, compare_gaps);
    if (idleness->bars->len > BARS_MAX)
        g_array_sort(idleness->bars, compare_bars);
    struct tallies_reader reader = {rank_cause, NULL, &idleness->causes};
    int status = tallies_read(idleness->tallies, &reader, read_workers(idleness->settings),
                              idleness->settings->progress, error);
    ranking_settle(&idleness->causes);
    return status;
}

uint64_t idleness_total_ns(const struct idleness *idleness)
{
    return idleness->total_ns;
}

void idleness_write_verdict(const struct idleness *idleness, FILE *out)
{
    if (!idleness->total_ns)
        return;
    const struct ranked *cause = idleness->causes.rows->pdata[0];
    enum idle_kind most = 0;
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
        most = idleness->kind_ns[kind] > idleness->kind_ns[most] ? kind : most;
    fprintf(out, "<p id=\"verdict\">For %s of the idle time, %s. The greatest single cause: <b>",
            html_percent(percent_of(idleness->kind_ns[most], idleness->total_ns)).text,
            kinds[most].clause);
    html_text(out, cause->subject.name, HTML_SENTENCE);
    fprintf(out, "</b>, with %s.</p>\n", label_duration(cause->weight).text);
}

static void write_key(const struct idleness *idleness, const char *class, const char *label,
                      uint64_t ns, FILE *out)
{
    if (ns)
        fprintf(out, "<span><i class=\"%s\"></i>%s <b>%s</b></span>\n", class, label,
                html_percent(percent_of(ns, idleness->total_ns)).text);
}

static void write_bars(const struct idleness *idleness, bool names_nodes, FILE *out)
{
    const struct bar *bars = (const void *)idleness->bars->data;
    unsigned count = idleness->bars->len > BARS_MAX ? BARS_MAX / 4 : idleness->bars->len;
    uint64_t most_ns = 0;
    for (unsigned i = 0; i < count; i++)
        most_ns = MAX(most_ns, bars[i].idle_ns);
    if (count < idleness->bars->len)
        fprintf(out, "<h3>The %u of %s GPUs that were idle longest</h3>\n", count,
                label_count(idleness->bars->len).text);
    fputs("<div class=\"strips\" id=\"idle-gpus\">\n", out);
    for (const struct bar *bar = bars; bar < bars + count; bar++) {
        fputs("<span>", out);
        html_text(out, names_nodes ? bar->node : "", HTML_LABEL);
        fprintf(out, " %s</span><div class=\"stack\">", bar->gpu);
        for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++) {
            if (bar->kind_ns[kind])
                fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\" title=\"%s: %s\"></i>",
                        idle_kind_keys[kind], percent_of(bar->kind_ns[kind], most_ns),
                        kinds[kind].label, label_duration(bar->kind_ns[kind]).text);
        }
        fprintf(out, "</div><b>%s</b>\n", label_duration(bar->idle_ns).text);
    }
    fputs("</div>\n<div class=\"legend\" id=\"idle-kinds\">\n", out);
    for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
        write_key(idleness, idle_kind_keys[kind], kinds[kind].label, idleness->kind_ns[kind], out);
    fputs("</div>\n", out);
}

/* What the kernel traces add. */
static void write_states(const struct idleness *idleness, FILE *out)
{
    const uint64_t *state_ns = idleness->state_ns;
    if (state_ns[STATE_none] == idleness->total_ns)
        return;
    fputs("<div class=\"strips\"><span>Thread in Linux</span><div class=\"stack\">", out);
    for (enum idle_state state = STATE_none + 1; state < IDLE_STATE_COUNT; state++)
        fprintf(out, "<i class=\"%s\" style=\"width:%.2f%%\"></i>", idle_state_keys[state],
                percent_of(state_ns[state], idleness->total_ns));
    fprintf(out, "</div><b>%s</b></div>\n<div class=\"legend\" id=\"idle-states\">\n",
            label_duration(idleness->total_ns - state_ns[STATE_none]).text);
    for (enum idle_state state = STATE_none + 1; state < IDLE_STATE_COUNT; state++)
        write_key(idleness, idle_state_keys[state], state_labels[state], state_ns[state], out);
    fputs("</div>\n", out);
}

static void write_cause(const struct idleness *idleness, const char *words, uint64_t ns,
                        const char *class, FILE *out)
{
    fputs("<tr><td>", out);
    html_text(out, words, HTML_SENTENCE);
    fputs("</td>", out);
    html_share(out, percent_of(ns, idleness->total_ns), class);
    html_number(out, label_duration(ns).text);
    fputs("</tr>\n", out);
}

static void write_causes(const struct idleness *idleness, FILE *out)
{
    const struct ranking *causes = &idleness->causes;
    html_table_begin(out, "causes", "<Cause|Share|Time");
    for (unsigned i = 0; i < causes->rows->len; i++) {
        const struct ranked *cause = causes->rows->pdata[i];
        write_cause(idleness, cause->subject.name, cause->weight,
                    idle_kind_keys[cause->subject.variant], out);
    }
    if (causes->other_rows) {
        g_autofree char *words = g_strdup_printf("%s more", label_count(causes->other_rows).text);
        write_cause(idleness, words, causes->others.total_ns, "none", out);
    }
    html_table_end(out);
}

static void write_gaps(const struct idleness *idleness, bool names_nodes, FILE *out)
{
    if (idleness->gaps->len == 0)
        return;
    fputs("<h3>Longest gaps</h3>\n", out);
    html_table_begin(out, "gaps", "<Main cause|<Ended by|Length");
    for (unsigned i = 0; i < MIN(idleness->gaps->len, IDLENESS_GAPS); i++) {
        const struct gap *gap = &g_array_index(idleness->gaps, struct gap, i);
        uint64_t ns = gap->end_ns - gap->begin_ns;
        fputs("<tr><td>", out);
        html_text(out, gap->cause, HTML_SENTENCE);
        fprintf(out,
                ": %s<small><code>--begin %" PRIu64 "</code> <code>--end %" PRIu64
                "</code></small></td><td><code>",
                html_percent(percent_of(gap->cause_ns, ns)).text, gap->begin_ns, gap->end_ns);
        html_text(out, gap->work, HTML_LABEL);
        fputs("</code><small>", out);
        html_text(out, names_nodes ? gap->node : "", HTML_LABEL);
        fprintf(out, " %s</small></td>", gap->gpu);
        html_number(out, label_duration(ns).text);
        fputs("</tr>\n", out);
    }
    html_table_end(out);
}

void idleness_write(const struct idleness *idleness, bool names_nodes, FILE *out)
{
    fputs("<h2>Idle time by cause</h2>\n", out);
    if (!idleness->total_ns) {
        fprintf(out, "<p>%s</p>\n",
                idleness->bars->len ? "No GPU was idle between its first work and its last."
                                    : "No work on a GPU was recorded.");
        return;
    }
    fputs("<p class=\"note\">Time with no kernel, between each GPU's first work and its last. A "
          "gap is explained by the work that ended it, and by the thread that launched that "
          "work.</p>\n",
          out);
    write_bars(idleness, names_nodes, out);
    write_states(idleness, out);
    write_causes(idleness, out);
    write_gaps(idleness, names_nodes, out);
}
