#include "replay/analysis/query/derived_tables.h"

#include "replay/analysis/launches.h"
#include "replay/analysis/ranks/ranks.h"
#include "replay/analysis/steps/steps.h"
#include "replay/model/kernel_names.h"

/* The values are in the order of the table's columns in views.c. */
#define INSERT(tables, table, ...) \
    query_insert((tables)->query, table, (const struct cell[]){CELLS(__VA_ARGS__)}, error)

/* The analyses are owned, and NULL unless their table is wanted. */
struct derived_tables {
    struct query *query;
    struct driver *driver;
    struct idle *idle;
    struct steps *steps;
    struct ranks *ranks;
    struct launches *launches; /* Of the node in hand. */
    const struct node_view *view;
};

/* What `launches` keeps of a call or of its work. The name follows it, with its NUL. */
struct launch_details {
    uint64_t id;
    int32_t agent;
};

static int insert_collective(void *context, const struct collective *collective,
                             struct error *error)
{
    struct derived_tables *tables = context;
    for (unsigned i = 0; i < collective->count; i++) {
        const struct collective_member *member = &collective->members[i];
        const struct rank *rank = member->rank;
        bool is_last = member == collective->latest;
        struct filter *filter = &tables->driver->filter;
        if (!filter_keeps_run(filter, rank->run) ||
            !filter_keeps_id(filter, FILTER_pid, rank->pid) ||
            !filter_keeps_id(filter, FILTER_agent, rank->agent))
            continue;
        if (INSERT(tables, "collectives", collective->number, collective->name,
                   collective->operation, cell_of_id(collective->bytes), collective->count,
                   rank->node->name, rank->run, cell_of_id(rank->number), cell_of_id(rank->pid),
                   cell_of_id(rank->agent), member->start_ns, member->end_ns, member->wait_ns,
                   member->exposed_wait_ns, is_last ? collective->caused_ns : 0, is_last) < 0)
            return -1;
    }
    return 0;
}

struct derived_tables *derived_tables_create(struct query *query, struct driver *driver)
{
    struct derived_tables tables = {query, .driver = driver};
    /* The idle analysis also warns of lost records, which make a step or a GPU look idle. */
    if (query_wants(query, "gaps") || query_wants(query, "steps") || query_wants(query, "busy"))
        tables.idle = idle_create(&driver->settings, !query_wants(query, "gaps"));
    if (query_wants(query, "steps"))
        tables.steps = steps_create(
            &(struct step_settings){&driver->settings, .range = driver->filter.step_name});
    if (query_wants(query, "collectives"))
        tables.ranks = ranks_create(driver, NULL, 1);
    return g_memdup2(&tables, sizeof tables);
}

void derived_tables_destroy(struct derived_tables *tables)
{
    g_clear_pointer(&tables->launches, launches_destroy);
    g_clear_pointer(&tables->idle, idle_destroy);
    g_clear_pointer(&tables->ranks, ranks_destroy);
    steps_destroy(tables->steps);
    g_free(tables);
}

static int insert_gaps(struct derived_tables *tables, const struct idle_node *node,
                       struct error *error)
{
    const struct idle_gap *gap;
    int status;
    idle_seek_gaps(tables->idle, node);
    while ((status = idle_next_gap(tables->idle, &gap, error)) > 0) {
        const struct idle_cause *cause = &g_array_index(gap->causes, struct idle_cause, 0);
        const struct device *device = gap->gpu->device;
        g_autofree char *work = kernel_name_whole(gap->work);
        if (INSERT(tables, "gaps", node->node->name, cell_of_id(device->rank),
                   cell_of_id(device->agent), cell_of_id(device->absolute_index), gap->begin_ns,
                   gap->end_ns, gap->end_ns - gap->begin_ns, work, gap->call, cell_of_id(gap->pid),
                   cell_of_id(gap->tid), idle_kind_keys[cause->kind], cause->name, cause->marker,
                   cause->ns) < 0)
            return -1;
    }
    return status;
}

static int insert_steps(struct derived_tables *tables, const struct step_series *series,
                        struct error *error)
{
    unsigned warm_up = steps_profile(tables->steps)->warm_up;
    for (unsigned i = 0; i < series->steps->len; i++) {
        const struct step *step = &g_array_index(series->steps, struct step, i);
        if (step->is_selected &&
            INSERT(tables, "steps", series->node->name, series->run, cell_of_id(series->rank),
                   series->pid, cell_of_id(series->agent), i + 1, step->kind + 1, i < warm_up,
                   step->span.first_ns, step->span.last_ns,
                   step->span.last_ns - step->span.first_ns, step->ns[WORK_compute],
                   step->ns[WORK_communication], step->ns[WORK_copy], step->ns[WORK_nothing],
                   step->kernels) < 0)
            return -1;
    }
    return 0;
}

