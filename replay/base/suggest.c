#include "replay/base/suggest.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "replay/base/text.h"

enum {
    TYPED_MAX = 64,
    NAMES_SHOWN = 3,
    SHOWN_LENGTH_MAX = 80,
};

/* The edit distance from `typed` to `word`, or to its nearest substring. A swap is one edit. */
static size_t distance(const char *typed, const char *word, bool to_substring)
{
    size_t length = strnlen(typed, TYPED_MAX);
    size_t rows[3][TYPED_MAX + 1] = {{0}};
    for (size_t i = 0; i <= length; i++)
        rows[0][i] = i;
    size_t best = length;
    for (size_t j = 1; word[j - 1]; j++) {
        size_t *row = rows[j % 3];
        const size_t *above = rows[(j + 2) % 3];
        row[0] = to_substring ? 0 : j;
        for (size_t i = 1; i <= length; i++) {
            bool differs = g_ascii_tolower(typed[i - 1]) != g_ascii_tolower(word[j - 1]);
            size_t gap = MIN(above[i], row[i - 1]) + 1;
            row[i] = MIN(gap, above[i - 1] + differs);
            if (i > 1 && j > 1 && typed[i - 1] == word[j - 2] && typed[i - 2] == word[j - 1])
                row[i] = MIN(row[i], rows[(j + 1) % 3][i - 2] + 1);
        }
        best = to_substring ? MIN(best, row[length]) : row[length];
    }
    return best;
}

static size_t tolerance(const char *typed)
{
    return (strnlen(typed, TYPED_MAX) + 1) / 3;
}

const char *suggest_word(const char *typed, const char *const *words, size_t count)
{
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t edits = distance(typed, words[i], false);
        bool is_near = edits <= tolerance(typed) || (strlen(typed) > 2 && strstr(words[i], typed));
        if (is_near && edits < least) {
            best = words[i];
            least = edits;
        }
    }
    return best;
}

bool suggest_in_hint(struct error *error, const char *typed, const char *const *words, size_t count)
{
    const char *near = suggest_word(typed, words, count);
    if (near)
        error_hint(error, "did you mean %s?", near);
    return near;
}

struct near_name {
    size_t edits;
    const char *name;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct near_name *a = left;
    const struct near_name *b = right;
    if (a->edits != b->edits)
        return a->edits < b->edits ? -1 : 1;
    int longer = (int)strlen(a->name) - (int)strlen(b->name);
    return longer ? longer : strcmp(a->name, b->name);
}

char *suggest_names(const char *typed, GHashTable *names)
{
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(struct near_name));
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        struct near_name candidate = {distance(typed, name, true), name};
        if (candidate.edits <= tolerance(typed))
            g_array_append_val(near, candidate);
    }
    if (near->len == 0)
        return NULL;
    g_array_sort(near, compare_candidates);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(near->len, NAMES_SHOWN); i++) {
        const char *name = g_array_index(near, struct near_name, i).name;
        size_t shown = text_prefix(name, SHOWN_LENGTH_MAX);
        g_string_append_printf(list, "%s\"%.*s%s\"", i ? ", " : "", (int)shown, name,
                               name[shown] ? "..." : "");
    }
    return g_string_free(list, FALSE);
}
