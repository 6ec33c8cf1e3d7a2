#include "replay/analysis/idle/gaps.h"

struct copy {
    uint64_t end_ns;
    uint32_t name;
};

static void gpu_free(void *item)
{
    struct gpu *gpu = item;
    cause_sums_destroy(gpu->sums);
    g_array_unref(gpu->copies);
    g_free(gpu);
}

static void gap_free(void *item)
{
    struct gap *gap = item;
    cause_sums_destroy(gap->sums);
    g_free((char *)gap->result.work);
    g_free(gap);
}

void gaps_init(struct gaps *gaps, struct notes *notes)
{
    *gaps = (struct gaps){
        .notes = notes,
        .gpus = g_ptr_array_new_with_free_func(gpu_free),
        .longest = g_sequence_new(gap_free),
        .devices = devices_create(),
    };
}

void gaps_clear(struct gaps *gaps)
{
    g_ptr_array_unref(gaps->gpus);
    g_sequence_free(gaps->longest);
    devices_destroy(gaps->devices);
}

static struct gpu *gpu_of(struct gaps *gaps, const struct event *work, int32_t agent)
{
    const struct device *device = devices_find(gaps->devices, work->run, agent);
    if (device->index < gaps->gpus->len)
        return gaps->gpus->pdata[device->index];

    struct filter *filter = gaps->notes->settings.filter;
    struct gpu *gpu = g_new(struct gpu, 1);
    *gpu = (struct gpu){
        .result = {agent, device->absolute_index, device->name, .work = {work->time, work->time}},
        .sums = cause_sums_create(),
        .number = device->index,
        .is_chosen = !filter || filter_keeps_id(filter, FILTER_agent, agent),
        .at_ns = work->time,
        .copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
    };
    g_ptr_array_add(gaps->gpus, gpu);
    return gpu;
}

static uint64_t cut(const struct gaps *gaps, uint64_t time_ns)
{
    const struct window *window = &gaps->notes->settings.window;
    return MAX(MIN(time_ns, window->last_ns), window->first_ns);
}

/* The next part of the GPU's gap, which this opens if there is none. */
static struct note take_part(struct gaps *gaps, struct gpu *gpu, enum note_type type,
                             uint64_t end_ns)
{
    if (!gpu->gap) {
        gpu->gap = ++gaps->serial;
        gpu->gap_ns = gpu->at_ns;
    }
    struct note note = {type, cut(gaps, gpu->at_ns), cut(gaps, end_ns), .gpu = gpu->number,
                        .gap = gpu->gap};
    gpu->at_ns = end_ns;
    return note;
}

/* Of copies that overlap, the one that started first gets the time. */
static int pass_copies(struct gaps *gaps, struct gpu *gpu, uint64_t until_ns, struct error *error)
{
    while (gpu->copies->len > 0) {
        const struct copy *copy = &g_array_index(gpu->copies, struct copy, 0);
        if (MIN(copy->end_ns, until_ns) > gpu->at_ns) {
            struct note note = take_part(gaps, gpu, NOTE_copy, MIN(copy->end_ns, until_ns));
            note.name = copy->name;
            if (note.end_ns > note.begin_ns && notes_add(gaps->notes, &note, error) < 0)
                return -1;
        }
        if (copy->end_ns > gpu->at_ns)
            break;
        g_array_remove_index(gpu->copies, 0);
    }
    return 0;
}

static int longest_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct idle_gap *a = left;
    const struct idle_gap *b = right;
    if (a->end_ns - a->begin_ns != b->end_ns - b->begin_ns)
        return a->end_ns - a->begin_ns > b->end_ns - b->begin_ns ? -1 : 1;
    if (a->begin_ns != b->begin_ns)
        return a->begin_ns < b->begin_ns ? -1 : 1;
    return (a->gpu->agent > b->gpu->agent) - (a->gpu->agent < b->gpu->agent);
}

static void rank(struct gaps *gaps, struct gpu *gpu, const struct note *whole,
                 const struct event *work)
{
    unsigned top = gaps->notes->settings.top;
    if (top == 0 || whole->end_ns - whole->begin_ns < gaps->least_ns)
        return;
    struct gap *gap = g_new0(struct gap, 1);
    gap->serial = whole->gap;
    gap->result = (struct idle_gap){
        .gpu = &gpu->result,
        .begin_ns = whole->begin_ns,
        .end_ns = whole->end_ns,
        .work = g_strdup(work->name),
        .is_copy = work->type == EVENT_rocm_gpu_memory_copy_start,
        .pid = work->pid,
        .tid = work->tid,
    };
    g_sequence_insert_sorted(gaps->longest, gap, longest_first, NULL);
    if ((unsigned)g_sequence_get_length(gaps->longest) <= top)
        return;
    GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(gaps->longest));
    gap = g_sequence_get(last);
    gaps->least_ns = gap->result.end_ns - gap->result.begin_ns;
    g_sequence_remove(last);
}

