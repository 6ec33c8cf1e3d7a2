/*
 * Finds, from a few columns, the events of which the filters keep nothing, so that their rows need
 * not be read in full. It passes whatever it is unsure of, and all that would be rejected.
 */
#ifndef ROCM_LTTNG_ROCPD_SIEVE_H
#define ROCM_LTTNG_ROCPD_SIEVE_H

#include "replay/input/rocpd/crew.h"

struct sieve;

/* Leaves `*made` NULL if no sieve would help, or if the file is damaged. */
int sieve_create(struct sieve **made, const struct crew *crew, struct error *error);
void sieve_destroy(struct sieve *sieve);

/* As crew_scan() on a task's stretch, but the rows that are held back count as filtered. */
int sieve_scan(const struct sieve *sieve, unsigned worker, unsigned task, struct scan scan,
               struct error *error);

/* True if the event's own row is held back. An allocation may pass without it. */
bool sieve_holds(const struct sieve *sieve, int64_t event_id);

#endif
