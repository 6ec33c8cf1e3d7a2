/* An open database file: the tables that its format reads, and a connection for each worker. */
#ifndef ROCM_LTTNG_SQLITE_DB_FILE_H
#define ROCM_LTTNG_SQLITE_DB_FILE_H

#include "replay/base/id_map.h"
#include "replay/input/format.h"
#include "replay/input/row_times.h"
#include "replay/sqlite/db_value.h"
#include "replay/sqlite/vfs.h"

/* What one thread reads with. All but `db` is borrowed, and is set again for each task. */
struct db_worker {
    sqlite3 *db;
    struct read_stats *stats;
    struct error *error;
    struct progress *progress; /* May be NULL. */
    struct event_sink *sink;
    unsigned index, count; /* Which of the load's workers it is, and how many there are. */
    unsigned long steps;   /* The rows that `progress` has not been told of. */
    bool has_failed;       /* `error` has the cause, and the task must end. */
    char padding[64];      /* Keeps the next worker out of this one's cache line. */
};

/* Declare with g_auto() the statistics of a read whose damage is reported by a later one. */
typedef struct read_stats scratch_stats;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scratch_stats, read_stats_clear)

/* Counts rows as progress. Returns true if the worker has failed, as when the work is cancelled. */
static inline bool db_worker_advance(struct db_worker *worker, unsigned rows)
{
    worker->steps += rows;
    if (G_UNLIKELY(worker->steps >= PROGRESS_STRIDE) && worker->progress && !worker->has_failed) {
        worker->has_failed = progress_advance(worker->progress, worker->steps, worker->error);
        worker->steps = 0;
    }
    return worker->has_failed;
}

struct db_file {
    const char *path;   /* Borrowed. */
    GPtrArray *tables;  /* Owned: of `struct db_table`. */
    long budget_kib;    /* Atomic. See db_spend_budget(). */
    uint64_t rows_max;  /* How many rows the pages that the header states could hold. */
    bool lacks_tables;  /* The list of tables is damaged. */
    bool forces_sqlite; /* ROCM_LTTNG_FORCE_SQLITE is set: SQLite reads every row, and all are
                           sorted. */
    struct db_worker workers[WORKERS_MAX];
};

struct db_column {
    char *name;   /* Owned. */
    bool is_real; /* SQLite turns the integers that are stored in it into reals. */
};

enum {
    DB_NO_COLUMN = -1,
    DB_ROWID_COLUMN = -2,
};

/*
 * Where one value of a row comes from. If there is a `target` or a `map`, the column holds a key,
 * and the value is the one at `index` in the row with that key.
 */
struct db_source {
    int column;
    const struct db_table *target; /* Borrowed. The key is its rowid. */
    const struct id_map *map;      /* Borrowed: of rows in memory. */
    unsigned index;
    bool keeps_dangling; /* A key that `map` lacks reads as INT64_MAX, and not as NULL. */
};

struct rowid_range {
    int64_t first, last; /* Empty if last < first. Without rowids, 1 and the number of rows. */
    bool exist;          /* The table has rowids, and `_rowid_` gives them. */
    bool lack_start, lack_end; /* Damage hides how many rows there were before, or after. */
    uint32_t root;             /* The table's root page. */
};

struct db_table {
    struct db_file *file;  /* Borrowed. */
    unsigned index;        /* In the file's list. */
    char *name, *label;    /* Owned. Messages use the label. */
    GArray *columns;       /* Owned: of `struct db_column`, without the generated ones. */
    int rowid_column;      /* The INTEGER PRIMARY KEY, or DB_NO_COLUMN. */
    unsigned defaults_end; /* No column from this one on has a default value. */
    bool has_generated;
    struct rowid_range rowids;

    /* These are set by db_table_bind(), and then the format may change them. */
    const struct db_table_spec *spec;
    unsigned kind; /* The index of the specification in the format's list. */
    struct db_source sources[DB_ROW_VALUES_MAX];
    const char *const *ignored; /* Borrowed; may be NULL. The columns that DB_OTHERS leaves out. */
    int start, end;             /* The values that are its times. For a table with none, -1. */
    uint64_t id_shift;          /* What to add to a row's id to get its event's. */
};

void db_file_init(struct db_file *file, const struct probe *probe);
void db_file_clear(struct db_file *file);

/* Reads the list of columns of one of the probe's tables. The file owns it. NULL on failure. */
struct db_table *db_table_open(struct db_file *file, const struct probe *probe, const char *name,
                               const char *label, struct error *error);

/* Matches the table's columns with `specs[kind]`, and finds its range of rowids. */
int db_table_bind(struct db_table *table, const struct db_table_spec *specs, unsigned kind,
                  const struct probe *probe, struct error *error);

/* Returns the column's index, DB_ROWID_COLUMN or DB_NO_COLUMN. The table may be NULL. */
int db_table_find(const struct db_table *table, const char *column);

static inline bool db_table_has(const struct db_table *table, const char *column)
{
    return db_table_find(table, column) != DB_NO_COLUMN;
}

/* Returns the index of the value of that name in the table's rows, or -1. */
int db_table_value(const struct db_table *table, const char *name);

/* Adds a fault if damage has taken the table's first or last rows, which cannot be counted. */
void db_table_note_damage(const struct db_table *table, struct read_stats *stats);

enum {
    /* A row of up to this size costs nothing, when it is scanned and when it is looked up. */
    READ_BUDGET_FREE_SCAN = 4 << 10,
    READ_BUDGET_FREE_LOOKUP = 64 << 10,
};

/*
 * The read budget limits the work that long values can cause when many rows share them, through a
 * key, a column's default or the same overflow pages. Without it, a small file could take days to
 * read. This marks the worker as failed once the file's budget is spent.
 */
void db_spend_budget(struct db_worker *worker, struct db_file *file, uint64_t bytes);

/* Connects the first worker, whose connection also serves for planning. */
int db_file_connect(struct db_file *file, struct error *error);

typedef int db_task_function(void *context, struct db_worker *worker, unsigned task);

/* Runs the tasks on the load's workers as tasks_run() does, and gives each its connection. */
int db_file_run(struct db_file *file, const struct load *load, unsigned count,
                db_task_function *function, void *context, struct error *error);

/*
 * Connects, and starts a load with the faults that show without reading a row of the file or of
 * `tables`.
 */
int db_file_note_faults(struct db_file *file, const GPtrArray *tables, const struct load *load,
                        struct error *error);

/* Messages name a row by its second value, unless that is `_rowid_` and the first is not NULL. */
static inline int64_t db_row_id(const struct db_table *table, const struct db_value *row)
{
    return row[table->spec->columns[1].name[0] != '_' || row[0].number == DB_NULL].number;
}

/* Gets the times of a timed row. If they are not sound, it rejects the row in `stats`, if any. */
static inline bool db_row_times(const struct db_table *table, const struct db_value *row,
                                struct window *times, struct read_stats *stats)
{
    int64_t start = row[table->start].number;
    int64_t end = db_number_or(&row[table->end], 0);
    *times = (struct window){(uint64_t)start, (uint64_t)end};
    if (G_LIKELY(times_are_sound(start, end)))
        return true;
    if (stats)
        read_stats_reject(stats, table->label, times_flaw(start, end), db_row_id(table, row));
    return false;
}

#endif
