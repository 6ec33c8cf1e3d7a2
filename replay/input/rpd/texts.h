/* Looks up an RPD file's strings by id. Their tables can be far larger than memory allows. */
#ifndef ROCM_LTTNG_RPD_TEXTS_H
#define ROCM_LTTNG_RPD_TEXTS_H

#include "replay/input/name_inference.h"
#include "replay/input/rpd/tables.h"
#include "replay/model/string_pool.h"
#include "replay/sqlite/read_budget.h"

enum {
    RPD_NAMES_KEPT = 4096
};

struct rpd_name {
    int64_t id;
    const char *text; /* Clean, and cut to EVENT_NAME_MAX. */
    const struct library *library;
    unsigned changes; /* A mask of `enum text_change`. */
    bool is_missing;
};

/* For one thread. Set the first four members and zero the rest. */
struct rpd_texts {
    sqlite3 *db;                   /* Borrowed. */
    const struct rpd_table *table; /* Borrowed; NULL if the file has no usable one. */
    struct string_pool *pool;      /* Borrowed. */
    struct read_stats *stats;      /* Borrowed. Damage goes here, and the text reads as missing. */
    sqlite3_stmt *query;           /* Owned. */
    int64_t empty_id;              /* One that is known to give "", or 0. */
    struct read_budget budget;
    uint64_t unpaid;
    struct rpd_name kept[RPD_NAMES_KEPT];
};

void rpd_texts_clear(struct rpd_texts *texts);

/* Fails once the look-ups have read too many long texts. */
static inline int rpd_texts_pay(struct rpd_texts *texts, struct error *error)
{
    uint64_t cost = texts->unpaid;
    texts->unpaid = 0;
    return G_UNLIKELY(cost) ? read_budget_spend(&texts->budget, cost, error) : 0;
}

/* False, with an empty text, if there is none such. The bytes last until the next look-up. */
bool rpd_texts_raw(struct rpd_texts *texts, int64_t id, struct cell *text);

/* The text is in the pool or else in `room`. The census hears of anything odd, at each use. */
struct rpd_name rpd_texts_name(struct rpd_texts *texts, int64_t id,
                               char room[static EVENT_NAME_MAX + 1]);

#endif
