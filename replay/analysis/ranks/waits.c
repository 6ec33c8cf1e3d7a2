#include "replay/analysis/ranks/waits.h"

#include "replay/analysis/ranks/lateness.h"

struct wait_count {
    struct job *job;
    struct lateness *lateness;
    struct collective_member *members; /* Room for every series. */
    GHashTable *bandwidths;            /* Of borrowed `struct bandwidth_row`. */
    uint64_t number;
};

static struct collective_member member_of(const struct job *job, const struct match *match,
                                          const struct matched_kernel *kernel)
{
    struct job_rank *rank = kernel->series->rank;
    const struct logged_span *span = &kernel->span;
    uint64_t wait_ns = match->last_to_start->start_ns - kernel->start_ns;
    /* A send that was over before its receive began went into a buffer, and did not wait. */
    if (wait_ns > span->end_ns - span->start_ns)
        wait_ns = kernel->series->is_sender ? 0 : span->end_ns - span->start_ns;
    uint64_t hidden_ns =
        wait_ns ? gpu_compute_between(job, rank->gpu, span->start_ns, span->start_ns + wait_ns) : 0;
    rank->matched_until_ns = MAX(rank->matched_until_ns, span->end_ns);
    return (struct collective_member){&rank->result, span->start_ns, span->end_ns, wait_ns,
                                      wait_ns - hidden_ns};
}

static struct collective describe(struct wait_count *count, const struct match *match)
{
    const struct matched_kernel *latest = match->last_to_start;
    struct collective collective = {
        .number = ++count->number,
        .name = collective_name(count->job, &latest->span),
        .operation = operation_key(span_operation(&latest->span)),
        .bytes = latest->span.value,
        .members = count->members,
        .latest = &count->members[latest - match->kernels],
        .count = match->count,
    };
    double transfer_ns = 0;
    for (unsigned i = 0; i < match->count; i++) {
        count->members[i] = member_of(count->job, match, &match->kernels[i]);
        collective.caused_ns += count->members[i].wait_ns;
        transfer_ns += (double)MAX(time_since(match->kernels[i].end_ns, latest->start_ns), 0);
    }
    collective.transfer_ns = (uint64_t)(transfer_ns / match->count);
    return collective;
}

static void add_bandwidth(struct wait_count *count, const struct match *match,
                          const struct collective *collective)
{
    enum operation operation = span_operation(&match->last_to_start->span);
    unsigned size = MAX(match->last_to_start->series->group_size, match->count);
    /* A send that is over before its receive starts says nothing about the link. */
    if (collective->bytes <= 0 || !collective->operation || operation == OPERATION_barrier ||
        time_since(match->first_to_end->end_ns, match->last_to_start->start_ns) <= 0)
        return;
    struct entity_key key = {size, (int32_t)MIN(operation, OPERATION_send),
                             .number = g_bit_storage((gulong)collective->bytes)};
    struct bandwidth_row *row = entity_table_get(count->bandwidths, &key, sizeof *row);
    if (row->count++ == 0)
        g_ptr_array_add(count->job->bandwidths, row);
    row->bytes += (double)collective->bytes;
    row->transfer_ns += collective->transfer_ns;
}

static void add_costliest(struct job *job, const struct collective *collective)
{
    const struct collective_member *latest = collective->latest;
    uint64_t longest_ns = 0;
    for (unsigned i = 0; i < collective->count; i++)
        longest_ns = MAX(longest_ns, collective->members[i].wait_ns);
    struct costly_collective row = {
        .collective = *collective,
        .late = latest->rank,
        .window = {latest->start_ns - MIN(longest_ns, latest->start_ns), latest->end_ns},
        .cause = *collective->cause,
    };
    top_list_add(job->costliest, &(struct sort_key){0, collective->caused_ns, collective->number},
                 NULL, &row);
}

static int take_match(void *context, const struct match *match, struct error *error)
{
    struct wait_count *count = context;
    struct job *job = count->job;
    const struct matched_kernel *latest = match->last_to_start;
    struct job_rank *late = latest->series->rank;
    struct collective collective = describe(count, match);
    if (!job->first_match_ns && late->node->is_connected)
        job->first_match_ns = latest->start_ns;
    job->result.out_of_order += (match->is_barrier || latest->series->is_sender) &&
                                late->node != match->first_to_end->series->rank->node &&
                                time_since(latest->start_ns, match->first_to_end->end_ns) > 0;
    bool counts = false;
    for (unsigned i = 0; i < match->count && !counts; i++)
        counts = match->kernels[i].span.label & KERNEL_IS_KEPT;
    lateness_add(count->lateness, match, &collective, counts);
    if (!counts)
        return 0;

    job->result.matched++;
    late->result.last_count++;
    late->result.caused_ns += collective.caused_ns;
    for (unsigned i = 0; i < match->count; i++) {
        struct rank *rank = &match->kernels[i].series->rank->result;
        rank->collectives++;
        rank->wait_ns += collective.members[i].wait_ns;
        rank->exposed_wait_ns += collective.members[i].exposed_wait_ns;
    }
    add_bandwidth(count, match, &collective);
    if (collective.cause)
        add_costliest(job, &collective);
    for (unsigned i = 0; i < job->listeners->len; i++) {
        const struct ranks_listener *each =
            &g_array_index(job->listeners, struct ranks_listener, i);
        if (each->function(each->context, &collective, error) < 0)
            return -1;
    }
    return 0;
}

int count_waits(struct job *job, struct error *error)
{
    g_autofree struct collective_member *members =
        g_new(struct collective_member, job->series->len);
    g_autoptr(GHashTable) bandwidths = entity_table_new(NULL);
    struct wait_count count = {job, lateness_create(job), members, bandwidths, 0};
    int status = match_collectives(job, take_match, &count, job->result.unmatched, error);
    lateness_finish(count.lateness);
    lateness_destroy(count.lateness);
    return status < 0 ? -1 : top_list_finish(job->costliest, error);
}
