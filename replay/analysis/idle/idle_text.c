/*
 * The text of `idle`: a table of the GPUs, a tree of causes for the most idle, and the longest
 * gaps.
 */
#include <inttypes.h>
#include <time.h>

#include "replay/analysis/idle/idle_result.h"
#include "replay/base/numbers.h"
#include "replay/base/print.h"
#include "replay/base/units.h"
#include "replay/model/kernel_names.h"
#include "replay/render/text_width.h"

enum {
    /* Beyond this many rows below one heading, or below this share, the rest become one row. */
    BRANCHES_MAX = 6,
    GAP_ROWS_MAX = 4,
    SMALL_SHARE_DIVISOR = 100,
    /* Below the first level, a row is divided further only from this share on. */
    LARGE_SHARE_DIVISOR = 20,
    /* Unless --top is 0, so many GPUs are listed, and so many of those get a tree of causes. */
    TABLE_ROWS_MAX = 16,
    DETAILED_GPUS_MAX = 3,
};

/* A node of the tree: the causes that start with the same words. */
struct branch {
    char *words;
    uint64_t ns;
    bool refines; /* Its words repeat those of its parent, with more detail. */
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
    *branch =
        (struct branch){g_strdup(words), 0, false, g_ptr_array_new_with_free_func(branch_free),
                        g_hash_table_new(g_str_hash, g_str_equal)};
    return branch;
}

/* Adds time to the child that has these words, and returns that child. */
static struct branch *descend(struct branch *parent, const char *words, uint64_t ns)
{
    struct branch *child = g_hash_table_lookup(parent->by_words, words);
    if (!child) {
        child = branch_create(words);
        g_ptr_array_add(parent->branches, child);
        g_hash_table_insert(parent->by_words, child->words, child);
    }
    child->ns += ns;
    return child;
}

/*
 * The levels of the tree are a cause's kind, its call or copy, the outline of its Linux state, that
 * state in full, and its marker. Without the outline, time that is spread over many functions or
 * files would seem to matter less than one short sleep.
 */
static void add_to_tree(struct branch *branch, const struct idle_cause *cause)
{
    branch = descend(branch, idle_kind_words[cause->kind], cause->ns);
    if (cause->name) {
        g_autofree char *name = text_shorten_name(cause->name);
        branch = descend(branch, name, cause->ns);
    }
    if (cause->state) {
        struct thread_state outline = thread_state_outline(cause->state);
        g_autofree char *brief = thread_state_words(&outline);
        g_autofree char *full = thread_state_words(cause->state);
        branch = descend(descend(branch, brief, cause->ns), full, cause->ns);
        branch->refines = true;
    }
    g_autofree char *marker = cause->marker ? text_shorten_name(cause->marker) : NULL;
    g_autofree char *within = marker ? g_strdup_printf("within \"%s\"", marker) : NULL;
    if (within || cause->kind == IDLE_own_code || cause->kind == IDLE_unknown)
        descend(branch, within ? within : "", cause->ns);
}

static int longest_first(const void *left, const void *right)
{
    const struct branch *a = *(void *const *)left;
    const struct branch *b = *(void *const *)right;
    return ORDER(b->ns, a->ns);
}

static void print_row(struct result *result, uint64_t ns, uint64_t whole_ns, int depth,
                      const char *words)
{
    result_line(result, "%11s %6.1f%%  %*s%s", label_duration(ns).text, percent_of(ns, whole_ns),
                2 * depth, "", words);
}

static void print_rest(struct result *result, uint64_t ns, uint64_t whole_ns, int depth,
                       unsigned count)
{
    g_autofree char *words = g_strdup_printf("%s others", label_count(count).text);
    if (count > 0)
        print_row(result, ns, whole_ns, depth, words);
}

