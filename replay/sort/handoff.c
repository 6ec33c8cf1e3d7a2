#include "replay/sort/handoff.h"

#include <glib.h>
#include <semaphore.h>
#include <urcu/uatomic.h>
#include <urcu/wfcqueue.h>

#include "replay/base/worker_thread.h"

enum {
    BUFFERS = 8
};

struct batch_buffer {
    struct cds_wfcq_node node;
    struct batch batch; /* Empty in the last buffer that is sent. */
};

/* One thread sends and one receives, so the queue needs no lock. The semaphore lets them sleep. */
struct batch_queue {
    struct __cds_wfcq_head head;
    struct cds_wfcq_tail tail;
    sem_t count;
};

struct handoff {
    batch_filler *fill;
    void *context;
    struct worker_thread *producer; /* Owned; NULL once it has ended. */
    struct batch_queue empty, full;
    struct batch_buffer *buffers; /* Owned. */
    struct batch_buffer *in_use;  /* By the consumer. */
    int stopping;                 /* Atomic. */
};

static void queue_init(struct batch_queue *queue)
{
    __cds_wfcq_init(&queue->head, &queue->tail);
    sem_init(&queue->count, 0, 0);
}

static void queue_send(struct batch_queue *queue, struct batch_buffer *buffer)
{
    cds_wfcq_node_init(&buffer->node);
    /* (A) A full barrier: publishes the batch, or the end of its use. Pairs with (B). */
    cds_wfcq_enqueue(__cds_wfcq_head_cast(&queue->head), &queue->tail, &buffer->node);
    sem_post(&queue->count);
}

/* NULL if the semaphore was posted with nothing sent. */
static struct batch_buffer *queue_receive(struct batch_queue *queue)
{
    while (sem_wait(&queue->count) != 0)
        continue;
    /* (B) Orders later use of the batch after (A). */
    struct cds_wfcq_node *node =
        __cds_wfcq_dequeue_blocking(__cds_wfcq_head_cast(&queue->head), &queue->tail);
    return node ? caa_container_of(node, struct batch_buffer, node) : NULL;
}

static int fill_buffers(void *context, struct error *error)
{
    struct handoff *handoff = context;
    for (;;) {
        struct batch_buffer *buffer = queue_receive(&handoff->empty);
        if (!buffer || uatomic_read(&handoff->stopping))
            return 0;
        int status = handoff->fill(handoff->context, &buffer->batch, error);
        if (status <= 0)
            buffer->batch.count = 0;
        queue_send(&handoff->full, buffer);
        if (status <= 0)
            return status;
    }
}

struct handoff *handoff_start(batch_filler *fill, void *context, struct error *error)
{
    struct handoff *handoff = g_new0(struct handoff, 1);
    handoff->fill = fill;
    handoff->context = context;
    handoff->buffers = g_new(struct batch_buffer, BUFFERS);
    queue_init(&handoff->empty);
    queue_init(&handoff->full);
    for (unsigned i = 0; i < BUFFERS; i++)
        queue_send(&handoff->empty, &handoff->buffers[i]);
    handoff->producer = worker_thread_start(fill_buffers, handoff, error);
    if (!handoff->producer) {
        handoff_stop(handoff);
        return NULL;
    }
    return handoff;
}

void handoff_stop(struct handoff *handoff)
{
    if (!handoff)
        return;
    if (handoff->producer) {
        uatomic_set(&handoff->stopping, 1);
        sem_post(&handoff->empty.count);
        worker_thread_join(handoff->producer, NULL);
    }
    sem_destroy(&handoff->empty.count);
    sem_destroy(&handoff->full.count);
    g_free(handoff->buffers);
    g_free(handoff);
}

int handoff_take(struct handoff *handoff, const struct batch **batch, struct error *error)
{
    if (!handoff->producer)
        return 0;
    if (handoff->in_use)
        queue_send(&handoff->empty, handoff->in_use);
    handoff->in_use = queue_receive(&handoff->full);
    *batch = &handoff->in_use->batch;
    if ((*batch)->count > 0)
        return 1;
    int status = worker_thread_join(handoff->producer, error);
    handoff->producer = NULL;
    return status;
}
