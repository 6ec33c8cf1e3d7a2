#include "replay/analysis/occupancy.h"

#include <glib.h>
#include <string.h>

struct queued_work {
    uint64_t end_ns, label;
};

void occupancy_clear(struct occupancy *gpu)
{
    for (enum work_kind kind = 0; kind < WORK_nothing; kind++)
        g_free(gpu->queues[kind].items);
    *gpu = (struct occupancy){0};
}

/* Drops the work that has ended by `time_ns`, and returns the earliest of the rest, or NULL. */
static const struct queued_work *running_at(struct work_queue *queue, uint64_t time_ns)
{
    while (queue->first < queue->end && queue->items[queue->first].end_ns <= time_ns)
        queue->first++;
    return queue->first < queue->end ? &queue->items[queue->first] : NULL;
}

bool occupancy_next(struct occupancy *gpu, uint64_t until_ns, struct occupancy_span *span)
{
    if (!gpu->operations || gpu->at_ns >= until_ns)
        return false;
    *span = (struct occupancy_span){0, gpu->at_ns, until_ns, 0};
    for (; span->kind < WORK_nothing; span->kind++) {
        const struct queued_work *work = running_at(&gpu->queues[span->kind], gpu->at_ns);
        if (work) {
            span->end_ns = MIN(work->end_ns, until_ns);
            span->label = work->label;
            break;
        }
    }
    gpu->total_ns[span->kind] += span->end_ns - span->begin_ns;
    gpu->at_ns = span->end_ns;
    return true;
}

void occupancy_advance(struct occupancy *gpu, uint64_t until_ns)
{
    struct occupancy_span span;
    while (occupancy_next(gpu, until_ns, &span))
        continue;
}

static void enqueue(struct work_queue *queue, struct queued_work work)
{
    if (queue->end == queue->capacity) {
        size_t count = queue->end - queue->first;
        queue->capacity = MAX(queue->capacity, 2 * count + 16);
        queue->items = g_renew(struct queued_work, queue->items, queue->capacity);
        memmove(queue->items, queue->items + queue->first, count * sizeof work);
        queue->first = 0;
        queue->end = count;
    }
    queue->items[queue->end++] = work;
    queue->until_ns = work.end_ns;
}

uint64_t occupancy_add(struct occupancy *gpu, enum work_kind kind, uint64_t start_ns,
                       uint64_t end_ns, uint64_t label)
{
    occupancy_advance(gpu, start_ns);
    if (gpu->operations++ == 0)
        gpu->at_ns = gpu->work.first_ns = start_ns;
    gpu->work.last_ns = MAX(gpu->work.last_ns, end_ns);

    struct work_queue *queue = &gpu->queues[kind];
    uint64_t from_ns = MAX(start_ns, queue->until_ns);
    if (end_ns <= from_ns)
        return 0;
    running_at(queue, gpu->at_ns);
    enqueue(queue, (struct queued_work){end_ns, label});
    return end_ns - from_ns;
}
