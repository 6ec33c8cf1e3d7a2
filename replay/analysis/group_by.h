/*
 * GROUP BY for any number of keys, exact and in fixed memory. The groups are kept in a hash table,
 * which is written to a sorter whenever it is full. Update the groups, finish, and then read each
 * group once, in the order of the keys. To keep only the largest, pass them on to a top_list.
 *
 *     struct sum *sum = group_by_get(sums, &(struct sort_key){gpu, hash}, name);
 *     sum->ns += ns;
 */
#ifndef ROCM_LTTNG_ANALYSIS_GROUP_BY_H
#define ROCM_LTTNG_ANALYSIS_GROUP_BY_H

#include "replay/base/progress.h"
#include "replay/sort/sorted_run.h"

enum {
    /* A longer name is cut to this many bytes. */
    GROUP_NAME_MAX = 64 << 10
};

/* A row that is read back. Its name and value are borrowed until the next row is read. */
struct group {
    struct sort_key key;
    const char *name;
    void *value;
};

/*
 * Adds `part` to `sum`. It is called when a key was seen both before and after the table was
 * written out, and `part` is always the later of the two.
 */
typedef void group_combine(void *sum, const void *part);

struct group_by;

/* Values are copied as plain bytes, so anything that they point to must outlive the groups. */
struct group_by *group_by_create(const char *temp_dir, size_t value_size, group_combine *combine);
void group_by_destroy(struct group_by *groups);

/*
 * Returns the value of a key, which is zeroed if the key is not in the table. It can be updated
 * until the next call. The first name (or NULL) that comes with a key is kept. To group by a name,
 * put its hash in the key. A failure to write is reported by group_by_finish().
 */
void *group_by_get(struct group_by *groups, const struct sort_key *key, const char *name);

/* The same, but NULL if the key is not in the table. It suits a name that is costly to make. */
void *group_by_find(struct group_by *groups, const struct sort_key *key);

/* Ends the updates. `progress` is borrowed until the last group has been read. */
int group_by_finish(struct group_by *groups, struct progress *progress, struct error *error);

/* Returns 1 with the next group, 0 at the end and -1 on failure. */
int group_by_next(struct group_by *groups, const struct group **group, struct error *error);

#endif