static bool is_chosen(struct filter *filter, const struct gpu *gpu, const struct event *work)
{
    if (!filter || !filter->drops_rows)
        return true;
    struct event probe = *work;
    probe.agent = gpu->result.agent;
    probe.duration = gpu->at_ns - gpu->gap_ns;
    bool has_fields = filter_keeps_fields(filter, &probe);
    return filter_keeps_name(filter, work->name) && has_fields;
}

/* Notes the lull before `work`, and with `ends_gap` closes the gap. */
static int end_lull(struct gaps *gaps, struct gpu *gpu, const struct event *work, bool ends_gap,
                    struct error *error)
{
    if (work->time <= gpu->at_ns && !(ends_gap && gpu->gap))
        return 0;
    struct note lull = take_part(gaps, gpu, NOTE_lull, MAX(work->time, gpu->at_ns));
    if (!ends_gap)
        return lull.end_ns > lull.begin_ns ? notes_add_lull(gaps->notes, work, &lull, error) : 0;

    struct note whole = {NOTE_filtered, cut(gaps, gpu->gap_ns), lull.end_ns, .gpu = lull.gpu,
                         .gap = lull.gap};
    gpu->gap = 0;
    if (whole.end_ns == whole.begin_ns)
        return 0;
    gpu->result.gaps++;
    gpu->result.idle_ns += whole.end_ns - whole.begin_ns;
    if (!is_chosen(gaps->notes->settings.filter, gpu, work))
        return notes_add(gaps->notes, &whole, error);
    rank(gaps, gpu, &whole, work);
    lull.ends_gap = true;
    return notes_add_lull(gaps->notes, work, &lull, error);
}

static void start_copy(struct gaps *gaps, struct gpu *gpu, const struct event *work)
{
    struct copy copy = {event_last_ns(work), notes_name(gaps->notes, work->name)};
    g_array_append_val(gpu->copies, copy);
    gpu->last_copy = *work;
    gpu->last_copy.name = gaps->notes->names->pdata[copy.name];
    gpu->last_copy.src_agent = EVENT_UNKNOWN;
}

static int add_to(struct gaps *gaps, int32_t agent, const struct event *work, struct error *error)
{
    struct gpu *gpu = gpu_of(gaps, work, agent);
    bool is_kernel = work->type == EVENT_rocm_gpu_kernel_dispatch_start;
    uint64_t end_ns = event_last_ns(work);
    if (!gpu->is_chosen)
        return 0;
    if (pass_copies(gaps, gpu, work->time, error) < 0 ||
        end_lull(gaps, gpu, work, is_kernel, error) < 0)
        return -1;
    if (is_kernel && end_ns > gpu->at_ns) {
        gpu->result.busy_ns += cut(gaps, end_ns) - cut(gaps, gpu->at_ns);
        gpu->at_ns = end_ns;
    } else if (!is_kernel && end_ns >= gpu->result.work.last_ns) {
        start_copy(gaps, gpu, work);
    }
    gpu->result.work.last_ns = MAX(gpu->result.work.last_ns, end_ns);
    return 0;
}

int gaps_add_work(struct gaps *gaps, const struct event *work, struct error *error)
{
    if (work->type == EVENT_rocm_gpu_kernel_dispatch_start)
        return add_to(gaps, work->agent, work, error);
    if (work->agent != EVENT_UNKNOWN && add_to(gaps, work->agent, work, error) < 0)
        return -1;
    bool has_peer = work->src_agent != work->agent && work->src_agent != EVENT_UNKNOWN &&
                    g_str_equal(work->src_agent_type, "GPU");
    return has_peer ? add_to(gaps, work->src_agent, work, error) : 0;
}

int gaps_finish(struct gaps *gaps, struct error *error)
{
    for (unsigned i = 0; i < gaps->gpus->len; i++) {
        struct gpu *gpu = gaps->gpus->pdata[i];
        struct idle_gpu *result = &gpu->result;
        if (pass_copies(gaps, gpu, UINT64_MAX, error) < 0 ||
            (gpu->gap && end_lull(gaps, gpu, &gpu->last_copy, true, error) < 0))
            return -1;
        result->span =
            (struct window){cut(gaps, result->work.first_ns), cut(gaps, result->work.last_ns)};
        gpu->is_chosen &= window_meets(&gaps->notes->settings.window, result->work.first_ns,
                                       result->work.last_ns);
    }
    return 0;
}
