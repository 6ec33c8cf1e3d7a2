#include "replay/input/text_log/text_log.h"

#include <string.h>

#include "replay/base/hash.h"
#include "replay/input/text_log/log_events.h"
#include "replay/input/text_log/log_record.h"

enum {
    HEAD_SIZE = 4096,
    /* How far into a file that was merely found in a folder its first record may be. */
    GLANCE_SIZE = 1 << 20,
    /* In random bytes it is one in eleven. */
    BYTES_PER_CONTROL_MIN = 32,
};

struct text {
    const char *path;         /* Borrowed. */
    struct string_pool *pool; /* Borrowed. */
    uint64_t size_bytes;
    bool is_hcc;
    struct origin origin;
};

/* Such a file may well have a log's lines inside it. */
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

/* A whole record, up to its line's end, which a text in JSON never has. Only its numbers last. */
static bool find_first(const struct probe *probe, struct entry *entry)
{
    FILE *file = probe->db ? NULL : fopen(probe->path, "rbe");
    if (!file)
        return false;
    unsigned char head[HEAD_SIZE];
    size_t size = fread(head, 1, sizeof head, file);
    bool is_found = false;
    if (!is_binary(head, size) && fseek(file, 0, SEEK_SET) == 0) {
        struct lines lines = {.file = file,
                              .bytes_left = probe->is_named ? UINT64_MAX : GLANCE_SIZE,
                              .block = LINES_BLOCK};
        struct line line;
        struct error ignored = {0};
        while (!is_found && lines_next(&lines, &line, &ignored) > 0)
            is_found = (line.is_ended || (lines.at == lines.filled && feof(file))) &&
                       entry_parse(entry, &line);
        lines_clear(&lines);
    }
    fclose(file);
    return is_found;
}

static bool recognises(const struct probe *probe)
{
    struct entry first;
    return find_first(probe, &first);
}

static void *open_file(const struct probe *probe, struct string_pool *pool, struct error *error)
{
    struct entry first;
    if (!find_first(probe, &first)) {
        error_add(error, "it changed while it was being read");
        return NULL;
    }
    struct text *text = g_new(struct text, 1);
    *text = (struct text){probe->path, pool, (uint64_t)probe->status.st_size, first.is_hcc,
                          .origin = {.hostname = "", .machine_id = "", .kernel_release = ""}};
    text->origin.has_two_clocks = !first.is_hcc;
    text->origin.sketch = hash_number(hash_number((uint64_t)first.pid, first.start), first.end);
    return text;
}

static const struct origin *origin_of(const void *file, unsigned index)
{
    return index == 0 ? &((const struct text *)file)->origin : NULL;
}

static int load_run(void *file, const struct load *load, struct error *error)
{
    const struct text *text = file;
    struct lines lines = {.file = fopen(text->path, "rbe"),
                          .bytes_left = text->size_bytes,
                          .block = LINES_BLOCK,
                          .progress = load->progress};
    if (!lines.file)
        return fail_errno(error, "cannot open it");
    progress_begin(load->progress, "reading", text->size_bytes);
    struct synthetic_info *infos[WORKERS_MAX] = {synthetic_info_create()};
    int status = log_store(&lines, load, text->pool, infos[0], error);
    if (status == 0)
        status =
            synthetic_info_store(infos, load, 1, text->is_hcc ? "HCC" : "rtg_tracer", "", error);
    synthetic_info_destroy(infos[0]);
    lines_clear(&lines);
    fclose(lines.file);
    return status;
}

const struct format text_format = {recognises, open_file, g_free, origin_of, load_run, NULL};
