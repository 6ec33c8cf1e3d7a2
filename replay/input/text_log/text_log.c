/* The input format of the text logs that rtg_tracer and HCC_PROFILE=2 write. */
#include <string.h>

#include "replay/base/hash.h"
#include "replay/input/text_log/log_events.h"
#include "replay/input/text_log/log_record.h"

enum {
    /* Text has at most one control character in so many bytes. Random data has one in eleven. */
    BYTES_PER_CONTROL_MIN = 32,
};

struct log_file {
    const char *path; /* Borrowed. */
    uint64_t size_bytes;
    bool is_hcc;
    struct origin origin;
};

/* A binary file, such as a trace or an archive, is no log even if it holds a log's lines. */
static bool is_binary(const unsigned char *head, size_t size)
{
    static const struct {
        size_t offset;
        const char *bytes;
    } signatures[] = {
        {0, "\xc1\x1f\xfc\xc1"}, /* A CTF stream, in both byte orders, and its metadata. */
        {0, "\xc1\xfc\x1f\xc1"}, {0, "\x57\x1d\xd1\x75"}, {0, "\x75\xd1\x1d\x57"}, {0, "/* CTF"},
        {0, "\177ELF"},          {0, "\x1f\x8b"},         {0, "PK\3\4"},           {257, "ustar"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        size_t length = strlen(signatures[i].bytes);
        if (size >= signatures[i].offset + length &&
            memcmp(head + signatures[i].offset, signatures[i].bytes, length) == 0)
            return true;
    }
    size_t controls = 0;
    size_t nuls = 0;
    for (size_t i = 0; i < size; i++) {
        nuls += head[i] == '\0';
        controls += head[i] < ' ' && !strchr("\a\b\t\n\v\f\r\033", head[i]);
    }
    return controls * BYTES_PER_CONTROL_MIN > size - nuls;
}

/*
 * Finds the first record that ends its line, which rules out one that is quoted in JSON. Only its
 * numbers can be used afterwards, since its texts pointed into a freed buffer.
 */
static bool find_first(const struct probe *probe, struct log_record *entry)
{
    if (probe->db || probe->is_compressed ||
        is_binary((const unsigned char *)probe->head, probe->head_size))
        return false;
    FILE *file = fopen(probe->path, "rbe");
    if (!file)
        return false;
    bool is_found = false;
    struct log_lines lines = {.file = file,
                              .bytes_left = probe->is_named ? UINT64_MAX : PROBE_SEARCH_SIZE,
                              .block = LINES_BLOCK};
    struct log_line line;
    struct error ignored = {0};
    while (!is_found && log_lines_next(&lines, &line, &ignored) > 0)
        is_found = (line.is_ended || (lines.at == lines.filled && feof(file))) &&
                   log_record_parse(entry, &line);
    log_lines_clear(&lines);
    fclose(file);
    return is_found;
}

static bool recognises(const struct probe *probe)
{
    struct log_record first;
    return find_first(probe, &first);
}

static void *open_file(const struct probe *probe, struct string_pool *pool G_GNUC_UNUSED,
                       struct error *error)
{
    struct log_record first;
    if (!find_first(probe, &first)) {
        error_add(error, "it changed while it was being read");
        return NULL;
    }
    struct log_file *text = g_new(struct log_file, 1);
    *text = (struct log_file){probe->path, (uint64_t)probe->status.st_size, first.is_hcc,
                              .origin = {.hostname = "", .machine_id = "", .kernel_release = ""}};
    text->origin.has_two_clocks = !first.is_hcc;
    text->origin.sketch = hash_number(hash_number((uint64_t)first.pid, first.start), first.end);
    return text;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct log_file *)file)->origin : NULL;
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    const struct log_file *text = file;
    FILE *stream = fopen(text->path, "rbe");
    if (!stream)
        return fail_errno(error, "cannot open it");
    return log_load(stream, text->size_bytes, text->is_hcc ? "HCC" : "rtg_tracer", load, error);
}

const struct format text_format = {recognises, open_file, g_free, origin_of, load_run, NULL};
