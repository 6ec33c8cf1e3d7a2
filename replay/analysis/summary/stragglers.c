#include "replay/analysis/summary/stragglers.h"

#include <stdlib.h>
#include <string.h>

#include "replay/analysis/gpu_work.h"
#include "replay/analysis/summary/outliers.h"

/* The share of its peers' time by which a process must be behind. */
#define MARGIN 0.2
/* Waiting counts once the peers wait twice as long, and the difference is this much of the run. */
#define WAITING_MARGIN 0.05

const struct wording lag_wordings[LAG_KIND_COUNT] = {
    {"slow_kernels", "its kernels run slower"},
    {"waits_least", "peers wait for it in collectives"},
    {"takes_longer", "the same work takes it longer"},
    {"starts_late", "it starts late"},
    {"arrives_late", "it is late for collectives, and peers wait"},
};

#define PROCESS(pointer) (*(const struct summary_process *const *)(pointer))

static double mean_of(const struct summary_process *process)
{
    return (double)process->usage.total_ns / (double)process->usage.calls;
}

static int compare_means(const void *a, const void *b)
{
    return ORDER(mean_of(PROCESS(a)), mean_of(PROCESS(b)));
}

static bool is_collective(enum channel channel, const char *name)
{
    if (channel == CHANNEL_kernel_dispatch)
        return kernel_kind_of(name) == WORK_communication;
    return channel == CHANNEL_rccl || channel == CHANNEL_mpi;
}

static void update_signature(struct summary_process *process, uint64_t name_hash, bool is_kernel)
{
    bool is_more_frequent = process->usage.calls > process->signature.calls;
    if (is_kernel != process->signature.is_kernel ? is_kernel : is_more_frequent) {
        process->signature.is_kernel = is_kernel;
        process->signature.name_hash = name_hash;
        process->signature.calls = process->usage.calls;
    }
}

void stragglers_compare(const struct summary_category *category, const char *name,
                        uint64_t name_hash, GPtrArray *users)
{
    bool is_kernel = category->channel == CHANNEL_kernel_dispatch;
    for (unsigned i = 0; i < users->len; i++)
        update_signature(users->pdata[i], name_hash, is_kernel);
    bool waits = is_collective(category->channel, name);
    if (users->len < 2 || (!waits && !is_kernel))
        return;

    /* An even number has two medians. Take the one that is further from a straggler's value. */
    g_ptr_array_sort(users, compare_means);
    double typical_ns = mean_of(users->pdata[(users->len - !waits) / 2]);
    for (unsigned i = 0; i < users->len; i++) {
        struct summary_process *process = users->pdata[i];
        struct peer_comparison *sum = waits ? &process->waiting : &process->computing;
        sum->own_ns = capped_sum(sum->own_ns, process->usage.total_ns);
        sum->expected_ns += typical_ns * (double)process->usage.calls;
        sum->peers = MAX(sum->peers, users->len - 1);
    }
}

static struct window work_of(const struct summary_process *process)
{
    return process->signature.is_kernel ? process->kernels : process->span;
}

static uint64_t length_of(const struct summary_process *process)
{
    return work_of(process).last_ns - work_of(process).first_ns;
}

static void add_lag(GArray *lags, struct lag lag, double least_ns)
{
    lag.lag_ns = MAX(lag.own_ns, lag.typical_ns) - MIN(lag.own_ns, lag.typical_ns);
    if ((double)lag.lag_ns > MAX(least_ns, ANOMALY_LEAST_NS))
        g_array_append_val(lags, lag);
}

static struct lag lag_of(const struct summary_process *process, enum lag_kind kind,
                         const struct peer_comparison *sum)
{
    uint64_t typical_ns = (uint64_t)MIN(round(sum->expected_ns), 0x1p62);
    return (struct lag){process, kind, sum->own_ns, typical_ns, 0, sum->peers};
}

static void judge_names(GArray *lags, const struct summary_process *process)
{
    struct lag lag = lag_of(process, LAG_SLOW_KERNELS, &process->computing);
    if (lag.own_ns > lag.typical_ns)
        add_lag(lags, lag, MARGIN * (double)lag.typical_ns);
    lag = lag_of(process, LAG_WAITS_LEAST, &process->waiting);
    if (lag.own_ns < lag.typical_ns / 2)
        add_lag(lags, lag, WAITING_MARGIN * (double)length_of(process));
}

static int compare_signatures(const void *left, const void *right)
{
    const struct summary_process *a = PROCESS(left);
    const struct summary_process *b = PROCESS(right);
    int order = ORDER(a->signature.name_hash, b->signature.name_hash);
    return order ? order : ORDER(a->signature.calls, b->signature.calls);
}

