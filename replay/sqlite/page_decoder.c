/* The layouts are those of sections 1.6, 1.7 and 2.1 of https://sqlite.org/fileformat2.html. */
#include "replay/sqlite/page_decoder.h"

#include <endian.h>
#include <math.h>

#include "replay/sqlite/database.h"

/* A record's header has one of these for each column. Types 1 to 6 are integers of rising size. */
enum serial_type {
    SERIAL_NULL = 0,
    SERIAL_REAL = 7,
    SERIAL_ZERO = 8,
    SERIAL_ONE = 9,
    SERIAL_BYTES = 12, /* From here on: blobs and texts, two types for each size. */
};

/* The size of a value of each type that fits in one byte of the header. */
#define SIZES_2(size) size, size, size + 1, size + 1
#define SIZES_8(size) SIZES_2(size), SIZES_2(size + 2), SIZES_2(size + 4), SIZES_2(size + 6)
static const uint8_t serial_sizes[128] = {
    0,           1,           2,           3,           4,           6,          8,
    8,           0,           0,           0,           0,           SIZES_2(0), SIZES_8(2),
    SIZES_8(10), SIZES_8(18), SIZES_8(26), SIZES_8(34), SIZES_8(42), SIZES_8(50)};

/* An integer or a NULL is (eight bytes >> shift & mask) + constant, which needs no branch. */
static const struct integer_form {
    int64_t shift, mask, constant;
} integer_forms[SERIAL_ONE + 1] = {
    {0, 0, DB_NULL}, {56, -1, 0}, {48, -1, 0}, {40, -1, 0}, {32, -1, 0},
    {16, -1, 0},     {0, -1, 0},  {0, 0, 0},   {0, 0, 0},   {0, 0, 1},
};

/* It reads eight bytes, whatever the value's size. */
static inline int64_t read_integer(uint32_t type, const uint8_t *bytes)
{
    const struct integer_form *form = &integer_forms[type];
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return ((int64_t)be64toh(bits) >> form->shift & form->mask) + form->constant;
}

static inline void put_text(const struct column_read *read, const uint8_t *bytes, uint32_t size)
{
    bool is_nothing = read->type == DB_JSON && size == 2 && memcmp(bytes, "{}", 2) == 0;
    *read->value = (struct db_value){.size = is_nothing ? 0 : size, .text = (const char *)bytes};
}

static inline bool put_integer(struct column_read *read, int64_t number)
{
    if (G_LIKELY(read->type <= DB_END))
        read->value->number = number;
    else if (read->type == DB_REAL)
        read->value->real = (double)number;
    else
        *read->value = db_integer_text(number, read->digits);
    return !read->is_real || read->type == DB_REAL;
}

/* Converts any value. Returns false if that takes SQLite's rules. */
static bool put_value(struct column_read *read, uint32_t type, const uint8_t *bytes, uint32_t size)
{
    struct db_value *value = read->value;
    if (type >= SERIAL_BYTES && read->type >= DB_TEXT) {
        put_text(read, bytes, size);
        return true;
    }
    if (type == SERIAL_REAL) {
        /* Its bits are read as those of the longest integer. */
        value->number = read_integer(SERIAL_REAL - 1, bytes);
        return read->type == DB_REAL;
    }
    if (type != SERIAL_NULL && type <= SERIAL_ONE)
        return put_integer(read, read_integer(type, bytes));
    /* Some profilers write an empty text for NULL. */
    if (read->type == DB_REAL)
        value->real = NAN;
    else
        *value = (struct db_value){.number = read->type < DB_REAL ? DB_NULL : 0, .text = ""};
    return type == SERIAL_NULL || (type >= SERIAL_BYTES && size == 0);
}

bool page_decoder_init(struct page_decoder *decoder, struct vfs_file *vfs,
                       const struct column_read *reads, unsigned count, unsigned defaults_end)
{
    *decoder =
        (struct page_decoder){vfs, 0, defaults_end, .reads = g_new(struct column_read, count + 1)};
    struct column_read **ends[] = {&decoder->texts, &decoder->rest, &decoder->end};
    struct column_read *next = decoder->reads;
    for (int group = 0; group < 3; group++) {
        for (const struct column_read *read = reads; read < reads + count; read++) {
            bool is_usual = read->column >= 0 && !read->is_real && read->type != DB_REAL;
            if (group == (is_usual ? read->type >= DB_TEXT : 2))
                *next++ = *read;
            decoder->columns = MAX(decoder->columns, (unsigned)MAX(read->column + 1, 0));
        }
        *ends[group] = next;
    }
    return decoder->columns <= PAGE_COLUMNS_MAX;
}

void page_decoder_clear(struct page_decoder *decoder)
{
    g_free(decoder->overflow);
    g_free(decoder->reads);
}

