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

enum {
    COLUMNS_MAX = 128,
    PLAN_BITS = 8,
    /* The first bytes of a header are compared as two words. A longer header is not remembered. */
    HEADER_START = 2 * sizeof(uint64_t),
    HEADER_MAX = 48,
    DIGITS_MAX = 20,
};

/* What becomes of a number that is not simply stored. */
enum conversion {
    KEEP,
    TO_REAL,
    TO_TEXT,
};

/* How one value is taken from a record. */
struct value_plan {
    uint32_t offset; /* In the record. */
    uint16_t value;  /* The index in the row. */
    uint8_t shift, conversion;
    union {
        /* A number is (eight bytes >> shift & mask) + constant, so a NULL needs no branch. */
        struct {
            int64_t mask, constant;
        };
        /* A text reads as empty if its first two bytes, as a number, are `nothing`. */
        struct {
            size_t size;
            int32_t nothing;
        };
    };
};

/* How the wanted values are taken from any record that has this header and this size. */
struct record_plan {
    uint64_t start[2];
    uint8_t rest[HEADER_MAX - HEADER_START];
    uint32_t size;
    uint32_t wanted_size; /* All the wanted values are within this many bytes. */
    /* Numbers come first, then texts, then the numbers to convert. */
    const struct value_plan *texts, *converted, *end;
    bool makes_text;
    struct value_plan values[];
};

struct page_decoder {
    struct vfs_file *vfs;
    const struct column_read *reads;
    unsigned count, defaults_end;
    unsigned columns; /* All the wanted columns are below this one. */
    size_t width;
    const struct column_read **rowids;         /* Owned: the reads of the rowid, up to a NULL. */
    struct record_plan *plans[1 << PLAN_BITS]; /* Owned: a cache by a hash of the header. */
    char (*digits)[DIGITS_MAX]; /* Owned: for each value of a row, an integer as text. */
    uint8_t *overflow;          /* Owned: the latest row that went on in overflow pages. */
};

struct page_decoder *page_decoder_create(struct vfs_file *vfs, const struct column_read *reads,
                                         unsigned count, unsigned defaults_end, size_t width)
{
    struct page_decoder *decoder = g_new(struct page_decoder, 1);
    *decoder = (struct page_decoder){vfs,
                                     reads,
                                     count,
                                     defaults_end,
                                     .width = width,
                                     .rowids = g_new0(const struct column_read *, count + 1),
                                     .digits = g_malloc_n(width, DIGITS_MAX)};
    for (unsigned i = 0, rowids = 0; i < count; i++) {
        decoder->columns = MAX(decoder->columns, (unsigned)MAX(reads[i].column + 1, 0));
        if (reads[i].column < 0)
            decoder->rowids[rowids++] = &reads[i];
    }
    if (decoder->columns > COLUMNS_MAX)
        g_clear_pointer(&decoder, page_decoder_destroy);
    return decoder;
}

void page_decoder_destroy(struct page_decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(decoder->plans); i++)
        g_free(decoder->plans[i]);
    g_free(decoder->overflow);
    g_free(decoder->digits);
    g_free(decoder->rowids);
    g_free(decoder);
}

/* Where a record's columns are. */
struct record_layout {
    uint32_t types[COLUMNS_MAX];
    uint32_t offsets[COLUMNS_MAX + 1];
};

static const uint8_t number_sizes[SERIAL_BYTES] = {0, 1, 2, 3, 4, 6, 8, 8};

/* Parses the header up to the last wanted column. Returns false where SQLite would refuse it. */
static bool read_layout(const struct page_decoder *decoder, const uint8_t *record, uint64_t local,
                        uint64_t size, struct record_layout *layout)
{
    const uint8_t *at = record;
    uint64_t offset = read_varint(&at);
    if (offset > local)
        return false;
    const uint8_t *header_end = record + offset;
    size_t column = 0;
    for (; column < decoder->columns && at < header_end; column++) {
        bool is_long = *at >= 0x80;
        uint64_t type = read_varint(&at);
        layout->types[column] = (uint32_t)type;
        layout->offsets[column] = (uint32_t)offset;
        offset += type < SERIAL_BYTES ? number_sizes[type] : (type - SERIAL_BYTES) / 2;
        if (offset > size || (is_long && type < SERIAL_BYTES))
            return false;
    }
    /* A row that is older than ALTER TABLE ADD COLUMN ends early, and the rest are defaults. */
    if (column < MIN(decoder->columns, decoder->defaults_end))
        return false;
    for (; column < decoder->columns; column++) {
        layout->types[column] = SERIAL_NULL;
        layout->offsets[column] = (uint32_t)offset;
    }
    layout->offsets[column] = (uint32_t)offset;
    return at == header_end ? offset == size : at < header_end && offset <= size;
}

static enum conversion conversion_of(enum db_type type)
{
    return type < DB_REAL ? KEEP : type == DB_REAL ? TO_REAL : TO_TEXT;
}

enum value_group {
    GROUP_NUMBERS,
    GROUP_TEXTS,
    GROUP_CONVERTED,
    GROUP_DECLINED, /* It takes SQLite's rules. */
};

