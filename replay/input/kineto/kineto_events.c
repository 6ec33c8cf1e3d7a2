/*
 * An event on a thread is stored at once. One on a GPU has the GPU and the stream in place of its
 * process and thread, so it is deferred until it can be joined to its launch by "correlation".
 */
#include "replay/input/kineto/kineto_events.h"

#include <inttypes.h>

#include "replay/base/hash.h"
#include "replay/input/event_writer.h"
#include "replay/input/json_stream.h"
#include "replay/input/kineto/kineto_collective.h"
#include "replay/input/name_inference.h"

#define TABLE "traceEvents"

enum {
    NS_DECIMALS = 3, /* Times are in microseconds. */
    DEVICES_MAX = 256,
    /* The spaces of link keys. Nothing is linked in the second. */
    BY_CORRELATION = 0,
    UNLINKED,
};

enum kineto_kind {
    KINETO_MARKER,
    KINETO_FRAME,
    KINETO_CALL,
    KINETO_KERNEL,
    KINETO_COPY,
    KINETO_ON_GPU,    /* On a stream's row, but no work. */
    KINETO_NO_THREAD, /* The profiler's own. */
    KINETO_OTHER,
};

/* The names with capitals are those of 2021. */
static const struct kineto_category {
    const char *name;
    enum kineto_kind kind;
} categories[] = {
    {"python_function", KINETO_FRAME},
    {"cpu_op", KINETO_MARKER},
    {"cuda_runtime", KINETO_CALL},
    {"kernel", KINETO_KERNEL},
    {"cuda_driver", KINETO_CALL},
    {"user_annotation", KINETO_MARKER},
    {"gpu_memcpy", KINETO_COPY},
    {"gpu_memset", KINETO_COPY},
    {"gpu_user_annotation", KINETO_ON_GPU},
    {"cuda_sync", KINETO_ON_GPU},
    {"cuda_event", KINETO_ON_GPU},
    {"cuda_profiler_range", KINETO_ON_GPU},
    {"overhead", KINETO_NO_THREAD},
    {"Trace", KINETO_NO_THREAD},
    {"Operator", KINETO_MARKER},
    {"Runtime", KINETO_CALL},
    {"Kernel", KINETO_KERNEL},
    {"Memcpy", KINETO_COPY},
    {"Memset", KINETO_COPY},
};

/* The members of one element. Those that it lacks are NULL, or empty for the first three. */
struct kineto_row {
    const struct json_node *phase, *category, *name, *pid, *tid, *ts, *dur, *args;
    int64_t start, end;
};

/* What a call knows about the work that it launches. */
struct kineto_launch {
    int64_t tid;
    int32_t pid;
    bool counts_work_items; /* Otherwise its grid counts workgroups. */
    uint32_t shared_bytes;
    uint64_t grid[3], block[3];
    uint64_t size, source, target;
};

/* This is attached to the first kernel of each name. */
struct kineto_symbol {
    uint32_t registers;
    char name[EVENT_WRITER_LINK_MAX - sizeof(uint32_t)];
};

struct kineto_loader {
    struct event_writer *writer;
    int64_t base_ns;
    int64_t rows;           /* So far. An event's id is its position in the list, from 1. */
    int32_t pid;            /* Of the first event on a thread. */
    GHashTable *kernel_ids; /* From the hash of a name. */
    GPtrArray *device_names;
    char version[32];
    struct kineto_symbol symbol;
};

static enum kineto_kind kind_of(const char *category)
{
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
        if (*category == *categories[i].name && g_str_equal(category, categories[i].name))
            return categories[i].kind;
    }
    return KINETO_OTHER;
}

bool kineto_is_own_event(const struct json_node *element)
{
    const char *category = json_node_text(element, "cat");
    const struct json_node *args = json_node_get(element, "args");
    enum kineto_kind kind = kind_of(category);
    /* Other tools use the categories that are single words too. */
    return kind != KINETO_OTHER && !json_node_get(args, "correlation_id") &&
           (strchr(category, '_') || json_node_get(args, "correlation") ||
            json_node_get(args, "External id"));
}