static int compare_lengths(const void *a, const void *b)
{
    int order = compare_signatures(a, b);
    return order ? order : ORDER(length_of(PROCESS(a)), length_of(PROCESS(b)));
}

static int compare_local_peers(const void *a, const void *b)
{
    int order = compare_signatures(a, b);
    return order ? order : ORDER(PROCESS(a)->node->index, PROCESS(b)->node->index);
}

static int compare_starts(const void *a, const void *b)
{
    int order = compare_local_peers(a, b);
    return order ? order : ORDER(work_of(PROCESS(a)).first_ns, work_of(PROCESS(b)).first_ns);
}

typedef void judge_function(GArray *lags, const struct summary_process *process,
                            const struct summary_process *median, unsigned peers);

static void judge_length(GArray *lags, const struct summary_process *process,
                         const struct summary_process *median, unsigned peers)
{
    add_lag(
        lags,
        (struct lag){process, LAG_TAKES_LONGER, length_of(process), length_of(median), 0, peers},
        MARGIN * (double)length_of(median));
}

static void judge_start(GArray *lags, const struct summary_process *process,
                        const struct summary_process *median, unsigned peers)
{
    /* One that starts after its peer has ended is another run of the program. */
    if (work_of(process).first_ns >= work_of(median).last_ns)
        return;
    uint64_t origin_ns = process->node->span.first_ns;
    add_lag(lags,
            (struct lag){process, LAG_STARTS_LATE, work_of(process).first_ns - origin_ns,
                         work_of(median).first_ns - origin_ns, 0, peers},
            MARGIN * (double)length_of(median));
}

/* Judges each process that `order` puts after the median of its group. */
static void judge_groups(GArray *lags, GPtrArray *processes, GCompareFunc group, GCompareFunc order,
                         judge_function *judge)
{
    g_ptr_array_sort(processes, order);
    void **all = processes->pdata;
    for (unsigned from = 0, to = 0; from < processes->len; from = to) {
        while (to < processes->len && group(&all[from], &all[to]) == 0)
            to++;
        unsigned median = (from + to - 1) / 2;
        for (unsigned i = median + 1; i < to; i++)
            judge(lags, all[i], all[median], to - from - 1);
    }
}

static int compare_lags(const void *a, const void *b)
{
    return ORDER(((const struct lag *)b)->lag_ns, ((const struct lag *)a)->lag_ns);
}

static uint64_t median_caused_ns(const struct ranks_result *job, const struct rank *without)
{
    g_autoptr(GArray) caused = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < job->ranks->len; i++) {
        if (job->ranks->pdata[i] != without)
            g_array_append_val(caused, ((struct rank *)job->ranks->pdata[i])->caused_ns);
    }
    g_array_sort(caused, compare_uint64);
    return g_array_index(caused, uint64_t, (caused->len - 1) / 2);
}

/* What a rank cost each of its peers, against what the median of the others cost theirs. */
static void add_late_ranks(GArray *lags, const GPtrArray *processes, const struct ranks_result *job)
{
    unsigned peers = job->ranks->len - 1;
    for (unsigned i = 0; i < job->ranks->len; i++) {
        const struct rank *rank = job->ranks->pdata[i];
        for (unsigned at = 0; rank->is_straggler && at < processes->len; at++) {
            const struct summary_process *process = processes->pdata[at];
            if (process->key.run != rank->run || process->key.pid != rank->pid)
                continue;
            struct lag lag = {process, LAG_ARRIVES_LATE, rank->caused_ns / peers,
                              median_caused_ns(job, rank) / peers, .peers = peers};
            lag.lag_ns = lag.own_ns - MIN(lag.own_ns, lag.typical_ns);
            g_array_append_val(lags, lag);
        }
    }
}

GArray *stragglers_find(const GPtrArray *processes, const struct ranks *ranks)
{
    GArray *lags = g_array_new(FALSE, FALSE, sizeof(struct lag));
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    for (unsigned i = 0; i < processes->len; i++) {
        struct summary_process *process = processes->pdata[i];
        judge_names(lags, process);
        if (process->signature.calls)
            g_ptr_array_add(active, process);
    }
    judge_groups(lags, active, compare_signatures, compare_lengths, judge_length);
    judge_groups(lags, active, compare_local_peers, compare_starts, judge_start);
    if (ranks)
        add_late_ranks(lags, processes, ranks_result(ranks));
    g_array_sort(lags, compare_lags);
    return lags;
}
