/* Output for people. Whatever a terminal would act on is escaped, so any text may be passed. */
#ifndef ROCM_LTTNG_CLI_PRINT_H
#define ROCM_LTTNG_CLI_PRINT_H

#include <stdint.h>

#include "replay/base/error.h"

/* A short text, returned by value so that it can be an argument of print_line(). */
struct label {
    char text[48];
};

struct label label_count(uint64_t count);         /* 1,234,567 */
struct label label_duration(uint64_t ns);         /* 1.23 ms */
struct label label_bytes(uint64_t bytes);         /* 4.00 MiB */
struct label label_rate(double bytes_per_second); /* 1.23 GB/s */
struct label label_exact(double real); /* As few digits as give the same number back: 0.1, 2.0 */

/* Both add the newline. A line goes to standard output, and a warning to standard error. */
typedef void print_function(const char *format, ...) PRINTF_LIKE(1);
print_function print_line, print_warning;

/* --quiet: no progress bar, and no report on work done. */
void print_be_quiet(void);
bool print_is_quiet(void);

void print_error(const struct error *error);

/* A path as one word of a shell command. Free the result with g_free(). */
char *print_shell_word(const char *path);

#endif
