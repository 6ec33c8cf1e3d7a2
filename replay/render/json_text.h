/* A text as a JSON string, for output that is streamed. */
#ifndef ROCM_LTTNG_RENDER_JSON_TEXT_H
#define ROCM_LTTNG_RENDER_JSON_TEXT_H

#include <stddef.h>

/* The room that a text of `size` bytes may take. */
#define JSON_TEXT_ROOM(size) (6 * (size_t)(size) + 2)

/* Writes valid UTF-8 in quotes, with what a terminal would act on escaped. Returns the end. */
char *json_text_put(char *at, const char *text);
/* The same, with the short escapes that JSON has, such as \n for \u000a. */
char *json_text_put_short(char *at, const char *text);

#endif
