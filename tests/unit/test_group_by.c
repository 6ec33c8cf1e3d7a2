#include <glib.h>
#include <string.h>

#include "replay/analysis/top_list.h"

enum {
    KEYS = 50000,
    LISTS = 3,
};

static void add_numbers(void *sum, const void *part)
{
    *(uint64_t *)sum += *(const uint64_t *)part;
}

/* There are more keys than the table holds, so most are summed in several parts. */
static void test_sums_are_exact(void)
{
    g_autofree uint64_t *expected = g_new0(uint64_t, KEYS);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct group_by *groups = group_by_create(g_get_tmp_dir(), sizeof(uint64_t), add_numbers);
    char name[32];
    for (unsigned i = 0; i < 4 * KEYS; i++) {
        unsigned key = i < KEYS ? i : (unsigned)g_rand_int_range(dice, 0, KEYS);
        g_snprintf(name, sizeof name, "name %u", key);
        *(uint64_t *)group_by_get(groups, &(struct sort_key){key / 100, 7, key % 100}, name) += i;
        expected[key] += i;
    }
    struct error error = {0};
    const struct group *group;
    struct progress progress = {0};
    g_assert_cmpint(group_by_finish(groups, &progress, &error), ==, 0);
    for (unsigned key = 0; key < KEYS; key++) {
        g_snprintf(name, sizeof name, "name %u", key);
        g_assert_cmpint(group_by_next(groups, &group, &error), ==, 1);
        g_assert_cmpuint(100 * group->key.major + group->key.minor, ==, key);
        g_assert_cmpstr(group->name, ==, name);
        g_assert_cmpuint(*(uint64_t *)group->value, ==, expected[key]);
    }
    g_assert_cmpint(group_by_next(groups, &group, &error), ==, 0);
    group_by_destroy(groups);
}

static void test_a_failed_write_is_reported(void)
{
    struct group_by *groups = group_by_create("/dev/null/folder", 1000, add_numbers);
    for (unsigned key = 0; key < KEYS; key++)
        group_by_get(groups, &(struct sort_key){.major = key}, NULL);
    struct error error = {0};
    g_assert_cmpint(group_by_finish(groups, &(struct progress){0}, &error), ==, -1);
    g_assert_nonnull(strstr(error.causes[0], "/dev/null/folder"));
    group_by_destroy(groups);
}

/* The row that belongs at `position` of a list. Its weight and its tie are those of many rows. */
static struct sort_key key_at(unsigned list, unsigned position, char name[static 256])
{
    g_snprintf(name, 256, "%0200u", position);
    return (struct sort_key){list, KEYS - position / 1000, position / 100};
}

static void count_left_out(void *sums, const struct group *row)
{
    ((uint64_t *)sums)[row->key.major] += *(unsigned *)row->value;
}

static void test_top_list(const void *data)
{
    unsigned limit = GPOINTER_TO_UINT(data);
    uint64_t sums[LISTS] = {0};
    struct top_list *top = top_list_create(&(struct top_list_settings){
        g_get_tmp_dir(), sizeof(unsigned), limit, count_left_out, sums});
    char name[256];
    for (unsigned i = 0; i < LISTS * KEYS; i++) {
        /* The factor is prime, so this visits each position of each list once. */
        unsigned position = i / LISTS * 7919 % KEYS;
        struct sort_key key = key_at(i % LISTS, position, name);
        top_list_add(top, &key, name, &position);
    }
    struct error error = {0};
    const struct group *row;
    g_assert_cmpint(top_list_finish(top, &error), ==, 0);
    for (unsigned list = LISTS; list-- > 0;) {
        top_list_seek(top, list);
        for (unsigned position = 0; position < (limit ? limit : KEYS); position++) {
            g_assert_cmpint(top_list_next(top, &row, &error), ==, 1);
            g_assert_cmpuint(row->key.middle, ==, key_at(list, position, name).middle);
            g_assert_cmpstr(row->name, ==, name);
            sums[list] += *(unsigned *)row->value;
        }
        g_assert_cmpint(top_list_next(top, &row, &error), ==, 0);
        g_assert_cmpuint(sums[list], ==, (uint64_t)KEYS * (KEYS - 1) / 2);
        g_assert_cmpuint(top_list_count(top, list), ==, KEYS);
    }
    top_list_destroy(top);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/group-by/exact", test_sums_are_exact);
    g_test_add_func("/group-by/failed-write", test_a_failed_write_is_reported);
    g_test_add_data_func("/top-list/few", GUINT_TO_POINTER(10), test_top_list);
    g_test_add_data_func("/top-list/more-than-fit", GUINT_TO_POINTER(20000), test_top_list);
    g_test_add_data_func("/top-list/all", GUINT_TO_POINTER(0), test_top_list);
    return g_test_run();
}
