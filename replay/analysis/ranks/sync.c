#include "replay/analysis/ranks/sync.h"

#include "replay/analysis/ranks/job.h"
#include "replay/analysis/ranks/ranks_result.h"
#include "replay/base/label.h"
#include "replay/base/print.h"

static int check_connected(const struct ranks *ranks, struct error *error)
{
    const struct job *job = &ranks->job;
    const struct rank_clock *first = NULL;
    unsigned unconnected = 0;
    for (unsigned i = job->node_count; i-- > 0;) {
        first = job->result.clocks[i].is_known ? first : &job->result.clocks[i];
        unconnected += !job->result.clocks[i].is_known;
    }
    const char *reference = job->result.reference->node->name;
    if (first && unconnected + 1 == job->node_count) {
        error_hint(error, "rocm-lttng ranks says what was matched; for files of one machine that "
                          "name no host, give --host");
        return fail(error, "--sync found no collective that connects %s to another node",
                    reference);
    }
    if (first)
        print_warning("no collective connects %s to %s, so the clock of each stays its own; the "
                      "first is %s",
                      label_many(unconnected, "node").text, reference, first->node->name);
    ranks_warn_of_clocks(ranks);
    return 0;
}

int sync_plans(struct clock_plan *plans, struct ranks *ranks, const struct clock_options *options,
               const char *const *align_with, struct error *error)
{
    if (ranks_read(ranks, error) < 0)
        return -1;
    const struct job *job = &ranks->job;
    const struct rank_clock *reference = job->result.reference;
    struct clock_plan *common = &plans[reference - job->result.clocks];
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, (void *)reference->node);
    if (check_connected(ranks, error) < 0 ||
        clock_plans_refer(common, only, align_with, options->allows_mismatch, error) < 0 ||
        (reference->extent.first_ns && clock_plan_finish_unloaded(common, options, reference->node,
                                                                  reference->extent, error) < 0))
        return -1;
    common->is_synced = true;
    for (unsigned i = 0; i < job->node_count; i++) {
        const struct rank_clock *clock = &job->result.clocks[i];
        if (clock->is_known && clock != reference)
            clock_plan_follow(&plans[i], clock->node, clock->line, common);
    }
    return 0;
}
