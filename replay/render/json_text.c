#include "replay/render/json_text.h"

#include <stdbool.h>
#include <string.h>

static bool is_special(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\' || byte >= 0x7f;
}

/* No early exit, so that this vectorises. */
static bool is_plain(const char *text, size_t size)
{
    unsigned char seen = 0;
    for (size_t i = 0; i < size; i++)
        seen |= is_special((unsigned char)text[i]);
    return !seen;
}

static char *put_escaped(char *at, const unsigned char *text, bool is_short)
{
    static const char digits[] = "0123456789abcdef";
    static const char letters[' '] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    for (; *text; text++) {
        if (is_short && *text < ' ' && letters[*text]) {
            *at++ = '\\';
            *at++ = letters[*text];
            continue;
        }
        bool is_high_control = text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f;
        text += is_high_control;
        if (is_high_control || *text < ' ' || *text == 0x7f) {
            at = mempcpy(at, "\\u00", 4);
            *at++ = digits[*text >> 4];
            *at++ = digits[*text & 15];
            continue;
        }
        if (*text == '"' || *text == '\\')
            *at++ = '\\';
        *at++ = (char)*text;
    }
    return at;
}

static char *put_quoted(char *at, const char *text, bool is_short)
{
    size_t size = strlen(text);
    *at++ = '"';
    at = is_plain(text, size) ? mempcpy(at, text, size)
                              : put_escaped(at, (const unsigned char *)text, is_short);
    *at++ = '"';
    return at;
}

char *json_text_put(char *at, const char *text)
{
    return put_quoted(at, text, false);
}

char *json_text_put_short(char *at, const char *text)
{
    return put_quoted(at, text, true);
}
