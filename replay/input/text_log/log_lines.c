/*
 * NULs are dropped as the file is read. A killed job leaves runs of them on network file systems,
 * and without them UTF-16 reads as ASCII. A record is then known by the words around a colon.
 */
#include "replay/input/text_log/log_lines.h"

#include <glib.h>
#include <string.h>

enum {
    LINE_SIZE_MAX = 4 << 20,
    PADDING_MAX = 32,
    /* What must be in memory on each side of a colon. */
    MARGIN = 2 * PADDING_MAX,
};

static const char *const hcc_types[] = {"kernel;", "barrier;", "copy;", "copyslo;"};

void log_lines_clear(struct log_lines *lines)
{
    g_clear_pointer(&lines->bytes, g_free);
}

static size_t drop_nuls(char *bytes, size_t size)
{
    char *to = memchr(bytes, '\0', size);
    if (!to)
        return size;
    for (const char *from = to; from < bytes + size; from++) {
        *to = *from;
        to += *from != '\0';
    }
    return (size_t)(to - bytes);
}

static int refill(struct log_lines *lines, struct error *error)
{
    size_t done = lines->is_in_record ? lines->start : lines->at;
    done -= MIN(done, MARGIN);
    if (lines->bytes && done)
        memmove(lines->bytes, lines->bytes + done, lines->filled - done);
    lines->filled -= done;
    lines->at -= done;
    lines->start -= lines->is_in_record ? done : 0;
    if (lines->room <= lines->filled + lines->block) {
        lines->room = 2 * (lines->filled + lines->block);
        lines->bytes = g_realloc(lines->bytes, lines->room);
    }
    char *end = lines->bytes + lines->filled;
    size_t size = fread(end, 1, MIN(lines->block, lines->bytes_left), lines->file);
    if (ferror(lines->file))
        return fail_errno(error, "cannot read it");
    lines->bytes_left -= size;
    lines->is_drained = size == 0;
    lines->filled += drop_nuls(end, size);
    lines->bytes[lines->filled] = '\0';
    return lines->progress ? progress_advance(lines->progress, size, error) : 0;
}

static inline bool follows(const struct log_lines *lines, const char *word)
{
    size_t size = strlen(word);
    return lines->at >= size && memcmp(lines->bytes + lines->at - size, word, size) == 0;
}

/* For a file that ends early, `text` may also be just the start of `word`. */
static bool opens_with(const char *text, const char *word, bool may_be_cut)
{
    size_t size = strlen(word);
    return strncmp(text, word, may_be_cut ? strnlen(text, size) : size) == 0;
}

/* At a colon: the length of the word before it, if that starts a record. Else 0. */
static size_t first_word(const struct log_lines *lines)
{
    const char *rest = lines->bytes + lines->at + 1;
    if (follows(lines, "HSA") || follows(lines, "HIP") || follows(lines, "RTX"))
        return opens_with(rest, " pid:", lines->is_drained) ? strlen("HSA") : 0;
    if (!follows(lines, "profile"))
        return 0;
    for (unsigned i = 0; i < PADDING_MAX && (*rest == ' ' || *rest == '\t'); i++)
        rest++;
    for (size_t i = 0; i < G_N_ELEMENTS(hcc_types); i++) {
        if (opens_with(rest, hcc_types[i], lines->is_drained))
            return strlen("profile");
    }
    return 0;
}

static int end_record(struct log_lines *lines, size_t end, bool is_ended, struct log_line *line)
{
    size_t size = end - lines->start;
    bool fits = size <= LINE_SIZE_MAX;
    *line = (struct log_line){lines->bytes + lines->start, fits ? size : 0, lines->breaks + 1,
                              fits && is_ended};
    lines->is_in_record = false;
    return 1;
}

int log_lines_next(struct log_lines *lines, struct log_line *line, struct error *error)
{
    for (;;) {
        if (lines->bytes)
            lines->at += strcspn(lines->bytes + lines->at, ":\n\r");
        if (!lines->bytes || (lines->filled - lines->at < MARGIN && !lines->is_drained)) {
            if (lines->is_in_record && lines->at - lines->start > LINE_SIZE_MAX + MARGIN)
                return end_record(lines, lines->at, false, line);
            if (refill(lines, error) < 0)
                return -1;
            continue;
        }
        char found = lines->bytes[lines->at];
        size_t word = found == ':' ? first_word(lines) : 0;
        if (lines->is_in_record && (found != ':' || word))
            return end_record(lines, lines->at - word, found && !word, line);
        if (!found)
            return 0;
        if (word) {
            lines->start = lines->at - word;
            lines->is_in_record = true;
        }
        lines->breaks += found == '\n';
        lines->at++;
    }
}
