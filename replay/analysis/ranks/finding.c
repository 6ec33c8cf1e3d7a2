#include "replay/analysis/ranks/finding.h"

#include "replay/analysis/ranks/rank_words.h"
#include "replay/analysis/ranks/robust_stats.h"
#include "replay/base/label.h"

enum {
    /* A straggler costs each other rank this much of the run, and this many times the median. */
    STRAGGLER_PERCENT = 2,
    STRAGGLER_FACTOR = 3,
    RANKS_NAMED_MAX = 4,
};

static void append_ranks(GString *text, const GPtrArray *ranks)
{
    unsigned named = MIN(ranks->len, RANKS_NAMED_MAX);
    for (unsigned i = 0; i < named; i++) {
        g_autofree char *title = rank_title(ranks->pdata[i]);
        g_string_append_printf(text, "%s%s",
                               i == 0                ? ""
                               : i + 1 == ranks->len ? " and "
                                                     : ", ",
                               title);
    }
    if (named < ranks->len)
        g_string_append_printf(text, " and %u more", ranks->len - named);
}

static void describe_hang(const struct job *job, GString *text)
{
    const GPtrArray *absent = job->hang.absent;
    g_autofree char *collective = kernel_title(job->hang.collective);
    if (absent->len == 0) {
        g_string_append_printf(text,
                               "The recording ends with all %s of the inputs in %s.\nThey may have "
                               "waited for rank %d, whose file is missing.",
                               label_many(job->hang.waiting, "rank").text, collective,
                               job->first_missing);
        return;
    }
    g_autofree char *instead = absent_rank_words(job, absent->pdata[0]);
    g_string_append_printf(text, "The recording ends with %s in %s, which ",
                           label_many(job->hang.waiting, "rank").text, collective);
    append_ranks(text, absent);
    g_string_append_printf(text, " never called.\n%s %s.",
                           absent->len > 1 ? "The first of them" : "It", instead);
}

/* The time of a rank's causes that are like this one, whatever the kernel or the Linux state. */
static uint64_t time_like(const struct rank *rank, const struct late_cause *model)
{
    uint64_t ns = 0;
    for (unsigned i = 0; i < rank->causes->len; i++) {
        const struct late_cause *cause = &g_array_index(rank->causes, struct late_cause, i);
        if (cause->kind == model->kind &&
            (cause->kind != LATE_idle ||
             (cause->what.kind == model->what.kind && cause->what.name == model->what.name &&
              cause->what.marker == model->what.marker)))
            ns += cause->what.ns;
    }
    return ns;
}

static void append_cause(GString *text, const struct rank *late, const struct late_cause *cause)
{
    if (cause->origin != late) {
        g_autofree char *origin = rank_title(cause->origin);
        g_string_append_printf(text, "it had waited for %s, which was late because ", origin);
    }
    /* A slow GPU shows in all its kernels, so no single one is to blame. */
    if (cause->kind == LATE_slower_kernel && time_like(late, cause) / 3 * 2 > cause->what.ns) {
        g_autofree char *kernel = kernel_title(cause->what.name);
        g_string_append_printf(text, "its kernels ran slower, above all %s", kernel);
        return;
    }
    g_autofree char *words = late_cause_words(cause);
    g_string_append(text, words);
}

static const struct late_cause *main_cause(const struct rank *rank)
{
    const struct late_cause *best = NULL;
    for (unsigned i = 0; i < MIN(rank->causes->len, 16); i++) {
        const struct late_cause *cause = &g_array_index(rank->causes, struct late_cause, i);
        best = !best || time_like(rank, cause) > time_like(rank, best) ? cause : best;
    }
    return best;
}

static double percent_of_run(const struct ranks_result *result, uint64_t ns)
{
    return 100.0 * (double)ns / (double)MAX(result->run_ns, 1);
}

static void describe_stragglers(struct ranks_result *result, GPtrArray *stragglers, GString *text)
{
    /* A rank that was late by itself comes before one that had waited for another. */
    const struct rank *first = stragglers->pdata[0];
    for (unsigned i = 1; i < stragglers->len; i++) {
        const struct rank *rank = stragglers->pdata[i];
        bool is_own = main_cause(rank)->origin == rank;
        if (is_own != (main_cause(first)->origin == first) ? is_own
                                                           : rank->caused_ns > first->caused_ns)
            first = rank;
    }
    result->straggler = first;
    result->finding_ns = first->caused_ns / (MAX(result->ranks->len, 2) - 1);
    g_autofree char *title = rank_title(first);
    g_string_append_printf(
        text, "Each other GPU waited %s, %.0f%% of the run, for %s.\nIt was late because ",
        label_duration(result->finding_ns).text, percent_of_run(result, result->finding_ns), title);
    append_cause(text, first, main_cause(first));
    g_string_append_c(text, '.');

    g_ptr_array_remove(stragglers, (void *)first);
    bool all_waited_for_first = true;
    for (unsigned i = 0; i < stragglers->len; i++)
        all_waited_for_first &= main_cause(stragglers->pdata[i])->origin == first;
    if (stragglers->len > 0) {
        g_string_append(text, all_waited_for_first ? "\nIts delay also reached the others through "
                                                   : "\nThe others also waited for ");
        append_ranks(text, stragglers);
        g_string_append_c(text, '.');
    }
}

