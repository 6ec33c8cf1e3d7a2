/*
 * ORDER BY weight DESC LIMIT n, in fixed memory however large n is. One object holds any number of
 * separate lists, such as one for each GPU, and the limit applies to each. Add the rows, finish,
 * and then read any list, as often as needed.
 *
 * A row's key is {list, weight, tie}. Lists are numbered from 0 without large holes. The heaviest
 * row comes first. Of equal weights the lower `tie` comes first, and then the lower name.
 */
#ifndef ROCM_LTTNG_ANALYSIS_TOP_LIST_H
#define ROCM_LTTNG_ANALYSIS_TOP_LIST_H

#include "replay/analysis/group_by.h"

struct top_list_settings {
    const char *temp_dir;
    size_t value_size; /* Values are copied as plain bytes. */
    uint64_t limit;    /* The most rows in each list, or 0 for all. */
    /* If not NULL, this gets each row that the limit leaves out, by top_list_finish() at last. */
    void (*leave_out)(void *context, const struct group *row);
    void *context;
};

struct top_list;

struct top_list *top_list_create(const struct top_list_settings *settings);
void top_list_destroy(struct top_list *top);

/* Copies the name (or NULL) and the value. A failure to write is reported by top_list_finish(). */
void top_list_add(struct top_list *top, const struct sort_key *key, const char *name,
                  const void *value);

int top_list_finish(struct top_list *top, struct error *error);

/* The number of rows that were added to a list, including those that the limit leaves out. */
uint64_t top_list_count(const struct top_list *top, uint64_t list);

/* Goes to the first row of a list. Only one list can be read at a time. */
void top_list_seek(struct top_list *top, uint64_t list);

/* Returns 1 with the list's next row, 0 at its end and -1 on failure. */
int top_list_next(struct top_list *top, const struct group **row, struct error *error);

#endif
