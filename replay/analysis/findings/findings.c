/* The rules that make findings. */
#include <string.h>

#include "replay/analysis/findings/findings_state.h"
#include "replay/analysis/name_cache.h"
#include "replay/base/label.h"
#include "replay/base/numbers.h"

enum {
    FINDINGS_MAX = 5,
    /* The least share of the GPUs' time, in percent, that is worth a finding. */
    LEAST_PERCENT = 5,
    LEAST_DRIVER_PERCENT = 1,
    /* Some communication always stays exposed, such as that of the last gradients of a step. */
    LEAST_COMMUNICATION_PERCENT = 20,
    LEAST_COST_NS = 50000,
    TINY_KERNEL_NS = 20000,
    LEAST_TINY_KERNELS = 100,
};

static void finding_clear(void *pointer)
{
    struct finding *finding = pointer;
    g_free(finding->claim);
    g_free(finding->evidence);
}

struct findings *findings_create(const struct finding_sources *sources)
{
    struct findings *findings = g_new0(struct findings, 1);
    findings->sources = *sources;
    findings->stalls = stalls_create(&sources->driver->settings, sources->idle);
    findings->list = g_array_new(FALSE, FALSE, sizeof(struct finding));
    g_array_set_clear_func(findings->list, finding_clear);
    return findings;
}

void findings_destroy(struct findings *findings)
{
    if (!findings)
        return;
    g_array_unref(findings->list);
    stalls_destroy(findings->stalls);
    g_free(findings);
}

enum {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_GRAPH_LAUNCH,
};

static unsigned classify_call(const char *name)
{
    if (!strstr(name, "Launch"))
        return CALL_OTHER;
    return strstr(name, "Graph") ? CALL_GRAPH_LAUNCH : CALL_LAUNCH;
}

static int take_event(void *context, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct findings *findings = context;
    if (event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        findings->kernels++;
        findings->tiny_kernels += event->duration < TINY_KERNEL_NS;
    } else if (event->type == EVENT_rocm_api_hip_runtime_start) {
        static struct name_cache calls;
        unsigned kind = name_cache_get(&calls, event, classify_call);
        findings->single_launches += kind == CALL_LAUNCH;
        findings->graph_launches += kind == CALL_GRAPH_LAUNCH;
    }
    return 0;
}

/* From the first step after the warm-up to the last. It is zeroed if there is none. */
static struct window steady_window(const struct step_series *series, unsigned warm_up)
{
    struct window window = {0};
    for (unsigned i = 0, selected = 0; i < series->steps->len; i++) {
        const struct step *step = &g_array_index(series->steps, struct step, i);
        if (step->is_selected && ++selected > warm_up)
            window_widen(&window, step->span.first_ns, step->span.last_ns);
    }
    return window;
}

/* The time in which a GPU's idleness counts. That of a straggler is already in its own finding. */
static struct window window_of(const struct findings *findings, const struct idle_gpu *gpu)
{
    const struct ranks_result *job = ranks_result(findings->sources.ranks);
    const struct rank *late = job->straggler;
    if (late && late->node == gpu->node->node &&
        device_is_same(gpu->device, &(struct device){.agent = late->agent,
                                                     .absolute_index = late->absolute_index}))
        return (struct window){0};
    if (!findings->has_steps)
        return WINDOW_ALL;
    const GPtrArray *all = steps_series(findings->sources.steps);
    for (unsigned i = 0; i < all->len; i++) {
        const struct step_series *series = all->pdata[i];
        struct device device = {.agent = series->agent, .absolute_index = series->absolute_index};
        if (series->node == gpu->node->node && series->steps->len > 0 &&
            device_is_same(gpu->device, &device))
            return steady_window(series, steps_profile(findings->sources.steps)->warm_up);
    }
    return (struct window){0};
}

