#include "replay/sched/collect/perf_rings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <urcu/arch.h>
#include <urcu/system.h>

#include "replay/base/heap.h"
#include "replay/clock/machine.h"
#include "replay/sched/collect/procfs.h"

enum {
    RANKS_PER_NODE = 8,
    RING_SIZE_MAX = 1 << 20,
    RINGS_SIZE_MAX = 32 << 20,
    RING_EVENTS_MAX = 24,
    /* A ring with less room than this may have refused a record. */
    FULL_MARGIN = 512,
    /* The rest of the process needs this many descriptors. */
    DESCRIPTOR_RESERVE = 64,
};

/* Every sample begins with these fields, and every other record ends with `record_trailer`. */
#define SAMPLE_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct sample_start {
    uint64_t id, address;
    int32_t pid, tid;
    uint64_t time;
};

struct record_trailer {
    int32_t pid, tid;
    uint64_t time, id;
};

struct perf_ring {
    int32_t cpu;
    int file;
    struct perf_event_mmap_page *page; /* The data follows it. NULL until the first event. */
    size_t size;
    uint64_t ids[RING_EVENTS_MAX];
    uint64_t head, tail;
    uint64_t next_ns;      /* The time of the record at `tail`. */
    uint64_t last_ns;      /* Of the record before it. */
    uint64_t freed_ns;     /* When a drain last made room in the full ring. */
    uint64_t full_at;      /* The head at that time. */
    bool has_counted_loss; /* One record of the coming PERF_RECORD_LOST has been reported. */
};

static bool is_earlier(struct perf_ring *const *a, struct perf_ring *const *b)
{
    return (*a)->next_ns < (*b)->next_ns;
}

HEAP_DEFINE(ring_heap, struct perf_ring *, is_earlier)

struct perf_rings {
    bool is_node_wide;
    int epoll;
    size_t page_size, ring_size;
    uint64_t clock_offset_ns; /* The kernel's records ignore our time namespace. */
    unsigned count, events;
    struct perf_ring *rings;
    GArray *files;
    struct ring_heap heap;
    uint64_t copy[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* It holds the current record. */
};

size_t perf_ring_size(unsigned cpus, size_t page_bytes, size_t shared_bytes, size_t own_bytes)
{
    /* Half of the process's own limit is left, since io_uring counts our pages against it too. */
    size_t room = MAX(shared_bytes / RANKS_PER_NODE, MIN(own_bytes / 2, RINGS_SIZE_MAX) / cpus);
    size_t size = page_bytes;
    while (2 * size + page_bytes <= room && size < RING_SIZE_MAX)
        size *= 2;
    return size;
}

struct perf_rings *perf_rings_create(bool is_node_wide, int epoll)
{
    g_autoptr(GArray) cpus = procfs_cpu_list("/sys/devices/system/cpu/online");
    for (int cpu = 0, count = cpus->len ? 0 : (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count;
         cpu++)
        g_array_append_val(cpus, cpu);
    g_autofree char *shared_kib = machine_read("/proc/sys/kernel/perf_event_mlock_kb");
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);

    struct perf_rings *rings = g_new0(struct perf_rings, 1);
    rings->is_node_wide = is_node_wide;
    rings->epoll = epoll;
    rings->page_size = (size_t)sysconf(_SC_PAGESIZE);
    rings->ring_size = perf_ring_size(MAX(cpus->len, 1), rings->page_size,
                                      g_ascii_strtoull(shared_kib, NULL, 10) << 10, own.rlim_cur);
    rings->clock_offset_ns = (uint64_t)clock_facts_measure().monotonic_offset_ns;
    rings->count = cpus->len;
    rings->rings = g_new0(struct perf_ring, rings->count);
    rings->files = g_array_new(FALSE, FALSE, sizeof(int));
    for (unsigned i = 0; i < rings->count; i++) {
        rings->rings[i].cpu = g_array_index(cpus, int, i);
        rings->rings[i].last_ns = (uint64_t)machine_now_ns(CLOCK_MONOTONIC);
    }
    return rings;
}

void perf_rings_destroy(struct perf_rings *rings)
{
    if (!rings)
        return;
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        if (ring->page)
            munmap(ring->page, rings->page_size + ring->size);
    }
    for (unsigned i = rings->files->len; i-- > 0;)
        close(g_array_index(rings->files, int, i));
    g_array_unref(rings->files);
    g_free(rings->heap.items);
    g_free(rings->rings);
    g_free(rings);
}

