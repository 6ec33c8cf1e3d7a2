/* What every page has: one HTML file with no script, which needs no other file. */
#ifndef ROCM_LTTNG_RENDER_REPORT_PAGE_FRAME_H
#define ROCM_LTTNG_RENDER_REPORT_PAGE_FRAME_H

#include "replay/analysis/driver.h"
#include "replay/render/report/html.h"

/* Writes everything up to the heading, and that too. */
void page_begin(FILE *out, const char *title);
/* `commands` is our own HTML, such as "<code>diff</code>": those that give the exact figures. */
void page_end(FILE *out, const char *commands);

/* States the filters, which may be empty, and all that the command warned of. */
void page_write_caveats(FILE *out, const struct driver *driver, const char *filters);

/* A row of large figures. */
void page_tiles_begin(FILE *out);
void page_tile(FILE *out, const char *words, struct label figure);
void page_tiles_end(FILE *out);

#endif