static int sum_stalls(struct findings *findings, struct stall_sum *sums, struct error *error)
{
    g_autoptr(GArray) windows = g_array_new(FALSE, TRUE, sizeof(struct window));
    const GPtrArray *nodes = idle_nodes(findings->sources.idle);
    for (unsigned i = 0; i < nodes->len; i++) {
        const GPtrArray *gpus = ((const struct idle_node *)nodes->pdata[i])->gpus;
        for (unsigned at = 0; at < gpus->len; at++) {
            const struct idle_gpu *gpu = gpus->pdata[at];
            g_array_set_size(windows, MAX(windows->len, gpu->index + 1));
            g_array_index(windows, struct window, gpu->index) = window_of(findings, gpu);
            findings->evicted_ns = capped_sum(findings->evicted_ns, gpu->evicted_busy_ns);
            findings->eviction = gpu->evicted_busy_ns ? gpu->eviction_name : findings->eviction;
        }
    }
    return stalls_sum(findings->stalls, windows, sums, error);
}

static void measure(struct findings *findings)
{
    const struct step_profile *profile = steps_profile(findings->sources.steps);
    const GPtrArray *splits = gpu_time_splits(findings->sources.gpu_time);
    findings->has_steps = profile->count > profile->warm_up;
    findings->gpus = MAX(findings->has_steps ? profile->series_count : splits->len, 1);
    uint64_t whole_ns =
        gpu_time_totals(findings->sources.gpu_time, findings->ns) / MAX(splits->len, 1);
    if (findings->has_steps)
        memcpy(findings->ns, profile->steady_ns, sizeof findings->ns);
    for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
        findings->total_ns = capped_sum(findings->total_ns, findings->ns[kind]);
    findings->outside_ns = whole_ns - MIN(whole_ns, findings->total_ns / findings->gpus);
}

/* Returns NULL if the cost, summed over the GPUs, is too small to mention. */
static struct finding *add_finding(struct findings *findings, const char *kind, uint64_t ns,
                                   double least_percent)
{
    struct finding finding = {kind, ns / findings->gpus,
                              .percent = percent_of(ns, findings->total_ns)};
    if (!(finding.percent >= least_percent) || finding.cost_ns < LEAST_COST_NS)
        return NULL;
    g_array_append_val(findings->list, finding);
    return &g_array_index(findings->list, struct finding, findings->list->len - 1);
}

static void find_late_rank(struct findings *findings)
{
    const struct ranks_result *job = ranks_result(findings->sources.ranks);
    if (!job->finding_ns)
        return;
    size_t length = strcspn(job->finding, "\n");
    struct finding finding = {
        job->has_hung    ? "hang"
        : job->straggler ? "straggler"
                         : "late_ranks",
        job->finding_ns,
        percent_of(job->finding_ns, job->run_ns),
        g_strndup(job->finding, length),
        g_strdelimit(g_strdup(job->finding + length + (job->finding[length] != 0)), "\n", ' '),
        "See who waited for whom, and what the late rank did.",
        "ranks",
    };
    g_array_append_val(findings->list, finding);
}

/* Time that ranks spent waiting for each other is the late rank's finding, if there is one. */
static void find_communication(struct findings *findings)
{
    const struct ranks_result *job = ranks_result(findings->sources.ranks);
    uint64_t whole_ns[WORK_KIND_COUNT];
    gpu_time_totals(findings->sources.gpu_time, whole_ns);
    double exposed_ns = (double)whole_ns[WORK_communication];
    double waits_ns = 0;
    for (unsigned i = 0; i < job->ranks->len; i++) {
        /* A wait that compute overlaps still delays the transfer, which may then be exposed. */
        const struct rank *rank = job->ranks->pdata[i];
        struct device gpu = {.agent = rank->agent, .absolute_index = rank->absolute_index};
        if (gpu_time_find(findings->sources.gpu_time, rank->node, &gpu))
            waits_ns += (double)(job->finding_ns ? rank->wait_ns : rank->exposed_wait_ns);
    }
    double waiting = exposed_ns > 0 ? MIN(waits_ns / exposed_ns, 1) : 0;
    double ns = (double)findings->ns[WORK_communication] * (job->finding_ns ? 1 - waiting : 1);
    struct finding *finding =
        add_finding(findings, "exposed_communication", (uint64_t)ns, LEAST_COMMUNICATION_PERCENT);
    if (!finding)
        return;
    finding->claim = g_strdup("Collective kernels ran with no compute beside them.");
    finding->evidence =
        job->finding_ns ? g_strdup("This leaves out the time spent waiting for a late rank.")
        : job->matched  ? g_strdup_printf("%.0f%% of that was waiting for another rank to arrive, "
                                           "and the rest was transfer.",
                                          100 * waiting)
                        : g_strdup("Some of that may be waiting for another rank, which only the "
                                    "files of all ranks can show.");
    finding->advice = "Overlap communication with compute, or send fewer, larger messages.";
    finding->subcommand = job->matched ? "ranks" : "summary --section activity";
}

