#include "replay/sort/sorter.h"

#include <glib.h>
#include <stdlib.h>

#include "replay/base/numbers.h"
#include "replay/base/worker_thread.h"

enum {
    SORTED_RUN_RECORDS = 32768,
    SORTED_RUN_BYTES = 1 << 20,
    MERGE_WIDTH_MAX = 128,
    INSERTION_SORT_MAX = 16,
    SHORT_RECORD = 64,
};

struct sorter {
    size_t run_records, run_bytes; /* A run ends at whichever comes first. */
    char *temp_dir;                /* Owned. */
    struct spill *spill;           /* Owned. */
    GMutex lock;                   /* Guards `runs` until the sorter is sealed. */
    GArray *runs; /* Owned. A rank is the writer's part, then the run's number in it. */
};

struct sort_entry {
    struct sort_key key;
    uint32_t offset;
    uint32_t size : 24, bucket : 8;
};

struct sort_writer {
    struct sorter *sorter; /* Borrowed. */
    uint64_t rank;
    size_t count, used;
    unsigned bucket;
    bool has_buckets; /* One other than 0 has been chosen. */
    struct sort_entry entries[SORTED_RUN_RECORDS];
    uint8_t bytes[SORTED_RUN_BYTES + RECORD_SIZE_MAX + SHORT_RECORD];
    union {
        struct sort_entry spare[SORTED_RUN_RECORDS];
        uint8_t stored[SORTED_RUN_BYTES + RECORD_SIZE_MAX + SORTED_RUN_RECORDS * RECORD_HEADER_MAX];
    };
};

struct sorter *sorter_create(const char *temp_dir)
{
    struct sorter *sorter = g_new0(struct sorter, 1);
    sorter->temp_dir = g_strdup(temp_dir);
    sorter->spill = spill_create(temp_dir);
    sorter->runs = g_array_new(FALSE, FALSE, sizeof(struct sorted_run));
    g_mutex_init(&sorter->lock);
    sorter_expect_writers(sorter, 1);
    return sorter;
}

void sorter_expect_writers(struct sorter *sorter, unsigned writers)
{
    writers = MAX(writers, SORTER_FULL_SHARES);
    sorter->run_records = (size_t)SORTED_RUN_RECORDS * SORTER_FULL_SHARES / writers;
    sorter->run_bytes = (size_t)SORTED_RUN_BYTES * SORTER_FULL_SHARES / writers;
}

void sorter_destroy(struct sorter *sorter)
{
    if (!sorter)
        return;
    g_mutex_clear(&sorter->lock);
    g_array_unref(sorter->runs);
    spill_destroy(sorter->spill);
    g_free(sorter->temp_dir);
    g_free(sorter);
}

struct sort_writer *sort_writer_create(void)
{
    return g_new(struct sort_writer, 1);
}

void sort_writer_destroy(struct sort_writer *writer)
{
    g_free(writer);
}

void sort_writer_begin(struct sort_writer *writer, struct sorter *sorter, uint32_t part)
{
    writer->sorter = sorter;
    writer->rank = (uint64_t)part << 32;
    writer->count = writer->used = writer->bucket = 0;
    writer->has_buckets = false;
}

void sort_writer_choose_bucket(struct sort_writer *writer, unsigned bucket)
{
    writer->bucket = bucket;
    writer->has_buckets |= bucket > 0;
}

uint8_t *sort_writer_room(struct sort_writer *writer)
{
    return writer->bytes + writer->used;
}

int sort_writer_commit(struct sort_writer *writer, const struct sort_key *key, const uint8_t *end,
                       struct error *error)
{
    size_t size = (size_t)(end - sort_writer_room(writer));
    writer->entries[writer->count++] =
        (struct sort_entry){*key, (uint32_t)writer->used, (uint32_t)size, writer->bucket};
    writer->used += size;
    return writer->count == writer->sorter->run_records || writer->used >= writer->sorter->run_bytes
               ? sort_writer_flush(writer, error)
               : 0;
}

static inline bool entry_before(const struct sort_entry *a, const struct sort_entry *b)
{
    return sort_key_before(&a->key, &b->key);
}

