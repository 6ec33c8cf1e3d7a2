/*
 * Frees stretches of a scratch file, on a thread of its own. Once the kernel has begun to write a
 * stretch out, freeing it waits for the disk, and the reader of the file must not.
 */
#ifndef ROCM_LTTNG_SORT_RECLAIM_H
#define ROCM_LTTNG_SORT_RECLAIM_H

#include <stdint.h>

struct reclaimer;

/* The file must outlast it. NULL if there is no thread to be had. */
struct reclaimer *reclaimer_start(int file);

/* Calls may overlap. */
void reclaimer_add(struct reclaimer *reclaimer, uint64_t offset, uint64_t size);

/* Leaves what is still to be freed, which closing the file does at less cost. */
void reclaimer_stop(struct reclaimer *reclaimer);

#endif