/* Without a named cause, the evidence is left to the caller. */
static struct finding *add_stall(struct findings *findings, const char *kind,
                                 const struct stall_sum *sum, double least_percent,
                                 const char *claim, const char *advice)
{
    struct finding *finding = add_finding(findings, kind, sum->ns, least_percent);
    if (!finding)
        return NULL;
    finding->claim = g_strdup(claim);
    finding->advice = advice;
    finding->subcommand = "idle";
    if (sum->top && sum->top_ns == sum->ns)
        finding->evidence = g_strdup_printf("All of it has one cause: %s.", sum->top);
    else if (sum->top)
        finding->evidence =
            g_strdup_printf("The largest part, %s: %s.",
                            label_duration(sum->top_ns / findings->gpus).text, sum->top);
    return finding;
}

/* Returns false if the kernels are not tiny, so that short gaps are the host's doing. */
static bool find_tiny_kernels(struct findings *findings, const struct stall_sum *sums)
{
    if (findings->tiny_kernels < MAX(LEAST_TINY_KERNELS, findings->kernels / 2))
        return false;
    bool uses_graphs =
        findings->graph_launches && findings->single_launches < findings->kernels / 2;
    struct stall_sum gaps = {.ns = sums[STALL_SHORT_HOST].ns + sums[STALL_SHORT_OTHER].ns};
    struct finding *finding = add_stall(
        findings, "tiny_kernels", &gaps, LEAST_PERCENT,
        "The GPU was idle in short gaps between many tiny kernels.",
        uses_graphs ? "Graphs already launch most of them, so fuse kernels or use larger batches."
                    : "Launch them as a HIP graph (torch.cuda.graphs in PyTorch), or fuse them.");
    if (!finding)
        return false;
    finding->evidence = g_strdup_printf(
        "%s of %s kernels took under %d us. Only gaps under %d us are counted.",
        label_count(findings->tiny_kernels).text, label_count(findings->kernels).text,
        TINY_KERNEL_NS / 1000, SHORT_GAP_NS / 1000);
    finding->subcommand = "summary --section activity";
    return true;
}

static void find_starved_gpu(struct findings *findings, const struct stall_sum *sums,
                             bool counts_short_gaps)
{
    struct stall_sum host = sums[STALL_HOST];
    if (counts_short_gaps)
        host.ns += sums[STALL_SHORT_HOST].ns;
    struct finding *finding = add_stall(
        findings, "starved_launch", &host, LEAST_PERCENT,
        "The GPU was starved: the launching thread had not yet launched its next kernel.",
        findings->has_steps
            ? "Shorten that host work, move it to another thread, or launch further ahead."
            : "No steps were found, so this may be start-up. If not, shorten that host work.");
    if (finding && (!host.top || host.top_ns < host.ns - sums[STALL_HOST].ns)) {
        g_free(finding->evidence);
        finding->evidence = g_strdup_printf(
            "%s of that was in gaps under %d us.",
            label_duration(sums[STALL_SHORT_HOST].ns / findings->gpus).text, SHORT_GAP_NS / 1000);
    }
}

static void find_evictions(struct findings *findings, struct stall_sum stalls)
{
    stalls.ns = MIN(capped_sum(stalls.ns, findings->evicted_ns), findings->total_ns);
    struct finding *finding = add_stall(
        findings, "driver_evictions", &stalls, LEAST_DRIVER_PERCENT,
        "The driver stopped the GPU's queues to evict them, or to fault in or migrate pages.",
        "Look for memory pressure, and for NUMA balancing or compaction that moves pinned pages.");
    if (!finding || !findings->evicted_ns)
        return;
    g_autofree char *in_gaps = finding->evidence;
    finding->evidence =
        g_strdup_printf("%s was during kernels, which it lengthened (%s).%s%s",
                        label_duration(findings->evicted_ns / findings->gpus).text,
                        findings->eviction, in_gaps ? " " : "", in_gaps ? in_gaps : "");
}

