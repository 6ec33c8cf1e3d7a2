/*
 * Punches holes in a temporary file, on a thread of its own. Once the kernel has begun to write a
 * page out, freeing it waits for the disk, and the reader of the file should not have to.
 */
#ifndef ROCM_LTTNG_SORT_RECLAIM_H
#define ROCM_LTTNG_SORT_RECLAIM_H

#include <stdint.h>

struct reclaimer;

/* The file must outlast it. Returns NULL if no thread can be started. */
struct reclaimer *reclaimer_start(int file);

/* Any thread may call this. */
void reclaimer_add(struct reclaimer *reclaimer, uint64_t offset, uint64_t size);

/* Skips the holes that are still waiting: closing the file frees them at less cost. */
void reclaimer_stop(struct reclaimer *reclaimer);

#endif
