/* The fuzz targets, of which $FUZZ_TARGET chooses one. Each aborts if a promise is broken. */
#ifndef ROCM_LTTNG_FUZZ_FUZZ_H
#define ROCM_LTTNG_FUZZ_FUZZ_H

#include <glib.h>
#include <stdint.h>

/* No NUL follows the bytes. */
typedef void fuzz_function(const char *bytes, size_t size);

fuzz_function fuzz_record, fuzz_log, fuzz_marker, fuzz_clock_facts;
fuzz_function fuzz_times, fuzz_filter, fuzz_package, fuzz_stream, fuzz_archive;
fuzz_function fuzz_table, fuzz_wal, fuzz_journal;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Writes a file in a folder that goes when the process ends. Free the path with g_free(). */
char *fuzz_write(const char *name, const char *bytes, size_t size);

void fuzz_check_text(const char *text, size_t limit);

#endif