static struct kineto_row read_row(const struct json_node *element)
{
    static const struct json_node empty = {"", "", .nodes = 1};
    struct kineto_row row = {&empty, &empty, .name = &empty};
    JSON_NODE_FOR_EACH(member, element)
    {
        const struct json_node **slot = json_node_has_key(member, "ph")     ? &row.phase
                                        : json_node_has_key(member, "cat")  ? &row.category
                                        : json_node_has_key(member, "name") ? &row.name
                                        : json_node_has_key(member, "pid")  ? &row.pid
                                        : json_node_has_key(member, "tid")  ? &row.tid
                                        : json_node_has_key(member, "ts")   ? &row.ts
                                        : json_node_has_key(member, "dur")  ? &row.dur
                                        : json_node_has_key(member, "args") ? &row.args
                                                                            : NULL;
        if (slot)
            *slot = member;
    }
    return row;
}

static int32_t small_id(int64_t id)
{
    return id >= 0 && id <= INT32_MAX ? (int32_t)id : EVENT_UNKNOWN;
}

static void add_args(struct event_writer *writer, const struct kineto_row *row)
{
    if (!event_writer_wants_args(writer))
        return;
    JSON_NODE_FOR_EACH(argument, row->args)
    json_node_append(event_writer_argument(writer, argument->key), argument);
}

static struct event *begin(struct kineto_loader *loader, enum event_type type,
                           const struct kineto_row *row)
{
    struct event_writer *writer = loader->writer;
    struct event *event = event_writer_begin(writer, type, row->start, row->end);
    event->id = (uint64_t)loader->rows;
    event->name = event_writer_name(writer, row->name->text, row->name->size);
    event->category = event_writer_name(writer, row->category->text, row->category->size);
    add_args(writer, row);
    return event;
}

/* Holds back an event that names no process, until the pid of the run is known. */
static int defer_unlinked(struct event_writer *writer)
{
    return event_writer_defer(writer, (struct link_key){UNLINKED, 0}, NULL, 0);
}

/* Kineto writes 0 for a thread that it does not know. */
static int store_on_thread(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event *event = &loader->writer->event;
    int64_t pid = json_node_scaled(row->pid, 0, 0);
    int64_t tid = json_node_scaled(row->tid, 0, 0);
    event->tid = tid ? tid : EVENT_UNKNOWN;
    if (small_id(pid) <= 0)
        return defer_unlinked(loader->writer);
    event->pid = (int32_t)pid;
    if (loader->pid == EVENT_UNKNOWN)
        loader->pid = event->pid;
    return event_writer_store(loader->writer);
}

static int take_call(struct kineto_loader *loader, const struct kineto_row *row)
{
    const char *name = row->name->text;
    enum channel channel = infer_library(name)->channel;
    struct event *event = begin(
        loader, event_start_in(channel == CHANNEL_region ? CHANNEL_hip_runtime : channel), row);
    event->correlation_id = json_node_count(row->args, "correlation");
    if (store_on_thread(loader, row) < 0)
        return -1;
    if (!event->correlation_id)
        return 0;
    struct kineto_launch launch = {
        .tid = event->tid,
        .pid = event->pid,
        .counts_work_items = g_str_equal(name, "hipExtModuleLaunchKernel") ||
                             g_str_equal(name, "hipHccModuleLaunchKernel"),
        .shared_bytes = (uint32_t)json_node_count(row->args, "shared memory"),
        .size = json_node_count(row->args, json_node_get(row->args, "bytes") ? "bytes" : "size"),
        .source = (uint64_t)json_node_number(row->args, "src", 0),
        .target = (uint64_t)json_node_number(row->args, "dst", 0),
    };
    json_node_triple(json_node_get(row->args, "grid"), launch.grid);
    json_node_triple(json_node_get(row->args, "block"), launch.block);
    return event_writer_link(loader->writer,
                             (struct link_key){BY_CORRELATION, event->correlation_id}, &launch,
                             sizeof launch);
}

static int32_t device_of(const struct kineto_row *row)
{
    return small_id(
        json_node_number(row->args, "device", json_node_scaled(row->pid, 0, EVENT_UNKNOWN)));
}

static int64_t stream_of(const struct kineto_row *row)
{
    return json_node_number(row->args, "stream", json_node_scaled(row->tid, 0, EVENT_UNKNOWN));
}

/* Where there is no "hsa_queue", the stream's number is the queue's. */
static int64_t queue_of(const struct kineto_row *row)
{
    return json_node_number(row->args, "hsa_queue", stream_of(row));
}

