#include "replay/analysis/data_checks.h"

#include <inttypes.h>

#include "replay/base/label.h"
#include "replay/base/numbers.h"
#include "replay/model/entity_key.h"

enum {
    /* Timestamps can be a little off, so one short kernel may seem to end within the one before. */
    COVERED_KERNELS_MIN = 2,
    LIVE_ADDRESSES_MAX = 1 << 16,
};

/* The kernel of a stream that ends last so far. */
struct stream_front {
    struct entity_key key;
    uint64_t start_ns, end_ns, correlation_id;
    int32_t agent;
    uint64_t covered; /* How many later kernels of the stream ran wholly within it. */
};

struct allocated_address {
    struct entity_key key;
    uint64_t count; /* Its allocations, less its frees. */
};

struct run_extent {
    struct window window;
    bool has_kernels;
};

struct data_checks {
    uint32_t whole_channels;
    GHashTable *streams, *addresses;
    struct stream_front *latest_stream;
    struct stream_front worst; /* The kernel that covers most. */
    uint64_t overlong_kernels;
    uint32_t first_run, run_count; /* The numbers of the node's runs lie in this range. */
    struct run_extent runs[];
};

void node_view_warn(const struct node_view *view, const char *key, const char *format, ...)
{
    if (!view->warnings)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *named = g_strdup_printf("on %s, %s", view->node->name, text);
    struct data_warning warning = {key, g_intern_string(view->node->name),
                                   g_intern_string(view->node_count > 1 ? named : text)};
    /* A command that reads its inputs twice finds the same things twice. */
    for (unsigned i = 0; i < view->warnings->len; i++) {
        if (g_array_index(view->warnings, struct data_warning, i).message == warning.message)
            return;
    }
    g_array_append_val(view->warnings, warning);
}

struct data_checks *data_checks_create(const struct node *node, uint32_t whole_channels)
{
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (unsigned i = 0; i < node->runs->len; i++) {
        first = MIN(first, ((const struct run *)node->runs->pdata[i])->number);
        last = MAX(last, ((const struct run *)node->runs->pdata[i])->number);
    }
    uint32_t count = last - first + 1;
    struct data_checks *checks = g_malloc0(sizeof *checks + count * sizeof *checks->runs);
    checks->whole_channels = whole_channels;
    checks->streams = entity_table_new(g_free);
    checks->addresses = entity_table_new(g_free);
    checks->first_run = first;
    checks->run_count = count;
    return checks;
}

void data_checks_destroy(struct data_checks *checks)
{
    g_hash_table_destroy(checks->streams);
    g_hash_table_destroy(checks->addresses);
    g_free(checks);
}

/* A stream runs its kernels one after another. Only those of one graph launch may overlap. */
static void add_kernel(struct data_checks *checks, const struct event *kernel)
{
    if (kernel->stream_id == EVENT_UNKNOWN)
        return;
    struct entity_key key = {kernel->run, kernel->pid, (int32_t)kernel->queue_id, kernel->agent,
                             kernel->stream_id};
    struct stream_front *front = checks->latest_stream;
    if (!front || front->key.number != key.number || front->key.kind != key.kind ||
        front->key.agent != key.agent || front->key.run != key.run || front->key.pid != key.pid)
        front = checks->latest_stream = entity_table_get(checks->streams, &key, sizeof *front);
    uint64_t end_ns = event_last_ns(kernel);
    if (end_ns > front->end_ns) {
        *front =
            (struct stream_front){key, kernel->time, end_ns, kernel->correlation_id, key.agent, 0};
    } else if (!kernel->correlation_id || kernel->correlation_id != front->correlation_id) {
        checks->overlong_kernels += ++front->covered == COVERED_KERNELS_MIN;
        if (front->covered > checks->worst.covered)
            checks->worst = *front;
    }
}

static void add_allocation(struct data_checks *checks, const struct event *start)
{
    struct entity_key key = {start->run, start->pid, (int32_t)g_str_hash(start->level), 0,
                             (int64_t)start->address};
    struct allocated_address *address = g_hash_table_lookup(checks->addresses, &key);
    if (g_str_equal(start->operation, "ALLOC")) {
        if (!address && start->address && g_hash_table_size(checks->addresses) < LIVE_ADDRESSES_MAX)
            address = entity_table_get(checks->addresses, &key, sizeof *address);
        if (address)
            address->count++;
    } else if (address && !g_str_equal(start->operation, "REALLOC") && --address->count == 0) {
        g_hash_table_remove(checks->addresses, &key);
    }
}

void data_checks_add(struct data_checks *checks, const struct event *event)
{
    if (event_classes[event->type].channel == CHANNEL_info)
        return;
    struct run_extent *run = &checks->runs[event->run - checks->first_run];
    window_widen(&run->window, event->time, event_last_ns(event));
    if (event->type == EVENT_rocm_gpu_kernel_dispatch_start) {
        run->has_kernels = true;
        add_kernel(checks, event);
    } else if (event->type == EVENT_rocm_memory_memory_allocation_start) {
        add_allocation(checks, event);
    }
}

static void warn_of_overlong_kernels(const struct data_checks *checks, const struct node_view *view)
{
    const struct stream_front *worst = &checks->worst;
    if (!checks->overlong_kernels)
        return;
    g_autofree char *others =
        checks->overlong_kernels > 1
            ? g_strdup_printf(" (kernels like it: %s)", label_count(checks->overlong_kernels).text)
            : g_strdup("");
    node_view_warn(view, "overlong_kernel",
                   "one kernel of %s on GPU %d, at %" PRIu64 " ns, covers %s later kernels of its "
                   "own stream%s: its end is probably wrong, and busy time too high",
                   label_duration(worst->end_ns - worst->start_ns).text, worst->agent,
                   worst->start_ns, label_count(worst->covered).text, others);
}

static void warn_of_missing_frees(const struct data_checks *checks, const struct node_view *view)
{
    uint64_t repeats = 0;
    GHashTableIter addresses;
    void *address;
    g_hash_table_iter_init(&addresses, checks->addresses);
    while (g_hash_table_iter_next(&addresses, &address, NULL))
        repeats += ((const struct allocated_address *)address)->count - 1;
    if (repeats && checks->whole_channels >> CHANNEL_memory_allocation & 1)
        node_view_warn(view, "missing_frees",
                       "frees were not recorded: %s returned an address that was still allocated",
                       label_many(repeats, "allocation").text);
}

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const struct run_extent *)left)->window.first_ns;
    uint64_t b = ((const struct run_extent *)right)->window.first_ns;
    return ORDER(a, b);
}

static void warn_of_successive_runs(struct data_checks *checks, const struct node_view *view)
{
    qsort(checks->runs, checks->run_count, sizeof *checks->runs, by_start);
    unsigned groups = 0;
    uint64_t until_ns = 0;
    for (const struct run_extent *run = checks->runs; run < checks->runs + checks->run_count;
         run++) {
        if (!run->has_kernels)
            continue;
        groups += run->window.first_ns > until_ns;
        until_ns = MAX(until_ns, run->window.last_ns);
    }
    if (groups > 1 && checks->whole_channels >> CHANNEL_hip_runtime & 1)
        node_view_warn(view, "successive_runs",
                       "the inputs are %u runs that followed each other, not ranks of one job: "
                       "the time between them counts as idle, so give one run at a time",
                       groups);
}

void data_checks_finish(struct data_checks *checks, const struct node_view *view)
{
    warn_of_overlong_kernels(checks, view);
    warn_of_missing_frees(checks, view);
    warn_of_successive_runs(checks, view);
}
