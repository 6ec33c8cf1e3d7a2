/* Turns a cell that holds a number or a flag into text, for all the renderers. */
#include <inttypes.h>
#include <string.h>

#include "replay/render/renderer.h"

static bool is_negative(struct cell cell)
{
    return cell.type == CELL_REAL ? signbit(cell.real) != 0
                                  : cell.type == CELL_SIGNED && cell.number < 0;
}

struct label cell_exact(struct cell cell)
{
    if (cell.type == CELL_REAL)
        return label_exact(cell.real);
    if (cell.type == CELL_FLAG)
        return cell.number ? (struct label){"true"} : (struct label){"false"};
    struct label label;
    snprintf(label.text, sizeof label.text, cell.type == CELL_SIGNED ? "%" PRId64 : "%" PRIu64,
             cell.count);
    return label;
}

/* The value without its sign. */
static struct label magnitude(enum column_kind kind, struct cell cell)
{
    bool is_real = cell.type == CELL_REAL;
    uint64_t whole = is_real             ? (uint64_t)fmin(fabs(cell.real) + 0.5, 0x1p63)
                     : is_negative(cell) ? -cell.count
                                         : cell.count;
    double real = is_real ? fabs(cell.real) : (double)whole;
    bool is_extreme = real != 0 && (real < 0.1 || real >= 1e19);
    struct label label;
    if (kind == COLUMN_COUNT)
        return label_count(whole);
    if (kind == COLUMN_DURATION)
        return label_duration(whole);
    if (kind == COLUMN_BYTES)
        return label_bytes(whole);
    if (kind == COLUMN_RATE)
        return label_rate(real);
    if (kind == COLUMN_PERCENT)
        snprintf(label.text, sizeof label.text, "%.1f%%", real);
    else if (is_real)
        snprintf(label.text, sizeof label.text, is_extreme ? "%.*g" : "%.*f",
                 kind == COLUMN_SQL ? 3 : 2, real);
    else
        return cell_exact(cell_of_unsigned(whole));
    return label;
}

struct label cell_rounded(const struct result_column *column, struct cell cell)
{
    if (cell.type == CELL_FLAG)
        return cell.number ? (struct label){"yes"} : (struct label){"no"};
    struct label label = magnitude(column_kind(column), cell);
    if (is_negative(cell) || (column->kind & COLUMN_SIGNED && cell.count)) {
        memmove(label.text + 1, label.text, sizeof label.text - 2);
        label.text[0] = is_negative(cell) ? '-' : '+';
    }
    return label;
}
