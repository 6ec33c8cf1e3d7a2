/*
 * Rows are not stepped through one by one. They are the arguments of an aggregate function, which
 * SQLite calls without leaving its virtual machine: the same values in about two thirds of the
 * time.
 */
#include "replay/input/rocpd/scan.h"

#include <math.h>
#include <string.h>

#include "replay/input/rocpd/links.h"
#include "replay/input/rocpd/skim.h"

enum {
    /* SQLite passes a function 127 arguments at most. */
    ARGUMENTS_MAX = 127,
    ROWS_PER_PAYMENT = 16,
};

struct scanner {
    const struct scan *scan;
    struct error *error;
    bool has_failed;
    struct salvage salvage;
    union row row;
    int known; /* After the rowid come this many listed columns, and then the "others". */
    struct {
        struct cell *cell;
        enum cell_type type;
        unsigned free_size; /* Rows may share a text that a key leads to. */
    } targets[ROW_CELLS_MAX + 1];
    struct cell *rowid; /* Takes the rowid, or else the row's number. */
    struct cell track_id, unused;
    int tracked; /* The cells that the track fills. */
    struct {
        struct cell *cell;
        int from;
    } from_track[ROW_CELLS_MAX];
    struct cell *others;
    GPtrArray *other_names;
    GString *other_text;
    unsigned unpaid_rows;
    uint64_t unpaid_size;
};

static inline int64_t read_number(struct scanner *scanner, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (G_LIKELY(type == SQLITE_INTEGER))
        return sqlite3_value_int64(value);
    if (type == SQLITE_NULL)
        return CELL_NULL;
    size_t size = (size_t)sqlite3_value_bytes(value);
    scanner->unpaid_size += size;
    /* A column with no declared type may hold its integers as text. */
    if (type == SQLITE_TEXT && sqlite3_value_numeric_type(value) == SQLITE_INTEGER)
        return sqlite3_value_int64(value);
    if (size > 0 && scanner->scan->stats)
        scanner->scan->stats->remarks[REMARK_not_a_number]++;
    return CELL_NULL;
}

static inline double read_real(sqlite3_value *value)
{
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_FLOAT || type == SQLITE_INTEGER ? sqlite3_value_double(value) : NAN;
}

static inline void read_text(struct cell *cell, sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    cell->text = text ? text : "";
    cell->size = text ? (size_t)sqlite3_value_bytes(value) : 0;
}

static void read_others(struct scanner *scanner, sqlite3_value **values)
{
    GString *text = g_string_truncate(scanner->other_text, 0);
    for (unsigned i = 0; i < scanner->other_names->len; i++) {
        struct cell value;
        read_text(&value, values[i]);
        if (value.size == 0)
            continue;
        g_string_append(text, text->len ? ", " : "");
        g_string_append(text, scanner->other_names->pdata[i]);
        g_string_append_c(text, '=');
        g_string_append_len(text, value.text, (gssize)value.size);
    }
    *scanner->others = (struct cell){.size = text->len, .text = text->str};
    scanner->unpaid_size += text->len;
}

static void follow_track(struct scanner *scanner)
{
    const struct cell *track = id_map_find(scanner->scan->tracks, scanner->track_id.number);
    for (int i = 0; i < scanner->tracked; i++) {
        int from = scanner->from_track[i].from;
        /* With a dangling track, the process and the thread dangle too. */
        bool dangles = scanner->track_id.number != CELL_NULL && from <= CELL_INDEX(track, tid);
        scanner->from_track[i].cell->number = track     ? track[from].number
                                              : dangles ? INT64_MAX
                                                        : CELL_NULL;
    }
}

static int pay(struct scanner *scanner)
{
    uint64_t cost = read_budget_cost(sqlite3_db_handle(scanner->salvage.query), ROWS_PER_PAYMENT,
                                     scanner->unpaid_size);
    scanner->unpaid_rows = 0;
    scanner->unpaid_size = 0;
    return read_budget_spend(scanner->scan->table->budget, cost, scanner->error);
}

