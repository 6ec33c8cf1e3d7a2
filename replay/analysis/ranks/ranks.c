#include "replay/analysis/ranks/ranks.h"

#include <math.h>

#include "replay/analysis/ranks/clock_fit.h"
#include "replay/analysis/ranks/clock_links.h"
#include "replay/analysis/ranks/collect.h"
#include "replay/analysis/ranks/finding.h"
#include "replay/analysis/ranks/hang.h"
#include "replay/analysis/ranks/peer_groups.h"
#include "replay/analysis/ranks/waits.h"
#include "replay/base/numbers.h"

/* Kernels; the calls that name their operations; and what a rank of a hung job did last. */
#define RANKS_CHANNELS                                                                \
    (1U << CHANNEL_kernel_dispatch | 1U << CHANNEL_rccl | 1U << CHANNEL_hip_runtime | \
     1U << CHANNEL_hsa_core | 1U << CHANNEL_hsa_amd_ext | 1U << CHANNEL_mpi |         \
     1U << CHANNEL_marker)

static void rank_free(void *rank)
{
    g_array_unref(((struct rank *)rank)->causes);
    g_free(((struct job_rank *)rank)->last_state);
    g_free(rank);
}

static void gpu_free(void *object)
{
    struct job_gpu *gpu = object;
    span_log_clear(&gpu->kernels);
    span_log_clear(&gpu->idle);
    g_free(gpu);
}

static void thread_free(void *object)
{
    struct job_thread *thread = object;
    GString *names[] = {thread->call.name, thread->marker.name, thread->collective.name};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i])
            g_string_free(names[i], TRUE);
    }
    g_free(thread);
}

static void series_free(void *series)
{
    span_log_clear(&((struct series *)series)->log);
    g_free(series);
}

struct ranks *ranks_create(const struct driver *driver, struct idle *idle, unsigned top)
{
    const GPtrArray *nodes = driver->inputs->nodes;
    struct ranks *ranks = g_new(struct ranks, 1);
    struct job *job = &ranks->job;
    *job = (struct job){
        .driver = driver,
        .has_idle = idle != NULL,
        .file.spill = spill_create(driver->settings.temp_dir),
        .nodes = g_new(struct job_node, nodes->len),
        .node_count = nodes->len,
        .ranks = g_ptr_array_new_with_free_func(rank_free),
        .gpus = g_ptr_array_new_with_free_func(gpu_free),
        .threads = g_ptr_array_new_with_free_func(thread_free),
        .series = g_ptr_array_new_with_free_func(series_free),
        .labels = g_ptr_array_new_with_free_func(g_free),
        .groups = g_ptr_array_new_with_free_func(peer_group_free),
        .signatures = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .listeners = g_array_new(FALSE, FALSE, sizeof(struct ranks_listener)),
        .costliest = top_list_create(&(struct top_list_settings){
            driver->settings.temp_dir, sizeof(struct costly_collective), .limit = top}),
        .bandwidths = g_ptr_array_new_with_free_func(g_free),
        .hang.absent = g_ptr_array_new(),
        .result = {g_ptr_array_new(), .clocks = g_new0(struct rank_clock, nodes->len)},
    };
    for (unsigned i = 0; i < nodes->len; i++) {
        job->nodes[i] = (struct job_node){WINDOW_ALL, .component = i};
        job->result.clocks[i].node = nodes->pdata[i];
    }
    ranks->builder = job_builder_create(job);
    if (idle)
        idle_listen(idle, collect_idle, ranks->builder);
    return ranks;
}