/* The last one always gets a row, since a row for "1 other" would save nothing. */
static bool earns_row(uint64_t ns, uint64_t whole_ns, unsigned index, unsigned count, unsigned most)
{
    return index == 0 || index + 1 == count ||
           (index < most && ns >= whole_ns / SMALL_SHARE_DIVISOR);
}

static void print_branches(struct result *result, struct branch *root, uint64_t whole_ns, int depth)
{
    g_ptr_array_sort(root->branches, longest_first);
    unsigned count = root->branches->len;
    uint64_t rest_ns = root->ns;
    unsigned shown = 0;
    for (; shown < count; shown++) {
        struct branch *branch = root->branches->pdata[shown];
        if (depth > 0 && !earns_row(branch->ns, whole_ns, shown, count, BRANCHES_MAX))
            break;
        rest_ns -= branch->ns;
        g_autoptr(GString) words =
            g_string_new(!*branch->words                              ? "in no range"
                         : g_strcmp0(branch->words, root->words) == 0 ? "with no further detail"
                                                                      : branch->words);
        while (branch->branches->len == 1) {
            struct branch *only = branch->branches->pdata[0];
            if (depth == 0 && *only->words)
                break;
            if (only->refines)
                g_string_truncate(words, words->len - strlen(branch->words));
            g_string_append_printf(words, "%s%s", *only->words && !only->refines ? ", " : "",
                                   only->words);
            branch = only;
        }
        print_row(result, branch->ns, whole_ns, depth, words->str);
        if (branch->ns >= whole_ns / (depth == 0 ? SMALL_SHARE_DIVISOR : LARGE_SHARE_DIVISOR))
            print_branches(result, branch, whole_ns, depth + 1);
    }
    print_rest(result, rest_ns, whole_ns, depth, depth > 0 ? count - shown : 0);
}

static const char *gpu_title(struct result *result, const struct idle_gpu *gpu)
{
    return gpu->device->agent == EVENT_UNKNOWN ? "an unknown GPU"
                                               : result_take(result, device_title(gpu->device));
}

static void print_edges(struct result *result, const struct idle_gpu *gpu)
{
    uint64_t least_ns = (gpu->busy_ns + gpu->idle_ns) / SMALL_SHARE_DIVISOR;
    uint64_t before_ns = gpu->span.first_ns - gpu->node->span.first_ns;
    uint64_t after_ns = gpu->node->span.last_ns - gpu->span.last_ns;
    if (before_ns > least_ns && after_ns > least_ns)
        result_line(result, "Not counted: %s before its first work, and %s after its last.",
                    label_duration(before_ns).text, label_duration(after_ns).text);
    else if (before_ns > least_ns)
        result_line(result, "Not counted: %s before its first work.",
                    label_duration(before_ns).text);
    else if (after_ns > least_ns)
        result_line(result, "Not counted: %s after its last work.", label_duration(after_ns).text);
}

/* Time that nobody recorded may not have been idle, so the headline and the tree leave it out. */
static void print_not_recorded(struct result *result, const GArray *causes)
{
    for (unsigned i = 0; i < causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(causes, struct idle_cause, i);
        if (cause->kind == IDLE_not_recorded)
            result_line(result, "That leaves out %s that was not recorded: %s.",
                        label_duration(cause->ns).text, idle_reason_words[cause->reason]);
    }
}

/* What counts as busy, but is no computing. */
static void print_busy_waits(struct result *result, const struct idle_gpu *gpu, uint64_t span_ns)
{
    if (gpu->communication_ns)
        result_line(result,
                    "It also spent %s (%.1f%%) in exposed communication: collectives with no "
                    "compute beside them.",
                    label_duration(gpu->communication_ns).text,
                    percent_of(gpu->communication_ns, span_ns));
    if (gpu->evicted_busy_ns)
        result_line(
            result,
            "The driver evicted its queues for %s during kernels (%s), which counts as busy.",
            label_duration(gpu->evicted_busy_ns).text, gpu->eviction_name);
}

