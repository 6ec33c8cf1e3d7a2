/* Prints the rows of a statement as they come. */
#ifndef ROCM_LTTNG_CLI_QUERY_ROWS_H
#define ROCM_LTTNG_CLI_QUERY_ROWS_H

#include "replay/analysis/query/scratch.h"
#include "replay/render/table.h"

/* As JSON it leaves the document open, even on failure: end it with document_print_rest(). */
int query_rows_print(struct scratch *scratch, sqlite3_stmt *statement, enum output_format format,
                     struct error *error);

#endif
