#include "replay/sort/spill.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/sort/reclaim.h"

enum {
    MEMORY_SIZE = 4 << 20,
    BLOCK_SIZE = 4096,
};

/* Offsets below MEMORY_SIZE are in `memory`; the file's follow. */
struct spill {
    char *folder;    /* Owned. */
    uint8_t *memory; /* Owned. */
    GMutex lock;     /* Guards changes to the members below. */
    size_t memory_used;
    uint64_t file_used;
    int file;
    struct reclaimer *reclaimer; /* Owned; NULL until the first release. */
};

struct spill *spill_create(const char *folder)
{
    struct spill *spill = g_new0(struct spill, 1);
    spill->folder = g_strdup(folder);
    spill->memory = g_malloc(MEMORY_SIZE);
    spill->file = -1;
    g_mutex_init(&spill->lock);
    return spill;
}

void spill_destroy(struct spill *spill)
{
    if (!spill)
        return;
    reclaimer_stop(spill->reclaimer);
    if (spill->file >= 0)
        close(spill->file);
    g_mutex_clear(&spill->lock);
    g_free(spill->memory);
    g_free(spill->folder);
    g_free(spill);
}

/* A block that two appends shared would have to be rewritten, not freed, when one is released. */
static uint64_t whole_blocks(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

static int reserve(struct spill *spill, size_t size, uint64_t *offset)
{
    if (spill->memory_used + size <= MEMORY_SIZE) {
        *offset = spill->memory_used;
        spill->memory_used += size;
        return 0;
    }
    if (spill->file < 0)
        spill->file = files_open_nameless(spill->folder);
    *offset = MEMORY_SIZE + spill->file_used;
    spill->file_used += whole_blocks(size);
    return spill->file < 0 ? errno : 0;
}

int spill_append(struct spill *spill, const void *bytes, size_t size, uint64_t *offset,
                 struct error *error)
{
    g_mutex_lock(&spill->lock);
    int fault = reserve(spill, size, offset);
    g_mutex_unlock(&spill->lock);
    if (*offset < MEMORY_SIZE) {
        memcpy(spill->memory + *offset, bytes, size);
        return 0;
    }
    for (size_t done = 0; done < size && !fault;) {
        ssize_t written = pwrite(spill->file, (const char *)bytes + done, size - done,
                                 (off_t)(*offset - MEMORY_SIZE + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            fault = errno;
    }
    if (!fault)
        return 0;
    error->is_fatal = true;
    error_hint(error, "choose another folder with --temp-dir");
    return fail(error, "cannot write a temporary file in %s: %s", spill->folder, g_strerror(fault));
}

void spill_release(struct spill *spill, uint64_t offset, uint64_t size)
{
    if (offset < MEMORY_SIZE)
        return;
    g_mutex_lock(&spill->lock);
    if (!spill->reclaimer)
        spill->reclaimer = reclaimer_start(spill->file);
    if (spill->reclaimer)
        reclaimer_add(spill->reclaimer, offset - MEMORY_SIZE, whole_blocks(size));
    g_mutex_unlock(&spill->lock);
}

int spill_read(struct spill *spill, uint64_t offset, void *bytes, size_t size, struct error *error)
{
    if (offset < MEMORY_SIZE) {
        memcpy(bytes, spill->memory + offset, size);
        return 0;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spill->file, (char *)bytes + done, size - done,
                            (off_t)(offset - MEMORY_SIZE + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return fail(error, "a temporary file in %s is cut short", spill->folder);
        else if (errno != EINTR)
            return fail_errno(error, "cannot read a temporary file in %s", spill->folder);
    }
    return 0;
}
