/* Reads an integer from a cell of a CSV file, which a spreadsheet may have formatted. */
#ifndef ROCM_LTTNG_INPUT_ROCPROFV3_CSV_NUMBER_H
#define ROCM_LTTNG_INPUT_ROCPROFV3_CSV_NUMBER_H

#include <stdint.h>

enum csv_number {
    CSV_NUMBER_WHOLE,
    CSV_NUMBER_MISSING,
    CSV_NUMBER_ROUNDED, /* As in 3.27105E+12. */
    CSV_NUMBER_INVALID,
};

/* Takes NULL. It accepts separators between thousands, and a fraction of zeros. */
enum csv_number csv_parse_integer(const char *cell, int64_t *number);

#endif
