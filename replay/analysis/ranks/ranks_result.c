#include "replay/analysis/ranks/ranks_result.h"

#include <inttypes.h>

#include "replay/analysis/idle/idle_result.h"
#include "replay/analysis/ranks/rank_words.h"
#include "replay/base/label.h"
#include "replay/base/numbers.h"
#include "replay/base/print.h"
#include "replay/base/units.h"

enum {
    /* Text explains this many ranks, each by this many causes. JSON has more causes for all. */
    EXPLAINED_RANKS = 3,
    CAUSES_IN_TEXT = 4,
    /* A table of ranks is not cut to fewer rows than this. */
    RANKS_IN_TEXT = 16,
};

static const struct wording unmatched_wordings[] = {UNMATCHED_REASONS(WORDING)};

static const char *short_title(struct result *result, const struct rank *rank)
{
    return rank->number == EVENT_UNKNOWN ? result_printf(result, "pid %d", rank->pid)
                                         : result_printf(result, "rank %d", rank->number);
}

static const char *cause_text(struct result *result, const struct rank *late,
                              const struct late_cause *cause)
{
    const char *words = result_take(result, late_cause_words(cause));
    if (cause->origin == late)
        return words;
    return result_printf(result, "it waited for %s: %s", short_title(result, cause->origin), words);
}

static void write_causes(struct result *result, const struct rank *rank)
{
    static const struct result_column columns[] = {
        IDLE_CAUSE_COLUMNS, {"origin_rank", NULL, COLUMN_ID}, {"origin_pid", NULL, COLUMN_ID}};
    RESULT_SECTION(result, "causes", columns);
    for (unsigned i = 0; i < rank->causes->len; i++) {
        const struct late_cause *cause = &g_array_index(rank->causes, struct late_cause, i);
        struct cell cells[G_N_ELEMENTS(columns)];
        idle_cause_cells(&cause->what, cells);
        if (cause->kind != LATE_idle)
            cells[0] = CELL(cause->kind == LATE_slower_kernel ? "slower_kernel" : "more_work");
        cells[IDLE_CAUSE_COLUMN_COUNT] = cell_of_id(cause->origin->number);
        cells[IDLE_CAUSE_COLUMN_COUNT + 1] = CELL(cause->origin->pid);
        result_row(result, cells, G_N_ELEMENTS(columns));
    }
    result_end(result);
}

static int most_caused_first(const void *left, const void *right)
{
    const struct rank *a = *(void *const *)left;
    const struct rank *b = *(void *const *)right;
    return ORDER(b->caused_ns, a->caused_ns);
}

static void explain_stragglers(struct result *result, const GPtrArray *by_cost)
{
    static const struct result_column columns[] = {{NULL, "Caused", COLUMN_DURATION},
                                                   {NULL, "Share", COLUMN_PERCENT},
                                                   {NULL, "Cause", COLUMN_TEXT}};
    for (unsigned i = 0; i < MIN(by_cost->len, EXPLAINED_RANKS); i++) {
        const struct rank *rank = by_cost->pdata[i];
        if (!rank->is_straggler)
            break;
        RESULT_SECTION(result, NULL, columns);
        result_heading(result, "Why %s was late, compared with its peers",
                       result_take(result, rank_title(rank)));
        for (unsigned j = 0; j < MIN(rank->causes->len, CAUSES_IN_TEXT); j++) {
            const struct late_cause *cause = &g_array_index(rank->causes, struct late_cause, j);
            double percent = percent_of(cause->what.ns, rank->caused_ns);
            if (j == 0 || percent >= 1)
                RESULT_ROW(result, cause->what.ns, percent, cause_text(result, rank, cause));
        }
        result_end(result);
    }
}

