/* Which kernels a run launched, how it launched each of them most often, and on which GPUs. */
#ifndef ROCM_LTTNG_ANALYSIS_DIFF_KERNEL_CATALOG_H
#define ROCM_LTTNG_ANALYSIS_DIFF_KERNEL_CATALOG_H

#include "replay/analysis/analysis.h"

enum {
    LAUNCH_FILTER_WORDS = 4
};

/* A size or a count of registers is 0 if the input does not give it. */
struct launch_config {
    uint64_t grid[3], workgroup[3];
    uint64_t vgprs, accum_vgprs, sgprs, lds_bytes;
};

struct catalog_kernel {
    const char *name; /* Demangled, so that it is the same in all formats. */
    uint64_t total_ns;
    struct launch_config usual;
    uint64_t usual_calls;
    uint64_t configs[LAUNCH_FILTER_WORDS]; /* A Bloom filter of all its configurations. */
};

struct kernel_catalog;

/* Borrows the settings. */
struct kernel_catalog *kernel_catalog_create(const struct read_settings *settings);
void kernel_catalog_destroy(struct kernel_catalog *catalog);

struct analysis kernel_catalog_analysis(struct kernel_catalog *catalog);

/* After the driver has run: from name to `struct catalog_kernel`. */
GHashTable *kernel_catalog_kernels(const struct kernel_catalog *catalog);

/* The models of the GPUs that ran kernels, with commas between; or "". Free it with g_free(). */
char *kernel_catalog_models(const struct kernel_catalog *catalog);

/* False only if the kernel was never launched with this configuration. */
bool catalog_kernel_may_have(const struct catalog_kernel *kernel,
                             const struct launch_config *config);

#endif
