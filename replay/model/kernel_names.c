#include "replay/model/kernel_names.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <demangle.h>

enum {
    /* A few hundred mangled bytes can stand for gigabytes. */
    DEMANGLED_MAX = 16384
};

struct demangling {
    GString *text;
    jmp_buf too_long;
};

static void append(const char *piece, size_t size, void *context)
{
    struct demangling *demangling = context;
    if (demangling->text->len > DEMANGLED_MAX)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->text, piece, (gssize)size);
}

/* This form of the demangler allocates nothing, so it may be left by a jump. */
static bool demangle(const char *name, GString *text)
{
    struct demangling demangling = {.text = text};
    if (setjmp(demangling.too_long))
        return false;
    return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append, &demangling);
}

char *kernel_name_whole(const char *name)
{
    static const char *const suffixes[] = {".kd", " [clone .kd]"};
    g_autofree char *bare = g_strdup(name);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(bare, suffixes[i]) && !g_str_equal(bare, suffixes[i]))
            bare[strlen(bare) - strlen(suffixes[i])] = '\0';
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (g_str_has_prefix(bare, "_Z") && demangle(bare, text) &&
        g_utf8_validate(text->str, -1, NULL))
        return g_strdup(text->str);
    return g_steal_pointer(&bare);
}

static bool is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/*
 * Leaves what is between the return type and the parameters. Those start at the first round
 * bracket that follows a name and is in no other bracket.
 */
static void drop_signature(GString *name)
{
    int angles = 0;
    int rounds = 0;
    size_t start = 0;
    for (size_t at = 1; at < name->len; at++) {
        char character = name->str[at];
        char before = name->str[at - 1];
        bool is_outside = angles == 0 && rounds == 0;
        if (character == '(' && is_outside && (is_word(before) || before == '>')) {
            g_string_erase(g_string_truncate(name, at), 0, (gssize)start);
            return;
        }
        if (character == ' ' && is_outside)
            start = at + 1;
        rounds += (character == '(') - (character == ')');
        if (rounds == 0)
            angles += (character == '<') - (character == '>');
    }
}

static void drop_namespaces(GString *name)
{
    for (const char *colons = name->str; (colons = strstr(colons, "::"));) {
        const char *start = colons;
        while (start > name->str && is_word(start[-1]))
            start--;
        if (start < colons)
            g_string_erase(name, start - name->str, colons + 2 - start);
        colons = start < colons ? start : colons + 2;
    }
}

/* For a name that was cut, or is too new for the demangler: the function's name alone; or NULL. */
static char *function_name_of(const char *mangled)
{
    if (!g_str_has_prefix(mangled, "_Z"))
        return NULL;
    char *name = NULL;
    char *at = (char *)mangled + (mangled[2] == 'N' ? 3 : 2);
    while (g_ascii_isdigit(*at) && (!name || mangled[2] == 'N')) {
        size_t length = g_ascii_strtoull(at, &at, 10);
        g_clear_pointer(&name, g_free);
        if (length == 0 || length > strlen(at) || !g_utf8_validate(at, (gssize)length, NULL))
            break;
        name = g_strdup_printf("%.*s%s", (int)length, at, at[length] == 'I' ? "<...>" : "");
        at += length;
    }
    return name;
}

char *kernel_name_brief(const char *name)
{
    g_autofree char *whole = kernel_name_whole(name);
    char *function = function_name_of(whole);
    if (function)
        return function;
    g_autoptr(GString) brief = g_string_new(whole + (g_str_has_prefix(whole, "void ") ? 5 : 0));
    g_string_replace(brief, "(anonymous namespace)::", "", 0);
    drop_signature(brief);
    drop_namespaces(brief);
    return g_strdup(brief->len ? brief->str : whole);
}