static void write_ranks(struct result *result, const struct ranks_result *found, unsigned top)
{
    static const struct result_column columns[] = {
        {"rank", "Rank", COLUMN_ID},
        {"node", "Node", COLUMN_TEXT},
        {"pid", "Process", COLUMN_ID},
        {"agent", "GPU", COLUMN_ID},
        {"absolute_index", NULL, COLUMN_ID},
        {"collectives", "Collectives", COLUMN_COUNT},
        {"wait_ns", "Waited", COLUMN_DURATION},
        {"exposed_wait_ns", "Exposed", COLUMN_DURATION},
        {"caused_ns", "Caused", COLUMN_DURATION},
        {"last_count", "Times last", COLUMN_COUNT},
        {"is_straggler", NULL, COLUMN_TEXT},
        {NULL, "Note", COLUMN_TEXT},
    };
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (unsigned i = 0; i < found->ranks->len; i++) {
        if (((const struct job_rank *)found->ranks->pdata[i])->is_chosen)
            g_ptr_array_add(shown, found->ranks->pdata[i]);
    }
    g_autoptr(GPtrArray) by_cost = g_ptr_array_copy(shown, NULL, NULL);
    g_ptr_array_sort(by_cost, most_caused_first);
    if (result_is_text(result))
        explain_stragglers(result, by_cost);

    bool is_cut = result_is_text(result) && top && shown->len > top;
    RESULT_SECTION(result, "ranks", columns);
    if (is_cut)
        result_heading(result, "The %u of %s that the others waited for most", top,
                       label_many(shown->len, "rank").text);
    else
        result_heading(result, "Ranks");
    for (unsigned i = 0; i < (is_cut ? top : shown->len); i++) {
        const struct rank *rank = (is_cut ? by_cost : shown)->pdata[i];
        RESULT_ROW(result, cell_of_id(rank->number), rank->node->name, rank->pid, rank->agent,
                   cell_of_id(rank->absolute_index), rank->collectives, rank->wait_ns,
                   rank->exposed_wait_ns, rank->caused_ns, rank->last_count, rank->is_straggler,
                   CELL_IF(rank->is_straggler, "straggler"));
        if (result_format(result) == OUTPUT_JSON)
            write_causes(result, rank);
    }
    result_end(result);
}

static int write_costliest(struct result *result, struct job *job, struct error *error)
{
    static const struct result_column columns[] = {
        {"number", NULL, COLUMN_ID},
        {"name", NULL, COLUMN_TEXT},
        {"operation", NULL, COLUMN_TEXT},
        {NULL, "Collective", COLUMN_NAME},
        {"members", "Ranks", COLUMN_COUNT},
        {"bytes", "Size", COLUMN_BYTES},
        {"caused_ns", "Waits", COLUMN_DURATION},
        {"transfer_ns", "Transfer", COLUMN_DURATION},
        {"late_rank", NULL, COLUMN_ID},
        {NULL, "Last", COLUMN_TEXT},
        {"node", "Node", COLUMN_TEXT},
        {"begin_ns", "--begin", COLUMN_TIME},
        {"end_ns", "--end", COLUMN_TIME},
        {"cause", NULL, COLUMN_TEXT},
    };
    RESULT_SECTION(result, "collectives", columns);
    result_heading(result, "The costliest collectives, with times on the late rank's node");
    top_list_seek(job->costliest, 0);
    const struct group *group;
    int status;
    while ((status = top_list_next(job->costliest, &group, error)) > 0) {
        struct costly_collective row;
        memcpy(&row, group->value, sizeof row);
        const struct collective *each = &row.collective;
        RESULT_ROW(
            result, each->number, each->name, each->operation,
            each->operation ? each->operation : result_take(result, kernel_title(each->name)),
            each->count, CELL_IF(each->bytes >= 0, each->bytes), each->caused_ns, each->transfer_ns,
            cell_of_id(row.late->number), short_title(result, row.late), row.late->node->name,
            row.window.first_ns, row.window.last_ns, cause_text(result, row.late, &row.cause));
    }
    result_end(result);
    return status;
}

static int longest_transfer_first(const void *left, const void *right)
{
    const struct bandwidth_row *a = *(void *const *)left;
    const struct bandwidth_row *b = *(void *const *)right;
    return ORDER(b->transfer_ns, a->transfer_ns);
}