static int insert_results(void *context, struct error *error)
{
    struct derived_tables *tables = context;
    for (unsigned i = 0; query_wants(tables->query, "gaps") && i < idle_nodes(tables->idle)->len;
         i++) {
        if (insert_gaps(tables, idle_nodes(tables->idle)->pdata[i], error) < 0)
            return -1;
    }
    for (unsigned i = 0; tables->steps && i < steps_series(tables->steps)->len; i++) {
        if (insert_steps(tables, steps_series(tables->steps)->pdata[i], error) < 0)
            return -1;
    }
    return 0;
}

static int begin_launches(void *context, const struct node_view *view,
                          struct error *error G_GNUC_UNUSED)
{
    struct derived_tables *tables = context;
    tables->view = view;
    tables->launches =
        launches_create(tables->driver->settings.temp_dir, tables->driver->settings.progress);
    return 0;
}

/* The filters choose the work. Its call is found whether or not they keep it. */
static int add_to_launches(void *context, const struct event *event, struct error *error)
{
    struct derived_tables *tables = context;
    bool is_work = event_starts_on_gpu(event->type);
    if (is_work ? !node_view_keeps(tables->view, event) : !launches_is_candidate(event))
        return 0;
    char data[LAUNCH_DATA_MAX];
    struct launch_details details = {event->id, .agent = is_work ? event->agent : EVENT_UNKNOWN};
    char *end = stpcpy(mempcpy(data, &details, sizeof details), event->name) + 1;
    return launches_add(tables->launches, event, data, (size_t)(end - data), error);
}

static const char *name_of(const struct launch_event *event)
{
    return (const char *)event->data + sizeof(struct launch_details);
}

static int insert_launches(void *context, const struct node_view *view, struct error *error)
{
    struct derived_tables *tables = context;
    const struct launch_match *match;
    int status = launches_finish(tables->launches, error);
    while (status >= 0 && (status = launches_next(tables->launches, &match, error)) > 0) {
        const struct launch_event *call =
            match->call && match->call->is_api_call ? match->call : NULL;
        const struct launch_event *work = match->work;
        if (!work)
            continue;
        struct launch_details details;
        memcpy(&details, work->data, sizeof details);
        const struct run *run = tables->driver->inputs->runs->pdata[match->run];
        if (INSERT(tables, "launches", view->node->name, match->run,
                   CELL_IF(run->origin.has_rank, run->origin.rank), cell_of_id(match->pid),
                   cell_of_id(call ? call->tid : work->tid), work->correlation_id,
                   CELL_IF(call, name_of(call)), CELL_IF(call, call->start_ns),
                   CELL_IF(call, call->end_ns), channel_names[work->channel], details.id,
                   name_of(work), cell_of_id(details.agent), work->start_ns, work->end_ns,
                   work->end_ns - work->start_ns,
                   CELL_IF(call, (int64_t)(work->start_ns - call->end_ns))) < 0)
            return -1;
    }
    g_clear_pointer(&tables->launches, launches_destroy);
    return status;
}

void derived_tables_list_analyses(struct derived_tables *tables, GArray *analyses)
{
    struct analysis list[5];
    unsigned count = 0;
    if (tables->idle)
        list[count++] = idle_analysis(tables->idle);
    if (tables->steps)
        list[count++] = steps_analysis(tables->steps);
    if (count > 0)
        list[count++] =
            (struct analysis){.is_unfiltered = true, .context = tables, .finish = insert_results};
    if (tables->ranks) {
        ranks_listen(tables->ranks, insert_collective, tables);
        list[count++] = ranks_analysis(tables->ranks);
    }
    if (query_wants(tables->query, "launches"))
        list[count++] = (struct analysis){
            .channels = ~(1U << CHANNEL_memory_allocation | 1U << CHANNEL_scratch_memory |
                          1U << CHANNEL_counter),
            .is_unfiltered = true,
            .skips_ends = true,
            .context = tables,
            .begin_node = begin_launches,
            .event = add_to_launches,
            .end_node = insert_launches,
        };
    g_array_append_vals(analyses, list, count);
}
