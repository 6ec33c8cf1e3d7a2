#include "replay/base/text.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    ESCAPE_SIZE = sizeof "\\x00" - 1,
    CUT_MARK_SIZE = sizeof "...[cut 01234567]" - 1,
};

static bool is_plain_ascii(const char *raw, size_t size)
{
    unsigned char seen = 0;
    /* Both a NUL and a byte above 127 set the top bit. No early exit, so that this vectorises. */
    for (size_t i = 0; i < size; i++)
        seen |= (unsigned char)raw[i] | (unsigned char)(raw[i] - 1);
    return seen < 0x80;
}

/* The size of the character at `raw`, or 0 for a NUL or an invalid byte. */
static size_t character_size(const char *raw, size_t size)
{
    gunichar character = g_utf8_get_char_validated(raw, (gssize)MIN(size, 4));
    if (character == 0 || !g_unichar_validate(character))
        return 0;
    return (size_t)(g_utf8_next_char(raw) - raw);
}

/* FNV-1a. It shows in traces, so it must not change. */
static uint32_t hash(const char *raw, size_t size)
{
    uint32_t value = 2166136261U;
    for (size_t i = 0; i < size; i++)
        value = (value ^ (unsigned char)raw[i]) * 16777619U;
    return value;
}

unsigned text_clean(char *out, size_t limit, const char *raw, size_t size)
{
    if (size <= limit && is_plain_ascii(raw, size)) {
        memcpy(out, raw, size);
        out[size] = '\0';
        return 0;
    }
    unsigned changes = 0;
    size_t length = 0;
    size_t cut_at = 0;
    for (size_t at = 0; at < size;) {
        size_t step = character_size(raw + at, size - at);
        if (length + (step ? step : ESCAPE_SIZE) > limit) {
            snprintf(out + cut_at, CUT_MARK_SIZE + 1, "...[cut %08x]", hash(raw, size));
            return changes | TEXT_CUT;
        }
        if (step) {
            memcpy(out + length, raw + at, step);
            length += step;
            at += step;
        } else {
            snprintf(out + length, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)raw[at++]);
            length += ESCAPE_SIZE;
            changes |= TEXT_ESCAPED;
        }
        if (length + CUT_MARK_SIZE <= limit)
            cut_at = length;
    }
    out[length] = '\0';
    return changes;
}

char *text_clean_whole(const char *raw, size_t size)
{
    size_t limit = size * ESCAPE_SIZE;
    char *out = g_malloc(limit + 1);
    text_clean(out, limit, raw, size);
    return out;
}

size_t text_prefix(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

char *text_for_terminal(const char *text)
{
    GString *out = g_string_new(NULL);
    for (size_t size = strlen(text); size > 0;) {
        size_t step = character_size(text, size);
        GUnicodeType type = step ? g_unichar_type(g_utf8_get_char(text)) : G_UNICODE_CONTROL;
        if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
            step = 1;
        } else {
            g_string_append_len(out, text, (gssize)step);
        }
        text += step;
        size -= step;
    }
    return g_string_free(out, FALSE);
}

int text_compare_pointed(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}