static void find_stalls(struct findings *findings, const struct stall_sum *sums)
{
    find_starved_gpu(findings, sums, !find_tiny_kernels(findings, sums));
    add_stall(
        findings, "no_cpu", &sums[STALL_NO_CPU], LEAST_PERCENT,
        "The launching thread was starved of CPU: it was ready to run while the GPU was idle.",
        "Give it a core of its own (taskset, --cpu-bind), or run fewer worker threads.");
    add_stall(findings, "synchronous_copies", &sums[STALL_COPY], LEAST_PERCENT,
              "The GPU ran no kernel while data was copied to or from the host.",
              "Replace synchronous or pageable copies with asynchronous ones from pinned memory.");
    if (findings->has_steps)
        add_stall(findings, "allocation_in_steps", &sums[STALL_ALLOCATION], LEAST_PERCENT,
                  "The GPU was idle while memory was allocated or freed inside the steps.",
                  "Allocate once before the loop, or use a memory pool.");
    struct finding *queued = add_stall(
        findings, "queued", &sums[STALL_QUEUED], LEAST_PERCENT,
        "The GPU was idle for long although its next kernel had been launched.",
        "Look for a wait on an event or on another GPU, or for another process on this GPU.");
    if (queued)
        queued->evidence =
            g_strdup_printf("Only gaps of %d us or more are counted.", SHORT_GAP_NS / 1000);
    add_stall(findings, "unexplained_idle", &sums[STALL_UNKNOWN], LEAST_PERCENT,
              "The GPU was idle, and the calls that launched its kernels were not recorded.",
              "Record the HIP calls too, with rocprofv3 --runtime-trace, to see the cause.");
    find_evictions(findings, sums[STALL_DRIVER]);
}

static int costliest_first(const void *left, const void *right)
{
    return ORDER(((const struct finding *)right)->cost_ns, ((const struct finding *)left)->cost_ns);
}

/* True if it may keep only a part of a GPU's work within the window. */
static bool filter_drops_some_work(const struct filter *filter)
{
    static const enum filter_key keys[] = {FILTER_name, FILTER_exclude_name, FILTER_within,
                                           FILTER_tid,  FILTER_queue,        FILTER_stream};
    bool drops = filter->min_duration_ns ||
                 !filter_keeps_channel(filter, CHANNEL_kernel_dispatch) ||
                 !filter_keeps_channel(filter, CHANNEL_memory_copy);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        drops |= filter->terms[keys[i]] != NULL;
    return drops;
}

static int finish(void *context, struct error *error)
{
    struct findings *findings = context;
    struct stall_sum sums[STALL_KIND_COUNT] = {0};
    measure(findings);
    int status = sum_stalls(findings, sums, error);
    findings->not_recorded_ns = MIN(sums[STALL_NOT_RECORDED].ns, findings->ns[WORK_nothing]);
    findings->ns[WORK_nothing] -= findings->not_recorded_ns;
    findings->total_ns -= MIN(findings->total_ns, findings->not_recorded_ns);
    findings->is_partial = filter_drops_some_work(&findings->sources.driver->filter);
    if (!findings->is_partial) {
        find_late_rank(findings);
        find_communication(findings);
        find_stalls(findings, sums);
    }
    for (enum stall_kind kind = 0; kind < STALL_KIND_COUNT; kind++)
        g_free(sums[kind].top);
    g_array_sort(findings->list, costliest_first);
    g_array_set_size(findings->list, MIN(findings->list->len, FINDINGS_MAX));
    return status;
}

struct analysis findings_analysis(struct findings *findings)
{
    return (struct analysis){
        .channels = 1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_hip_runtime,
        .skips_ends = true,
        .context = findings,
        .event = take_event,
        .finish = finish,
    };
}
