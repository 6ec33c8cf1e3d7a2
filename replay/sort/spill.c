#include "replay/sort/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "replay/base/files.h"
#include "replay/sort/reclaim.h"

enum {
    MEMORY_SIZE = 4 << 20,
    BLOCK_SIZE = 4096,
    /* Linux lets one thread at a time write to a file, so threads that meet use different ones. */
    FILES_MAX = 8,
    FILE_SHIFT = 56,
};

struct spill_file {
    int descriptor;
    unsigned writers; /* That are at work on it now. */
    uint64_t used;
    struct reclaimer *reclaimer; /* Owned; NULL until the first release. */
};

/* The bits of an offset from FILE_SHIFT on are 0 for `memory`, or else 1 + the index of a file. */
struct spill {
    char *folder;    /* Owned. */
    uint8_t *memory; /* Owned. */
    GMutex lock;     /* Guards changes to the members below. */
    size_t memory_used;
    struct spill_file files[FILES_MAX];
    unsigned file_count;
};

struct spill *spill_create(const char *folder)
{
    struct spill *spill = g_new0(struct spill, 1);
    spill->folder = g_strdup(folder);
    spill->memory = g_malloc(MEMORY_SIZE);
    g_mutex_init(&spill->lock);
    return spill;
}

void spill_destroy(struct spill *spill)
{
    if (!spill)
        return;
    for (unsigned i = 0; i < spill->file_count; i++) {
        reclaimer_stop(spill->files[i].reclaimer);
        close(spill->files[i].descriptor);
    }
    g_mutex_clear(&spill->lock);
    g_free(spill->memory);
    g_free(spill->folder);
    g_free(spill);
}

static bool is_in_memory(uint64_t offset)
{
    return offset >> FILE_SHIFT == 0;
}

static struct spill_file *file_at(struct spill *spill, uint64_t offset)
{
    return &spill->files[(offset >> FILE_SHIFT) - 1];
}

static uint64_t place_in_file(uint64_t offset)
{
    return offset & ((UINT64_C(1) << FILE_SHIFT) - 1);
}

/* A block that two appends shared would have to be rewritten, not freed, when one is released. */
static uint64_t whole_blocks(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

/* Returns NULL, with errno, only if there is no file and none can be made. */
static struct spill_file *least_busy_file(struct spill *spill)
{
    struct spill_file *best = NULL;
    for (struct spill_file *file = spill->files; file < spill->files + spill->file_count; file++)
        best = !best || file->writers < best->writers ? file : best;
    if (best && (best->writers == 0 || spill->file_count == FILES_MAX))
        return best;
    int descriptor = files_open_nameless(spill->folder);
    if (descriptor < 0)
        return best;
    spill->files[spill->file_count].descriptor = descriptor;
    return &spill->files[spill->file_count++];
}

/* These two return 0 or an errno. */
static int reserve(struct spill *spill, size_t size, uint64_t *offset)
{
    if (spill->memory_used + size <= MEMORY_SIZE) {
        *offset = spill->memory_used;
        spill->memory_used += size;
        return 0;
    }
    struct spill_file *file = least_busy_file(spill);
    if (!file)
        return errno;
    *offset = (uint64_t)(file - spill->files + 1) << FILE_SHIFT | file->used;
    file->used += whole_blocks(size);
    file->writers++;
    return 0;
}

static int write_reserved(struct spill *spill, const char *bytes, size_t size, uint64_t offset)
{
    if (is_in_memory(offset)) {
        memcpy(spill->memory + offset, bytes, size);
        return 0;
    }
    struct spill_file *file = file_at(spill, offset);
    int fault = 0;
    for (size_t done = 0; done < size && !fault;) {
        ssize_t written = pwrite(file->descriptor, bytes + done, size - done,
                                 (off_t)(place_in_file(offset) + done));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            fault = errno;
    }
    g_mutex_lock(&spill->lock);
    file->writers--;
    g_mutex_unlock(&spill->lock);
    return fault;
}

int spill_append(struct spill *spill, const void *bytes, size_t size, uint64_t *offset,
                 struct error *error)
{
    g_mutex_lock(&spill->lock);
    int fault = reserve(spill, size, offset);
    g_mutex_unlock(&spill->lock);
    if (!fault)
        fault = write_reserved(spill, bytes, size, *offset);
    if (!fault)
        return 0;
    error->is_fatal = true;
    error_hint(error, "choose another folder with --temp-dir");
    return fail(error, "cannot write a temporary file in %s: %s", spill->folder, g_strerror(fault));
}

void spill_release(struct spill *spill, uint64_t offset, uint64_t size)
{
    if (is_in_memory(offset))
        return;
    struct spill_file *file = file_at(spill, offset);
    g_mutex_lock(&spill->lock);
    if (!file->reclaimer)
        file->reclaimer = reclaimer_start(file->descriptor);
    if (file->reclaimer)
        reclaimer_add(file->reclaimer, place_in_file(offset), whole_blocks(size));
    g_mutex_unlock(&spill->lock);
}

void spill_prefetch(struct spill *spill, uint64_t offset, uint64_t size)
{
    if (!is_in_memory(offset))
        posix_fadvise(file_at(spill, offset)->descriptor, (off_t)place_in_file(offset), (off_t)size,
                      POSIX_FADV_WILLNEED);
}

int spill_read(struct spill *spill, uint64_t offset, void *bytes, size_t size, struct error *error)
{
    if (is_in_memory(offset)) {
        memcpy(bytes, spill->memory + offset, size);
        return 0;
    }
    const struct spill_file *file = file_at(spill, offset);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)bytes + done, size - done,
                            (off_t)(place_in_file(offset) + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return fail(error, "a temporary file in %s is cut short", spill->folder);
        else if (errno != EINTR)
            return fail_errno(error, "cannot read a temporary file in %s", spill->folder);
    }
    return 0;
}
