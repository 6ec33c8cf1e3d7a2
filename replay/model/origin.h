/* What an input says about where and when it was recorded. */
#ifndef ROCM_LTTNG_MODEL_ORIGIN_H
#define ROCM_LTTNG_MODEL_ORIGIN_H

#include <stdbool.h>
#include <stdint.h>

/* Texts are borrowed from the input, and empty where it does not say. */
struct origin {
    const char *hostname;
    const char *machine_id;
    const char *kernel_release;
    uint64_t start_ns;       /* The first start of a process, on the profiler's clock; or 0. */
    uint64_t exit_ns;        /* The last exit of a process, on the profiler's clock; or 0. */
    int64_t created_unix_ns; /* When the profiler began to write, by its own record; or 0. */
    int64_t modified_unix_ns;
    uint64_t size_bytes;
    bool has_two_clocks; /* Some rows count CLOCK_MONOTONIC, and the others CLOCK_BOOTTIME. */
    bool is_monotonic;   /* All rows count CLOCK_MONOTONIC. */
    bool is_wall_clock;  /* All rows count nanoseconds since 1970. */
    bool names_host;     /* The host name is the input's own, and not that of --host. */
    bool has_rank;
    int32_t rank, world_size; /* The world size is 0 if it is unknown. */
    int64_t time_base_ns;     /* For a format whose rows count from a base that it stores once. */
    uint64_t sketch; /* A quick hash of a few rows: equal for two copies of a run, seldom else. */
};

#endif
