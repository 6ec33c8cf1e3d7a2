/* The info events of one node, kept so that other events can look up what their ids stand for. */
#ifndef ROCM_LTTNG_ANALYSIS_LEGEND_H
#define ROCM_LTTNG_ANALYSIS_LEGEND_H

#include "replay/model/vocabulary.h"

struct legend;

struct legend *legend_create(void);
void legend_destroy(struct legend *legend);

/* Copies an info event. The pieces of a kernel symbol become one event, with its names whole. */
void legend_add(struct legend *legend, const struct event *info);

/* Of `struct event`, in the order added. */
const GPtrArray *legend_list(const struct legend *legend);

/*
 * The info event of a type that has this id (0 for a run, a node or a process), in the run of
 * `user` and if possible in its process. NULL if there is none.
 */
const struct event *legend_find(const struct legend *legend, enum event_type type,
                                const struct event *user, int64_t id);

/* The id of an agent, since CPU 0 and GPU 0 both exist. */
int64_t legend_agent_id(const char *type, int32_t number);

static inline bool legend_is_given(const char *text)
{
    return text[0] != EVENT_NO_TEXT[0] || text[1];
}

#endif
