/* Output for people. Whatever a terminal would act on is escaped, so any text may be passed. */
#ifndef ROCM_LTTNG_BASE_PRINT_H
#define ROCM_LTTNG_BASE_PRINT_H

#include "replay/base/error.h"
#include "replay/base/label.h"

/* Both add the newline. A line goes to standard output, and a warning to standard error. */
typedef void print_function(const char *format, ...) PRINTF_LIKE(1);
print_function print_line, print_warning;

/* With --quiet there is no progress bar, and no report on the work that was done. */
void print_be_quiet(void);
bool print_is_quiet(void);

void print_error(const struct error *error);

/* A path as one word of a shell command. Free the result with g_free(). */
char *print_shell_word(const char *path);

#endif