static enum value_group plan_value(const struct column_read *read,
                                   const struct record_layout *layout, struct value_plan *plan)
{
    uint32_t type = layout->types[read->column];
    uint32_t offset = layout->offsets[read->column];
    uint32_t size = layout->offsets[read->column + 1] - offset;
    *plan = (struct value_plan){.offset = offset, .value = (uint16_t)read->value};
    bool is_bytes = type == SERIAL_NULL || type >= SERIAL_BYTES;
    if (is_bytes && read->type >= DB_TEXT) {
        plan->size = size;
        plan->nothing = read->type == DB_JSON && size == 2 ? htole16('{' | '}' << 8) : -1;
        return GROUP_TEXTS;
    }
    /* Some profilers write an empty text for NULL. */
    if (is_bytes) {
        plan->constant = read->type == DB_REAL ? (struct db_value){.real = NAN}.number : DB_NULL;
        return size == 0 ? GROUP_NUMBERS : GROUP_DECLINED;
    }
    plan->shift = (uint8_t)(size ? 64 - 8 * size : 0);
    plan->mask = size ? -1 : 0;
    plan->constant = type == SERIAL_ONE;
    /* The bits of a real are read as those of the longest integer. */
    if (type == SERIAL_REAL)
        return read->type == DB_REAL ? GROUP_NUMBERS : GROUP_DECLINED;
    if (type > SERIAL_ONE || (read->is_real && read->type != DB_REAL))
        return GROUP_DECLINED;
    plan->conversion = conversion_of(read->type);
    return plan->conversion == KEEP ? GROUP_NUMBERS : GROUP_CONVERTED;
}

/* Plans a record of which `local` bytes are at hand. The plan matches no header yet. */
G_GNUC_NO_INLINE static bool make_plan(const struct page_decoder *decoder, const uint8_t *record,
                                       uint64_t local, uint64_t size, struct record_plan **slot)
{
    if (!*slot)
        *slot = g_malloc(sizeof **slot + decoder->count * sizeof *(*slot)->values);
    struct record_plan *plan = *slot;
    *plan = (struct record_plan){.size = UINT32_MAX};
    struct record_layout layout;
    if (!read_layout(decoder, record, local, size, &layout))
        return false;
    plan->wanted_size = layout.offsets[decoder->columns];

    struct value_plan *ends[GROUP_DECLINED] = {plan->values, plan->values, plan->values};
    for (const struct column_read *read = decoder->reads; read < decoder->reads + decoder->count;
         read++) {
        if (read->column < 0) {
            plan->makes_text |= read->type >= DB_TEXT;
            continue;
        }
        struct value_plan value;
        enum value_group group = plan_value(read, &layout, &value);
        if (group == GROUP_DECLINED)
            return false;
        plan->makes_text |= value.conversion == TO_TEXT;
        /* Each later group makes room by moving its first member to its end. */
        for (enum value_group later = GROUP_CONVERTED; later > group; later--)
            *ends[later]++ = *ends[later - 1];
        *ends[group]++ = value;
    }
    plan->texts = ends[GROUP_NUMBERS];
    plan->converted = ends[GROUP_TEXTS];
    plan->end = ends[GROUP_CONVERTED];
    return true;
}

