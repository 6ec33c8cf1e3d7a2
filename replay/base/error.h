/* An error as a chain of causes. Each layer adds what it knows; the command prints it once. */
#ifndef ROCM_LTTNG_BASE_ERROR_H
#define ROCM_LTTNG_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum {
    ERROR_DEPTH_MAX = 6,
    ERROR_TEXT_MAX = 1024,
};

/* Starts zeroed, and owns no memory. */
struct error {
    unsigned depth;
    char causes[ERROR_DEPTH_MAX][ERROR_TEXT_MAX]; /* The root cause comes first. */
    char hint[ERROR_TEXT_MAX];
    bool is_fatal; /* No input is to blame, so going on with the next is of no use. */
};

/* Adds a line above those that are there. Returns -1, for `return fail(...)`. */
#define fail(error, ...) (error_add(error, __VA_ARGS__), -1)

/* The same, with the text of errno at the end of the line. */
#define fail_errno(error, ...) (error_add_errno(error, __VA_ARGS__), -1)

void error_add(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_add_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Says what the user can do about it. */
void error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2);

#endif
