#include "replay/analysis/summary/tallies.h"

#include <string.h>

#include "replay/base/hash.h"
#include "replay/sort/sorter.h"
#include "replay/sort/sorter_pass.h"

enum {
    ROOM_BYTES = 4 << 20,
    SLOTS = 1 << 16,
    ALIGNMENT = _Alignof(struct total),
};

G_STATIC_ASSERT(ROOM_BYTES / sizeof(struct total) < SLOTS / 2);

/*
 * A record's key is the subject's, and then 0 for a total, or 1 more than an occurrence's duration.
 * A key has a total for each time that the table was emptied.
 */
struct tallies {
    struct sorter *sorter;      /* Owned. */
    struct sort_writer *writer; /* Owned. */
    size_t used;
    struct total *slots[SLOTS];
    _Alignas(struct total) char room[ROOM_BYTES]; /* Totals, each followed by its name. */
};

struct tallies *tallies_create(const char *temp_dir)
{
    struct tallies *tallies = g_new0(struct tallies, 1);
    tallies->sorter = sorter_create(temp_dir);
    tallies->writer = sort_writer_create();
    sort_writer_begin(tallies->writer, tallies->sorter, 0);
    return tallies;
}

void tallies_destroy(struct tallies *tallies)
{
    if (!tallies)
        return;
    sort_writer_destroy(tallies->writer);
    sorter_destroy(tallies->sorter);
    g_free(tallies);
}

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static int empty(struct tallies *tallies, struct error *error)
{
    for (size_t at = 0, size; at < tallies->used; at += aligned(size)) {
        const struct total *total = (const void *)(tallies->room + at);
        struct sort_key key = {total->subject.topic, total->subject.variant, 0};
        size = sizeof *total + strlen(total->subject.name) + 1;
        uint8_t *end = mempcpy(sort_writer_room(tallies->writer), total, size);
        if (sort_writer_commit(tallies->writer, &key, end, error) < 0)
            return -1;
    }
    tallies->used = 0;
    memset(tallies->slots, 0, sizeof tallies->slots);
    return 0;
}

static inline void count(struct total *total, const struct timing *timing,
                         const struct occurrence *occurrence)
{
    if (!total->timing.calls || occurrence->start_ns < total->first.start_ns)
        total->first = *occurrence;
    timing_add(&total->timing, timing);
}

static inline bool has_key(const struct subject *subject, uint64_t topic, uint64_t variant)
{
    return subject->topic == topic && subject->variant == variant;
}

int tallies_add(struct tallies *tallies, const struct subject *subject, const struct timing *timing,
                const struct occurrence *occurrence, struct error *error)
{
    size_t slot = (hash_number(subject->topic, subject->variant) >> 32) % SLOTS;
    for (; tallies->slots[slot]; slot = (slot + 1) % SLOTS) {
        if (has_key(&tallies->slots[slot]->subject, subject->topic, subject->variant)) {
            count(tallies->slots[slot], timing, occurrence);
            return 0;
        }
    }
    struct total *total = tallies->slots[slot] = (void *)(tallies->room + tallies->used);
    *total = (struct total){*subject, *timing, *occurrence};
    total->subject.name = strcpy((char *)(total + 1), subject->name);
    tallies->used += aligned(sizeof *total + strlen(subject->name) + 1);
    bool is_full = ROOM_BYTES - tallies->used <= sizeof *total + EVENT_NAME_MAX;
    return is_full ? empty(tallies, error) : 0;
}

int tallies_keep(struct tallies *tallies, const struct subject *subject,
                 const struct occurrence *occurrence, struct error *error)
{
    struct sort_key key = {subject->topic, subject->variant, occurrence->duration_ns + 1};
    uint8_t *at = varint_put(sort_writer_room(tallies->writer), occurrence->start_ns);
    return sort_writer_commit(tallies->writer, &key, varint_put_signed(at, occurrence->tid), error);
}

/* The total of the key in hand. */
struct gathering {
    const struct tallies_reader *reader;
    struct total total;
    bool is_due; /* The reader has yet to see it. */
    char name[EVENT_NAME_MAX + 1];
};

static void hand_over(struct gathering *gathering)
{
    if (gathering->is_due)
        gathering->reader->total(gathering->reader->context, &gathering->total);
    gathering->is_due = false;
}

static void gather_total(struct gathering *gathering, const struct record *record)
{
    struct total part;
    memcpy(&part, record->bytes, sizeof part);
    if (gathering->is_due &&
        has_key(&gathering->total.subject, record->key.major, record->key.middle)) {
        count(&gathering->total, &part.timing, &part.first);
        return;
    }
    hand_over(gathering);
    gathering->total = part;
    gathering->total.subject.name =
        memcpy(gathering->name, record->bytes + sizeof part, record->size - sizeof part);
    gathering->is_due = true;
}

static void gather_occurrence(struct gathering *gathering, const struct record *record)
{
    const uint8_t *at = record->bytes;
    struct occurrence occurrence = {varint_get(&at), record->key.minor - 1, 0};
    occurrence.tid = varint_get_signed(&at);
    hand_over(gathering);
    gathering->reader->occurrence(gathering->reader->context, &gathering->total, &occurrence);
}

int tallies_read(struct tallies *tallies, const struct tallies_reader *reader, unsigned workers,
                 struct progress *progress, struct error *error)
{
    if (empty(tallies, error) < 0 || sort_writer_flush(tallies->writer, error) < 0 ||
        sorter_seal(tallies->sorter, workers, progress, error) < 0)
        return -1;
    struct gathering gathering = {.reader = reader};
    g_auto(sorter_pass) pass = pass_begin(tallies->sorter, "totalling", progress);
    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0)
        (record->key.minor ? gather_occurrence : gather_total)(&gathering, record);
    hand_over(&gathering);
    return status;
}
