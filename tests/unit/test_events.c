/* What the lists in tp/ must keep to, and that every event survives the spill. */
#include <glib.h>

#include "replay/base/varint.h"
#include "replay/model/event_class.h"
#include "replay/sort/event_codec.h"

static size_t size_of(const struct field *field)
{
    return field->type == FIELD_u32 || field->type == FIELD_s32 ? 4 : 8;
}

static void test_fields_of_one_event_do_not_overlap(void)
{
    for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
        for (const struct field *a = event_classes[type].fields; a->name; a++) {
            for (const struct field *b = a + 1; b->name; b++)
                g_assert_true(a->offset + size_of(a) <= b->offset ||
                              b->offset + size_of(b) <= a->offset);
        }
    }
}

static void test_an_end_follows_its_start(void)
{
    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        const char *name = event_classes[type].name;
        g_assert_cmpint(event_is_start(type), ==, g_str_has_suffix(name, "_start"));
        if (!event_is_start(type))
            continue;
        const struct event_class *end = &event_classes[event_end_of(type)];
        g_assert_true(g_str_has_suffix(end->name, "_end"));
        g_assert_cmpint(end->channel, ==, event_classes[type].channel);
        /* The timeline keeps only this much of an open interval. */
        for (const struct field *field = end->fields; field->name; field++)
            g_assert_cmpuint(field->offset, <, offsetof(struct event, duration));
    }
}

static void randomise(struct event *event, GRand *dice, const char *const texts[3])
{
    for (const struct field *field = event_classes[event->type].fields; field->name; field++) {
        uint64_t bits =
            ((uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice)) >> g_rand_int_range(dice, 0, 64);
        bits = g_rand_boolean(dice) ? ~bits : bits;
        const void *value = field->type == FIELD_text ? (const void *)&texts[bits % 3] : &bits;
        memcpy((char *)event + field->offset, value, size_of(field));
    }
}

static void test_round_trip(void)
{
    struct string_pool *pool = string_pool_create();
    const char *const texts[] = {"", "inline", string_pool_add(pool, "pooled")};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 200 * EVENT_TYPE_COUNT; round++) {
        struct event event = {.type = round % EVENT_TYPE_COUNT};
        struct event back = {0};
        uint8_t bytes[512 + VARINT_SLACK] = {0};
        char room[128];
        randomise(&event, dice, texts);
        event_codec_encode(bytes, &event, pool);
        event_codec_decode(bytes, &back, pool, room);

        g_assert_cmpint(back.type, ==, event.type);
        for (const struct field *field = event_classes[event.type].fields; field->name; field++) {
            union field_value sent = field_read(field, &event);
            if (field->type == FIELD_text)
                g_assert_cmpstr(field_read(field, &back).text, ==, *sent.text ? sent.text : "-");
            else
                g_assert_cmpuint(field_read(field, &back).number, ==, sent.number);
        }
    }
    string_pool_destroy(pool);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/events/fields-do-not-overlap", test_fields_of_one_event_do_not_overlap);
    g_test_add_func("/events/end-follows-start", test_an_end_follows_its_start);
    g_test_add_func("/events/round-trip", test_round_trip);
    return g_test_run();
}
