#include "replay/analysis/idle/launch_checks.h"

#include "replay/analysis/data_checks.h"
#include "replay/base/label.h"

/* Such as hipLaunchKernel, hipExtModuleLaunchKernel, cudaLaunchKernelExC and hipGraphLaunch. */
enum launch_kind launch_kind_of(const char *call)
{
    const char *launch = strstr(call, "Launch");
    if (!launch || !(g_str_has_prefix(call, "hip") || g_str_has_prefix(call, "cu")))
        return LAUNCHES_nothing;
    if (strstr(launch, "Kernel"))
        return LAUNCHES_kernel;
    return strstr(call, "GraphLaunch") ? LAUNCHES_graph : LAUNCHES_nothing;
}

uint64_t launch_checks_add(struct launch_counts *counts, struct lost_launches *thread,
                           const struct launch_match *match, enum launch_kind kind)
{
    const struct launch_event *work = match->work;
    if (match->is_first && kind != LAUNCHES_nothing)
        counts->launches[kind]++;
    if (!work && kind != LAUNCHES_nothing && thread->has_launched) {
        thread->pending[kind]++;
        thread->since_ns = thread->since_ns ? thread->since_ns : match->call->end_ns;
    }
    uint64_t since_ns = thread->since_ns;
    if (!work || work->channel != CHANNEL_kernel_dispatch)
        return since_ns;
    if (work->start_ns < match->call->start_ns) {
        counts->early_kernels++;
        counts->earliest_by_ns =
            MAX(counts->earliest_by_ns, match->call->start_ns - work->start_ns);
    }
    for (kind = 0; kind < LAUNCHES_nothing; kind++)
        counts->lost[kind] += thread->pending[kind];
    *thread = (struct lost_launches){.has_launched = true};
    return since_ns;
}

void launch_checks_warn(const struct launch_counts *counts, const struct node_view *view)
{
    static const char *const nouns[] = {[LAUNCHES_kernel] = "kernel", [LAUNCHES_graph] = "graph"};
    for (enum launch_kind kind = 0; kind < LAUNCHES_nothing; kind++) {
        if (counts->lost[kind])
            node_view_warn(view, "lost_records",
                           "%s of %s %s launches have no GPU work: the profiler lost those "
                           "records or left them out, so busy time is too low",
                           label_count(counts->lost[kind]).text,
                           label_count(counts->launches[kind]).text, nouns[kind]);
    }
    if (counts->early_kernels)
        node_view_warn(view, "kernel_before_launch",
                       "the GPU's clock and the host's disagree by at least %s: %s started before "
                       "the launching call did",
                       label_duration(counts->earliest_by_ns).text,
                       label_many(counts->early_kernels, "kernel").text);
}
