#include "replay/analysis/kernel_names.h"
#include "replay/cli/cmd_idle.h"
#include "replay/render/read_report.h"
#include "replay/render/table.h"

/* A CSV row has them all, and a cause in JSON those from CAUSE_COLUMN on. */
static const struct table_column columns[] = {
    {"node", NULL, COLUMN_TEXT},
    {"agent", NULL, COLUMN_ID},
    {"absolute_index", NULL, COLUMN_ID},
    {"gap", NULL, COLUMN_ID},
    {"begin_ns", NULL, COLUMN_ID},
    {"end_ns", NULL, COLUMN_ID},
    {"ended_by", NULL, COLUMN_TEXT},
    {"pid", NULL, COLUMN_ID},
    {"tid", NULL, COLUMN_ID},
    {"cause", NULL, COLUMN_TEXT},
    {"name", NULL, COLUMN_TEXT},
    {"marker", NULL, COLUMN_TEXT},
    {"state", NULL, COLUMN_TEXT},
    {"syscall", NULL, COLUMN_TEXT},
    {"by", NULL, COLUMN_TEXT},
    {"by_pid", NULL, COLUMN_ID},
    {"reason", NULL, COLUMN_TEXT},
    {"time_ns", NULL, COLUMN_DURATION},
};

enum {
    CAUSE_COLUMN = 9,
    COLUMN_TOTAL = G_N_ELEMENTS(columns),
};

/* Adds a row for each cause. `row` has the values before the cause's, and room for the rest. */
static void add_causes(struct table_rows *table, union table_value *row, unsigned first,
                       const GArray *causes)
{
    for (unsigned i = 0; i < causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(causes, struct idle_cause, i);
        const union table_value values[COLUMN_TOTAL - CAUSE_COLUMN] = {
            {idle_kind_keys[cause->kind]},
            {cause->name},
            {cause->marker},
            {cause->state ? idle_state_keys[cause->state] : NULL},
            {cause->syscall},
            {cause->by},
            {.number = cause->by_pid ? cause->by_pid : TABLE_NO_NUMBER},
            {cause->reason ? idle_reason_keys[cause->reason] : NULL},
            {.number = (int64_t)cause->ns},
        };
        memcpy(row + first, values, sizeof values);
        table_add(table, row);
    }
}

static void add_rows(struct table_rows *table, const struct idle_node *node,
                     const struct idle_gpu *gpu, const struct idle_gap *gap, unsigned rank)
{
    g_autofree char *work = gap ? kernel_name_whole(gap->work) : NULL;
    union table_value row[COLUMN_TOTAL] = {
        {node->node->name},
        {.number = gpu->agent},
        {.number = gpu->absolute_index},
        {.number = gap ? rank : TABLE_NO_NUMBER},
        {.number = (int64_t)(gap ? gap->begin_ns : gpu->span.first_ns)},
        {.number = (int64_t)(gap ? gap->end_ns : gpu->span.last_ns)},
        {work},
        {.number = gap ? gap->pid : TABLE_NO_NUMBER},
        {.number = gap ? gap->tid : TABLE_NO_NUMBER},
    };
    add_causes(table, row, CAUSE_COLUMN, gap ? gap->causes : gpu->causes);
}

void idle_print_csv(const struct reading *reading, const GArray *nodes)
{
    struct table_rows *table = table_create(columns, COLUMN_TOTAL);
    for (unsigned each = 0; each < nodes->len; each++) {
        const struct idle_node *node = &g_array_index(nodes, struct idle_node, each);
        for (unsigned i = 0; i < node->result->gpus->len; i++)
            add_rows(table, node, node->result->gpus->pdata[i], NULL, 0);
        for (unsigned i = 0; i < node->result->gaps->len; i++) {
            const struct idle_gap *gap = node->result->gaps->pdata[i];
            add_rows(table, node, gap->gpu, gap, i + 1);
        }
    }
    table_print_csv(table);
    table_destroy(table);
    read_report_warn(reading);
}

static void document_causes(json_object *object, const GArray *causes)
{
    union table_value row[COLUMN_TOTAL - CAUSE_COLUMN];
    struct table_rows *table = table_create(columns + CAUSE_COLUMN, G_N_ELEMENTS(row));
    add_causes(table, row, 0, causes);
    table_document(table, object, "causes");
    table_destroy(table);
}

static void document_text_or_null(json_object *object, const char *key, const char *text)
{
    if (text)
        document_text(object, key, text);
    else
        json_object_object_add(object, key, NULL);
}

static json_object *document_place(json_object *list, const struct idle_node *node,
                                   const struct idle_gpu *gpu, struct window time)
{
    json_object *entry = document_element(list);
    document_text(entry, "node", node->node->name);
    document_number(entry, "agent", gpu->agent);
    document_number(entry, "absolute_index", gpu->absolute_index);
    document_count(entry, "begin_ns", time.first_ns);
    document_count(entry, "end_ns", time.last_ns);
    return entry;
}

static void document_gpu(json_object *list, const struct idle_node *node,
                         const struct idle_gpu *gpu)
{
    json_object *entry = document_place(list, node, gpu, gpu->span);
    document_text_or_null(entry, "name", gpu->name);
    document_count(entry, "busy_ns", gpu->busy_ns);
    document_count(entry, "idle_ns", gpu->idle_ns);
    document_count(entry, "gap_count", gpu->gaps);
    json_object *totals = document_object(entry, "totals_ns");
    for (unsigned kind = 0; kind < IDLE_KIND_COUNT; kind++)
        document_count(totals, idle_kind_keys[kind], gpu->kind_ns[kind]);
    document_causes(entry, gpu->causes);
}

static void document_gap(json_object *list, const struct idle_node *node,
                         const struct idle_gap *gap)
{
    json_object *entry =
        document_place(list, node, gap->gpu, (struct window){gap->begin_ns, gap->end_ns});
    document_number(entry, "begin_unix_ns", idle_unix_ns(node, gap->begin_ns));
    document_number(entry, "end_unix_ns", idle_unix_ns(node, gap->end_ns));
    document_count(entry, "idle_ns", gap->end_ns - gap->begin_ns);
    g_autofree char *work = kernel_name_whole(gap->work);
    document_text(entry, "ended_by", work);
    document_text(entry, "channel",
                  channel_names[gap->is_copy ? CHANNEL_memory_copy : CHANNEL_kernel_dispatch]);
    document_text_or_null(entry, "launched_by", gap->call);
    document_number(entry, "pid", gap->pid);
    document_number(entry, "tid", gap->tid);
    document_causes(entry, gap->causes);
}

void idle_print_json(const struct reading *reading, const GArray *nodes)
{
    json_object *document = read_report_document(reading);
    json_object *clocks = document_array(document, "nodes");
    json_object *gpus = document_array(document, "gpus");
    json_object *gaps = document_array(document, "gaps");
    for (unsigned each = 0; each < nodes->len; each++) {
        const struct idle_node *node = &g_array_index(nodes, struct idle_node, each);
        json_object *entry = document_element(clocks);
        document_text(entry, "node", node->node->name);
        document_text_or_null(entry, "system", node->system ? node->system->clock.path : NULL);
        document_number(entry, "shift_ns", node->clock.shift.ns);
        document_text(entry, "shift_basis", shift_wordings[node->clock.shift.basis].key);
        for (unsigned i = 0; i < node->result->gpus->len; i++)
            document_gpu(gpus, node, node->result->gpus->pdata[i]);
        for (unsigned i = 0; i < node->result->gaps->len; i++)
            document_gap(gaps, node, node->result->gaps->pdata[i]);
    }
    document_print(document);
}
