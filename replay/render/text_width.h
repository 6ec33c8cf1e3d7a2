/* How wide a text is on a terminal, and how to shorten it to fit a cell of a table. */
#ifndef ROCM_LTTNG_RENDER_TEXT_WIDTH_H
#define ROCM_LTTNG_RENDER_TEXT_WIDTH_H

#include <stdbool.h>
#include <stddef.h>

/* How many columns a line may take: those of the terminal, else $COLUMNS, else a fixed number. */
size_t text_line_width(void);

/* True for printable ASCII, which needs no escaping. */
bool text_is_plain(const char *text);

/* These take what text_for_terminal() gives. */
size_t text_width(const char *text);
/* Puts "..." for the middle of a text that is too wide. Free the result with g_free(). */
char *text_shorten(const char *text, size_t width);

/* Escapes any name, and shortens it for use within a sentence. Free the result with g_free(). */
char *text_shorten_name(const char *name);

#endif
