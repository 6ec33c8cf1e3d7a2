/* Finds what a mistyped word may have meant. */
#ifndef ROCM_LTTNG_BASE_SUGGEST_H
#define ROCM_LTTNG_BASE_SUGGEST_H

#include <glib.h>
#include <stdbool.h>

#include "replay/base/error.h"

/* The one of `count` words that is nearest to `typed`, or NULL if none is near. */
const char *suggest_word(const char *typed, const char *const *words, size_t count);

/* Gives the error a hint that names that word. Returns false if there is none. */
bool suggest_in_hint(struct error *error, const char *typed, const char *const *words,
                     size_t count);

/*
 * Up to three of a set's names that hold something near to `typed`, quoted and with commas between.
 * NULL if there is none. Free the result with g_free().
 */
char *suggest_names(const char *typed, GHashTable *names);

#endif