static void write_bandwidths(struct result *result, GPtrArray *rows, unsigned top)
{
    static const struct result_column columns[] = {
        {"operation", "Operation", COLUMN_TEXT},
        {"members", "Ranks", COLUMN_COUNT},
        {"mean_bytes", "Mean size", COLUMN_BYTES},
        {"count", "Count", COLUMN_COUNT},
        {"transfer_ns", "Transfer", COLUMN_DURATION},
        {"bus_bytes_per_second", "Bus bandwidth", COLUMN_RATE},
    };
    g_ptr_array_sort(rows, longest_transfer_first);
    RESULT_SECTION(result, "bandwidth", columns);
    if (rows->len > 0)
        result_heading(result, "Bandwidth, without the waits");
    for (unsigned i = 0; i < rows->len && (i < top || !top || !result_is_text(result)); i++) {
        const struct bandwidth_row *row = rows->pdata[i];
        enum operation operation = (enum operation)row->key.pid;
        RESULT_ROW(result, operation_key(operation), row->key.run,
                   (uint64_t)(row->bytes / (double)row->count), row->count, row->transfer_ns,
                   operation_bus_factor(operation, row->key.run) * row->bytes * 1e9 /
                       (double)row->transfer_ns);
    }
    result_end(result);
}

void ranks_write_clocks(struct result *result, const struct ranks *ranks, unsigned top)
{
    static const struct result_column columns[] = {
        {"node", "Node", COLUMN_TEXT},
        {"offset_ns", NULL, COLUMN_ID},
        {NULL, "Offset (s)", COLUMN_TEXT},
        {"drift_ppm", "Drift (ppm)", COLUMN_REAL | COLUMN_SIGNED},
        {"bound_ns", "Error at most", COLUMN_DURATION},
    };
    const struct job *job = &ranks->job;
    bool is_text = result_is_text(result);
    if (is_text && job->node_count == 1)
        return;
    unsigned count = is_text && top ? MIN(top, job->node_count) : job->node_count;
    RESULT_SECTION(result, "clocks", columns);
    result_heading(result, "Clocks, against that of %s", job->result.reference->node->name);
    for (const struct rank_clock *clock = job->result.clocks; clock < job->result.clocks + count;
         clock++) {
        uint64_t size_ns =
            clock->offset_ns < 0 ? -(uint64_t)clock->offset_ns : (uint64_t)clock->offset_ns;
        const char *seconds =
            result_printf(result, "%c%" PRIu64 ".%09" PRIu64, clock->offset_ns < 0 ? '-' : '+',
                          size_ns / SECOND_NS, size_ns % SECOND_NS);
        RESULT_ROW(result, clock->node->name, CELL_IF(clock->is_known, clock->offset_ns),
                   clock->is_known ? seconds : "unknown",
                   CELL_IF(clock->is_known, clock->drift_ppm),
                   CELL_IF(clock->is_known && clock->bound_ns >= 0, clock->bound_ns));
    }
    if (count < job->node_count)
        result_line(result, "and %s more", label_count(job->node_count - count).text);
    result_end(result);
}

