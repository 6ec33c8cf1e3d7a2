/* The clock of an LTTng trace that a replay is to line up with. */
#ifndef ROCM_LTTNG_MODEL_REFERENCE_CLOCK_H
#define ROCM_LTTNG_MODEL_REFERENCE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct reference {
    const char *path;   /* Borrowed: as the user gave it. */
    char hostname[256]; /* Empty if the trace does not say. */
    char uuid[37];      /* Likewise. LTTng's is the boot id. */
    int64_t offset_ns;
    int64_t first_ns, last_ns; /* Raw clock values. */
    bool is_kernel;
};

#endif
