#include <glib.h>
#include <string.h>

#include "replay/base/text.h"

static void test_examples(void)
{
    char out[41];
    g_assert_cmpuint(text_clean(out, 40, "caf\xc3\xa9\n", 6), ==, 0);
    g_assert_cmpstr(out, ==, "caf\xc3\xa9\n");
    /* A NUL, an overlong form, a surrogate, and a character that the end cuts off. */
    g_assert_cmpuint(text_clean(out, 40, "a\0\xc0\x80\xed\xa0\x80\xe2\x82", 9), ==, TEXT_ESCAPED);
    g_assert_cmpstr(out, ==, "a\\x00\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82");

    g_autofree char *shown = text_for_terminal("\x1b[0m caf\xc3\xa9 \xc2\x9b\xff");
    g_assert_cmpstr(shown, ==, "\\x1b[0m caf\xc3\xa9 \\xc2\\x9b\\xff");
}

static void test_any_bytes(void)
{
    static const char *const pieces[] = {"a", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80",
                                         "\xff"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 20000; round++) {
        g_autoptr(GString) raw = g_string_new(NULL);
        for (int left = g_rand_int_range(dice, 0, 40); left > 0; left--)
            g_string_append(raw, pieces[g_rand_int_range(dice, 0, 1 + (int)(round % 5))]);
        size_t limit = (size_t)g_rand_int_range(dice, 32, 64);
        g_autofree char *out = g_malloc(limit + 1);
        g_autofree char *whole = text_clean_whole(raw->str, raw->len);
        unsigned changes = text_clean(out, limit, raw->str, raw->len);

        g_assert_true(g_utf8_validate(out, -1, NULL));
        g_assert_cmpuint(strlen(out), <=, limit);
        g_assert_cmpint(g_str_equal(whole, raw->str), ==, g_utf8_validate(raw->str, -1, NULL));
        g_assert_cmpint((changes & TEXT_CUT) != 0, ==, strlen(whole) > limit);
        size_t kept =
            changes & TEXT_CUT ? (size_t)(strstr(out, "...[cut ") - out) : strlen(whole) + 1;
        g_assert_cmpmem(out, kept, whole, kept);
        g_assert_true(g_utf8_validate(whole, (gssize)text_prefix(whole, limit), NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/examples", test_examples);
    g_test_add_func("/text/any-bytes", test_any_bytes);
    return g_test_run();
}
