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

static inline uint64_t serial_size(uint64_t type)
{
    static const uint8_t sizes[SERIAL_BYTES] = {0, 1, 2, 3, 4, 6, 8, 8};
    return type < SERIAL_BYTES ? sizes[type] : (type - SERIAL_BYTES) / 2;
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

/* It may read eight bytes at `bytes`, whatever the value's size. */
static inline bool put_value(struct column_read *read, uint64_t type, const uint8_t *bytes,
                             uint64_t size)
{
    struct db_value *value = read->value;
    if (type >= SERIAL_BYTES && read->type >= DB_TEXT) {
        bool is_nothing = read->type == DB_JSON && size == 2 && memcmp(bytes, "{}", 2) == 0;
        *value = (struct db_value){.size = is_nothing ? 0 : size, .text = (const char *)bytes};
        return true;
    }
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    if (G_LIKELY(type - 1 < SERIAL_REAL - 1))
        return put_integer(read, (int64_t)be64toh(bits) >> (64 - 8 * size));
    if (type == SERIAL_ZERO || type == SERIAL_ONE)
        return put_integer(read, (int64_t)type - SERIAL_ZERO);
    if (type == SERIAL_REAL) {
        value->size = be64toh(bits);
        return read->type == DB_REAL;
    }
    /* Some profilers write an empty text for NULL. */
    if (read->type == DB_REAL)
        value->real = NAN;
    else
        *value = (struct db_value){.number = read->type < DB_REAL ? DB_NULL : 0, .text = ""};
    return type == SERIAL_NULL || (type >= SERIAL_BYTES && size == 0);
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
        if (!vfs_read_page(vfs, number, at))
            return NULL;
        number = read_be32(at);
        memmove(at, at + 4, vfs->usable_size - 4);
    }
    return decoder->overflow;
}

bool page_decode(struct page_decoder *decoder, const struct btree_leaf *leaf, unsigned index)
{
    uint32_t usable = decoder->vfs->usable_size;
    const uint8_t *record = leaf->page + leaf->offsets[index];
    uint64_t size = read_varint(&record);
    read_varint(&record);
    uint64_t local = size <= usable - 35 ? size : local_size(size, usable);
    decoder->overflow_size = 0;
    if (size > DB_VALUE_SIZE_MAX ||
        (uint64_t)(record - leaf->page) + local + (local < size ? 4 : 0) > usable)
        return false;

    const uint8_t *at = record;
    uint64_t offset = read_varint(&at);
    if (offset > local)
        return false;
    const uint8_t *header_end = record + offset;
    uint32_t types[PAGE_COLUMNS_MAX];
    uint32_t offsets[PAGE_COLUMNS_MAX + 1];
    unsigned column = 0;
    for (; column < decoder->columns && at < header_end; column++) {
        uint64_t type = read_varint(&at);
        types[column] = (uint32_t)type;
        offsets[column] = (uint32_t)offset;
        if ((offset += serial_size(type)) > size)
            return false;
    }
    offsets[column] = (uint32_t)offset;
    /* A row that is older than ALTER TABLE ADD COLUMN ends early, and the rest are defaults. */
    if (at > header_end || (at == header_end && offset != size) ||
        column < MIN(decoder->columns, decoder->defaults_end))
        return false;
    if (G_UNLIKELY(offset > local) && !(record = gather(decoder, record, local, offset)))
        return false;

    bool is_plain = true;
    for (struct column_read *read = decoder->reads; read < decoder->reads + decoder->count;
         read++) {
        unsigned i = (unsigned)read->column;
        if (G_LIKELY(i < column))
            is_plain &= put_value(read, types[i], record + offsets[i], offsets[i + 1] - offsets[i]);
        else if (read->column < 0)
            put_integer(read, leaf->rowids[index]);
        else
            put_value(read, SERIAL_NULL, record, 0);
    }
    return is_plain;
}
