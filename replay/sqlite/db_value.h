/*
 * How a format declares the columns that it reads, and how their values look in memory:
 *
 *     #define COLUMNS_call(C) C(INTEGER, id) C(INTEGER, _rowid_) C(START, start) C(TEXT, name)
 *     DB_ROW_TYPE(call_row, COLUMNS_call)
 *     static const struct db_table_spec spec = DB_TABLE_SPEC("call", COLUMNS_call);
 *
 * A row is an array of values in that order, and `struct call_row` gives them their names. A column
 * that the file lacks reads as NULL, except that `id` and `_rowid_` then read as the rowid.
 */
#ifndef ROCM_LTTNG_SQLITE_DB_VALUE_H
#define ROCM_LTTNG_SQLITE_DB_VALUE_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "tp/event.h"

enum db_type {
    DB_INTEGER,
    DB_START, /* An integer that is the row's time, or the start of its interval. */
    DB_END,   /* An integer that is the end of its interval. */
    DB_REAL,
    DB_TEXT,
    DB_JSON,   /* A text in which "{}", which profilers write for nothing, reads as empty. */
    DB_OTHERS, /* All the columns that are not listed, as "name=value, ...". */
};

/* What a NULL, or a value of another type, reads as in an integer. A real is NaN, a text empty. */
#define DB_NULL INT64_MIN

struct db_value {
    union {
        int64_t number;
        double real;
        size_t size;
    };
    const char *text; /* Borrowed raw bytes, which no NUL need follow. */
};

#define DB_TEXT_OF(string) ((struct db_value){.size = strlen(string), .text = (string)})

enum {
    DB_ROW_VALUES_MAX = 24,
    /* Rows of one table are decoded in batches, in which the processor predicts the branches. */
    DB_BATCH_ROWS = 32,
};

struct db_table_spec {
    const char *name;
    unsigned count;
    struct db_column_spec {
        const char *name;
        enum db_type type;
    } columns[DB_ROW_VALUES_MAX];
};

#define DB_VALUE_MEMBER(type, column) struct db_value column;
#define DB_ROW_TYPE(name, COLUMNS)           \
    struct __attribute__((may_alias)) name { \
        COLUMNS(DB_VALUE_MEMBER)             \
    };

#define DB_COLUMN_COUNT(type, column) +1
#define DB_COLUMN_SPEC(type, column) {#column, DB_##type},
#define DB_TABLE_SPEC(name, COLUMNS)    \
    {                                   \
        name, COLUMNS(DB_COLUMN_COUNT), \
        {                               \
            COLUMNS(DB_COLUMN_SPEC)     \
        }                               \
    }

/* A set of a row's values is a mask of these bits. */
#define DB_INDEX(row_type, column) \
    (unsigned)(offsetof(struct row_type, column) / sizeof(struct db_value))
#define DB_BIT(row_type, column) (1U << DB_INDEX(row_type, column))
#define DB_ALL_VALUES UINT32_MAX

static inline int64_t db_number_or(const struct db_value *value, int64_t fallback)
{
    return value->number == DB_NULL ? fallback : value->number;
}

/* For pids and indexes: returns EVENT_UNKNOWN unless the number fits their 31 bits. */
static inline int32_t db_small_id(const struct db_value *value)
{
    return (uint64_t)value->number <= INT32_MAX ? (int32_t)value->number : EVENT_UNKNOWN;
}

static inline bool db_text_is(const struct db_value *value, const char *text)
{
    return value->size == strlen(text) && memcmp(value->text, text, value->size) == 0;
}

/* Writes the number in decimal, several times as fast as printf. The result points into `room`. */
static inline struct db_value db_integer_text(int64_t number, char room[static 20])
{
    char *first = room + 20;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    return (struct db_value){.size = (size_t)(room + 20 - first), .text = first};
}

/* Adds "name=value" to a list with commas, unless the integer is NULL or the text is empty. */
static inline void db_append_pair(GString *list, const char *name, const struct db_value *value,
                                  enum db_type type)
{
    if (type < DB_TEXT ? value->number == DB_NULL : value->size == 0)
        return;
    char digits[20];
    struct db_value text = type < DB_TEXT ? db_integer_text(value->number, digits) : *value;
    size_t used = list->len;
    size_t size = strlen(name);
    char *at = g_string_set_size(list, used + (used ? 2 : 0) + size + 1 + text.size)->str + used;
    at = mempcpy(mempcpy(at, ", ", used ? 2 : 0), name, size);
    *at = '=';
    memcpy(at + 1, text.text, text.size);
}

#endif
