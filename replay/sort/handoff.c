#include "replay/sort/handoff.h"

#include <glib.h>
#include <semaphore.h>
#include <urcu/wfcqueue.h>

#include "replay/base/worker_thread.h"

enum {
    PARCELS = 16
};

struct parcel {
    struct cds_wfcq_node node;
    struct batch batch; /* Empty in the last parcel that is sent. */
};

/* One thread sends and one receives, so the queue needs no lock. The semaphore lets them sleep. */
struct mailbox {
    struct __cds_wfcq_head head;
    struct cds_wfcq_tail tail;
    sem_t count;
};

struct handoff {
    struct timeline *timeline;    /* Borrowed; the filling thread's alone. */
    struct worker_thread *filler; /* Owned; NULL once it has ended. */
    struct mailbox empty, full;
    struct parcel *parcels; /* Owned. */
    struct parcel *lent;
    int stopping; /* Atomic. */
};

static void mailbox_init(struct mailbox *mailbox)
{
    __cds_wfcq_init(&mailbox->head, &mailbox->tail);
    sem_init(&mailbox->count, 0, 0);
}

static void mailbox_send(struct mailbox *mailbox, struct parcel *parcel)
{
    cds_wfcq_node_init(&parcel->node);
    /* (A) A full barrier: publishes the batch, or the end of its use. Pairs with (B). */
    cds_wfcq_enqueue(__cds_wfcq_head_cast(&mailbox->head), &mailbox->tail, &parcel->node);
    sem_post(&mailbox->count);
}

/* NULL if the semaphore was posted with nothing sent. */
static struct parcel *mailbox_receive(struct mailbox *mailbox)
{
    while (sem_wait(&mailbox->count) != 0)
        continue;
    /* (B) Orders later use of the batch after (A). */
    struct cds_wfcq_node *node =
        __cds_wfcq_dequeue_blocking(__cds_wfcq_head_cast(&mailbox->head), &mailbox->tail);
    return node ? caa_container_of(node, struct parcel, node) : NULL;
}

static int fill_parcels(void *context, struct error *error)
{
    struct handoff *handoff = context;
    for (;;) {
        struct parcel *parcel = mailbox_receive(&handoff->empty);
        if (!parcel || uatomic_read(&handoff->stopping))
            return 0;
        int status = timeline_fill(handoff->timeline, &parcel->batch, error);
        if (status < 0)
            parcel->batch.count = 0;
        bool is_last = parcel->batch.count == 0;
        mailbox_send(&handoff->full, parcel);
        if (is_last)
            return status;
    }
}

struct handoff *handoff_start(struct timeline *timeline, struct error *error)
{
    struct handoff *handoff = g_new0(struct handoff, 1);
    handoff->timeline = timeline;
    handoff->parcels = g_new(struct parcel, PARCELS);
    mailbox_init(&handoff->empty);
    mailbox_init(&handoff->full);
    for (unsigned i = 0; i < PARCELS; i++)
        mailbox_send(&handoff->empty, &handoff->parcels[i]);
    handoff->filler = worker_thread_start(fill_parcels, handoff, error);
    if (!handoff->filler) {
        handoff_stop(handoff);
        return NULL;
    }
    return handoff;
}

void handoff_stop(struct handoff *handoff)
{
    if (!handoff)
        return;
    if (handoff->filler) {
        uatomic_set(&handoff->stopping, 1);
        sem_post(&handoff->empty.count);
        worker_thread_join(handoff->filler, NULL);
    }
    sem_destroy(&handoff->empty.count);
    sem_destroy(&handoff->full.count);
    g_free(handoff->parcels);
    g_free(handoff);
}

int handoff_take(struct handoff *handoff, const struct batch **batch, struct error *error)
{
    if (!handoff->filler)
        return 0;
    if (handoff->lent)
        mailbox_send(&handoff->empty, handoff->lent);
    handoff->lent = mailbox_receive(&handoff->full);
    *batch = &handoff->lent->batch;
    if ((*batch)->count > 0)
        return 1;
    int status = worker_thread_join(handoff->filler, error);
    handoff->filler = NULL;
    return status;
}
