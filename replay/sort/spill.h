/*
 * Append-only scratch storage. The first few megabytes stay in memory; the rest goes to files
 * that have no name, so nothing is left of them however the process ends. Any thread may call.
 */
#ifndef ROCM_LTTNG_SORT_SPILL_H
#define ROCM_LTTNG_SORT_SPILL_H

#include <stddef.h>
#include <stdint.h>

#include "replay/base/error.h"

struct spill;

struct spill *spill_create(const char *folder);
void spill_destroy(struct spill *spill);

int spill_append(struct spill *spill, const void *bytes, size_t size, uint64_t *offset,
                 struct error *error);

/* Frees the disk space and page cache of what one spill_append() wrote, where possible. */
void spill_release(struct spill *spill, uint64_t offset, uint64_t size);

/* Has the kernel begin to read these bytes, in case they have left the page cache. */
void spill_prefetch(struct spill *spill, uint64_t offset, uint64_t size);

/* Reads from within what one spill_append() wrote. */
int spill_read(struct spill *spill, uint64_t offset, void *bytes, size_t size, struct error *error);

#endif