static struct event *begin_work(struct kineto_loader *loader, enum event_type type,
                                const struct kineto_row *row)
{
    struct event *event = begin(loader, type, row);
    event->agent = device_of(row);
    event->stream_id = stream_of(row);
    event->queue_id = queue_of(row);
    event->correlation_id = event->parent_id = json_node_count(row->args, "correlation");
    return event;
}

/* Kernels are numbered by name, from 1. Returns the size of `symbol` if this one is new, else 0. */
static size_t number_kernel(struct kineto_loader *loader, const struct kineto_row *row)
{
    void *hash = GSIZE_TO_POINTER(hash_bytes(0, row->name->text, row->name->size));
    unsigned id = GPOINTER_TO_UINT(g_hash_table_lookup(loader->kernel_ids, hash));
    unsigned count = g_hash_table_size(loader->kernel_ids);
    loader->writer->event.kernel_id = id ? (int64_t)id : EVENT_UNKNOWN;
    if (id || count == EVENT_WRITER_SYMBOLS_MAX || row->name->size > sizeof loader->symbol.name)
        return 0;
    g_hash_table_insert(loader->kernel_ids, hash, GUINT_TO_POINTER(count + 1));
    loader->writer->event.kernel_id = count + 1;
    loader->symbol.registers = (uint32_t)json_node_count(row->args, "registers per thread");
    memcpy(loader->symbol.name, row->name->text, row->name->size);
    return offsetof(struct kineto_symbol, name) + row->name->size;
}

/* The grid stays as it is recorded until the launch shows what it counts. */
static int take_kernel(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event *event = begin_work(loader, EVENT_rocm_gpu_kernel_dispatch_start, row);
    uint64_t grid[3];
    uint64_t block[3];
    json_node_triple(json_node_get(row->args, "grid"), grid);
    json_node_triple(json_node_get(row->args, "block"), block);
    event_set_launch_size(event, grid, block);
    event->dispatch_id = loader->rows;
    event->group_segment_size = (uint32_t)json_node_count(row->args, "shared memory");

    struct collective_args collective;
    char text[EVENT_NAME_MAX + 1];
    if (kineto_collective_read(row->args, &collective)) {
        collective_args_format(text, &collective);
        event->collective = text;
    }
    size_t symbol_size = number_kernel(loader, row);
    int status =
        event_writer_defer(loader->writer, (struct link_key){BY_CORRELATION, event->correlation_id},
                           &loader->symbol, symbol_size);
    event->collective = "";
    return status;
}

static int take_copy(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event *event = begin_work(loader, EVENT_rocm_gpu_memory_copy_start, row);
    event->size = json_node_count(row->args, "bytes");
    infer_set_ends(event, infer_direction(event->name));
    return event_writer_defer(loader->writer,
                              (struct link_key){BY_CORRELATION, event->correlation_id}, NULL, 0);
}

/* Takes an event that uses neither a GPU's time nor a thread's. */
static int take_threadless(struct kineto_loader *loader, const struct kineto_row *row,
                           enum event_type type, bool is_on_gpu)
{
    struct event_writer *writer = loader->writer;
    begin(loader, type, row);
    if (is_on_gpu) {
        g_string_append_printf(event_writer_argument(writer, "agent"), "%d", device_of(row));
        g_string_append_printf(event_writer_argument(writer, "queue_id"), "%" PRId64,
                               queue_of(row));
    }
    return defer_unlinked(writer);
}

/* PyTorch's allocator gives a block to a tensor, or with negative bytes takes it back. */
static int take_memory(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event *event = begin(loader, EVENT_rocm_memory_memory_allocation_start, row);
    int64_t bytes = json_node_number(row->args, "Bytes", 0);
    bool is_on_host = json_node_number(row->args, "Device Type", 0) == 0;
    event->name = event->operation =
        event_writer_string(loader->writer, bytes < 0 ? "FREE" : "ALLOC");
    event->level = "FRAMEWORK";
    event->agent =
        is_on_host ? 0 : small_id(json_node_number(row->args, "Device Id", EVENT_UNKNOWN));
    event->agent_type = is_on_host ? "CPU" : "GPU";
    event->address = (uint64_t)json_node_number(row->args, "Addr", 0);
    event->size = (uint64_t)MAX(bytes, 0);
    return store_on_thread(loader, row);
}

