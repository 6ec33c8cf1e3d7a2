#include "replay/analysis/idle/idle_result.h"

#include "replay/base/print.h"
#include "replay/model/kernel_names.h"

static bool is_all_filtered(const GPtrArray *nodes)
{
    bool has_filtered = false;
    for (unsigned each = 0; each < nodes->len; each++) {
        const GPtrArray *gpus = ((const struct idle_node *)nodes->pdata[each])->gpus;
        for (unsigned i = 0; i < gpus->len; i++) {
            const struct idle_gpu *gpu = gpus->pdata[i];
            if (gpu->kind_ns[IDLE_filtered] < gpu->idle_ns)
                return false;
            has_filtered |= gpu->idle_ns > 0;
        }
    }
    return has_filtered;
}

int idle_check_found(const struct idle *idle, const struct driver *driver, struct error *error)
{
    if (is_all_filtered(idle_nodes(idle))) {
        if (filter_explain_misses(&driver->filter, error)) {
            error_hint(error, "they test the kernel or copy that ends a gap; rocm-lttng summary "
                              "lists those");
            return fail(error, "the filters leave out every gap");
        }
        print_warning("the filters leave out every gap: they test the kernel or copy that ends it");
    }
    if (idle_nodes(idle)->len > 0)
        return 0;
    if (driver->filter.drops_rows) {
        error_hint(error, "rocm-lttng info, with no filter, shows the GPUs and their times");
        return fail(error, "no GPU has a kernel or a copy within the filters");
    }
    g_autofree char *title = driver_title(driver);
    error_hint(error, "profile with rocprofv3 --runtime-trace, which records both and their calls");
    return fail(error, "there is no kernel or copy in %s", title);
}

void idle_cause_cells(const struct idle_cause *cause, struct cell *cells)
{
    static const struct thread_state no_state;
    const struct thread_state *state = cause->state ? cause->state : &no_state;
    const char *reason = cause->reason   ? idle_reason_keys[cause->reason]
                         : state->reason ? sched_reason_keys[state->reason]
                                         : NULL;
    const struct thread_state *waker = state->waker ? state->waker : &no_state;
    const struct cell values[IDLE_CAUSE_COLUMN_COUNT] = {
        CELLS(idle_kind_keys[cause->kind], cause->name, cause->marker,
              CELL_IF(state->state, sched_state_keys[state->state]), state->syscall, state->by,
              CELL_IF(state->by_pid, state->by_pid), reason, cause->ns,
              CELL_IF(state->detail, sched_detail_keys[state->detail]), state->file, state->peer,
              CELL_IF(state->peer_pid, state->peer_pid), state->function, state->library,
              state->cpus, CELL_IF(state->sample_period_ns, state->sample_period_ns),
              CELL_IF(waker->state, sched_state_keys[waker->state]), waker->syscall, waker->file,
              waker->function, CELL_IF(waker->detail, sched_detail_keys[waker->detail]))};
    memcpy(cells, values, sizeof values);
}

/* clang-format off */

#define GPU_COLUMNS \
    {"node", NULL, COLUMN_TEXT}, {"agent", NULL, COLUMN_ID}, {"absolute_index", NULL, COLUMN_ID}
#define GPU_CELLS(gpu) (gpu)->node->node->name, (gpu)->device->agent, (gpu)->device->absolute_index
#define TIME_COLUMNS {"begin_ns", NULL, COLUMN_TIME}, {"end_ns", NULL, COLUMN_TIME}
#define THREAD_COLUMNS {"pid", NULL, COLUMN_ID}, {"tid", NULL, COLUMN_ID}
#define RANK_COLUMN {"rank", NULL, COLUMN_ID}

/* clang-format on */

static const struct result_column csv_columns[] = {
    GPU_COLUMNS,    {"gap", NULL, COLUMN_ID}, TIME_COLUMNS, {"ended_by", NULL, COLUMN_TEXT},
    THREAD_COLUMNS, IDLE_CAUSE_COLUMNS,       RANK_COLUMN,
};

enum {
    CSV_COLUMN_COUNT = G_N_ELEMENTS(csv_columns),
    CSV_FIRST_CAUSE_COLUMN = CSV_COLUMN_COUNT - IDLE_CAUSE_COLUMN_COUNT - 1,
};

/* Writes a row for each cause. `row` has the cells that come before the cause's. */
static void write_csv_rows(struct result *result, struct cell *row, const GArray *causes,
                           int32_t rank)
{
    row[CSV_COLUMN_COUNT - 1] = cell_of_id(rank);
    for (unsigned i = 0; i < causes->len; i++) {
        idle_cause_cells(&g_array_index(causes, struct idle_cause, i),
                         row + CSV_FIRST_CAUSE_COLUMN);
        result_row(result, row, CSV_COLUMN_COUNT);
    }
}

static void nest_causes(struct result *result, const GArray *causes)
{
    static const struct result_column columns[] = {IDLE_CAUSE_COLUMNS};
    struct cell row[IDLE_CAUSE_COLUMN_COUNT];
    RESULT_SECTION(result, "causes", columns);
    for (unsigned i = 0; i < causes->len; i++) {
        idle_cause_cells(&g_array_index(causes, struct idle_cause, i), row);
        result_row(result, row, IDLE_CAUSE_COLUMN_COUNT);
    }
    result_end(result);
}