static void print_binding(struct result *result, const struct idle_gpu *gpu, const GArray *causes)
{
    uint64_t crowded_ns = 0;
    for (unsigned i = 0; i < causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(causes, struct idle_cause, i);
        crowded_ns += cause->state && cause->state->detail == DETAIL_too_few_cpus ? cause->ns : 0;
    }
    if (gpu->cpus)
        result_line(result, "Its launching thread could run on %s %s%s.",
                    strpbrk(gpu->cpus, ",-") ? "CPUs" : "CPU", gpu->cpus,
                    gpu->numa_nodes ? result_printf(result, " (NUMA %s)", gpu->numa_nodes) : "");
    if (crowded_ns > gpu->idle_ns / LARGE_SHARE_DIVISOR)
        result_line(result,
                    "The job's threads preempted each other for %s: give it more CPUs, with srun "
                    "--cpus-per-task or mpirun --bind-to.",
                    label_duration(crowded_ns).text);
}

static uint64_t recorded_idle_ns(const struct idle_gpu *gpu)
{
    return gpu->idle_ns - gpu->kind_ns[IDLE_not_recorded];
}

static double idle_percent(const struct idle_gpu *gpu)
{
    return percent_of(recorded_idle_ns(gpu), gpu->busy_ns + recorded_idle_ns(gpu));
}