/* Each number among the arguments is one value. */
static int take_counters(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event_writer *writer = loader->writer;
    unsigned values = 0;
    JSON_NODE_FOR_EACH(value, row->args)
    {
        if (value->kind != JSON_NODE_NUMBER)
            continue;
        g_autofree char *name =
            g_strjoin(*value->key ? "." : "", row->name->text, value->key, NULL);
        struct event *event =
            event_writer_begin(writer, EVENT_rocm_metric_counter, row->start, row->start);
        event->id = (uint64_t)loader->rows;
        event->name = event_writer_string(writer, name);
        event->value = g_ascii_strtod(value->text, NULL);
        values++;
        if (defer_unlinked(writer) < 0)
            return -1;
    }
    return values ? 0 : event_writer_reject(writer, TABLE, REJECTED_no_value, loader->rows);
}

static void take_label(struct kineto_loader *loader, const struct kineto_row *row)
{
    struct event_writer *writer = loader->writer;
    bool is_thread = g_str_equal(row->name->text, "thread_name");
    if (!is_thread && !g_str_equal(row->name->text, "process_name"))
        return;
    struct event *event = event_writer_begin(
        writer, is_thread ? EVENT_rocm_info_thread : EVENT_rocm_info_process, 0, 0);
    event->pid = small_id(json_node_scaled(row->pid, 0, EVENT_UNKNOWN));
    event->tid = json_node_scaled(row->tid, 0, EVENT_UNKNOWN);
    *(is_thread ? &event->name : &event->command) =
        event_writer_string(writer, json_node_text(row->args, "name"));
    event_writer_describe(writer);
}

static int take_timed(struct kineto_loader *loader, const struct kineto_row *row, bool is_instant)
{
    enum kineto_kind kind = kind_of(row->category->text);
    if (is_instant && g_str_equal(row->name->text, "[memory]"))
        return take_memory(loader, row);
    if (!is_instant && kind == KINETO_CALL)
        return take_call(loader, row);
    if (!is_instant && kind == KINETO_KERNEL)
        return take_kernel(loader, row);
    if (!is_instant && kind == KINETO_COPY)
        return take_copy(loader, row);

    enum event_type type = event_start_in(kind == KINETO_MARKER  ? CHANNEL_marker
                                          : kind == KINETO_FRAME ? CHANNEL_python
                                                                 : CHANNEL_region);
    type = is_instant ? event_instant_of(type) : type;
    if (kind > KINETO_CALL && kind < KINETO_OTHER)
        return take_threadless(loader, row, type, kind != KINETO_NO_THREAD);
    begin(loader, type, row);
    return store_on_thread(loader, row);
}

static int take_element(void *context, const struct json_node *element,
                        const char *path G_GNUC_UNUSED)
{
    struct kineto_loader *loader = context;
    struct kineto_row row = read_row(element);
    int phase = row.phase->size == 1 ? (unsigned char)*row.phase->text : '?';
    loader->rows++;
    if (phase == 's' || phase == 'f' || phase == 't' || phase == 'M') {
        loader->writer->stats->remarks[REMARK_viewer_row]++;
        if (phase == 'M')
            take_label(loader, &row);
        return 0;
    }
    if (phase != 'X' && phase != 'i' && phase != 'I' && phase != 'C')
        return event_writer_reject(loader->writer, TABLE, REJECTED_unknown_kind, loader->rows);

    int64_t start = json_node_scaled(row.ts, NS_DECIMALS, 0);
    int64_t duration = phase == 'X' ? json_node_scaled(row.dur, NS_DECIMALS, INT64_MAX) : 0;
    row.start = start > 0 && start < TIME_LIMIT_NS ? start + loader->base_ns : 0;
    if (__builtin_add_overflow(row.start, duration, &row.end))
        row.end = 0;
    if (!times_are_sound(row.start, row.end))
        return event_writer_reject(loader->writer, TABLE, times_flaw(row.start, row.end),
                                   loader->rows);
    return phase == 'C' ? take_counters(loader, &row) : take_timed(loader, &row, phase != 'X');
}

static int take_device(void *context, const struct json_node *device,
                       const char *path G_GNUC_UNUSED)
{
    struct kineto_loader *loader = context;
    if (loader->device_names->len < DEVICES_MAX)
        g_ptr_array_add(loader->device_names, g_strdup(event_writer_string(
                                                  loader->writer, json_node_text(device, "name"))));
    return 0;
}

static int take_version(void *context, const struct json_node *version,
                        const char *path G_GNUC_UNUSED)
{
    struct kineto_loader *loader = context;
    g_snprintf(loader->version, sizeof loader->version, "%" PRId64,
               json_node_scaled(version, 0, 0));
    return 0;
}

