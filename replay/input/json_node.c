#include "replay/input/json_node.h"

#include <stdlib.h>

enum {
    /* More than this many digits cannot matter to 64 bits. */
    EXPONENT_MAX = 400
};

static inline bool is_digit(char character)
{
    return (unsigned)(character - '0') < 10;
}

static inline bool push_digit(int64_t *value, int digit)
{
    return !__builtin_mul_overflow(*value, 10, value) &&
           !__builtin_add_overflow(*value, digit, value);
}

int64_t json_node_scaled(const struct json_node *node, int decimals, int64_t otherwise)
{
    if (!node)
        return otherwise;
    const char *digits = node->text + (*node->text == '-');
    if (digits[0] == '0' && digits[1] == 'x')
        return (int64_t)strtoull(digits, NULL, 16);
    char *end = (char *)digits;
    while (is_digit(*end))
        end++;
    /* How many digits come before the point once it has been moved. */
    long wanted = end - digits + decimals;
    if (end == digits)
        return otherwise;
    for (end += *end == '.'; is_digit(*end);)
        end++;
    const char *last = end;
    if (*end == 'e' || *end == 'E') {
        long exponent = strtol(end + 1, &end, 10);
        wanted += CLAMP(exponent, -EXPONENT_MAX, EXPONENT_MAX);
    }
    if (*end)
        return otherwise;

    int64_t value = 0;
    for (long i = 0; i <= wanted; i++) {
        digits += digits < last && *digits == '.';
        int digit = digits < last ? *digits++ - '0' : 0;
        if (i < wanted ? !push_digit(&value, digit)
                       : __builtin_add_overflow(value, digit >= 5, &value))
            return otherwise;
    }
    return *node->text == '-' ? -value : value;
}

void json_node_triple(const struct json_node *node, uint64_t triple[3])
{
    unsigned position = 0;
    triple[0] = triple[1] = triple[2] = 0;
    JSON_NODE_FOR_EACH(item, node)
    {
        unsigned axis = item->key_size ? (unsigned)(*item->key - 'x') : position++;
        int64_t value = json_node_scaled(item, 0, 0);
        if (axis < 3)
            triple[axis] = (uint64_t)MAX(value, 0);
    }
}

static void append_quoted(GString *out, const char *text, size_t size)
{
    g_string_append_c(out, '"');
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"' || text[i] == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, text[i]);
    }
    g_string_append_c(out, '"');
}

void json_node_append(GString *out, const struct json_node *node)
{
    if (!node || node->kind < JSON_NODE_ARRAY) {
        g_string_append_len(out, node ? node->text : "", node ? node->size : 0);
        return;
    }
    bool is_object = node->kind == JSON_NODE_OBJECT;
    g_string_append_c(out, is_object ? '{' : '[');
    JSON_NODE_FOR_EACH(item, node)
    {
        if (item > node + 1)
            g_string_append_c(out, ',');
        if (is_object) {
            append_quoted(out, item->key, item->key_size);
            g_string_append_c(out, ':');
        }
        if (item->kind == JSON_NODE_STRING)
            append_quoted(out, item->text, item->size);
        else
            json_node_append(out, item);
    }
    g_string_append_c(out, is_object ? '}' : ']');
}