void ranks_destroy(struct ranks *ranks)
{
    if (!ranks)
        return;
    struct job *job = &ranks->job;
    job_builder_destroy(ranks->builder);
    GPtrArray *lists[] = {job->ranks,       job->gpus,        job->threads,    job->series,
                          job->labels,      job->groups,      job->signatures, job->bandwidths,
                          job->hang.absent, job->result.ranks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_array_unref(job->listeners);
    top_list_destroy(job->costliest);
    spill_destroy(job->file.spill);
    g_free(job->nodes);
    g_free(job->result.clocks);
    g_free(job->result.finding);
    g_free(ranks);
}

void ranks_listen(struct ranks *ranks, collective_listener *listener, void *context)
{
    g_array_append_vals(ranks->job.listeners, &(struct ranks_listener){listener, context}, 1);
}

/* Ranks with no number come last, in the order of their nodes. */
static int by_number(const void *left, const void *right)
{
    const struct rank *a = *(void *const *)left;
    const struct rank *b = *(void *const *)right;
    const int64_t keys[][2] = {{(uint32_t)a->number, (uint32_t)b->number},
                               {a->node_index, b->node_index},
                               {a->run, b->run},
                               {a->pid, b->pid},
                               {a->agent, b->agent}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

static int by_signature(const void *left, const void *right)
{
    const struct series *a = *(void *const *)left;
    const struct series *b = *(void *const *)right;
    if (a->signature != b->signature)
        return a->signature < b->signature ? -1 : 1;
    if (a->log.count != b->log.count)
        return a->log.count > b->log.count ? -1 : 1;
    return by_number(&a->rank, &b->rank);
}

/* Short collectives end most nearly together, so they make the best links between clocks. */
static int shortest_first(const void *left, const void *right)
{
    const struct series *a = (*(GPtrArray *const *)left)->pdata[0];
    const struct series *b = (*(GPtrArray *const *)right)->pdata[0];
    return ORDER(a->shortest_ns, b->shortest_ns);
}

static void list_ranks_and_signatures(struct job *job)
{
    for (unsigned i = 0; i < job->ranks->len; i++) {
        struct job_rank *rank = job->ranks->pdata[i];
        if (rank->has_collectives || rank->thread->calls)
            g_ptr_array_add(job->result.ranks, rank);
    }
    /* A rank that has a number counts even if it has never reached a collective. */
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_hash_table_add(numbers, GINT_TO_POINTER(EVENT_UNKNOWN));
    for (unsigned i = 0; i < job->result.ranks->len; i++)
        g_hash_table_add(numbers,
                         GINT_TO_POINTER(((struct rank *)job->result.ranks->pdata[i])->number));
    for (unsigned i = 0; i < job->ranks->len; i++) {
        if (g_hash_table_add(numbers,
                             GINT_TO_POINTER(((struct rank *)job->ranks->pdata[i])->number)))
            g_ptr_array_add(job->result.ranks, job->ranks->pdata[i]);
    }
    g_ptr_array_sort(job->result.ranks, by_number);

    g_ptr_array_sort(job->series, by_signature);
    GPtrArray *alike = NULL;
    for (unsigned i = 0; i < job->series->len; i++) {
        struct series *series = job->series->pdata[i];
        if (!alike || ((struct series *)alike->pdata[0])->signature != series->signature)
            g_ptr_array_add(job->signatures, alike = g_ptr_array_new());
        g_ptr_array_add(alike, series);
    }
    g_ptr_array_sort(job->signatures, shortest_first);
}

static void count_missing_ranks(struct job *job)
{
    uint32_t world_size = 0;
    int32_t previous = EVENT_UNKNOWN;
    for (unsigned i = 0; i < job->result.ranks->len; i++) {
        const struct rank *rank = job->result.ranks->pdata[i];
        const struct run *run = job->driver->inputs->runs->pdata[rank->run];
        if (rank->number == EVENT_UNKNOWN || rank->number == previous)
            continue;
        job->first_missing += rank->number == job->first_missing;
        world_size =
            MAX(world_size, MAX((uint32_t)run->origin.world_size, (uint32_t)rank->number + 1));
        previous = rank->number;
        job->present_ranks++;
    }
    job->missing_ranks = world_size - job->present_ranks;
}

static void describe_clocks(struct job *job)
{
    for (unsigned i = 0; i < job->node_count; i++) {
        const struct job_node *node = &job->nodes[i];
        struct rank_clock *clock = &job->result.clocks[i];
        if (!node->is_connected)
            continue;
        struct clock_line back = clock_line_invert(&node->line);
        clock->is_known = true;
        clock->line = node->line;
        clock->offset_ns =
            time_since(clock_line_map(&back, job->first_match_ns), job->first_match_ns);
        clock->drift_ppm = back.drift * 1e6 + 0.0;
        clock->bound_ns = isfinite(node->bound_ns) ? (int64_t)ceil(node->bound_ns) : EVENT_UNKNOWN;
    }
}

static int finish(void *context, struct error *error)
{
    struct job *job = &((struct ranks *)context)->job;
    list_ranks_and_signatures(job);
    count_missing_ranks(job);
    const GPtrArray *listed = job->result.ranks;
    unsigned reference = listed->len ? ((struct rank *)listed->pdata[0])->node_index : 0;
    job->result.reference = &job->result.clocks[reference];
    progress_begin(job->driver->settings.progress, "aligning", 0);
    if (link_clocks(job, error) < 0 || find_peer_groups(job, error) < 0 ||
        fit_clocks(job, &job->nodes[reference], error) < 0 || count_waits(job, error) < 0)
        return -1;
    describe_clocks(job);
    if (find_hang(job, error) < 0)
        return -1;
    make_finding(job);
    if (job->file.error.depth)
        *error = job->file.error;
    return job->file.error.depth ? -1 : 0;
}

static int begin_node(void *ranks, const struct node_view *view, struct error *error G_GNUC_UNUSED)
{
    collect_begin_node(((struct ranks *)ranks)->builder, view);
    return 0;
}

static int take_event(void *ranks, const struct event *event, struct error *error)
{
    return collect_event(((struct ranks *)ranks)->builder, event, error);
}

static int end_node(void *ranks, const struct node_view *view G_GNUC_UNUSED, struct error *error)
{
    return collect_end_node(((struct ranks *)ranks)->builder, error);
}

struct analysis ranks_analysis(struct ranks *ranks)
{
    return (struct analysis){
        .channels = RANKS_CHANNELS,
        .is_unfiltered = true,
        .skips_ends = true,
        .takes_empty_nodes = true,
        .context = ranks,
        .begin_node = begin_node,
        .event = take_event,
        .end_node = end_node,
        .finish = finish,
    };
}

static int begin_idle_unfiltered(void *idle, const struct node_view *view, struct error *error)
{
    static struct filter keeps_all;
    struct node_view whole = *view;
    whole.filter = &keeps_all;
    whole.window = WINDOW_ALL;
    return idle_analysis(idle).begin_node(idle, &whole, error);
}

struct analysis ranks_idle_analysis(struct idle *idle)
{
    struct analysis analysis = idle_analysis(idle);
    analysis.begin_node = begin_idle_unfiltered;
    analysis.takes_empty_nodes = true;
    return analysis;
}

static int read_node(struct ranks *ranks, struct reader *reader, unsigned index,
                     struct error *error)
{
    const struct driver *driver = ranks->job.driver;
    reader_set_channels(reader, RANKS_CHANNELS);
    /* A node that cannot be read is left for the command's own read to report. */
    struct error fault = {0};
    if (reader_load(reader, &fault) < 0) {
        *error = fault.is_fatal ? fault : *error;
        return fault.is_fatal ? -1 : 0;
    }
    ranks->job.result.clocks[index].extent = reader_extent(reader);
    struct filter keeps_all = {0};
    struct node_view view = {reader_node(reader), index, .window = WINDOW_ALL,
                             .filter = &keeps_all};
    collect_begin_node(ranks->builder, &view);
    progress_begin(driver->settings.progress, "collecting",
                   read_stats_total_events(reader_stats(reader)));
    const struct event *event;
    int status;
    while ((status = reader_next(reader, &event, error)) > 0) {
        if (collect_event(ranks->builder, event, error) < 0)
            return -1;
    }
    return status < 0 ? -1 : collect_end_node(ranks->builder, error);
}

int ranks_read(struct ranks *ranks, struct error *error)
{
    const struct driver *driver = ranks->job.driver;
    for (unsigned i = 0; i < driver->inputs->nodes->len; i++) {
        struct reader *reader = reader_open(driver->inputs->nodes->pdata[i], &driver->settings);
        int status = read_node(ranks, reader, i, error);
        reader_close(reader);
        if (status < 0)
            return -1;
    }
    return finish(ranks, error);
}

const struct ranks_result *ranks_result(const struct ranks *ranks)
{
    return &ranks->job.result;
}
