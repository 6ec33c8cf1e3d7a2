#include "replay/sort/reclaim.h"

#include <fcntl.h>
#include <glib.h>
#include <urcu/uatomic.h>

#include "replay/base/numbers.h"
#include "replay/base/worker_thread.h"

struct file_hole {
    uint64_t begin, end;
};

struct reclaimer {
    int file;                     /* Borrowed. */
    struct worker_thread *thread; /* Owned. */
    GAsyncQueue *holes;           /* Owned, with its `struct file_hole`. */
    int stopping;                 /* Atomic. */
};

static int compare_holes(const void *left, const void *right)
{
    const struct file_hole *a = left;
    const struct file_hole *b = right;
    return ORDER(a->begin, b->begin);
}

/* Adjacent holes are punched in one call, so the further this falls behind, the faster it works. */
static int reclaim(void *context, struct error *error G_GNUC_UNUSED)
{
    struct reclaimer *reclaimer = context;
    while (!uatomic_read(&reclaimer->stopping)) {
        g_autoptr(GArray) holes = g_array_new(FALSE, FALSE, sizeof(struct file_hole));
        for (void *hole = g_async_queue_pop(reclaimer->holes); hole;
             hole = g_async_queue_try_pop(reclaimer->holes)) {
            g_array_append_vals(holes, hole, 1);
            g_free(hole);
        }
        g_array_sort(holes, compare_holes);
        for (unsigned i = 0; i < holes->len && !uatomic_read(&reclaimer->stopping);) {
            struct file_hole hole = g_array_index(holes, struct file_hole, i++);
            while (i < holes->len && g_array_index(holes, struct file_hole, i).begin == hole.end)
                hole.end = g_array_index(holes, struct file_hole, i++).end;
            fallocate(reclaimer->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)hole.begin, (off_t)(hole.end - hole.begin));
        }
    }
    return 0;
}

struct reclaimer *reclaimer_start(int file)
{
    struct reclaimer *reclaimer = g_new(struct reclaimer, 1);
    *reclaimer = (struct reclaimer){file, .holes = g_async_queue_new_full(g_free)};
    reclaimer->thread = worker_thread_start(reclaim, reclaimer, &(struct error){0});
    if (!reclaimer->thread)
        g_clear_pointer(&reclaimer, reclaimer_stop);
    return reclaimer;
}

void reclaimer_add(struct reclaimer *reclaimer, uint64_t offset, uint64_t size)
{
    struct file_hole hole = {offset, offset + size};
    g_async_queue_push(reclaimer->holes, g_memdup2(&hole, sizeof hole));
}

void reclaimer_stop(struct reclaimer *reclaimer)
{
    if (!reclaimer)
        return;
    uatomic_set(&reclaimer->stopping, 1);
    reclaimer_add(reclaimer, 0, 0); /* This only wakes the thread. */
    if (reclaimer->thread)
        worker_thread_join(reclaimer->thread, NULL);
    g_async_queue_unref(reclaimer->holes);
    g_free(reclaimer);
}
