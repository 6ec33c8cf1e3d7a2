/* Numbers as people read them. */
#ifndef ROCM_LTTNG_BASE_LABEL_H
#define ROCM_LTTNG_BASE_LABEL_H

#include <stdint.h>

/* A short text, returned by value so that it can be an argument of a printf(). */
struct label {
    char text[48];
};

struct label label_count(uint64_t count);         /* 1,234,567 */
struct label label_duration(uint64_t ns);         /* 1.23 ms */
struct label label_bytes(uint64_t bytes);         /* 4.00 MiB */
struct label label_rate(double bytes_per_second); /* 1.23 GB/s */
struct label label_exact(double real); /* As few digits as give the same number back: 0.1, 2.0 */

/* "1 event" or "1,234 events", from the singular of a regular noun. */
struct label label_many(uint64_t count, const char *noun);

/* ISO 8601, in UTC. */
struct label wall_time_label(int64_t unix_ns);

#endif
