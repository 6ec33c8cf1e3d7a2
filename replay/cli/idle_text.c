#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "replay/analysis/kernel_names.h"
#include "replay/base/print.h"
#include "replay/base/text.h"
#include "replay/base/units.h"
#include "replay/cli/cmd_idle.h"
#include "replay/render/cell.h"
#include "replay/render/read_report.h"

enum {
    /* A cause is told in steps: its kind, its call or copy, its state, its marker. */
    STEPS = 4,
    /* Beyond this many rows below one heading, or below this share, the rest become one row. */
    BRANCHES_MAX = 6,
    GAP_ROWS_MAX = 4,
    SMALL_SHARE_DIVISOR = 100,
    /* A row below a kind has rows of its own only from this share on. */
    LARGE_SHARE_DIVISOR = 20,
    NAME_WIDTH = 60,
};

/* The causes that start with the same words. */
struct branch {
    char *words;
    uint64_t ns;
    GPtrArray *branches;
    GHashTable *by_words;
};

static void branch_free(void *item)
{
    struct branch *branch = item;
    g_hash_table_destroy(branch->by_words);
    g_ptr_array_unref(branch->branches);
    g_free(branch->words);
    g_free(branch);
}

static struct branch *branch_create(const char *words)
{
    struct branch *branch = g_new(struct branch, 1);
    *branch = (struct branch){g_strdup(words), 0, g_ptr_array_new_with_free_func(branch_free),
                              g_hash_table_new(g_str_hash, g_str_equal)};
    return branch;
}

static char *shortened(const char *name)
{
    g_autofree char *safe = text_for_terminal(name);
    return cell_shorten(safe, NAME_WIDTH);
}

