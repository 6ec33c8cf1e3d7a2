/*
 * rocprofv3 quotes its texts but does not escape the quotes in them, and a parser would then run on
 * into the next row. So each line is parsed alone. One that has the wrong number of fields is split
 * at every delimiter instead: only the column of names can hold those, and it takes the surplus.
 */
#include "replay/input/rocprofv3/csv_rows.h"

#include <csv.h>
#include <string.h>

#include "replay/input/byte_stream.h"

enum {
    CSV_LINE_MAX = 1 << 20,
    /* A spreadsheet may put a title above the header. */
    TITLE_LINES_MAX = 16,
    /* How many lines one name may span. */
    CONTINUED_LINES_MAX = 64,
};

#define CSV_COLUMN_NAME(name) #name,
static const char *const column_names[CSV_COLUMN_COUNT] = {CSV_COLUMNS(CSV_COLUMN_NAME)};

struct csv_reader {
    csv_row_function *function;
    void *context;
    struct csv_file_info *info;
    struct csv_parser parser;
    struct csv_row row;
    int64_t line;
    unsigned title_lines;

    GString *text; /* The fields of the last line, each with a NUL after it. */
    size_t starts[CSV_FIELDS_MAX];
    unsigned count; /* It may exceed CSV_FIELDS_MAX. */

    GPtrArray *header;
    int columns[CSV_FIELDS_MAX]; /* For each field: its `enum csv_column`, or -1. */
    int name_field;              /* The one with free text, or -1. */

    GString *pending; /* Lines that are no row by themselves, but may begin one. */
    int64_t pending_line;
    unsigned pending_count;
};

static void add_field(void *bytes, size_t size, void *context)
{
    struct csv_reader *reader = context;
    if (reader->count < CSV_FIELDS_MAX) {
        reader->starts[reader->count] = reader->text->len;
        g_string_append_c(g_string_append_len(reader->text, size ? bytes : "", (gssize)size), '\0');
    }
    reader->count++;
}

static const char *field_of(const struct csv_reader *reader, unsigned index)
{
    return reader->text->str + reader->starts[index];
}

static int is_no_terminator(unsigned char character G_GNUC_UNUSED)
{
    return 0;
}

static void parse_fields(struct csv_reader *reader, const char *line, size_t size)
{
    csv_parse(&reader->parser, line, size, add_field, NULL, reader);
    csv_fini(&reader->parser, add_field, NULL, reader);
}

static void parse_line(struct csv_reader *reader, const char *line, size_t size)
{
    g_string_truncate(reader->text, 0);
    reader->count = 0;
    parse_fields(reader, line, size);
}

static void index_header(struct csv_reader *reader)
{
    const char **cells = reader->row.cells;
    memset(cells, 0, sizeof reader->row.cells);
    g_ptr_array_set_size(reader->header, 0);
    reader->name_field = -1;
    for (unsigned i = 0; i < MIN(reader->count, CSV_FIELDS_MAX); i++) {
        g_ptr_array_add(reader->header, g_strstrip(g_strdup(field_of(reader, i))));
        g_autofree char *name =
            g_strdelimit(g_ascii_strdown(reader->header->pdata[i], -1), " -", '_');
        int column = CSV_COLUMN_COUNT - 1;
        while (column >= 0 && (cells[column] || !g_str_equal(name, column_names[column])))
            column--;
        reader->columns[i] = column;
        if (column >= 0)
            cells[column] = "";
        if (column == CSV_function || column == CSV_kernel_name)
            reader->name_field = (int)i;
    }
}

/* Other tools use some of these names, so a header needs several. Those of rocprof v2 differ. */
static bool try_header(struct csv_reader *reader, const char *line, size_t size)
{
    const char **cells = reader->row.cells;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        reader->row.delimiter = *delimiter;
        csv_set_delim(&reader->parser, (unsigned char)*delimiter);
        parse_line(reader, line, size);
        index_header(reader);
        bool is_interval = cells[CSV_start_timestamp] && cells[CSV_end_timestamp];
        bool is_call = cells[CSV_domain] && cells[CSV_function];
        bool is_kernel = cells[CSV_kernel_name] && cells[CSV_agent_id];
        reader->info->has_times =
            (is_interval &&
             (is_call || is_kernel ||
              (cells[CSV_kind] &&
               (cells[CSV_correlation_id] || cells[CSV_thread_id] || cells[CSV_operation])))) ||
            (is_kernel && cells[CSV_counter_name] && cells[CSV_counter_value]) ||
            (cells[CSV_sample_timestamp] && cells[CSV_instruction]);
        if (reader->info->has_times || (cells[CSV_node_id] && cells[CSV_agent_type]))
            return true;
    }
    return false;
}

/* A quote that is never closed swallows the rest of the line, and leaves too few fields. */
static bool has_all_fields(const struct csv_reader *reader)
{
    unsigned count = reader->count;
    unsigned wanted = reader->header->len;
    while (count > wanted && count <= CSV_FIELDS_MAX && !*field_of(reader, count - 1))
        count--;
    while (wanted > count && !*(char *)reader->header->pdata[wanted - 1])
        wanted--;
    return count == wanted;
}