static void insertion_sort(struct sort_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (!entry_before(&entries[i], &entries[i - 1]))
            continue;
        struct sort_entry moving = entries[i];
        size_t at = i;
        for (; at > 0 && entry_before(&moving, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

/* A merge sort that moves only the entries where two halves overlap, which qsort() cannot do. */
static void sort_entries(struct sort_entry *entries, size_t count, struct sort_entry *spare)
{
    if (count <= INSERTION_SORT_MAX) {
        insertion_sort(entries, count);
        return;
    }
    struct sort_entry *right = entries + count / 2;
    struct sort_entry *end = entries + count;
    sort_entries(entries, count / 2, spare);
    sort_entries(right, count - count / 2, spare);

    struct sort_entry *out = right;
    while (out > entries && entry_before(right, out - 1))
        out--;
    if (out == right)
        return;
    struct sort_entry *left = spare;
    struct sort_entry *left_end = mempcpy(spare, out, (size_t)(right - out) * sizeof *out);
    while (left < left_end)
        *out++ = right < end && entry_before(right, left) ? *right++ : *left++;
}

/* Most records are a few dozen bytes, for which a call of memcpy() costs more than the copy. */
static inline uint8_t *copy_record(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size > SHORT_RECORD)
        return mempcpy(to, from, size);
    return (uint8_t *)memcpy(to, from, SHORT_RECORD) + size;
}

static int store_run(struct sort_writer *writer, struct sort_entry *entries, size_t count,
                     struct error *error)
{
    sort_entries(entries, count, writer->spare);
    uint8_t *at = writer->stored;
    const struct sort_key *before = &(struct sort_key){0};
    for (const struct sort_entry *entry = entries; entry < entries + count; entry++) {
        size_t size = entry->size;
        at = sorted_run_put_header(at, before, &entry->key, size);
        at = copy_record(at, writer->bytes + entry->offset, size);
        before = &entry->key;
    }
    struct sorted_run run = {
        .rank = writer->rank++,
        .size = (uint64_t)(at - writer->stored),
        .records = count,
        .first = entries[0].key,
        .median = entries[count / 2].key,
        .last = *before,
        .bucket = entries->bucket,
    };
    struct sorter *sorter = writer->sorter;
    if (spill_append(sorter->spill, writer->stored, run.size, &run.offset, error) < 0)
        return -1;
    g_mutex_lock(&sorter->lock);
    g_array_append_val(sorter->runs, run);
    g_mutex_unlock(&sorter->lock);
    return 0;
}

/* Brings each bucket's entries together, in the order that they had, and counts them. */
static void partition_entries(struct sort_writer *writer, size_t counts[static SORTER_BUCKETS])
{
    counts[0] = 0;
    for (size_t i = 0; i < writer->count; i++)
        counts[writer->entries[i].bucket]++;
    struct sort_entry *places[SORTER_BUCKETS] = {writer->spare};
    for (unsigned bucket = 1; bucket < SORTER_BUCKETS; bucket++)
        places[bucket] = places[bucket - 1] + counts[bucket - 1];
    for (size_t i = 0; i < writer->count; i++)
        *places[writer->entries[i].bucket]++ = writer->entries[i];
    memcpy(writer->entries, writer->spare, writer->count * sizeof *writer->entries);
}

int sort_writer_flush(struct sort_writer *writer, struct error *error)
{
    size_t counts[SORTER_BUCKETS] = {writer->count};
    if (writer->has_buckets)
        partition_entries(writer, counts);
    writer->count = writer->used = 0;
    struct sort_entry *entries = writer->entries;
    for (unsigned bucket = 0; bucket < SORTER_BUCKETS; entries += counts[bucket++]) {
        if (counts[bucket] > 0 && store_run(writer, entries, counts[bucket], error) < 0)
            return -1;
    }
    return 0;
}

static struct sorted_run *runs_of(const struct sorter *sorter)
{
    return (struct sorted_run *)(void *)sorter->runs->data;
}

void sorter_drop(struct sorter *sorter, uint32_t first_part)
{
    for (unsigned i = sorter->runs->len; i > 0; i--) {
        if (runs_of(sorter)[i - 1].rank >> 32 >= first_part)
            g_array_remove_index_fast(sorter->runs, i - 1);
    }
}

/* One intermediate merge. Each group of runs becomes a chain of runs that do not overlap. */
struct merge_round {
    struct sorter *from, *to;
    GArray *starts; /* Of unsigned: each group's first run, and then the number of runs. */
    struct progress *progress;
};

static int merge_group(void *context, unsigned worker G_GNUC_UNUSED, unsigned group,
                       struct error *error)
{
    struct merge_round *round = context;
    const unsigned *start = &g_array_index(round->starts, unsigned, group);
    struct merge *merge = merge_open(round->from->spill, runs_of(round->from) + start[0],
                                     start[1] - start[0], NULL, NULL);
    struct sort_writer *writer = sort_writer_create();
    sort_writer_begin(writer, round->to, group);
    sort_writer_choose_bucket(writer, runs_of(round->from)[start[0]].bucket);

    const struct record *record;
    unsigned long steps = 0;
    int status;
    while ((status = merge_next(merge, &record, error)) > 0) {
        uint8_t *end = mempcpy(sort_writer_room(writer), record->bytes, record->size);
        if (sort_writer_commit(writer, &record->key, end, error) < 0 ||
            progress_step(round->progress, &steps, error) < 0) {
            status = -1;
            break;
        }
    }
    if (status == 0)
        status = sort_writer_flush(writer, error);
    sort_writer_destroy(writer);
    merge_close(merge);
    return status;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct sorted_run *a = left;
    const struct sorted_run *b = right;
    return FIRST_ORDER(ORDER(a->bucket, b->bucket), ORDER(a->rank, b->rank));
}

/* Groups are neighbours by rank in one bucket, which keeps the sort stable. */
static GArray *plan_groups(struct sorter *sorter, bool parts_are_chains)
{
    const struct sorted_run *runs = runs_of(sorter);
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned i = 0, chains = 0; i < sorter->runs->len; i++) {
        if (i > 0 && runs[i].bucket != runs[i - 1].bucket)
            chains = 0;
        bool starts_chain = !parts_are_chains || (uint32_t)runs[i].rank == 0;
        if (starts_chain && chains++ % MERGE_WIDTH_MAX == 0)
            g_array_append_val(starts, i);
    }
    g_array_append_val(starts, sorter->runs->len);
    return starts;
}

int sorter_seal(struct sorter *sorter, unsigned workers, struct progress *progress,
                struct error *error)
{
    int status = 0;
    g_array_sort(sorter->runs, compare_ranks);
    for (bool again = false; status == 0 && sorter_width(sorter) > MERGE_WIDTH_MAX; again = true) {
        progress_begin(progress, "sorting", sorter_records(sorter));
        g_autoptr(GArray) starts = plan_groups(sorter, again);
        struct merge_round round = {sorter, sorter_create(sorter->temp_dir), starts, progress};
        status = parallel_for(MIN(workers, SORTER_FULL_SHARES), starts->len - 1, merge_group,
                              &round, error);

        struct sorter old = *sorter;
        sorter->spill = round.to->spill;
        sorter->runs = round.to->runs;
        round.to->spill = old.spill;
        round.to->runs = old.runs;
        sorter_destroy(round.to);
        g_array_sort(sorter->runs, compare_ranks);
    }
    return status;
}

uint64_t sorter_records(const struct sorter *sorter)
{
    uint64_t records = 0;
    for (unsigned i = 0; i < sorter->runs->len; i++)
        records += runs_of(sorter)[i].records;
    return records;
}

/* Once the sorter is sealed, the runs of a bucket are neighbours. */
static const struct sorted_run *runs_in(const struct sorter *sorter, unsigned bucket, size_t *count)
{
    size_t first = 0;
    *count = 0;
    for (unsigned i = 0; i < sorter->runs->len; i++) {
        first += runs_of(sorter)[i].bucket < bucket;
        *count += runs_of(sorter)[i].bucket == bucket;
    }
    return *count ? runs_of(sorter) + first : NULL;
}

size_t sorter_width(const struct sorter *sorter)
{
    size_t width = 0;
    for (unsigned bucket = 0; bucket < SORTER_BUCKETS; bucket++) {
        size_t count;
        const struct sorted_run *runs = runs_in(sorter, bucket, &count);
        size_t own = merge_width(runs, count);
        width = MAX(width, own);
    }
    return width;
}

static int compare_medians(const void *left, const void *right)
{
    return sort_key_compare(&((const struct sorted_run *)left)->median,
                            &((const struct sorted_run *)right)->median);
}

struct sort_key sorter_quantile(const struct sorter *sorter, unsigned part, unsigned parts)
{
    g_autoptr(GArray) runs = g_array_copy(sorter->runs);
    g_array_sort(runs, compare_medians);
    uint64_t wanted = sorter_records(sorter) * part / parts;
    const struct sorted_run *run = &g_array_index(runs, struct sorted_run, 0);
    for (uint64_t below = run->records; below < wanted; below += run->records)
        run++;
    return run->median;
}

struct merge *sorter_merge(struct sorter *sorter, const struct sort_key *from,
                           const struct sort_key *until)
{
    size_t count;
    const struct sorted_run *runs = runs_in(sorter, 0, &count);
    return merge_open(sorter->spill, runs, count, from, until);
}

struct merge *sorter_merge_bucket(struct sorter *sorter, unsigned bucket)
{
    size_t count;
    const struct sorted_run *runs = runs_in(sorter, bucket, &count);
    return merge_open(sorter->spill, runs, count, NULL, NULL);
}
