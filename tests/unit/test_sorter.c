/* The external sort against qsort(), on seeded random records. */
#include <glib.h>
#include <stdlib.h>

#include "replay/sort/sorter.h"

struct sort_case {
    unsigned parts, records_per_part;
    unsigned spread;   /* How many different values each part of a key takes. */
    unsigned size_max; /* Of the padding in a record. */
};

struct expected_record {
    struct sort_key key;
    uint64_t serial;
    size_t padding;
};

static int compare_items(const void *left, const void *right)
{
    const struct expected_record *a = left;
    const struct expected_record *b = right;
    const uint64_t ours[] = {a->key.major, a->key.middle, a->key.minor, a->serial};
    const uint64_t theirs[] = {b->key.major, b->key.middle, b->key.minor, b->serial};
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++) {
        if (ours[i] != theirs[i])
            return ours[i] < theirs[i] ? -1 : 1;
    }
    return 0;
}

/* Values lie all over the 64 bits, so that differences wrap. */
static uint64_t draw(GRand *generator, unsigned spread)
{
    return (uint64_t)g_rand_int_range(generator, 0, (gint32)spread) * 0x9e3779b97f4a7c15U;
}

/* Parts are written last to first, as threads might. */
static void fill(struct sorter *sorter, const struct sort_case *shape,
                 struct expected_record *items)
{
    struct error error = {0};
    g_autoptr(GRand) generator = g_rand_new_with_seed(shape->parts);
    struct sort_writer *writer = sort_writer_create();
    for (unsigned part = shape->parts; part-- > 0;) {
        sort_writer_begin(writer, sorter, part);
        for (unsigned i = 0; i < shape->records_per_part; i++) {
            uint64_t serial = (uint64_t)part * shape->records_per_part + i;
            struct expected_record *item = &items[serial];
            item->key.major = draw(generator, shape->spread);
            item->key.middle = draw(generator, shape->spread);
            item->key.minor = draw(generator, shape->spread);
            item->serial = serial;
            item->padding = (size_t)g_rand_int_range(generator, 0, (gint32)shape->size_max + 1);
            uint8_t *at = memset(sort_writer_room(writer), (uint8_t)serial, item->padding);
            at = varint_put(at + item->padding, serial);
            g_assert_cmpint(sort_writer_commit(writer, &item->key, at, &error), ==, 0);
        }
        g_assert_cmpint(sort_writer_flush(writer, &error), ==, 0);
    }
    sort_writer_destroy(writer);
}

/* Returns the first item that the merge did not yield. */
static const struct expected_record *expect(struct merge *merge, const struct expected_record *item,
                                            const struct expected_record *end)
{
    struct error error = {0};
    const struct record *record;
    int status;
    for (; (status = merge_next(merge, &record, &error)) > 0; item++) {
        g_assert_true(item < end);
        g_assert_cmpmem(&record->key, sizeof record->key, &item->key, sizeof item->key);
        const uint8_t *at = record->bytes + item->padding;
        g_assert_true(item->padding == 0 ||
                      record->bytes[item->padding / 2] == (uint8_t)item->serial);
        g_assert_cmpuint(varint_get(&at), ==, item->serial);
        g_assert_true(at == record->bytes + record->size);
    }
    g_assert_cmpint(status, ==, 0);
    merge_close(merge);
    return item;
}

static void test_shape(const void *data)
{
    const struct sort_case *shape = data;
    size_t count = (size_t)shape->parts * shape->records_per_part;
    g_autofree struct expected_record *items = g_new0(struct expected_record, count);
    struct sorter *sorter = sorter_create(g_get_tmp_dir());
    fill(sorter, shape, items);
    qsort(items, count, sizeof *items, compare_items);

    struct error error = {0};
    struct progress progress = {0};
    g_assert_cmpint(sorter_seal(sorter, 3, &progress, &error), ==, 0);
    g_assert_cmpuint(sorter_records(sorter), ==, count);
    /* It merges ahead only where it must. */
    g_assert_cmpint(progress.phase != NULL, ==, shape->parts > 128 && shape->spread > 1);
    const struct expected_record *end = items + count;
    g_assert_true(expect(sorter_merge(sorter, NULL, NULL), items, end) == end);

    struct sort_key third = sorter_quantile(sorter, 1, 3);
    struct sort_key two_thirds = sorter_quantile(sorter, 2, 3);
    const struct expected_record *next = expect(sorter_merge(sorter, NULL, &third), items, end);
    next = expect(sorter_merge(sorter, &third, &two_thirds), next, end);
    g_assert_true(expect(sorter_merge(sorter, &two_thirds, NULL), next, end) == end);
    sorter_destroy(sorter);
}

/* Each part has keys from all over the range, so there are too many runs for one merge. */
static void test_buckets(void)
{
    enum {
        PARTS = 150,
        EACH = 60,
        USED_BUCKETS = 3
    };
    struct error error = {0};
    struct sorter *sorter = sorter_create(g_get_tmp_dir());
    struct sort_writer *writer = sort_writer_create();
    for (unsigned part = 0; part < PARTS; part++) {
        sort_writer_begin(writer, sorter, part);
        for (unsigned i = EACH; i-- > 0;) {
            sort_writer_choose_bucket(writer, i % USED_BUCKETS);
            uint8_t *end = varint_put(sort_writer_room(writer), part);
            g_assert_cmpint(sort_writer_commit(writer, &(struct sort_key){i, 0, 0}, end, &error),
                            ==, 0);
        }
        g_assert_cmpint(sort_writer_flush(writer, &error), ==, 0);
    }
    sort_writer_destroy(writer);
    struct progress progress = {0};
    g_assert_cmpint(sorter_seal(sorter, 2, &progress, &error), ==, 0);
    g_assert_nonnull(progress.phase);
    for (unsigned bucket = 0; bucket < SORTER_BUCKETS; bucket++) {
        struct merge *merge = sorter_merge_bucket(sorter, bucket);
        unsigned count = 0;
        for (const struct record *record; merge_next(merge, &record, &error) > 0; count++) {
            const uint8_t *at = record->bytes;
            g_assert_cmpuint(record->key.major, ==, count / PARTS * USED_BUCKETS + bucket);
            g_assert_cmpuint(varint_get(&at), ==, count % PARTS);
        }
        g_assert_cmpuint(count, ==, bucket < USED_BUCKETS ? PARTS * EACH / USED_BUCKETS : 0);
        merge_close(merge);
    }
    sorter_destroy(sorter);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/sorter/one-record", &(struct sort_case){1, 1, 5, 0}, test_shape);
    g_test_add_data_func("/sorter/spills", &(struct sort_case){3, 100000, 1000, 40}, test_shape);
    g_test_add_data_func("/sorter/many-ties", &(struct sort_case){5, 40000, 2, 0}, test_shape);
    g_test_add_data_func("/sorter/one-key", &(struct sort_case){300, 10, 1, 0}, test_shape);
    g_test_add_data_func("/sorter/largest-records",
                         &(struct sort_case){4, 30, 9, RECORD_SIZE_MAX - VARINT_NUMBER_MAX},
                         test_shape);
    g_test_add_data_func("/sorter/one-round-ahead", &(struct sort_case){300, 700, 20, 8},
                         test_shape);
    g_test_add_data_func("/sorter/two-rounds-ahead", &(struct sort_case){17000, 6, 4, 0},
                         test_shape);
    g_test_add_func("/sorter/buckets", test_buckets);
    return g_test_run();
}
