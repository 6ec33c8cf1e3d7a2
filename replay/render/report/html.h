/* Pieces of the page. Every text that comes from an input goes through html_text(). */
#ifndef ROCM_LTTNG_RENDER_REPORT_HTML_H
#define ROCM_LTTNG_RENDER_REPORT_HTML_H

#include <stdio.h>

#include "replay/base/label.h"

/* How many characters of a text are shown. With the limits on rows, they bound the page's size. */
enum {
    HTML_LABEL = 40,
    HTML_NAME = 96,
    HTML_SENTENCE = 200,
    HTML_TOOLTIP = 600,
};

extern const char html_style[];

/* Makes any bytes fit for an element or a quoted attribute. Free the result with g_free(). */
char *html_escape(const char *text, size_t limit);
/* The same, written to a stream. */
void html_text(FILE *out, const char *text, size_t limit);

/* "12.3%"; never "0.0%" for something, nor "100.0%" for less than all. */
struct label html_percent(double percent);

#endif