static void take_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct scanner *scanner = sqlite3_user_data(call);
    struct salvage *salvage = &scanner->salvage;
    int64_t rowid = salvage->rowids->exist ? sqlite3_value_int64(values[0]) : salvage->next;
    if (G_UNLIKELY(!salvage_admit(salvage, rowid))) {
        sqlite3_result_error_code(call, SQLITE_CORRUPT);
        return;
    }
    scanner->rowid->number = rowid;
    values++;
    for (int i = 0; i < scanner->known; i++) {
        struct cell *cell = scanner->targets[i].cell;
        if (scanner->targets[i].type == CELL_N) {
            cell->number = read_number(scanner, values[i]);
        } else if (scanner->targets[i].type == CELL_T) {
            read_text(cell, values[i]);
            scanner->unpaid_size += cell->size > scanner->targets[i].free_size ? cell->size : 0;
        } else {
            cell->real = read_real(values[i]);
        }
    }
    if (count - 1 > scanner->known)
        read_others(scanner, values + scanner->known);
    if (scanner->tracked)
        follow_track(scanner);
    if ((++scanner->unpaid_rows == ROWS_PER_PAYMENT && pay(scanner) < 0) ||
        scanner->scan->visit(scanner->scan->context, &scanner->row, scanner->error) < 0) {
        scanner->has_failed = true;
        sqlite3_result_error(call, "stopped", -1);
    }
}

static void take_nothing(sqlite3_context *call G_GNUC_UNUSED)
{
}

static bool is_other_column(const struct table *table, const char *name)
{
    const struct table_spec *spec = &table_specs[table->kind];
    for (unsigned i = 0; i < spec->count; i++) {
        if (spec->columns[i].type != CELL_O && g_ascii_strcasecmp(spec->columns[i].name, name) == 0)
            return false;
    }
    return !link_is_spent(table, name) &&
           !g_strv_contains((const char *const[]){"guid", "nid", "extdata", "environment", NULL},
                            name);
}

struct clauses {
    sqlite3_str *arguments, *joins;
    const char *last_key;
};

static void add_target(struct scanner *scanner, struct cell *cell, enum cell_type type)
{
    scanner->targets[scanner->known].cell = cell;
    scanner->targets[scanner->known++].type = type;
}

/* A joined table is named after its key, which columns that follow one another may share. */
static void add_link(struct clauses *clauses, const struct table *table, const struct link *link)
{
    sqlite3_str_appendf(clauses->arguments, ",%s.\"%w\"", link->key, link->value);
    if (g_strcmp0(clauses->last_key, link->key) != 0)
        sqlite3_str_appendf(clauses->joins, " LEFT JOIN \"%w\" %s NOT INDEXED ON %s._rowid_ = T.%s",
                            table->siblings[link->kind]->name, link->key, link->key, link->key);
    clauses->last_key = link->key;
}

static void plan_cell(struct scanner *scanner, const struct column *column, struct cell *cell,
                      struct clauses *clauses)
{
    const struct table *table = scanner->scan->table;
    bool has_it = table_has_column(table, column->name);
    const struct link *link = link_find(table, column->name);
    if (column->type == CELL_O) {
        scanner->others = cell;
    } else if (strcmp(column->name, "id") == 0 &&
               (!has_it || table->rowids.are_ids || table_kind_is_other(table->kind))) {
        scanner->rowid = cell;
    } else if (has_it) {
        sqlite3_str_appendf(clauses->arguments, ",T.\"%w\"", column->name);
        add_target(scanner, cell, column->type);
    } else if (link) {
        add_link(clauses, table, link);
        scanner->targets[scanner->known].free_size = READ_BUDGET_FREE_SIZE;
        add_target(scanner, cell, column->type);
    } else if (scanner->scan->tracks && link_has_track(table) &&
               link_track_cell(column->name) >= 0) {
        scanner->from_track[scanner->tracked].cell = cell;
        scanner->from_track[scanner->tracked++].from = link_track_cell(column->name);
    }
}