/*
 * A large node needs thousands of descriptors. They are moved above the usual soft limit, so that
 * the limit can be put back for the program and still leave room below it.
 */
static int move_high(int file)
{
    int high = fcntl(file, F_DUPFD_CLOEXEC, FD_SETSIZE);
    struct rlimit limit;
    if (high < 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)file + DESCRIPTOR_RESERVE < limit.rlim_cur)
        return file;
    close(file);
    errno = EMFILE;
    return high;
}

/* Takes a smaller ring if the locked memory has run out. */
static int map_ring(struct perf_rings *rings, struct perf_ring *ring, int file, struct error *error)
{
    void *memory;
    while ((memory = mmap(NULL, rings->page_size + rings->ring_size, PROT_READ | PROT_WRITE,
                          MAP_SHARED, file, 0)) == MAP_FAILED) {
        if (rings->ring_size == rings->page_size) {
            error_hint(error, "raise ulimit -l, or the sysctl kernel.perf_event_mlock_kb");
            return fail_errno(error, "cannot lock memory for a perf buffer");
        }
        rings->ring_size /= 2;
    }
    ring->file = file;
    ring->page = memory;
    ring->size = rings->ring_size;
    epoll_ctl(rings->epoll, EPOLL_CTL_ADD, file,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return 0;
}

int perf_rings_add(struct perf_rings *rings, struct perf_event_attr event, struct error *error)
{
    g_assert(rings->events < RING_EVENTS_MAX);
    event.size = sizeof event;
    event.sample_type |= SAMPLE_FIELDS;
    event.sample_id_all = event.use_clockid = event.watermark = 1;
    event.clockid = CLOCK_MONOTONIC;
    event.wakeup_watermark = (uint32_t)(rings->ring_size / 4);
    /* The calling thread never execs, so the event counts only in the programs that it starts. */
    event.inherit = event.disabled = event.enable_on_exec = !rings->is_node_wide;
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        int file = (int)syscall(SYS_perf_event_open, &event, rings->is_node_wide ? -1 : 0,
                                ring->cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (file < 0 || (file = move_high(file)) < 0)
            return fail_errno(error, "perf_event_open failed");
        g_array_append_val(rings->files, file);
        if (ioctl(file, PERF_EVENT_IOC_ID, &ring->ids[rings->events]) < 0 ||
            (ring->page && ioctl(file, PERF_EVENT_IOC_SET_OUTPUT, ring->file) < 0))
            return fail_errno(error, "cannot set up a perf event");
        if (!ring->page && map_ring(rings, ring, file, error) < 0)
            return -1;
    }
    rings->events++;
    return 0;
}

/* Records are made of whole words, so no word wraps around the ring's end. */
static const void *word_at(const struct perf_rings *rings, const struct perf_ring *ring,
                           uint64_t position)
{
    return (const char *)ring->page + rings->page_size + (position & (ring->size - 1));
}

/* Returns true if the ring has a next record that is due. */
static bool peek(const struct perf_rings *rings, struct perf_ring *ring, uint64_t now_ns)
{
    if (ring->tail == ring->head)
        return false;
    const struct perf_event_header *header = word_at(rings, ring, ring->tail);
    uint64_t offset =
        header->type == PERF_RECORD_SAMPLE
            ? sizeof *header + offsetof(struct sample_start, time)
            : header->size - sizeof(struct record_trailer) + offsetof(struct record_trailer, time);
    ring->next_ns =
        *(const uint64_t *)word_at(rings, ring, ring->tail + offset) + rings->clock_offset_ns;
    return ring->next_ns <= now_ns;
}

/* The records that were lost came after the last one that was read, and before there was room. */
static struct perf_record loss_until(const struct perf_ring *ring, uint64_t until_ns,
                                     uint64_t count)
{
    return (struct perf_record){{.type = PERF_RECORD_LOST},
                                ring->last_ns,
                                ring->cpu,
                                .lost_count = count,
                                .lost_until_ns = until_ns};
}

static struct perf_record take(struct perf_rings *rings, struct perf_ring *ring)
{
    struct perf_record record = {
        *(const struct perf_event_header *)word_at(rings, ring, ring->tail), ring->next_ns,
        ring->cpu, .body = rings->copy + 1};
    size_t first = MIN(record.header.size, ring->size - (ring->tail & (ring->size - 1)));
    memcpy(mempcpy(rings->copy, word_at(rings, ring, ring->tail), first), word_at(rings, ring, 0),
           record.header.size - first);
    ring->tail += record.header.size;

    if (record.header.type == PERF_RECORD_SAMPLE) {
        const struct sample_start *start = record.body;
        while (record.event < rings->events && ring->ids[record.event] != start->id)
            record.event++;
        record.pid = start->pid;
        record.tid = start->tid;
        record.address = start->address;
        record.body = start + 1;
    } else if (record.header.type == PERF_RECORD_LOST) {
        bool has_freed = ring->freed_ns > ring->last_ns;
        uint64_t until_ns = has_freed ? MIN(ring->freed_ns, ring->next_ns) : ring->next_ns;
        record = loss_until(ring, until_ns, rings->copy[2] - ring->has_counted_loss);
    } else {
        const struct record_trailer *trailer =
            (const struct record_trailer *)((const char *)rings->copy + record.header.size) - 1;
        record.pid = trailer->pid;
        record.tid = trailer->tid;
    }
    ring->last_ns = ring->next_ns;
    ring->has_counted_loss = false;
    return record;
}

/*
 * Gives the room of the records that were read back to the kernel. That reports a loss only along
 * with its next record, which may never come, so a ring that was full counts as a loss at once.
 */
static void release(struct perf_ring *ring, perf_record_function *function, void *context)
{
    uint64_t old_tail = ring->page->data_tail;
    /* (B) Finishes reading the data before the kernel may overwrite it. */
    cmm_smp_mb();
    CMM_STORE_SHARED(ring->page->data_tail, ring->tail);
    uint64_t head = CMM_LOAD_SHARED(ring->page->data_head);
    if (head - old_tail > ring->size - FULL_MARGIN) {
        ring->full_at = head;
        ring->freed_ns = (uint64_t)machine_now_ns(CLOCK_MONOTONIC);
    }
    if (ring->tail == ring->full_at) {
        struct perf_record loss = loss_until(ring, ring->freed_ns, 1);
        ring->has_counted_loss = true;
        function(&loss, context);
    }
}

void perf_rings_drain(struct perf_rings *rings, uint64_t now_ns, perf_record_function *function,
                      void *context)
{
    for (struct perf_ring *ring = rings->rings; ring < rings->rings + rings->count; ring++) {
        ring->head = CMM_LOAD_SHARED(ring->page->data_head);
        /* (A) Reads the head before the data. The kernel has the matching write barrier. */
        cmm_smp_rmb();
        if (peek(rings, ring, now_ns))
            ring_heap_push(&rings->heap, &ring);
    }
    while (rings->heap.count > 0) {
        struct perf_ring *ring = rings->heap.items[0];
        struct perf_record record = take(rings, ring);
        function(&record, context);
        if (peek(rings, ring, now_ns)) {
            ring_heap_sift_down(&rings->heap);
        } else {
            ring_heap_pop(&rings->heap);
            release(ring, function, context);
        }
    }
}
