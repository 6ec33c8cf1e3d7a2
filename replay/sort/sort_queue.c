#include "replay/sort/sort_queue.h"

#include <glib.h>

struct sort_queue {
    struct progress *progress;
    struct sorter *sorter;      /* Owned. */
    struct sort_writer *writer; /* Owned; NULL once sealed. */
    struct merge *merge;        /* Owned; NULL until sealed. */
    bool shows_progress;
    unsigned long steps;
};

struct sort_queue *sort_queue_create(const char *temp_dir, struct progress *progress)
{
    struct sort_queue *queue = g_new(struct sort_queue, 1);
    *queue = (struct sort_queue){progress, sorter_create(temp_dir), .writer = sort_writer_create()};
    sort_writer_begin(queue->writer, queue->sorter, 0);
    return queue;
}

void sort_queue_destroy(struct sort_queue *queue)
{
    if (!queue)
        return;
    merge_close(queue->merge);
    sort_writer_destroy(queue->writer);
    sorter_destroy(queue->sorter);
    g_free(queue);
}

uint8_t *sort_queue_room(struct sort_queue *queue)
{
    return sort_writer_room(queue->writer);
}

int sort_queue_commit(struct sort_queue *queue, const struct sort_key *key, const void *end,
                      struct error *error)
{
    return sort_writer_commit(queue->writer, key, end, error);
}

int sort_queue_seal(struct sort_queue *queue, const char *phase, struct error *error)
{
    if (queue->writer && (sort_writer_flush(queue->writer, error) < 0 ||
                          sorter_seal(queue->sorter, 1, queue->progress, error) < 0))
        return -1;
    g_clear_pointer(&queue->writer, sort_writer_destroy);
    merge_close(queue->merge);
    queue->merge = sort_queue_merge(queue, NULL, NULL);
    queue->shows_progress = phase != NULL;
    if (phase)
        progress_begin(queue->progress, phase, sorter_records(queue->sorter));
    return 0;
}

int sort_queue_next(struct sort_queue *queue, const struct record **record, struct error *error)
{
    if (queue->shows_progress && progress_step(queue->progress, &queue->steps, error) < 0)
        return -1;
    return merge_next(queue->merge, record, error);
}

struct merge *sort_queue_merge(struct sort_queue *queue, const struct sort_key *from,
                               const struct sort_key *until)
{
    return sorter_merge(queue->sorter, from, until);
}