static bool parse_around_name(struct csv_reader *reader, const char *line, size_t size)
{
    const char *first = line;
    const char *last = line + size;
    unsigned before = (unsigned)reader->name_field;
    unsigned after = reader->header->len - before - 1;
    for (unsigned i = 0; first && i < before; i++) {
        first = memchr(first, reader->row.delimiter, (size_t)(last - first));
        first = first ? first + 1 : NULL;
    }
    for (unsigned i = 0; first && last && i < after; i++)
        last = memrchr(first, reader->row.delimiter, (size_t)(last - first));
    if (!first || !last || last - first < 2 || *first != '"' || last[-1] != '"')
        return false;
    parse_line(reader, line, before ? (size_t)(first - 1 - line) : 0);
    add_field((char *)first + 1, (size_t)(last - first - 2), reader);
    if (after)
        parse_fields(reader, last + 1, (size_t)(line + size - last - 1));
    return has_all_fields(reader);
}

static bool parse_row(struct csv_reader *reader, const char *line, size_t size)
{
    parse_line(reader, line, size);
    return has_all_fields(reader) ||
           (reader->name_field >= 0 && parse_around_name(reader, line, size));
}

static int deliver(struct csv_reader *reader, int64_t line)
{
    struct csv_row *row = &reader->row;
    bool is_header = true;
    row->other_count = 0;
    for (unsigned i = 0; i < reader->header->len; i++) {
        const char *name = reader->header->pdata[i];
        const char *cell = i < reader->count ? field_of(reader, i) : "";
        is_header = is_header && g_str_equal(cell, name);
        if (reader->columns[i] >= 0) {
            row->cells[reader->columns[i]] = cell;
        } else if (*name) {
            row->other_names[row->other_count] = name;
            row->other_cells[row->other_count++] = cell;
        }
    }
    row->line = line;
    return is_header ? 0 : reader->function(reader->context, row);
}

static int reject_pending(struct csv_reader *reader)
{
    int status = 0;
    for (unsigned i = 0; status == 0 && i < reader->pending_count; i++)
        status = reader->function(
            reader->context, &(struct csv_row){reader->pending_line + i, .is_malformed = true});
    g_string_truncate(reader->pending, 0);
    reader->pending_count = 0;
    return status;
}

static bool is_blank(const char *line, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!strchr(",;|\" \t\x1a", line[i]))
            return false;
    }
    return true;
}

static int take_line(struct csv_reader *reader, const char *line, size_t size)
{
    reader->line++;
    if (size <= CSV_LINE_MAX && is_blank(line, size))
        return 0;
    if (!reader->info->has_header) {
        reader->info->has_header = try_header(reader, line, size);
        return reader->info->has_header ? !reader->function
                                        : ++reader->title_lines > TITLE_LINES_MAX;
    }
    bool fits = size <= CSV_LINE_MAX;
    /* The line may end a name that an earlier line has begun. */
    if (reader->pending_count && fits) {
        g_string_append_len(g_string_append_c(reader->pending, '\n'), line, (gssize)size);
        parse_line(reader, line, size);
        bool is_row_alone = has_all_fields(reader);
        parse_line(reader, reader->pending->str, reader->pending->len);
        if (!is_row_alone && has_all_fields(reader)) {
            g_string_truncate(reader->pending, 0);
            reader->pending_count = 0;
            return deliver(reader, reader->pending_line);
        }
    }
    bool is_row = fits && parse_row(reader, line, size);
    if (!is_row && !reader->pending_count++) {
        reader->pending_line = reader->line;
        g_string_append_len(reader->pending, line, (gssize)size);
    }
    int status = 0;
    if (is_row || !fits || reader->pending_count == CONTINUED_LINES_MAX ||
        reader->pending->len > CSV_LINE_MAX)
        status = reject_pending(reader);
    return status == 0 && is_row ? deliver(reader, reader->line) : status;
}

/* `line` holds what the earlier blocks have left of an unfinished line. */
static int take_block(struct csv_reader *reader, GString *line, bool *follows_return,
                      const char *at, const char *end)
{
    int status = 0;
    while (status == 0 && at < end) {
        at += *follows_return && *at == '\n';
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const char *stop = memchr(at, '\r', (size_t)((newline ? newline : end) - at));
        *follows_return = stop;
        stop = stop ? stop : newline;
        if (line->len <= CSV_LINE_MAX)
            g_string_append_len(line, at, (stop ? stop : end) - at);
        if (!stop)
            return !reader->info->has_header && line->len > CSV_LINE_MAX;
        status = take_line(reader, line->str, line->len);
        g_string_truncate(line, 0);
        at = stop + 1;
    }
    return status;
}

int csv_rows_read(const char *path, csv_row_function *function, void *context,
                  struct csv_file_info *info, struct progress *progress, struct error *error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GPtrArray) header = g_ptr_array_new_with_free_func(g_free);
    struct csv_reader reader = {function,     context,          info,
                                .text = text, .header = header, .pending = pending};
    *info = (struct csv_file_info){0};
    csv_init(&reader.parser, 0);
    csv_set_term_func(&reader.parser, is_no_terminator);
    csv_set_blk_size(&reader.parser, 1 << 16);

    struct byte_stream stream;
    const char *bytes;
    size_t size;
    bool follows_return = false;
    int stopped = 0;
    int status = byte_stream_open(&stream, path, progress, error);
    while (status >= 0 && !stopped &&
           (status = byte_stream_next(&stream, &bytes, &size, error)) > 0)
        stopped = take_block(&reader, line, &follows_return, bytes, bytes + size);
    info->is_damaged = stream.is_damaged;
    if (!stopped && status == 0)
        stopped = take_line(&reader, line->str, line->len);
    if (!stopped && status == 0)
        stopped = reject_pending(&reader);
    byte_stream_close(&stream);
    csv_free(&reader.parser);
    return status < 0 || stopped < 0 ? -1 : 0;
}