/* Returns the place in the cache for a record's plan, and gives the first bytes of its header. */
static inline struct record_plan **slot_of(struct page_decoder *decoder, const uint8_t *record,
                                           uint32_t size, uint64_t start[static 2])
{
    static const uint64_t mask_source[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    uint64_t masks[2];
    memcpy(start, record, HEADER_START);
    memcpy(masks, (const char *)mask_source + HEADER_START - MIN(*record, HEADER_START),
           sizeof masks);
    start[0] &= masks[0];
    start[1] &= masks[1];
    uint64_t mixed = (start[0] ^ start[0] >> 29) + (start[1] + size) * 0xbf58476d1ce4e5b9U;
    return &decoder->plans[mixed * 0x9e3779b97f4a7c15U >> (64 - PLAN_BITS)];
}

/* These two take a record that lies wholly in its page. NULL if its plan is not in the cache. */
static inline const struct record_plan *known_plan(struct page_decoder *decoder,
                                                   const uint8_t *record, uint32_t size)
{
    uint64_t start[2];
    const struct record_plan *plan = *slot_of(decoder, record, size, start);
    bool matches = plan && plan->size == size && plan->start[0] == start[0] &&
                   plan->start[1] == start[1] &&
                   (*record <= HEADER_START ||
                    memcmp(plan->rest, record + HEADER_START, *record - HEADER_START) == 0);
    return matches ? plan : NULL;
}

/* The new plan takes the place of another. NULL declines the record. */
static const struct record_plan *new_plan(struct page_decoder *decoder, const uint8_t *record,
                                          uint32_t size)
{
    uint64_t start[2];
    struct record_plan **slot = slot_of(decoder, record, size, start);
    if (!make_plan(decoder, record, size, size, slot))
        return NULL;
    struct record_plan *plan = *slot;
    if (*record <= HEADER_MAX) {
        plan->size = size;
        memcpy(plan->start, start, sizeof start);
        memcpy(plan->rest, record + HEADER_START, MAX(*record, HEADER_START) - HEADER_START);
    }
    return plan;
}

/* It reads eight bytes, whatever the value's size. */
static inline int64_t read_number(const struct value_plan *plan, const uint8_t *record)
{
    uint64_t bits;
    memcpy(&bits, record + plan->offset, sizeof bits);
    return ((int64_t)be64toh(bits) >> plan->shift & plan->mask) + plan->constant;
}

static inline void put_integer(struct page_decoder *decoder, struct db_value *row, unsigned index,
                               enum conversion conversion, int64_t number)
{
    if (G_LIKELY(conversion == KEEP))
        row[index].number = number;
    else if (G_LIKELY(conversion == TO_REAL))
        row[index].real = (double)number;
    else
        row[index] = db_integer_text(number, decoder->digits[index]);
}

static inline __attribute__((always_inline)) void put_values(struct page_decoder *decoder,
                                                             const struct record_plan *plan,
                                                             const uint8_t *record, int64_t rowid,
                                                             struct db_value *row)
{
    const struct value_plan *value = plan->values;
    for (const struct value_plan *end = plan->texts; value < end; value++)
        row[value->value].number = read_number(value, record);
    for (const struct value_plan *end = plan->converted; value < end; value++) {
        const uint8_t *text = record + value->offset;
        uint16_t first;
        memcpy(&first, text, sizeof first);
        row[value->value] = (struct db_value){.size = first == value->nothing ? 0 : value->size,
                                              .text = (const char *)text};
    }
    for (const struct value_plan *end = plan->end; value < end; value++)
        put_integer(decoder, row, value->value, value->conversion, read_number(value, record));
    for (const struct column_read **read = decoder->rowids; *read; read++)
        put_integer(decoder, row, (*read)->value, conversion_of((*read)->type), rowid);
}

/* How many bytes of a record that is too long for its leaf page stay in that page. */
static uint64_t local_size(uint64_t size, uint32_t usable)
{
    uint64_t least = (usable - 12) * 32 / 255 - 23;
    uint64_t local = least + (size - least) % (usable - 4);
    return local <= usable - 35 ? local : least;
}

/* Copies a record's first `size` bytes together. An overflow page begins with the next's number. */
static const uint8_t *gather(struct page_decoder *decoder, const uint8_t *record, uint64_t local,
                             uint64_t size)
{
    struct vfs_file *vfs = decoder->vfs;
    decoder->overflow = g_realloc(decoder->overflow, size + vfs->page_size + sizeof(uint64_t));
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

G_GNUC_NO_INLINE static bool decode_long_row(struct page_decoder *decoder,
                                             const struct btree_leaf *leaf, unsigned index,
                                             struct db_value *row, uint64_t *overflow_size)
{
    uint32_t usable = decoder->vfs->usable_size;
    const struct btree_cell *cell = &leaf->cells[index];
    const uint8_t *record = leaf->page + cell->place;
    uint64_t local = local_size(cell->size, usable);
    if (cell->size > DB_VALUE_SIZE_MAX || cell->place + local + 4 > usable ||
        !make_plan(decoder, record, local, cell->size, decoder->plans))
        return false;
    const struct record_plan *plan = decoder->plans[0];
    if (plan->wanted_size > local) {
        *overflow_size = plan->wanted_size;
        record = gather(decoder, record, local, plan->wanted_size);
    }
    if (record)
        put_values(decoder, plan, record, leaf->rowids[index], row);
    return record;
}

static inline bool is_within_page(struct btree_cell cell, uint32_t usable)
{
    return cell.size <= usable - 35 && cell.place + cell.size <= usable;
}

unsigned page_decode(struct page_decoder *decoder, const struct btree_leaf *leaf, unsigned index,
                     unsigned count, struct db_value *rows, uint64_t *overflow_size)
{
    uint32_t usable = decoder->vfs->usable_size;
    const struct btree_cell *cells = leaf->cells + index;
    const int64_t *rowids = leaf->rowids + index;
    const uint8_t *page = leaf->page;
    *overflow_size = 0;
    if (G_UNLIKELY(cells->size > usable - 35))
        return decode_long_row(decoder, leaf, index, rows, overflow_size);
    const struct record_plan *plans[DB_BATCH_ROWS];
    for (unsigned done = 0; done < count;) {
        /* A look-up is slow, but in a loop of their own the processor overlaps them. */
        unsigned planned = done;
        while (planned < count && is_within_page(cells[planned], usable) &&
               (plans[planned] =
                    known_plan(decoder, page + cells[planned].place, cells[planned].size)))
            planned++;
        if (G_UNLIKELY(planned == done)) {
            if (!is_within_page(cells[done], usable) ||
                !(plans[planned++] = new_plan(decoder, page + cells[done].place, cells[done].size)))
                return done;
        }
        for (; done < planned; done++, rows += decoder->width) {
            put_values(decoder, plans[done], page + cells[done].place, rowids[done], rows);
            /* The next row would overwrite the digits. */
            if (G_UNLIKELY(plans[done]->makes_text))
                return done + 1;
        }
    }
    return count;
}
