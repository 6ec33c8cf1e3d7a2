#include "replay/analysis/summary/stragglers.h"

#include <stdlib.h>
#include <string.h>

#include "replay/analysis/summary/outliers.h"

/* The share of its peers' time by which a process must be behind. */
#define MARGIN 0.2
/* Waiting counts once the peers wait twice as long, and the difference is this much of the run. */
#define WAITING_MARGIN 0.05

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

const struct wording lag_wordings[LAG_KIND_COUNT] = {
    {"slow_kernels", "its kernels run slower"},
    {"waits_least", "peers wait for it in collectives"},
    {"takes_longer", "the same work takes it longer"},
    {"starts_late", "it starts late"},
};

static double mean_of(const struct usage *usage)
{
    return (double)usage->total_ns / (double)usage->calls;
}

static int compare_means(const void *a, const void *b)
{
    return ORDER(mean_of(a), mean_of(b));
}

static bool is_collective(const struct subject *subject)
{
    enum channel channel = subject->category->channel;
    if (channel == CHANNEL_kernel_dispatch)
        return strstr(subject->name, "nccl") || strstr(subject->name, "rccl") ||
               strstr(subject->name, "msccl");
    return channel == CHANNEL_rccl || channel == CHANNEL_mpi;
}

static void note_habit(const struct usage *usage, uint64_t topic, bool is_kernel)
{
    struct summary_process *process = usage->process;
    if (is_kernel != process->habit.is_kernel ? is_kernel : usage->calls > process->habit.calls) {
        process->habit.is_kernel = is_kernel;
        process->habit.topic = topic;
        process->habit.calls = usage->calls;
    }
}

void laggards_compare(const struct subject *subject, GArray *usages)
{
    struct usage *all = (void *)usages->data;
    bool is_kernel = subject->category->channel == CHANNEL_kernel_dispatch;
    for (unsigned i = 0; i < usages->len; i++)
        note_habit(&all[i], subject->topic, is_kernel);
    if (usages->len < 2)
        return;
    bool waits = is_collective(subject);
    if (!waits && !is_kernel)
        return;

    /* Of two in the middle, the one that is further from a laggard. */
    g_array_sort(usages, compare_means);
    double typical_ns = mean_of(&all[(usages->len - !waits) / 2]);
    for (unsigned i = 0; i < usages->len; i++) {
        struct comparison *sum = waits ? &all[i].process->waiting : &all[i].process->computing;
        sum->own_ns = capped_sum(sum->own_ns, all[i].total_ns);
        sum->expected_ns += typical_ns * (double)all[i].calls;
        sum->peers = MAX(sum->peers, usages->len - 1);
    }
}

static struct window work_of(const struct summary_process *process)
{
    return process->habit.is_kernel ? process->kernels : process->span;
}

static uint64_t length_of(const struct summary_process *process)
{
    return work_of(process).last_ns - work_of(process).first_ns;
}

static void note(GArray *lags, struct lag lag, double least_ns)
{
    lag.lag_ns = MAX(lag.own_ns, lag.typical_ns) - MIN(lag.own_ns, lag.typical_ns);
    if ((double)lag.lag_ns > MAX(least_ns, ANOMALY_LEAST_NS))
        g_array_append_val(lags, lag);
}

static struct lag lag_of(const struct summary_process *process, enum lag_kind kind,
                         const struct comparison *sum)
{
    uint64_t typical_ns = (uint64_t)MIN(round(sum->expected_ns), 0x1p62);
    return (struct lag){process, kind, sum->own_ns, typical_ns, 0, sum->peers};
}

static void judge_names(GArray *lags, const struct summary_process *process)
{
    struct lag lag = lag_of(process, LAG_SLOW_KERNELS, &process->computing);
    if (lag.own_ns > lag.typical_ns)
        note(lags, lag, MARGIN * (double)lag.typical_ns);
    lag = lag_of(process, LAG_WAITS_LEAST, &process->waiting);
    if (lag.own_ns < lag.typical_ns / 2)
        note(lags, lag, WAITING_MARGIN * (double)length_of(process));
}

#define PROCESS(pointer) (*(const struct summary_process *const *)(pointer))

static int compare_habits(const void *left, const void *right)
{
    const struct summary_process *a = PROCESS(left);
    const struct summary_process *b = PROCESS(right);
    int order = ORDER(a->habit.topic, b->habit.topic);
    return order ? order : ORDER(a->habit.calls, b->habit.calls);
}

static int compare_lengths(const void *a, const void *b)
{
    int order = compare_habits(a, b);
    return order ? order : ORDER(length_of(PROCESS(a)), length_of(PROCESS(b)));
}

static int compare_neighbourhoods(const void *a, const void *b)
{
    int order = compare_habits(a, b);
    return order ? order : ORDER(PROCESS(a)->node->index, PROCESS(b)->node->index);
}

static int compare_starts(const void *a, const void *b)
{
    int order = compare_neighbourhoods(a, b);
    return order ? order : ORDER(work_of(PROCESS(a)).first_ns, work_of(PROCESS(b)).first_ns);
}

typedef void judge_function(GArray *lags, const struct summary_process *process,
                            const struct summary_process *median, unsigned peers);

static void judge_length(GArray *lags, const struct summary_process *process,
                         const struct summary_process *median, unsigned peers)
{
    note(lags,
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
    note(lags,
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

GArray *laggards_find(const GPtrArray *processes)
{
    GArray *lags = g_array_new(FALSE, FALSE, sizeof(struct lag));
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    for (unsigned i = 0; i < processes->len; i++) {
        struct summary_process *process = processes->pdata[i];
        judge_names(lags, process);
        if (process->habit.calls)
            g_ptr_array_add(active, process);
    }
    judge_groups(lags, active, compare_habits, compare_lengths, judge_length);
    judge_groups(lags, active, compare_neighbourhoods, compare_starts, judge_start);
    g_array_sort(lags, compare_lags);
    return lags;
}
