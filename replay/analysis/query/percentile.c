#include "replay/analysis/query/percentile.h"

#include <math.h>

#include "replay/base/numbers.h"
#include "replay/sort/sort_queue.h"

enum {
    /* A group with more values than this is sorted on disk. */
    VALUES_IN_MEMORY_MAX = 1 << 18
};

/* SQLite zeroes it at the start of each group. */
struct percentile_group {
    double percent;
    uint64_t count;
    GArray *keys;             /* Owned: the first values. */
    struct sort_queue *queue; /* Owned: all values, once there are too many. */
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* Turns a double into an integer that sorts in the same order, and back. */
static uint64_t key_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double value_of(uint64_t key)
{
    uint64_t bits = key & SIGN_BIT ? key & ~SIGN_BIT : ~key;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void fail_with(sqlite3_context *context, const struct error *error)
{
    sqlite3_result_error(context, error->causes[0], -1);
}

static void spill(sqlite3_context *context, struct percentile_group *group)
{
    const struct read_settings *settings = sqlite3_user_data(context);
    if (!group->queue)
        group->queue = sort_queue_create(settings->temp_dir, settings->progress);
    struct error error = {0};
    for (unsigned i = 0; i < group->keys->len && !error.depth; i++) {
        struct sort_key key = {.major = g_array_index(group->keys, uint64_t, i)};
        if (sort_queue_commit(group->queue, &key, sort_queue_room(group->queue), &error) < 0)
            fail_with(context, &error);
    }
    g_array_set_size(group->keys, 0);
}

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void add_value(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct percentile_group *group = sqlite3_aggregate_context(context, sizeof *group);
    double percent = count == 1 ? 50 : is_number(values[1]) ? sqlite3_value_double(values[1]) : -1;
    if (percent < 0 || percent > 100 || (group->count && percent != group->percent)) {
        sqlite3_result_error(context, "percentile() needs one number from 0 to 100 after the value",
                             -1);
    } else if (is_number(values[0])) {
        if (!group->keys)
            group->keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        g_array_append_val(group->keys, (uint64_t){key_of(sqlite3_value_double(values[0]))});
        group->percent = percent;
        if (++group->count % VALUES_IN_MEMORY_MAX == 0)
            spill(context, group);
    } else if (sqlite3_value_type(values[0]) != SQLITE_NULL) {
        sqlite3_result_error(context, "median() and percentile() take only numbers", -1);
    }
}

/* Gives the values with the ranks `low` and `high`, counted from 0. */
static int select_two(struct percentile_group *group, uint64_t low, uint64_t high, double *pair,
                      struct error *error)
{
    if (!group->queue) {
        g_array_sort(group->keys, compare_uint64);
        pair[0] = value_of(g_array_index(group->keys, uint64_t, low));
        pair[1] = value_of(g_array_index(group->keys, uint64_t, high));
        return 0;
    }
    const struct record *record;
    int status = sort_queue_seal(group->queue, "sorting", error);
    for (uint64_t rank = 0; status >= 0 && rank <= high &&
                            (status = sort_queue_next(group->queue, &record, error)) > 0;
         rank++) {
        pair[1] = value_of(record->key.major);
        pair[0] = rank == low ? pair[1] : pair[0];
    }
    return status;
}

/* It interpolates between the two nearest values, as SQLite's own extension and pandas do. */
static void give_percentile(sqlite3_context *context)
{
    struct percentile_group *group = sqlite3_aggregate_context(context, 0);
    if (!group || !group->keys)
        return;
    if (group->queue)
        spill(context, group);
    double rank = group->percent * (double)(group->count - 1) / 100;
    double pair[2] = {0};
    struct error error;
    error.depth = 0;
    if (select_two(group, (uint64_t)rank, (uint64_t)ceil(rank), pair, &error) < 0)
        fail_with(context, &error);
    else
        sqlite3_result_double(context, pair[0] == pair[1]
                                           ? pair[0]
                                           : pair[0] + (pair[1] - pair[0]) * (rank - floor(rank)));
    g_array_unref(group->keys);
    g_clear_pointer(&group->queue, sort_queue_destroy);
}

int percentile_add_functions(sqlite3 *db, const struct read_settings *settings)
{
    int code = SQLITE_OK;
    for (int count = 1; code == SQLITE_OK && count <= 2; count++)
        code = sqlite3_create_function(db, count == 1 ? "median" : "percentile", count,
                                       SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)settings, NULL,
                                       add_value, give_percentile);
    return code;
}