/* Decides which argument fills which cell, and lists the arguments. Other cells stay NULL. */
static void plan(struct scanner *scanner, struct clauses *clauses)
{
    const struct table *table = scanner->scan->table;
    const struct table_spec *spec = &table_specs[table->kind];
    scanner->rowid = &scanner->unused;
    sqlite3_str_appendall(clauses->arguments, table->rowids.exist ? "T._rowid_" : "0");
    row_make_null(table->kind, &scanner->row);
    for (unsigned i = 0; i < spec->count; i++) {
        if (!(scanner->scan->unread >> i & 1))
            plan_cell(scanner, &spec->columns[i], &scanner->row.cells[i], clauses);
    }
    if (scanner->tracked) {
        sqlite3_str_appendall(clauses->arguments, ",T.track_id");
        add_target(scanner, &scanner->track_id, CELL_N);
    }
    for (unsigned i = 0; scanner->others && i < table->columns->len; i++) {
        char *name = table->columns->pdata[i];
        if (is_other_column(table, name) &&
            1 + scanner->known + (int)scanner->other_names->len < ARGUMENTS_MAX) {
            sqlite3_str_appendf(clauses->arguments, ",T.\"%w\"", name);
            g_ptr_array_add(scanner->other_names, name);
        }
    }
}

static sqlite3_stmt *prepare(sqlite3 *db, struct scanner *scanner, struct error *error)
{
    const struct table *table = scanner->scan->table;
    struct clauses clauses = {sqlite3_str_new(db), sqlite3_str_new(db), NULL};
    plan(scanner, &clauses);
    sqlite3_create_function(db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, scanner, NULL,
                            take_row, take_nothing);
    char *arguments = sqlite3_str_finish(clauses.arguments);
    char *joins = sqlite3_str_finish(clauses.joins);
    sqlite3_stmt *query = database_prepare(
        db, error, "SELECT take_row(%s) FROM \"%w\" T NOT INDEXED%s%s", arguments, table->name,
        joins ? joins : "", table->rowids.exist ? " WHERE T._rowid_ BETWEEN ?1 AND ?2" : "");
    sqlite3_free(joins);
    sqlite3_free(arguments);
    return query;
}

int scan_rows(sqlite3 *db, const struct scan *scan, int64_t first, int64_t last,
              struct error *error)
{
    const struct table *table = scan->table;
    if (!table || first > last)
        return 0;
    if (scan->unread && skim_rows(db, scan, &first, last, error) < 0)
        return -1;
    g_autoptr(GPtrArray) other_names = g_ptr_array_new();
    g_autoptr(GString) other_text = g_string_new(NULL);
    struct scanner scanner = {
        .scan = scan, .error = error, .other_names = other_names, .other_text = other_text};
    g_autoptr(sqlite3_stmt) query = prepare(db, &scanner, error);
    scanner.salvage = (struct salvage){query,       &table->rowids, table->base,
                                       scan->stats, .next = first,  .last = last};
    int status = query ? salvage_resume(&scanner.salvage, SQLITE_OK, error) : -1;
    while (status > 0) {
        status = sqlite3_step(query);
        status = scanner.has_failed ? -1 : salvage_resume(&scanner.salvage, status, error);
    }
    salvage_clear(&scanner.salvage);
    if (status == 0)
        return pay(&scanner);
    return scanner.has_failed ? -1 : fail(error, "cannot read its %s table", table->base);
}

int scan_table(sqlite3 *db, const struct scan *scan, struct error *error)
{
    return scan->table
               ? scan_rows(db, scan, scan->table->rowids.first, scan->table->rowids.last, error)
               : 0;
}