/* How many bytes of a record that is too long for its leaf page stay in that page. */
static uint64_t local_size(uint64_t size, uint32_t usable)
{
    uint64_t least = (usable - 12) * 32 / 255 - 23;
    uint64_t local = least + (size - least) % (usable - 4);
    return local <= usable - 35 ? local : least;
}

/* Copies the first `size` bytes of a record together. Each overflow page begins with the next's
 * number. */
static const uint8_t *gather(struct page_decoder *decoder, const uint8_t *record, uint64_t local,
                             uint64_t size)
{
    struct vfs_file *vfs = decoder->vfs;
    decoder->overflow = g_realloc(decoder->overflow, size + vfs->page_size + sizeof(uint64_t));
    decoder->overflow_size = size;
    memcpy(decoder->overflow, record, local);
    uint32_t number = read_be32(record + local);
    for (uint8_t *at = decoder->overflow + local; at < decoder->overflow + size;
         at += vfs->usable_size - 4) {
        if (number == 1 || !vfs_read_page(vfs, number, at))
            return NULL;
        number = read_be32(at);
        memmove(at, at + 4, vfs->usable_size - 4);
    }
    return decoder->overflow;
}

/* Where a record's columns are. */
struct record_layout {
    uint32_t types[PAGE_COLUMNS_MAX];
    uint32_t offsets[PAGE_COLUMNS_MAX + 1];
};

/* Parses the header as far as the last wanted column. Returns false where SQLite would refuse it.
 */
static inline bool read_layout(const struct page_decoder *decoder, const uint8_t *record,
                               uint64_t local, uint64_t size, struct record_layout *layout)
{
    const uint8_t *at = record;
    uint64_t offset = read_varint(&at);
    if (offset > local)
        return false;
    const uint8_t *header_end = record + offset;
    size_t column = 0;
    size_t columns = decoder->columns;
    for (; column < columns && at < header_end; column++) {
        uint64_t type = *at;
        layout->offsets[column] = (uint32_t)offset;
        if (G_LIKELY(type < G_N_ELEMENTS(serial_sizes))) {
            offset += serial_sizes[type];
            at++;
        } else if ((type = read_varint(&at)) < SERIAL_BYTES ||
                   (offset += (type - SERIAL_BYTES) / 2) > size) {
            return false;
        }
        layout->types[column] = (uint32_t)type;
    }
    /* A row that is older than ALTER TABLE ADD COLUMN ends early, and the rest are defaults. */
    if (G_UNLIKELY(column < columns) && column < decoder->defaults_end)
        return false;
    for (; G_UNLIKELY(column < columns); column++) {
        layout->types[column] = SERIAL_NULL;
        layout->offsets[column] = (uint32_t)offset;
    }
    layout->offsets[columns] = (uint32_t)offset;
    return at == header_end ? offset == size : at < header_end && offset <= size;
}

bool page_decode(struct page_decoder *decoder, const struct btree_leaf *leaf, unsigned index)
{
    uint32_t usable = decoder->vfs->usable_size;
    const struct btree_cell *cell = &leaf->cells[index];
    const uint8_t *record = leaf->page + cell->place;
    bool overflows = cell->size > usable - 35;
    uint64_t local = G_UNLIKELY(overflows) ? local_size(cell->size, usable) : cell->size;
    struct record_layout layout;
    decoder->overflow_size = 0;
    if (cell->size > DB_VALUE_SIZE_MAX || cell->place + local + 4 * overflows > usable ||
        !read_layout(decoder, record, local, cell->size, &layout))
        return false;
    const uint32_t *offsets = layout.offsets;
    if (G_UNLIKELY(offsets[decoder->columns] > local) &&
        !(record = gather(decoder, record, local, offsets[decoder->columns])))
        return false;

    struct column_read *read = decoder->reads;
    for (const struct column_read *end = decoder->texts; read < end; read++) {
        int i = read->column;
        uint32_t type = layout.types[i];
        if (G_LIKELY(type <= SERIAL_ONE && type != SERIAL_REAL))
            read->value->number = read_integer(type, record + offsets[i]);
        else if (!put_value(read, type, record + offsets[i], offsets[i + 1] - offsets[i]))
            return false;
    }
    for (const struct column_read *end = decoder->rest; read < end; read++) {
        int i = read->column;
        if (G_LIKELY(layout.types[i] >= SERIAL_BYTES))
            put_text(read, record + offsets[i], offsets[i + 1] - offsets[i]);
        else if (!put_value(read, layout.types[i], record + offsets[i], 0))
            return false;
    }
    for (const struct column_read *end = decoder->end; read < end; read++) {
        int i = read->column;
        if (i < 0)
            put_integer(read, leaf->rowids[index]);
        else if (!put_value(read, layout.types[i], record + offsets[i],
                            offsets[i + 1] - offsets[i]))
            return false;
    }
    return true;
}
