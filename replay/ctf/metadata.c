#include "replay/ctf/metadata.h"

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* CTF 1.8's header of a metadata packet, in the machine's byte order. */
struct __attribute__((packed)) metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

#define METADATA_MAGIC 0x75d11d57U

char *metadata_read(const char *trace)
{
    g_autofree char *path = g_build_filename(trace, "metadata", NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    /* Newer LTTng writes it as plain text, and not in packets. */
    if (g_str_has_prefix(bytes, "/* CTF 1.8"))
        return g_str_has_suffix(bytes, "\n};\n\n") ? g_steal_pointer(&bytes) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    struct metadata_header header;
    for (size_t at = 0; at < size; at += header.packet_bits / 8) {
        if (size - at < sizeof header)
            return NULL;
        memcpy(&header, bytes + at, sizeof header);
        if (header.magic != METADATA_MAGIC || header.content_bits / 8 < sizeof header ||
            header.content_bits > header.packet_bits || header.packet_bits / 8 > size - at)
            return NULL;
        g_string_append_len(text, bytes + at + sizeof header,
                            (gssize)(header.content_bits / 8 - sizeof header));
    }
    return g_strdup(text->str);
}

static bool starts_with(const char *trace, const void *magic, size_t size)
{
    g_autofree char *path = g_build_filename(trace, "metadata", NULL);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char start[sizeof(uint32_t)];
    bool matches = fread(start, size, 1, file) == 1 && memcmp(start, magic, size) == 0;
    fclose(file);
    return matches;
}

bool metadata_is_cut(const char *trace)
{
    if (!starts_with(trace, &(uint32_t){METADATA_MAGIC}, sizeof(uint32_t)))
        return false;
    g_autofree char *text = metadata_read(trace);
    return !text;
}

/* The metadata of CTF 2 begins with a record separator. */
bool metadata_is_ctf_2(const char *trace)
{
    return starts_with(trace, "\x1e", 1);
}
