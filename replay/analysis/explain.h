/*
 * Diagnoses as events, for --explain. This reads the inputs once with the analyses of idle time,
 * ranks and steps, and keeps what they find. From then on, every load of a node also yields these
 * intervals of the provider rocm_analysis, on the node's own clock:
 *
 *   idle          a part of a GPU's gap that has one cause
 *   wait          a rank's wait for another in a collective
 *   step          one step of a process on a GPU
 *   thread_state  what Linux did with a thread that makes calls
 *
 * No filter changes a diagnosis. The filters then choose among these events as among any others.
 */
#ifndef ROCM_LTTNG_ANALYSIS_EXPLAIN_H
#define ROCM_LTTNG_ANALYSIS_EXPLAIN_H

#include "replay/analysis/driver.h"

struct explanation;

/*
 * The driver must be open. Unless driver_find_sources() has been called, the scheduling sources are
 * those that `record` left beside the inputs. Returns NULL on failure.
 */
struct explanation *explanation_create(struct driver *driver, struct error *error);

/* Call it once the driver's nodes will not be loaded again. It accepts NULL. */
void explanation_destroy(struct explanation *explanation);

#endif
