#include "replay/analysis/group_by.h"

#include <glib.h>
#include <string.h>

#include "replay/base/hash.h"
#include "replay/sort/sorter.h"

enum {
    ARENA_BYTES = 4 << 20,
    SLOT_COUNT = 1 << 16,
};

/* A group in the table. The bytes are its value and then its name, as in the sorter's records. */
struct table_group {
    struct sort_key key;
    size_t size;
    uint8_t bytes[];
};

struct group_by {
    size_t value_size;
    group_combine *combine;
    struct sorter *sorter;      /* Owned. */
    struct sort_writer *writer; /* Owned. */
    struct error write_error;

    /* The table uses open addressing, and is never more than half full. */
    struct table_group *slots[SLOT_COUNT];
    size_t count, used;
    /* The hashes of some keys whose names the sorter has already, and does not need again. */
    uint64_t stored[SLOT_COUNT];
    _Alignas(struct table_group) uint8_t arena[ARENA_BYTES];

    struct merge *merge; /* Owned. */
    struct progress *progress;
    unsigned long steps;
    const struct record *ahead; /* The first record of the next group, or NULL at the end. */
    struct group current;       /* Points into the arena, which is free during reading. */
};

struct group_by *group_by_create(const char *temp_dir, size_t value_size, group_combine *combine)
{
    struct group_by *groups = g_new0(struct group_by, 1);
    groups->value_size = value_size;
    groups->combine = combine;
    groups->sorter = sorter_create(temp_dir);
    groups->writer = sort_writer_create();
    sort_writer_begin(groups->writer, groups->sorter, 0);
    return groups;
}

void group_by_destroy(struct group_by *groups)
{
    if (!groups)
        return;
    merge_close(groups->merge);
    sort_writer_destroy(groups->writer);
    sorter_destroy(groups->sorter);
    g_free(groups);
}

static size_t aligned(size_t size)
{
    return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

static inline uint64_t hash_key(const struct sort_key *key)
{
    return hash_number(hash_number(hash_number(0, key->major), key->middle), key->minor);
}

static inline size_t slot_of(uint64_t hash)
{
    return (hash >> 32) % SLOT_COUNT;
}

static void write_table(struct group_by *groups)
{
    for (size_t at = 0; at < groups->used && !groups->write_error.depth;) {
        const struct table_group *group = (const void *)(groups->arena + at);
        uint64_t hash = hash_key(&group->key);
        groups->stored[slot_of(hash)] = hash;
        uint8_t *end = mempcpy(sort_writer_room(groups->writer), group->bytes, group->size);
        sort_writer_commit(groups->writer, &group->key, end, &groups->write_error);
        at += sizeof *group + aligned(group->size);
    }
    groups->count = groups->used = 0;
}

static inline struct table_group **find_slot(struct group_by *groups, const struct sort_key *key)
{
    size_t slot = slot_of(hash_number(key->major + 31 * key->minor, key->middle));
    while (groups->slots[slot] && memcmp(&groups->slots[slot]->key, key, sizeof *key) != 0)
        slot = (slot + 1) % SLOT_COUNT;
    return &groups->slots[slot];
}

static void *add_group(struct group_by *groups, const struct sort_key *key, const char *name)
{
    uint64_t hash = hash_key(key);
    size_t length = groups->stored[slot_of(hash)] == hash ? 0 : strnlen(name, GROUP_NAME_MAX);
    size_t size = groups->value_size + length + 1;
    size_t needed = sizeof(struct table_group) + aligned(size);
    if (groups->used + needed > ARENA_BYTES || groups->count == SLOT_COUNT / 2) {
        write_table(groups);
        memset(groups->slots, 0, sizeof groups->slots);
    }
    struct table_group *group = *find_slot(groups, key) = (void *)(groups->arena + groups->used);
    groups->used += needed;
    groups->count++;
    *group = (struct table_group){*key, size};
    memset(group->bytes, 0, groups->value_size);
    *(char *)mempcpy(group->bytes + groups->value_size, name, length) = '\0';
    return group->bytes;
}

void *group_by_get(struct group_by *groups, const struct sort_key *key, const char *name)
{
    struct table_group *group = *find_slot(groups, key);
    return G_LIKELY(group) ? group->bytes : add_group(groups, key, name ? name : "");
}

void *group_by_find(struct group_by *groups, const struct sort_key *key)
{
    struct table_group *group = *find_slot(groups, key);
    return group ? group->bytes : NULL;
}

static int read_ahead(struct group_by *groups, struct error *error)
{
    if (progress_step(groups->progress, &groups->steps, error) < 0)
        return -1;
    int status = merge_next(groups->merge, &groups->ahead, error);
    if (status <= 0)
        groups->ahead = NULL;
    return status;
}

int group_by_finish(struct group_by *groups, struct progress *progress, struct error *error)
{
    write_table(groups);
    if (groups->write_error.depth) {
        *error = groups->write_error;
        return -1;
    }
    if (sort_writer_flush(groups->writer, error) < 0 ||
        sorter_seal(groups->sorter, 1, progress, error) < 0)
        return -1;
    g_clear_pointer(&groups->writer, sort_writer_destroy);
    progress_begin(progress, "totalling", sorter_records(groups->sorter));
    groups->progress = progress;
    groups->merge = sorter_merge(groups->sorter, NULL, NULL);
    return read_ahead(groups, error) < 0 ? -1 : 0;
}

int group_by_next(struct group_by *groups, const struct group **group, struct error *error)
{
    if (!groups->ahead)
        return 0;
    uint8_t *sum = memcpy(groups->arena, groups->ahead->bytes, groups->ahead->size);
    uint8_t *part = sum + aligned(groups->ahead->size);
    groups->current = (struct group){groups->ahead->key, (char *)sum + groups->value_size, sum};
    *group = &groups->current;

    int status;
    while ((status = read_ahead(groups, error)) > 0 &&
           sort_key_compare(&groups->ahead->key, &groups->current.key) == 0)
        groups->combine(sum, memcpy(part, groups->ahead->bytes, groups->value_size));
    return status < 0 ? -1 : 1;
}
