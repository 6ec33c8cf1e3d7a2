/*
 * Looks up strings by id, on demand. A string table can be far larger than memory, and most of its
 * rows are never used, so the cache keeps a fixed amount, in the string pool or of its own.
 */
#ifndef ROCM_LTTNG_SQLITE_STRING_CACHE_H
#define ROCM_LTTNG_SQLITE_STRING_CACHE_H

#include "replay/input/name_inference.h"
#include "replay/sqlite/table_cursor.h"

struct db_string {
    const char *text;              /* Clean, and cut to EVENT_NAME_MAX. */
    unsigned changes;              /* A mask of `enum text_change`. */
    bool is_missing;               /* The id is not NULL, and no readable row has it. */
    enum channel channel;          /* Its channel, if it is the name of a category. */
    const struct library *library; /* Its library, if it is the name of a function. */
};

/* For one worker. Set the first four members and zero the rest. */
struct string_cache {
    struct db_worker *worker;     /* Borrowed. A look-up that fails marks it. */
    struct string_pool *pool;     /* Borrowed. */
    const struct db_table *table; /* Borrowed; may be NULL. Its first value is the id. */
    uint32_t texts;               /* The string is the last of these values that is not empty. */

    struct table_cursor *cursor; /* Owned. */
    sqlite3_stmt *keyed_copy;    /* Owned. It stands in for a table whose id is not its rowid. */
    struct id_map known;
    int64_t empty_id; /* An id that is known to give "", or 0. */
    size_t own_size;  /* Of the known strings that are outside the pool. */
    /* How many of those are known beyond the limit, since they are very long. */
    unsigned long_names;
    unsigned next_spare;
    struct spare_string {
        struct db_string string;
        char text[EVENT_NAME_MAX + 1];
    } spares[4];
};

void string_cache_clear(struct string_cache *cache);

/* Gets the raw bytes, which last until the next look-up. Returns false if they are missing. */
bool string_cache_read(struct string_cache *cache, int64_t id, struct db_value *text);

const struct db_string *string_cache_fetch(struct string_cache *cache, int64_t id);

/* The result outlasts the next three look-ups. */
static inline const struct db_string *string_cache_find(struct string_cache *cache, int64_t id)
{
    const struct db_string *string = id_map_find(&cache->known, id);
    return G_LIKELY(string) ? string : string_cache_fetch(cache, id);
}

/* The same for a string that goes into an event, so it is counted if it is missing or altered. */
static inline const struct db_string *string_cache_use(struct string_cache *cache,
                                                       const struct db_value *id)
{
    const struct db_string *string = string_cache_find(cache, id->number);
    if (G_UNLIKELY(string->changes || string->is_missing)) {
        read_stats_note_text(cache->worker->stats, string->changes);
        cache->worker->stats->remarks[REMARK_unknown_name] += string->is_missing;
    }
    return string;
}

/* Cleans any other text for an event into `out`, and counts it if it is altered. */
const char *db_clean_text(char *out, size_t limit, const struct db_value *raw,
                          struct read_stats *stats);

#endif
