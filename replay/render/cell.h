/* How wide a text is on a terminal, and how to shorten it to fit a cell of a table. */
#ifndef ROCM_LTTNG_RENDER_CELL_H
#define ROCM_LTTNG_RENDER_CELL_H

#include <stdbool.h>
#include <stddef.h>

/* How many columns a line may take: those of the terminal, else $COLUMNS, else a fixed number. */
size_t cell_line_width(void);

/* True for printable ASCII, which needs no escaping. */
bool cell_is_plain(const char *text);

/* These take what text_for_terminal() gives. */
size_t cell_width(const char *text);
/* Puts "..." for the middle of a text that is too wide. Free the result with g_free(). */
char *cell_shorten(const char *text, size_t width);

#endif
