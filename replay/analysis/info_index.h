/* The info events of one node, kept so that other events can look up what their ids stand for. */
#ifndef ROCM_LTTNG_ANALYSIS_INFO_INDEX_H
#define ROCM_LTTNG_ANALYSIS_INFO_INDEX_H

#include "replay/model/event_class.h"

struct info_index;

struct info_index *info_index_create(void);
void info_index_destroy(struct info_index *infos);

/* Copies an info event. The pieces of a kernel symbol become one event, with its names whole. */
void info_index_add(struct info_index *infos, const struct event *info);

/* Of `struct event`, in the order added. */
const GPtrArray *info_index_list(const struct info_index *infos);

/*
 * The info event of a type that has this id (0 for a run, a node or a process), in the run of
 * `user` and if possible in its process. NULL if there is none.
 */
const struct event *info_index_find(const struct info_index *infos, enum event_type type,
                                    const struct event *user, int64_t id);

/* The id of an agent, since CPU 0 and GPU 0 both exist. */
int64_t info_index_agent_id(const char *type, int32_t number);

static inline bool info_index_is_given(const char *text)
{
    return text[0] != EVENT_NO_TEXT[0] || text[1];
}

#endif