/* The cause that explains most over all ranks, among those that lead some rank's list. */
static const struct late_cause *common_cause(const GPtrArray *ranks, uint64_t *ns)
{
    const struct late_cause *best = NULL;
    *ns = 0;
    for (unsigned i = 0; i < ranks->len; i++) {
        const struct late_cause *cause = main_cause(ranks->pdata[i]);
        if (!cause ||
            (best && time_like(ranks->pdata[i], best) >= time_like(ranks->pdata[i], cause)))
            continue;
        uint64_t sum_ns = 0;
        for (unsigned j = 0; j < ranks->len; j++)
            sum_ns += time_like(ranks->pdata[j], cause);
        best = sum_ns > *ns ? cause : best;
        *ns = MAX(*ns, sum_ns);
    }
    return best;
}

static void describe_no_straggler(struct ranks_result *result, GString *text)
{
    uint64_t total_ns = 0;
    for (unsigned i = 0; i < result->ranks->len; i++)
        total_ns += ((const struct rank *)result->ranks->pdata[i])->wait_ns;
    uint64_t mean_ns = total_ns / result->ranks->len;
    g_string_append_printf(
        text,
        "No rank stands out. On average each GPU waited %s, %.1f%% of the run, for the others.",
        label_duration(mean_ns).text, percent_of_run(result, mean_ns));
    uint64_t common_ns;
    const struct late_cause *cause = common_cause(result->ranks, &common_ns);
    if (percent_of_run(result, common_ns / result->ranks->len) < STRAGGLER_PERCENT ||
        3 * common_ns < total_ns)
        return;
    result->finding_ns = common_ns / result->ranks->len;
    g_autofree char *words = cause->kind == LATE_slower_kernel ? g_strdup("its kernels ran slower")
                                                               : late_cause_words(cause);
    g_string_append_printf(text,
                           "\nThe ranks took turns at being late, and for %.0f%% of the waiting "
                           "the reason was the same: %s.",
                           100.0 * (double)common_ns / (double)total_ns, words);
}

static uint64_t median_run_ns(const GPtrArray *ranks)
{
    g_autofree double *lengths = g_new(double, ranks->len);
    for (unsigned i = 0; i < ranks->len; i++) {
        const struct job_rank *rank = ranks->pdata[i];
        uint64_t first_ns = MAX(rank->work.first_ns, rank->node->window.first_ns);
        uint64_t last_ns = MIN(rank->work.last_ns, rank->node->window.last_ns);
        lengths[i] = (double)(MAX(first_ns, last_ns) - first_ns);
    }
    /* A window in one node's raw times holds nothing of the other nodes. */
    unsigned count = 0;
    for (unsigned i = 0; i < ranks->len; i++) {
        if (lengths[i] > 0)
            lengths[count++] = lengths[i];
    }
    return count ? (uint64_t)median_of(lengths, count) : 0;
}

static bool is_straggler(const struct ranks_result *result, unsigned index, double *others)
{
    const GPtrArray *ranks = result->ranks;
    uint64_t caused_ns = ((const struct rank *)ranks->pdata[index])->caused_ns;
    if (!caused_ns || ranks->len < 2 ||
        percent_of_run(result, caused_ns) < (double)STRAGGLER_PERCENT * (ranks->len - 1))
        return false;
    for (unsigned i = 0; i + 1 < ranks->len; i++)
        others[i] = (double)((const struct rank *)ranks->pdata[i + (i >= index)])->caused_ns;
    return (double)caused_ns >= STRAGGLER_FACTOR * median_of(others, ranks->len - 1);
}

void make_finding(struct job *job)
{
    struct ranks_result *result = &job->result;
    result->run_ns = median_run_ns(result->ranks);
    g_autofree double *others = g_new(double, result->ranks->len);
    g_autoptr(GPtrArray) stragglers = g_ptr_array_new();
    for (unsigned i = 0; i < result->ranks->len; i++) {
        struct rank *rank = result->ranks->pdata[i];
        rank->is_straggler = is_straggler(result, i, others);
        if (rank->is_straggler)
            g_ptr_array_add(stragglers, rank);
    }
    GString *text = g_string_new(NULL);
    result->has_hung = job->hang.waiting > 0;
    if (result->has_hung)
        describe_hang(job, text);
    if (stragglers->len > 0)
        describe_stragglers(result, stragglers, text->len ? g_string_append_c(text, '\n') : text);
    else if (!result->has_hung && result->matched)
        describe_no_straggler(result, text);
    else if (!result->has_hung && job->first_match_ns)
        g_string_append(text, "The filters keep none of the collectives.");
    else if (!result->has_hung)
        g_string_append(
            text, "No collective was matched across ranks, so nothing is known of their waits.");
    uint64_t matched = 0;
    for (unsigned i = 0; i < result->ranks->len; i++)
        matched += ((const struct rank *)result->ranks->pdata[i])->collectives;
    uint64_t unmatched = result->unmatched[UNMATCHED_no_peer] +
                         result->unmatched[UNMATCHED_no_overlap] +
                         result->unmatched[UNMATCHED_not_barrier];
    if (matched && 4 * unmatched > matched && !job->driver->filter.drops_rows)
        g_string_append_printf(
            text,
            "\nThis leaves out any waits in %s of the %s collective kernels, which have no match.",
            label_count(unmatched).text, label_count(matched + unmatched).text);
    if (job->missing_ranks && !result->has_hung)
        g_string_append_printf(text,
                               "\nRank %d%s has no file, so any wait for it is not counted here.",
                               job->first_missing, job->missing_ranks > 1 ? ", among others," : "");
    result->finding = g_string_free(text, FALSE);
}
