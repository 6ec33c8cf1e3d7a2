/* Writes what the analysis of ranks has found to a result, in any format. */
#ifndef ROCM_LTTNG_ANALYSIS_RANKS_RANKS_RESULT_H
#define ROCM_LTTNG_ANALYSIS_RANKS_RANKS_RESULT_H

#include "replay/analysis/ranks/ranks.h"
#include "replay/render/result.h"

enum {
    CLOCKS_IN_TEXT = 8
};

/* Text shows at most `top` rows of each table, or with 0 all of them. */
int ranks_write(struct result *result, struct ranks *ranks, unsigned top, struct error *error);

/* Writes the section `clocks` alone. */
void ranks_write_clocks(struct result *result, const struct ranks *ranks, unsigned top);

/* Warns of what makes the waits or the clocks less than whole. */
void ranks_warn(const struct ranks *ranks);
void ranks_warn_of_clocks(const struct ranks *ranks);

#endif
