#include "replay/sort/handoff.h"

#include <glib.h>
#include <semaphore.h>
#include <urcu/uatomic.h>
#include <urcu/wfcqueue.h>

#include "replay/base/worker_thread.h"

enum {
    BATCHES = 16
};

/* A batch, as it travels between the producer and one consumer. */
struct batch_node {
    struct cds_wfcq_node node;
    struct batch *batch; /* Borrowed. */
};

/* One thread sends and one receives, so the queue needs no lock. The semaphore lets them sleep. */
struct batch_queue {
    struct __cds_wfcq_head head;
    struct cds_wfcq_tail tail;
    sem_t count;
};

struct handoff_consumer {
    struct batch_queue empty, full;
    struct batch_node nodes[BATCHES];
    struct batch_node *in_use;
    bool has_ended;
};

struct handoff {
    batch_filler *fill;
    void *context;
    struct worker_thread *producer; /* Owned. */
    struct batch *batches;          /* Owned. */
    struct handoff_consumer consumers[HANDOFF_CONSUMERS_MAX];
    unsigned count;
    int stopping; /* Atomic. */
    /* The producer's result, which a consumer may read once its queue has ended. */
    int status;
    struct error error;
};

static void queue_init(struct batch_queue *queue)
{
    __cds_wfcq_init(&queue->head, &queue->tail);
    sem_init(&queue->count, 0, 0);
}

static void queue_send(struct batch_queue *queue, struct batch_node *sent)
{
    cds_wfcq_node_init(&sent->node);
    /* (A) A full barrier: publishes the batch, or the end of its use. Pairs with (B). */
    cds_wfcq_enqueue(__cds_wfcq_head_cast(&queue->head), &queue->tail, &sent->node);
    sem_post(&queue->count);
}

/* Lets the receiver wake once more than there are batches. */
static void queue_end(struct batch_queue *queue)
{
    sem_post(&queue->count);
}

/* NULL if the queue is empty and has ended. */
static struct batch_node *queue_receive(struct batch_queue *queue)
{
    while (sem_wait(&queue->count) != 0)
        continue;
    /* (B) Orders later use of the batch after (A). */
    struct cds_wfcq_node *node =
        __cds_wfcq_dequeue_blocking(__cds_wfcq_head_cast(&queue->head), &queue->tail);
    return node ? caa_container_of(node, struct batch_node, node) : NULL;
}

/* All consumers return the batches in the same order. Returns false if there is no further one. */
static bool refill(struct handoff *handoff)
{
    struct batch_node *returned[HANDOFF_CONSUMERS_MAX];
    struct batch *batch = NULL;
    for (unsigned i = 0; i < handoff->count; i++) {
        returned[i] = queue_receive(&handoff->consumers[i].empty);
        if (!returned[i] || uatomic_read(&handoff->stopping))
            return false;
        batch = returned[i]->batch;
    }
    handoff->status = handoff->fill(handoff->context, batch, &handoff->error);
    for (unsigned i = 0; handoff->status > 0 && i < handoff->count; i++)
        queue_send(&handoff->consumers[i].full, returned[i]);
    return handoff->status > 0;
}

static int produce(void *context, struct error *error G_GNUC_UNUSED)
{
    struct handoff *handoff = context;
    while (refill(handoff))
        continue;
    for (unsigned i = 0; i < handoff->count; i++)
        queue_end(&handoff->consumers[i].full);
    return 0;
}

struct handoff *handoff_start(batch_filler *fill, void *context, unsigned consumers,
                              struct error *error)
{
    g_assert(consumers <= HANDOFF_CONSUMERS_MAX);
    struct handoff *handoff = g_new(struct handoff, 1);
    *handoff = (struct handoff){fill, context, .batches = g_new(struct batch, BATCHES),
                                .count = consumers};
    for (unsigned i = 0; i < consumers; i++) {
        struct handoff_consumer *consumer = &handoff->consumers[i];
        queue_init(&consumer->empty);
        queue_init(&consumer->full);
        for (unsigned batch = 0; batch < BATCHES; batch++) {
            consumer->nodes[batch].batch = &handoff->batches[batch];
            queue_send(&consumer->empty, &consumer->nodes[batch]);
        }
    }
    handoff->producer = worker_thread_start(produce, handoff, error);
    if (!handoff->producer) {
        handoff_stop(handoff);
        return NULL;
    }
    return handoff;
}

void handoff_cut_short(struct handoff *handoff)
{
    uatomic_set(&handoff->stopping, 1);
    for (unsigned i = 0; i < handoff->count; i++)
        queue_end(&handoff->consumers[i].empty);
}

void handoff_stop(struct handoff *handoff)
{
    if (!handoff)
        return;
    handoff_cut_short(handoff);
    if (handoff->producer)
        worker_thread_join(handoff->producer, NULL);
    for (unsigned i = 0; i < handoff->count; i++) {
        sem_destroy(&handoff->consumers[i].empty.count);
        sem_destroy(&handoff->consumers[i].full.count);
    }
    g_free(handoff->batches);
    g_free(handoff);
}

int handoff_take(struct handoff *handoff, unsigned consumer, const struct batch **batch,
                 struct error *error)
{
    struct handoff_consumer *own = &handoff->consumers[consumer];
    if (own->in_use)
        queue_send(&own->empty, own->in_use);
    own->in_use = own->has_ended ? NULL : queue_receive(&own->full);
    if (own->in_use) {
        *batch = own->in_use->batch;
        return 1;
    }
    own->has_ended = true;
    if (handoff->status < 0)
        *error = handoff->error;
    return MIN(handoff->status, 0);
}