/* AMD's devices are numbered in another way than that list, so it helps only if all are alike. */
static void describe_device(struct kineto_loader *loader, int32_t agent)
{
    const GPtrArray *names = loader->device_names;
    for (unsigned i = 1; i < names->len; i++) {
        if (!g_str_equal(names->pdata[i], names->pdata[0]))
            return;
    }
    struct event *event = event_writer_begin(loader->writer, EVENT_rocm_info_agent, 0, 0);
    event->agent = agent;
    event->agent_type = "GPU";
    event->product_name = names->len ? names->pdata[0] : "";
    event_writer_describe(loader->writer);
}

static void complete_kernel(struct event *kernel, const struct kineto_launch *launch)
{
    if (!kernel->workgroup_size_x)
        event_set_launch_size(kernel, launch->grid, launch->block);
    if (!kernel->group_segment_size)
        kernel->group_segment_size = launch->shared_bytes;
    if (!launch->counts_work_items) {
        kernel->grid_size_x *= kernel->workgroup_size_x;
        kernel->grid_size_y *= kernel->workgroup_size_y;
        kernel->grid_size_z *= kernel->workgroup_size_z;
    }
}

static int complete(void *context, const void *link, const void *attachment)
{
    static const struct kineto_launch no_launch = {.tid = EVENT_UNKNOWN, .pid = EVENT_UNKNOWN};
    struct kineto_loader *loader = context;
    const struct kineto_launch *launch = link ? link : &no_launch;
    const struct kineto_symbol *symbol = attachment;
    struct event *event = &loader->writer->event;
    event->pid = launch->pid == EVENT_UNKNOWN ? loader->pid : launch->pid;
    if (link)
        event->tid = launch->tid;
    if (event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        complete_kernel(event, launch);
    } else if (event->type == EVENT_rocm_gpu_memory_copy_start) {
        event->size = event->size ? event->size : launch->size;
        event->src_address = launch->source;
        event->dst_address = launch->target;
    }
    if (event_writer_store(loader->writer) < 0)
        return -1;
    if (!symbol)
        return 0;
    struct event kernel = *event;
    event = event_writer_begin(loader->writer, EVENT_rocm_info_kernel_symbol, 0, 0);
    event->pid = kernel.pid;
    event->kernel_id = kernel.kernel_id;
    event->arch_vgpr_count = symbol->registers;
    event->group_segment_size = kernel.group_segment_size;
    return event_writer_store_symbol(loader->writer, symbol->name, "");
}

static int finish(struct kineto_loader *loader, const struct origin *origin)
{
    struct event_writer *writer = loader->writer;
    if (event_writer_join(writer, complete, loader) < 0)
        return -1;
    for (int32_t agent = 0; agent < DEVICES_MAX; agent++)
        describe_device(loader, agent);
    if (origin->names_host) {
        event_writer_begin(writer, EVENT_rocm_info_node, 0, 0)->hostname = origin->hostname;
        if (event_writer_store(writer) < 0)
            return -1;
    }
    return event_writer_finish(writer, "Kineto", loader->version);
}

int kineto_load(const char *path, const struct origin *origin, const struct load *load,
                struct error *error)
{
    static const struct json_route routes[] = {
        {"/traceEvents/#", take_element, false},
        {"/#", take_element, false},
        {"/deviceProperties/#", take_device, false},
        {"/schemaVersion", take_version, false},
        {0},
    };
    g_autoptr(GHashTable) kernel_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) device_names = g_ptr_array_new_with_free_func(g_free);
    g_autofree struct kineto_loader *loader = g_new0(struct kineto_loader, 1);
    loader->writer = event_writer_create(load, error);
    loader->base_ns = origin->time_base_ns;
    loader->pid = EVENT_UNKNOWN;
    loader->kernel_ids = kernel_ids;
    loader->device_names = device_names;

    /* Kineto does not escape the quotes in a name, so a sound file can hold an invalid element. */
    struct json_request request = {routes, loader, loader->writer->stats,
                                   TABLE,  "ph",   .resume_prefix = "{\"traceEvents\":["};
    progress_begin(load->progress, "reading", origin->size_bytes);
    int status = json_stream_file(&request, path, load->progress, error);
    if (status == 0)
        status = finish(loader, origin);
    event_writer_destroy(loader->writer);
    return status;
}
