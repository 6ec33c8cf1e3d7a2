#include "replay/clock/plan.h"

#include <inttypes.h>

#include "replay/input/prescan.h"

static int choose_reference(struct clock_plan *plan, bool allows_mismatch, const GArray *references,
                            const struct node *node, struct error *error)
{
    const char *ours = node->origin.hostname;
    const char *theirs = plan->reference.hostname;
    if (references_choose(references, ours, node->name, &plan->reference) || allows_mismatch ||
        !*ours || !*theirs)
        return 0;
    error_hint(error, "give each node's trace; or if they are one machine, as a container and its "
                      "host are, add --allow-mismatch");
    return fail(error, "the run is from the host %s, but %s is from %s", ours, plan->reference.path,
                theirs);
}

int clock_plans_refer(struct clock_plan *plans, const GPtrArray *nodes, const char *const *paths,
                      bool allows_mismatch, struct error *error)
{
    if (!*paths)
        return 0;
    g_autoptr(GArray) references = references_read(paths, error);
    int status = references ? 0 : -1;
    for (unsigned i = 0; status == 0 && i < nodes->len; i++)
        status = choose_reference(&plans[i], allows_mismatch, references, nodes->pdata[i], error);
    return status;
}

void clock_plan_configure_reader(const struct clock_plan *plan, struct reader *reader)
{
    /* The reader moves the rows that are already on LTTng's clock. The shift moves them back. */
    if (plan->shift.basis != SHIFT_given && reader_node(reader)->origin.has_two_clocks)
        reader_set_boottime_lead(reader, -plan->shift.ns);
}

static int check_shift(const struct clock_plan *plan, struct window extent, struct error *error)
{
    struct window moved = clock_plan_shifted(plan, extent);
    if ((int64_t)moved.first_ns > 0 && (int64_t)moved.last_ns >= (int64_t)moved.first_ns)
        return 0;
    return fail(error, "a shift of %" PRId64 " ns takes the run off the clock",
                time_since(moved.first_ns, extent.first_ns));
}

int clock_plan_check_shift(const struct clock_plan *plan, const struct reader *reader,
                           struct error *error)
{
    return check_shift(plan, reader_extent(reader), error);
}

static int check_overlap(const struct clock_plan *plan, struct window run, struct error *error)
{
    const struct reference *reference = &plan->reference;
    if ((int64_t)run.first_ns <= reference->last_ns && (int64_t)run.last_ns >= reference->first_ns)
        return 0;
    error_hint(error,
               "if the machine had been suspended, or the program ran in a time namespace, give "
               "--shift; to go on as it is, add --allow-mismatch");
    if (plan->shift.basis == SHIFT_wall_clock && reference->offset_ns == 0)
        error_hint(
            error,
            "the input has wall-clock times, but that trace has no date; record it with "
            "one (perf record -k CLOCK_MONOTONIC, then convert with --tod), or give --shift");
    return fail(error,
                "their times do not overlap: the run is from %.6f s to %.6f s, and %s from %.6f s "
                "to %.6f s",
                (double)run.first_ns / 1e9, (double)run.last_ns / 1e9, reference->path,
                (double)reference->first_ns / 1e9, (double)reference->last_ns / 1e9);
}

/* A node with no host name still needs a clock identity of its own. */
static struct origin named_origin(const struct node *node)
{
    struct origin origin = node->origin;
    origin.hostname = node_host_name(node);
    return origin;
}

static int decide_shift(struct clock_plan *plan, const struct clock_options *options,
                        const struct node *node, uint64_t last_ns, struct error *error)
{
    const struct run *first = node->runs->pdata[0];
    struct origin origin = named_origin(node);
    if (clock_option_get(options, CLOCK_OPTION_shift, node, &plan->shift.ns))
        plan->shift.basis = SHIFT_given;
    else if (plan->reference.path)
        return shift_infer(&plan->shift, &plan->reference, first->path, &origin, last_ns, error);
    return 0;
}

int clock_plan_prepare(struct clock_plan *plan, const struct clock_options *options,
                       struct reader *reader, const struct read_settings *settings,
                       struct error *error)
{
    const struct node *node = reader_node(reader);
    if (!node->origin.has_two_clocks || !plan->reference.path)
        return 0;
    /* A run that cannot be read is left for the load to report. */
    struct window extent = {.last_ns = node->origin.exit_ns};
    if (!extent.last_ns)
        prescan_extent(node->runs, settings, 0, &extent, &(struct error){0});
    if (decide_shift(plan, options, node, extent.last_ns, error) < 0)
        return -1;
    clock_plan_configure_reader(plan, reader);
    return 0;
}

int clock_plan_finish(struct clock_plan *plan, const struct clock_options *options,
                      const struct reader *reader, struct error *error)
{
    if (plan->is_synced)
        return check_shift(plan, reader_extent(reader), error);
    return clock_plan_finish_unloaded(plan, options, reader_node(reader), reader_extent(reader),
                                      error);
}

int clock_plan_finish_unloaded(struct clock_plan *plan, const struct clock_options *options,
                               const struct node *node, struct window extent, struct error *error)
{
    struct origin origin = named_origin(node);
    if ((plan->shift.basis == SHIFT_none &&
         decide_shift(plan, options, node, extent.last_ns, error) < 0) ||
        check_shift(plan, extent, error) < 0)
        return -1;

    /* The whole run counts, so that no filter changes a date. */
    struct window run = clock_plan_shifted(plan, extent);
    if (plan->reference.path) {
        plan->anchor = anchor_of_reference(&plan->reference, &origin);
        return options->allows_mismatch ? 0 : check_overlap(plan, run, error);
    }
    int64_t start_unix_ns;
    if (!clock_option_get(options, CLOCK_OPTION_start_time, node, &start_unix_ns))
        plan->anchor = anchor_infer(&origin, run.first_ns, run.last_ns);
    else if (anchor_at(&plan->anchor, start_unix_ns, &origin, run.first_ns, run.last_ns, error) < 0)
        return -1;
    int64_t offset_ns = 0;
    clock_option_get(options, CLOCK_OPTION_offset, node, &offset_ns);
    return anchor_move(&plan->anchor, offset_ns, &origin, error);
}

void clock_plan_follow(struct clock_plan *plan, const struct node *node, struct clock_line line,
                       const struct clock_plan *common)
{
    struct origin origin = named_origin(node);
    *plan = (struct clock_plan){
        .anchor = anchor_synced(&common->anchor, &origin),
        .is_synced = true,
        .sync = clock_line_chain(line, (struct clock_line){.offset_ns = common->shift.ns}),
    };
}

int clock_plan_check_dates(const struct clock_plan *plan, const struct reader *reader,
                           struct error *error)
{
    int64_t last_ns = (int64_t)clock_plan_shifted(plan, reader_span(reader)).last_ns;
    if (!__builtin_add_overflow(last_ns, plan->anchor.offset_ns, &last_ns) && last_ns < INT64_MAX)
        return 0;
    error_hint(error, "if a row's time is damaged, rocm-lttng info shows whose; filter it out");
    return fail(error, "the run would end after the year 2262, which Babeltrace cannot read");
}
