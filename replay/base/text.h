/* Makes untrusted bytes fit for a trace or a terminal. */
#ifndef ROCM_LTTNG_BASE_TEXT_H
#define ROCM_LTTNG_BASE_TEXT_H

#include <stddef.h>

enum text_change {
    TEXT_CUT = 1 << 0,
    TEXT_ESCAPED = 1 << 1,
};

/*
 * Writes `raw` to `out` as valid UTF-8 of at most `limit` bytes (at least 32), plus a NUL.
 * NULs and invalid bytes become \xNN. Longer text is cut at a character boundary and ends in
 * "...[cut HASH]", where the hash of the whole keeps apart texts that differ only at the end.
 * Returns a mask of `enum text_change`.
 */
unsigned text_clean(char *out, size_t limit, const char *raw, size_t size);

/* The same with no limit. Free the result with g_free(). */
char *text_clean_whole(const char *raw, size_t size);

/* The length of the longest run of whole characters, `limit` bytes at most, that starts `text`. */
size_t text_prefix(const char *text, size_t limit);

/* Escapes whatever a terminal would act on. Free the result with g_free(). */
char *text_for_terminal(const char *text);

/* For sorting an array of pointers to texts. */
int text_compare_pointed(const void *left, const void *right);

#endif
