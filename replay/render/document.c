#include "replay/render/document.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "replay/base/print.h"
#include "replay/base/text.h"

static json_object *new_text(const char *text)
{
    g_autofree char *clean = text_clean_whole(text, strlen(text));
    return json_object_new_string(clean);
}

static json_object *add(json_object *object, const char *key, json_object *value)
{
    json_object_object_add(object, key, value);
    return value;
}

void document_text(json_object *object, const char *key, const char *text)
{
    add(object, key, new_text(text));
}

void document_count(json_object *object, const char *key, uint64_t count)
{
    add(object, key, json_object_new_uint64(count));
}

void document_number(json_object *object, const char *key, int64_t number)
{
    add(object, key, json_object_new_int64(number));
}

void document_real(json_object *object, const char *key, double real)
{
    add(object, key,
        isfinite(real) ? json_object_new_double_s(real, label_exact(real).text) : NULL);
}

void document_flag(json_object *object, const char *key, bool flag)
{
    add(object, key, json_object_new_boolean(flag));
}

void document_null(json_object *object, const char *key)
{
    add(object, key, NULL);
}

json_object *document_object(json_object *object, const char *key)
{
    return add(object, key, json_object_new_object());
}

json_object *document_array(json_object *object, const char *key)
{
    return add(object, key, json_object_new_array());
}

json_object *document_element(json_object *array)
{
    json_object *element = json_object_new_object();
    json_object_array_add(array, element);
    return element;
}

static void print_from(json_object *document, size_t skipped)
{
    const char *text =
        json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    text += skipped;
    /* json-c escapes the controls below the space, but a terminal also acts on U+007F to U+009F. */
    for (const char *next; *text; text = next) {
        next = g_utf8_next_char(text);
        gunichar character = g_utf8_get_char(text);
        if (character >= 0x7f && character <= 0x9f)
            printf("\\u%04x", character);
        else
            fwrite(text, 1, (size_t)(next - text), stdout);
    }
    putchar('\n');
    json_object_put(document);
}

void document_print(json_object *document)
{
    print_from(document, 0);
}

void document_print_rest(json_object *document)
{
    print_from(document, strlen("{"));
}

json_object *document_of_error(const struct error *error)
{
    json_object *document = json_object_new_object();
    document_text(document, "status", "failed");
    json_object *details = document_object(document, "error");
    document_text(details, "message", error->causes[error->depth - 1]);
    json_object *causes = document_array(details, "causes");
    for (unsigned i = error->depth - 1; i > 0; i--)
        json_object_array_add(causes, new_text(error->causes[i - 1]));
    document_text(details, "hint", error->hint);
    return document;
}

void document_print_error(const struct error *error)
{
    document_print(document_of_error(error));
}