static const struct result_column gpu_columns[] = {
    GPU_COLUMNS,
    TIME_COLUMNS,
    {"name", NULL, COLUMN_TEXT},
    {"busy_ns", NULL, COLUMN_DURATION},
    {"idle_ns", NULL, COLUMN_DURATION},
    {"gap_count", NULL, COLUMN_COUNT},
    RANK_COLUMN,
    {"communication_ns", NULL, COLUMN_DURATION},
    {"evicted_busy_ns", NULL, COLUMN_DURATION},
    {"cpus", NULL, COLUMN_TEXT},
    {"numa_nodes", NULL, COLUMN_TEXT},
};

static int write_gpus(struct result *result, struct idle *idle, const struct idle_node *node,
                      struct error *error)
{
    for (unsigned i = 0; i < node->gpus->len; i++) {
        const struct idle_gpu *gpu = node->gpus->pdata[i];
        const GArray *causes = idle_gpu_causes(idle, gpu, error);
        if (!causes)
            return -1;
        if (result_format(result) == OUTPUT_CSV) {
            struct cell row[CSV_COLUMN_COUNT] = {
                CELLS(GPU_CELLS(gpu), NO_CELL, gpu->span.first_ns, gpu->span.last_ns)};
            write_csv_rows(result, row, causes, gpu->device->rank);
            continue;
        }
        RESULT_ROW(result, GPU_CELLS(gpu), gpu->span.first_ns, gpu->span.last_ns, gpu->device->name,
                   gpu->busy_ns, gpu->idle_ns, gpu->gap_count, cell_of_id(gpu->device->rank),
                   gpu->communication_ns, gpu->evicted_busy_ns, gpu->cpus, gpu->numa_nodes);
        result_object(result, "totals_ns");
        for (enum idle_kind kind = 0; kind < IDLE_KIND_COUNT; kind++)
            RESULT_FIELD(result, idle_kind_keys[kind], gpu->kind_ns[kind]);
        result_end(result);
        nest_causes(result, causes);
    }
    return 0;
}

static const struct result_column gap_columns[] = {
    GPU_COLUMNS,
    TIME_COLUMNS,
    {"begin_unix_ns", NULL, COLUMN_TIME},
    {"end_unix_ns", NULL, COLUMN_TIME},
    {"idle_ns", NULL, COLUMN_DURATION},
    {"ended_by", NULL, COLUMN_TEXT},
    {"channel", NULL, COLUMN_TEXT},
    {"launched_by", NULL, COLUMN_TEXT},
    THREAD_COLUMNS,
    RANK_COLUMN,
};

static int write_gaps(struct result *result, struct idle *idle, const struct idle_node *node,
                      struct error *error)
{
    const struct idle_gap *gap;
    int status;
    idle_seek_gaps(idle, node);
    for (unsigned number = 1; (status = idle_next_gap(idle, &gap, error)) > 0; number++) {
        g_autofree char *work = kernel_name_whole(gap->work);
        if (result_format(result) == OUTPUT_CSV) {
            struct cell row[CSV_COLUMN_COUNT] = {CELLS(GPU_CELLS(gap->gpu), number, gap->begin_ns,
                                                       gap->end_ns, work, gap->pid, gap->tid)};
            write_csv_rows(result, row, gap->causes, gap->rank);
            continue;
        }
        RESULT_ROW(result, GPU_CELLS(gap->gpu), gap->begin_ns, gap->end_ns,
                   idle_unix_ns(node, gap->begin_ns), idle_unix_ns(node, gap->end_ns),
                   gap->end_ns - gap->begin_ns, work,
                   channel_names[gap->is_copy ? CHANNEL_memory_copy : CHANNEL_kernel_dispatch],
                   gap->call, gap->pid, gap->tid, cell_of_id(gap->rank));
        nest_causes(result, gap->causes);
    }
    return status;
}

static void write_nodes(struct result *result, const GPtrArray *nodes)
{
    static const struct result_column columns[] = {
        {"node", NULL, COLUMN_TEXT},   {"system", NULL, COLUMN_TEXT},
        {"shift_ns", NULL, COLUMN_ID}, {"shift_basis", NULL, COLUMN_TEXT},
        {"source", NULL, COLUMN_TEXT},
    };
    RESULT_SECTION(result, "nodes", columns);
    for (unsigned i = 0; i < nodes->len; i++) {
        const struct idle_node *node = nodes->pdata[i];
        RESULT_ROW(result, node->node->name, CELL_IF(node->source, node->source->clock.path),
                   node->clock.shift.ns, shift_wordings[node->clock.shift.basis].key,
                   CELL_IF(node->source, source_kind_keys[node->source->kind]));
    }
    result_end(result);
}

int idle_write(struct result *result, struct idle *idle, const struct driver *driver,
               bool shows_all, struct error *error)
{
    if (result_is_text(result))
        return idle_write_text(result, idle, driver, shows_all, error);
    const GPtrArray *nodes = idle_nodes(idle);
    int status = 0;
    if (result_format(result) == OUTPUT_CSV) {
        RESULT_SECTION(result, NULL, csv_columns);
        for (unsigned i = 0; status == 0 && i < nodes->len; i++) {
            status = write_gpus(result, idle, nodes->pdata[i], error);
            status = status < 0 ? -1 : write_gaps(result, idle, nodes->pdata[i], error);
        }
    } else {
        write_nodes(result, nodes);
        RESULT_SECTION(result, "gpus", gpu_columns);
        for (unsigned i = 0; status == 0 && i < nodes->len; i++)
            status = write_gpus(result, idle, nodes->pdata[i], error);
        result_end(result);
        RESULT_SECTION(result, "gaps", gap_columns);
        for (unsigned i = 0; status == 0 && i < nodes->len; i++)
            status = write_gaps(result, idle, nodes->pdata[i], error);
    }
    result_end(result);
    return status;
}