static void write_hang(struct result *result, const struct job *job)
{
    static const struct result_column columns[] = {
        {"rank", "Rank", COLUMN_ID},        {"node", "Node", COLUMN_TEXT},
        {"pid", "Process", COLUMN_ID},      {"last_call", NULL, COLUMN_TEXT},
        {"last_marker", NULL, COLUMN_TEXT}, {"doing", "Instead, it", COLUMN_TEXT},
    };
    const GPtrArray *absent = job->hang.absent;
    if (!job->result.has_hung) {
        result_field(result, "hang", NO_CELL);
        return;
    }
    bool is_json = result_format(result) == OUTPUT_JSON;
    if (is_json) {
        result_object(result, "hang");
        RESULT_FIELD(result, "collective", job->hang.collective);
        RESULT_FIELD(result, "waiting_ranks", job->hang.waiting);
    }
    RESULT_SECTION(result, "absent", columns);
    if (absent->len > 1)
        result_heading(result, "The ranks that never called it");
    for (unsigned i = 0; i < absent->len && (is_json || (absent->len > 1 && i < RANKS_IN_TEXT));
         i++) {
        const struct job_rank *rank = absent->pdata[i];
        const struct job_thread *thread = rank->thread;
        RESULT_ROW(result, cell_of_id(rank->result.number), rank->result.node->name,
                   rank->result.pid, CELL_IF(thread->call.name, thread->call.name->str),
                   CELL_IF(thread->marker.name, thread->marker.name->str),
                   result_take(result, absent_rank_words(job, rank)));
    }
    result_end(result);
    if (is_json)
        result_end(result);
}

static void write_counts(struct result *result, const struct ranks_result *found)
{
    uint64_t unmatched = 0;
    result_object(result, "unmatched_reasons");
    for (unsigned i = 0; i < UNMATCHED_REASON_COUNT; i++) {
        RESULT_FIELD(result, unmatched_wordings[i].key, found->unmatched[i]);
        unmatched += found->unmatched[i];
    }
    result_end(result);
    RESULT_FIELD(result, "unmatched_kernels", unmatched);
    RESULT_FIELD(result, "matched_collectives", found->matched);
    RESULT_FIELD(result, "out_of_order_collectives", found->out_of_order);
    RESULT_FIELD(result, "run_ns", found->run_ns);
    result_heading(result, "Matched %s in a run of %s. Kernels with no match: %s.",
                   label_many(found->matched, "collective").text,
                   label_duration(found->run_ns).text, label_count(unmatched).text);
    for (unsigned i = 0; i < UNMATCHED_REASON_COUNT; i++) {
        if (found->unmatched[i])
            result_line(result, "  %s: %s", label_count(found->unmatched[i]).text,
                        unmatched_wordings[i].words);
    }
}

int ranks_write(struct result *result, struct ranks *ranks, unsigned top, struct error *error)
{
    struct job *job = &ranks->job;
    result_choose_csv(result, "ranks");
    RESULT_FIELD(result, "finding", job->result.finding);
    g_auto(GStrv) sentences = g_strsplit(job->result.finding, "\n", -1);
    for (char **sentence = sentences; *sentence; sentence++)
        result_line(result, "%s", *sentence);
    write_hang(result, job);
    write_ranks(result, &job->result, top ? MAX(top, RANKS_IN_TEXT) : 0);
    if ((job->result.matched || !result_is_text(result)) && write_costliest(result, job, error) < 0)
        return -1;
    write_bandwidths(result, job->bandwidths, top);
    ranks_write_clocks(result, ranks, top ? MAX(top, CLOCKS_IN_TEXT) : 0);
    write_counts(result, &job->result);
    return 0;
}

void ranks_warn(const struct ranks *ranks)
{
    const struct job *job = &ranks->job;
    if (job->missing_ranks)
        print_warning(
            "the inputs have only %s of the job's %s; the first that is missing is rank %d. "
            "A wait for a missing rank counts as transfer",
            label_count(job->present_ranks).text,
            label_many((uint64_t)job->present_ranks + job->missing_ranks, "rank").text,
            job->first_missing);
    ranks_warn_of_clocks(ranks);
}

void ranks_warn_of_clocks(const struct ranks *ranks)
{
    const struct job *job = &ranks->job;
    if (job->guessed_links)
        print_warning(
            "the nodes' recordings hold different steps, and their collectives do not end "
            "closely enough together to prove which step is which; the waits and the clocks' "
            "bounds hold only if the likeliest match is right. Record the same steps on all "
            "ranks, or include a small all-reduce in each");
    if (job->result.out_of_order)
        print_warning("no steady drift fits the nodes' clocks: in %s a kernel still ends before "
                      "another starts",
                      label_many(job->result.out_of_order, "collective").text);
}
