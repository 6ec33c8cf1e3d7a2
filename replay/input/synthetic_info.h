/* Makes the info events of a format that has no info tables, from the events that it does have. */
#ifndef ROCM_LTTNG_INPUT_SYNTHETIC_INFO_H
#define ROCM_LTTNG_INPUT_SYNTHETIC_INFO_H

#include "replay/input/format.h"

/* One for each worker. */
struct synthetic_info;

struct synthetic_info *synthetic_info_create(void);
void synthetic_info_destroy(struct synthetic_info *info);

/* Takes a start or an instant. */
void synthetic_info_note(struct synthetic_info *info, const struct event *event);

/*
 * Takes the info event of a process, a thread or a GPU. It replaces the bare one if that entity has
 * been noted by the end. A GPU's applies to every process.
 */
void synthetic_info_describe(struct synthetic_info *info, const struct event *event);

/*
 * Stores, as one task, the run's own info event and then what all its workers have noted, in a
 * fixed order. The entry of a worker that did nothing may be NULL.
 */
int synthetic_info_store(struct synthetic_info *const *infos, const struct load *load,
                         unsigned task, const char *writer, const char *schema_version,
                         struct error *error);

#endif
