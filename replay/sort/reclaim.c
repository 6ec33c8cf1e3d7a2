#include "replay/sort/reclaim.h"

#include <fcntl.h>
#include <glib.h>
#include <urcu/uatomic.h>

#include "replay/base/worker_thread.h"

struct stretch {
    uint64_t begin, end;
};

struct reclaimer {
    int file;                  /* Borrowed. */
    struct worker_thread *job; /* Owned. */
    GMutex lock;               /* Guards changes to the members below. */
    GCond changed;
    GArray *waiting; /* Owned: of `struct stretch`. */
    int stopping;    /* Atomic. */
};

static GArray *stretches_create(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct stretch));
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static GArray *take_waiting(struct reclaimer *reclaimer)
{
    g_mutex_lock(&reclaimer->lock);
    while (reclaimer->waiting->len == 0 && !reclaimer->stopping)
        g_cond_wait(&reclaimer->changed, &reclaimer->lock);
    GArray *taken = reclaimer->waiting;
    reclaimer->waiting = stretches_create();
    g_mutex_unlock(&reclaimer->lock);
    return taken;
}

/* Neighbours go in one call, so the further this falls behind, the faster it works. */
static int reclaim(void *context, struct error *error G_GNUC_UNUSED)
{
    struct reclaimer *reclaimer = context;
    while (!uatomic_read(&reclaimer->stopping)) {
        g_autoptr(GArray) taken = take_waiting(reclaimer);
        g_array_sort(taken, compare_stretches);
        for (unsigned i = 0; i < taken->len && !uatomic_read(&reclaimer->stopping);) {
            struct stretch hole = g_array_index(taken, struct stretch, i++);
            while (i < taken->len && g_array_index(taken, struct stretch, i).begin == hole.end)
                hole.end = g_array_index(taken, struct stretch, i++).end;
            fallocate(reclaimer->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)hole.begin, (off_t)(hole.end - hole.begin));
        }
    }
    return 0;
}

struct reclaimer *reclaimer_start(int file)
{
    struct reclaimer *reclaimer = g_new0(struct reclaimer, 1);
    reclaimer->file = file;
    reclaimer->waiting = stretches_create();
    g_mutex_init(&reclaimer->lock);
    g_cond_init(&reclaimer->changed);
    reclaimer->job = worker_thread_start(reclaim, reclaimer, &(struct error){0});
    if (!reclaimer->job)
        g_clear_pointer(&reclaimer, reclaimer_stop);
    return reclaimer;
}

void reclaimer_add(struct reclaimer *reclaimer, uint64_t offset, uint64_t size)
{
    g_mutex_lock(&reclaimer->lock);
    g_array_append_vals(reclaimer->waiting, &(struct stretch){offset, offset + size}, 1);
    g_cond_signal(&reclaimer->changed);
    g_mutex_unlock(&reclaimer->lock);
}

void reclaimer_stop(struct reclaimer *reclaimer)
{
    if (!reclaimer)
        return;
    g_mutex_lock(&reclaimer->lock);
    uatomic_set(&reclaimer->stopping, 1);
    g_cond_signal(&reclaimer->changed);
    g_mutex_unlock(&reclaimer->lock);
    if (reclaimer->job)
        worker_thread_join(reclaimer->job, NULL);
    g_array_unref(reclaimer->waiting);
    g_cond_clear(&reclaimer->changed);
    g_mutex_clear(&reclaimer->lock);
    g_free(reclaimer);
}