static void print_gpu(struct result *result, const struct idle_gpu *gpu, const GArray *causes)
{
    uint64_t idle_ns = recorded_idle_ns(gpu);
    uint64_t span_ns = gpu->busy_ns + idle_ns;
    g_autoptr(GString) title = g_string_new(gpu_title(result, gpu));
    if (gpu->device->name)
        g_string_append_printf(title, " (%s)", gpu->device->name);
    if (gpu->device->rank != EVENT_UNKNOWN)
        g_string_append_printf(title, " of rank %d", gpu->device->rank);
    if (idle_ns == 0) {
        result_line(result, "%s was never idle in %s.", title->str, label_duration(span_ns).text);
    } else {
        result_line(result, "%s was idle for %s of %s (%.1f%%), in %s.", title->str,
                    label_duration(idle_ns).text, label_duration(span_ns).text, idle_percent(gpu),
                    label_many(gpu->gap_count, "gap").text);
    }
    print_not_recorded(result, causes);
    print_busy_waits(result, gpu, span_ns);
    print_edges(result, gpu);
    print_binding(result, gpu, causes);
    if (idle_ns == 0)
        return;
    struct branch *root = branch_create("");
    for (unsigned i = 0; i < causes->len; i++) {
        if (g_array_index(causes, struct idle_cause, i).kind != IDLE_not_recorded)
            add_to_tree(root, &g_array_index(causes, struct idle_cause, i));
    }
    result_blank_line(result);
    result_line(result, "%11s %7s  %s", "Time", "Share", "Cause");
    print_branches(result, root, idle_ns, 0);
    branch_free(root);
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

/* A gap's tree has one level of whole causes, with the outlines of their states, and one below. */
static void add_to_gap_tree(struct branch *root, struct idle_cause cause)
{
    g_autofree char *name = cause.name ? text_shorten_name(cause.name) : NULL;
    g_autofree char *marker = cause.marker ? text_shorten_name(cause.marker) : NULL;
    cause.name = name;
    cause.marker = marker;
    g_autofree char *full = idle_cause_words(&cause);
    struct thread_state outline;
    if (cause.state) {
        outline = thread_state_outline(cause.state);
        cause.state = &outline;
    }
    g_autofree char *brief = idle_cause_words(&cause);
    descend(descend(root, brief, cause.ns), full, cause.ns);
}

static void print_gap_causes(struct result *result, const GArray *causes, uint64_t whole_ns)
{
    struct branch *root = branch_create("");
    for (unsigned i = 0; i < causes->len; i++)
        add_to_gap_tree(root, g_array_index(causes, struct idle_cause, i));
    g_ptr_array_sort(root->branches, longest_first);
    unsigned count = root->branches->len;
    uint64_t rest_ns = whole_ns;
    unsigned shown = 0;
    for (; shown < count; shown++) {
        struct branch *branch = root->branches->pdata[shown];
        if (!earns_row(branch->ns, whole_ns, shown, count, GAP_ROWS_MAX))
            break;
        bool is_divided = branch->branches->len > 1;
        const struct branch *row = is_divided ? branch : branch->branches->pdata[0];
        print_row(result, row->ns, whole_ns, 0, row->words);
        if (is_divided && branch->ns >= whole_ns / LARGE_SHARE_DIVISOR)
            print_branches(result, branch, whole_ns, 1);
        rest_ns -= branch->ns;
    }
    print_rest(result, rest_ns, whole_ns, 0, count - shown);
    branch_free(root);
}

static void print_gap(struct result *result, const struct idle_gap *gap, unsigned number)
{
    const struct idle_node *node = gap->gpu->node;
    uint64_t whole_ns = gap->end_ns - gap->begin_ns;
    g_autofree char *brief = kernel_name_brief(gap->work);
    g_autofree char *work = text_shorten_name(brief);
    g_autofree char *call = gap->call ? text_shorten_name(gap->call) : NULL;
    result_line(result, "%u. %s on %s, until %s%s", number, label_duration(whole_ns).text,
                gpu_title(result, gap->gpu), gap->is_copy ? "the end of " : "", work);
    if (call)
        result_line(result, "   Launched by %s in thread %" PRId64 " of process %d%s", call,
                    gap->tid, gap->pid,
                    gap->rank == EVENT_UNKNOWN ? ""
                                               : result_printf(result, " (rank %d)", gap->rank));
    result_line(result, "   --begin %" PRIu64 " --end %" PRIu64 "  (%s to %s)", gap->begin_ns,
                gap->end_ns, time_of_day(node, gap->begin_ns).text,
                time_of_day(node, gap->end_ns).text);
    print_gap_causes(result, gap->causes, whole_ns);
}

static void print_source(struct result *result, const struct idle_node *node, bool is_first)
{
    const struct shift *shift = &node->clock.shift;
    if (node->source->kind == SOURCE_lttng)
        result_line(result, "Kernel trace: %s", node->source->clock.path);
    else
        result_line(result, "Linux source: %s (%s)", source_kind_keys[node->source->kind],
                    node->source->clock.path);
    if (is_first && source_kind_advice(node->source->kind))
        result_line(result, "%s", source_kind_advice(node->source->kind));
    if (shift->basis != SHIFT_recorded && shift->basis != SHIFT_same_clock)
        result_line(result, "Shift: %" PRId64 " ns, %s", shift->ns,
                    shift_wordings[shift->basis].words);
}

static int most_idle_first(const void *left, const void *right)
{
    uint64_t a = recorded_idle_ns(*(void *const *)left);
    uint64_t b = recorded_idle_ns(*(void *const *)right);
    return ORDER(b, a);
}

static void print_table(struct result *result, const GPtrArray *gpus, unsigned count,
                        bool names_nodes)
{
    static const struct result_column columns[] = {
        {NULL, "Rank", COLUMN_ID},          {NULL, "Node", COLUMN_NAME},
        {NULL, "GPU", COLUMN_TEXT},         {NULL, "Idle", COLUMN_DURATION},
        {NULL, "Share", COLUMN_PERCENT},    {NULL, "Exposed communication", COLUMN_DURATION},
        {NULL, "Evicted", COLUMN_DURATION}, {NULL, "Not recorded", COLUMN_DURATION},
    };
    RESULT_SECTION(result, NULL, columns);
    for (unsigned i = 0; i < count; i++) {
        const struct idle_gpu *gpu = gpus->pdata[i];
        RESULT_ROW(result, cell_of_id(gpu->device->rank),
                   CELL_IF(names_nodes, gpu->node->node->name), gpu_title(result, gpu),
                   recorded_idle_ns(gpu), idle_percent(gpu),
                   CELL_IF(gpu->communication_ns, gpu->communication_ns),
                   CELL_IF(gpu->evicted_busy_ns, gpu->evicted_busy_ns),
                   CELL_IF(gpu->kind_ns[IDLE_not_recorded], gpu->kind_ns[IDLE_not_recorded]));
    }
    result_end(result);
    if (count < gpus->len)
        result_line(result, "%s that were idle for less are not listed.",
                    label_many(gpus->len - count, "GPU").text);
    result_blank_line(result);
}

/* Prints those of `gpus` that are on the node, and the node's longest gaps. */
static int print_node(struct result *result, struct idle *idle, const struct idle_node *node,
                      const GPtrArray *gpus, bool names_node, struct error *error)
{
    if (names_node)
        result_line(result, "Node %s", node->node->name);
    if (node->source)
        print_source(result, node, node == ((const struct idle_gpu *)gpus->pdata[0])->node);
    bool follows_text = names_node || node->source;
    for (unsigned i = 0; i < gpus->len; i++) {
        const struct idle_gpu *gpu = gpus->pdata[i];
        if (gpu->node != node)
            continue;
        const GArray *causes = idle_gpu_causes(idle, gpu, error);
        if (!causes)
            return -1;
        if (follows_text)
            result_blank_line(result);
        follows_text = true;
        print_gpu(result, gpu, causes);
    }
    const struct idle_gap *gap;
    int status;
    uint64_t count = idle_seek_gaps(idle, node);
    if (count > 0)
        result_heading(result, count > 1 ? "The longest gaps:" : "The longest gap:");
    for (unsigned number = 1; (status = idle_next_gap(idle, &gap, error)) > 0; number++) {
        result_blank_line(result);
        print_gap(result, gap, number);
    }
    return status;
}

int idle_write_text(struct result *result, struct idle *idle, const struct driver *driver,
                    bool shows_all, struct error *error)
{
    g_autoptr(GPtrArray) gpus = g_ptr_array_new();
    bool has_source = false;
    for (unsigned i = 0; i < idle_nodes(idle)->len; i++) {
        const struct idle_node *node = idle_nodes(idle)->pdata[i];
        has_source |= node->source != NULL;
        g_ptr_array_extend(gpus, node->gpus, NULL, NULL);
    }
    g_ptr_array_sort(gpus, most_idle_first);
    bool names_nodes = driver->inputs->nodes->len > 1;
    if (gpus->len > 1)
        print_table(result, gpus, shows_all ? gpus->len : MIN(gpus->len, TABLE_ROWS_MAX),
                    names_nodes);

    g_autoptr(GPtrArray) detailed = g_ptr_array_new();
    for (unsigned i = 0; i < gpus->len; i++) {
        if (shows_all || i == 0 ||
            (detailed->len < DETAILED_GPUS_MAX && idle_percent(gpus->pdata[i]) >= 1))
            g_ptr_array_add(detailed, gpus->pdata[i]);
    }
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < detailed->len; i++) {
        const struct idle_node *node = ((const struct idle_gpu *)detailed->pdata[i])->node;
        if (!g_hash_table_add(printed, (void *)node))
            continue;
        if (i > 0)
            result_blank_line(result);
        if (print_node(result, idle, node, detailed, names_nodes, error) < 0)
            return -1;
    }
    if (detailed->len < gpus->len && !print_is_quiet())
        result_heading(result, "For the causes on another GPU, choose it with --rank or --agent.");
    if (!has_source && !print_is_quiet())
        result_heading(result, "To see what Linux did with the threads, use rocm-lttng record, or "
                               "give a trace with --system.");
    return 0;
}