static void grow(struct branch *branch, const struct idle_cause *cause)
{
    g_autofree char *name = cause->name ? shortened(cause->name) : NULL;
    g_autofree char *state = idle_cause_state(cause);
    g_autofree char *marker = cause->marker ? shortened(cause->marker) : NULL;
    g_autofree char *within = marker ? g_strdup_printf("within \"%s\"", marker) : NULL;
    const char *steps[STEPS] = {idle_kind_words[cause->kind], name, *state ? state : NULL, within};
    if (cause->kind == IDLE_own_code && !marker)
        steps[STEPS - 1] = "";
    for (unsigned i = 0; i < STEPS; i++) {
        if (!steps[i])
            continue;
        struct branch *next = g_hash_table_lookup(branch->by_words, steps[i]);
        if (!next) {
            next = branch_create(steps[i]);
            g_ptr_array_add(branch->branches, next);
            g_hash_table_insert(branch->by_words, next->words, next);
        }
        branch = next;
        branch->ns += cause->ns;
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct branch *a = *(void *const *)left;
    const struct branch *b = *(void *const *)right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_row(uint64_t ns, uint64_t whole_ns, int depth, const char *words)
{
    print_line("%11s %6.1f%%  %*s%s", label_duration(ns).text, percent(ns, whole_ns), 2 * depth, "",
               words);
}

static void print_rest(uint64_t ns, uint64_t whole_ns, int depth, unsigned count)
{
    g_autofree char *words = g_strdup_printf("%s others", label_count(count).text);
    if (count > 0)
        print_row(ns, whole_ns, depth, words);
}

/* A row for the rest would be no shorter than the last of them. */
static bool earns_row(uint64_t ns, uint64_t whole_ns, unsigned index, unsigned count, unsigned most)
{
    return index == 0 || index + 1 == count ||
           (index < most && ns >= whole_ns / SMALL_SHARE_DIVISOR);
}

static void print_branches(struct branch *trunk, uint64_t whole_ns, int depth)
{
    g_ptr_array_sort(trunk->branches, longest_first);
    unsigned count = trunk->branches->len;
    uint64_t rest_ns = trunk->ns;
    unsigned shown = 0;
    for (; shown < count; shown++) {
        struct branch *branch = trunk->branches->pdata[shown];
        if (depth > 0 && !earns_row(branch->ns, whole_ns, shown, count, BRANCHES_MAX))
            break;
        rest_ns -= branch->ns;
        g_autoptr(GString) words = g_string_new(*branch->words ? branch->words : "in no range");
        while (branch->branches->len == 1) {
            struct branch *only = branch->branches->pdata[0];
            if (depth == 0 && *only->words)
                break;
            g_string_append_printf(words, "%s%s", *only->words ? ", " : "", only->words);
            branch = only;
        }
        print_row(branch->ns, whole_ns, depth, words->str);
        if (branch->ns >= whole_ns / (depth == 0 ? SMALL_SHARE_DIVISOR : LARGE_SHARE_DIVISOR))
            print_branches(branch, whole_ns, depth + 1);
    }
    print_rest(rest_ns, whole_ns, depth, depth > 0 ? count - shown : 0);
}

/* Two GPUs have one number if each was the only one that a container saw. */
static struct label gpu_label(const struct idle_node *node, const struct idle_gpu *gpu)
{
    unsigned namesakes = 0;
    for (unsigned i = 0; i < node->result->gpus->len; i++)
        namesakes += ((const struct idle_gpu *)node->result->gpus->pdata[i])->agent == gpu->agent;
    struct label label = {"an unknown GPU"};
    if (namesakes > 1)
        g_snprintf(label.text, sizeof label.text, "GPU %d (agent %d)", gpu->agent,
                   gpu->absolute_index);
    else if (gpu->agent != EVENT_UNKNOWN)
        g_snprintf(label.text, sizeof label.text, "GPU %d", gpu->agent);
    return label;
}

static void print_edges(const struct idle_node *node, const struct idle_gpu *gpu)
{
    uint64_t least_ns = (gpu->busy_ns + gpu->idle_ns) / SMALL_SHARE_DIVISOR;
    uint64_t before_ns = gpu->span.first_ns - node->run.first_ns;
    uint64_t after_ns = node->run.last_ns - gpu->span.last_ns;
    if (before_ns > least_ns && after_ns > least_ns)
        print_line("Not counted: %s before its first work, and %s after its last.",
                   label_duration(before_ns).text, label_duration(after_ns).text);
    else if (before_ns > least_ns)
        print_line("Not counted: %s before its first work.", label_duration(before_ns).text);
    else if (after_ns > least_ns)
        print_line("Not counted: %s after its last work.", label_duration(after_ns).text);
}

static void print_gpu(const struct idle_node *node, const struct idle_gpu *gpu)
{
    uint64_t span_ns = gpu->busy_ns + gpu->idle_ns;
    g_autofree char *name = gpu->name ? g_strdup_printf(" (%s)", gpu->name) : g_strdup("");
    if (gpu->idle_ns == 0) {
        print_line("%s%s was never idle in %s.", gpu_label(node, gpu).text, name,
                   label_duration(span_ns).text);
    } else {
        print_line("%s%s was idle for %s of %s (%.1f%%), in %s.", gpu_label(node, gpu).text, name,
                   label_duration(gpu->idle_ns).text, label_duration(span_ns).text,
                   percent(gpu->idle_ns, span_ns), label_many(gpu->gaps, "gap").text);
    }
    print_edges(node, gpu);
    if (gpu->idle_ns == 0)
        return;
    struct branch *trunk = branch_create("");
    for (unsigned i = 0; i < gpu->causes->len; i++)
        grow(trunk, &g_array_index(gpu->causes, struct idle_cause, i));
    print_line("%s", "");
    print_line("%11s %7s  %s", "Time", "Share", "Cause");
    print_branches(trunk, gpu->idle_ns, 0);
    branch_free(trunk);
}

/* In the local zone, as Trace Compass and babeltrace2 show and take it. */
static struct label time_of_day(const struct idle_node *node, uint64_t time_ns)
{
    int64_t unix_ns = idle_unix_ns(node, time_ns);
    int64_t fraction_ns = (unix_ns % SECOND_NS + SECOND_NS) % SECOND_NS;
    struct tm day = {0};
    localtime_r(&(time_t){unix_ns / SECOND_NS - (unix_ns % SECOND_NS < 0)}, &day);
    struct label label;
    g_snprintf(label.text, sizeof label.text, "%02d:%02d:%02d.%09" PRId64, day.tm_hour, day.tm_min,
               day.tm_sec, fraction_ns);
    return label;
}

static void print_gap(const struct idle_node *node, const struct idle_gap *gap, unsigned rank)
{
    uint64_t whole_ns = gap->end_ns - gap->begin_ns;
    g_autofree char *brief = kernel_name_brief(gap->work);
    g_autofree char *work = shortened(brief);
    g_autofree char *call = gap->call ? shortened(gap->call) : NULL;
    print_line("%u. %s on %s, until %s%s", rank, label_duration(whole_ns).text,
               gpu_label(node, gap->gpu).text, gap->is_copy ? "the end of " : "", work);
    if (call)
        print_line("   Launched by %s in thread %" PRId64 " of process %d", call, gap->tid,
                   gap->pid);
    print_line("   --begin %" PRIu64 " --end %" PRIu64 "  (%s to %s)", gap->begin_ns, gap->end_ns,
               time_of_day(node, gap->begin_ns).text, time_of_day(node, gap->end_ns).text);
    unsigned count = gap->causes->len;
    uint64_t rest_ns = whole_ns;
    unsigned shown = 0;
    for (; shown < count; shown++) {
        struct idle_cause cause = g_array_index(gap->causes, struct idle_cause, shown);
        if (!earns_row(cause.ns, whole_ns, shown, count, GAP_ROWS_MAX))
            break;
        g_autofree char *name = cause.name ? shortened(cause.name) : NULL;
        g_autofree char *marker = cause.marker ? shortened(cause.marker) : NULL;
        cause.name = name;
        cause.marker = marker;
        g_autofree char *words = idle_cause_words(&cause);
        print_row(cause.ns, whole_ns, 0, words);
        rest_ns -= cause.ns;
    }
    print_rest(rest_ns, whole_ns, 0, count - shown);
}

/* A blank line goes before all but the first. */
static void begin_paragraph(unsigned *count)
{
    if ((*count)++ > 0)
        putchar('\n');
}

static void print_system(const struct idle_node *node)
{
    const struct shift *shift = &node->clock.shift;
    print_line("Kernel trace: %s", node->system->clock.path);
    if (shift->basis != SHIFT_recorded && shift->basis != SHIFT_same_clock)
        print_line("Shift: %" PRId64 " ns, %s", shift->ns, shift_wordings[shift->basis].words);
}

void idle_print_text(const struct reading *reading, const GArray *nodes)
{
    unsigned paragraphs = 0;
    bool has_system = false;
    for (unsigned each = 0; each < nodes->len; each++) {
        const struct idle_node *node = &g_array_index(nodes, struct idle_node, each);
        const struct idle_result *result = node->result;
        has_system |= node->system != NULL;
        if (node->system || reading->inputs->nodes->len > 1)
            begin_paragraph(&paragraphs);
        if (reading->inputs->nodes->len > 1)
            print_line("Node %s", node->node->name);
        if (node->system)
            print_system(node);
        for (unsigned i = 0; i < result->gpus->len; i++) {
            begin_paragraph(&paragraphs);
            print_gpu(node, result->gpus->pdata[i]);
        }
        for (unsigned i = 0; i < result->gaps->len; i++) {
            begin_paragraph(&paragraphs);
            if (i == 0)
                print_line(result->gaps->len > 1 ? "The longest gaps:" : "The longest gap:");
            if (i == 0)
                putchar('\n');
            print_gap(node, result->gaps->pdata[i], i + 1);
        }
    }
    if (!has_system && !print_is_quiet()) {
        begin_paragraph(&paragraphs);
        print_line("To see what Linux did with the threads, give a kernel trace with --system.");
    }
    read_report_warn(reading);
}
