#include "replay/input/duplicates.h"

#include <string.h>

#include "replay/input/prescan.h"
#include "replay/input/rocpd/rocpd.h"

/* A run that may be a repeat. Runs with equal sketches are chained through `alike`. */
struct candidate {
    struct run *run;
    struct candidate *alike;
    uint64_t digest;
    int digest_status; /* 0 until it is tried, then 1 or -1. */
};

/* A run that cannot be read repeats no other. The reason is reported when it is loaded. */
static int digest(struct candidate *candidate, const struct read_settings *settings,
                  struct error *error)
{
    struct error fault = {0};
    if (!candidate->digest_status)
        candidate->digest_status =
            prescan_digest(candidate->run, settings, &candidate->digest, &fault) < 0 ? -1 : 1;
    if (fault.is_fatal)
        *error = fault;
    return fault.is_fatal ? -1 : 0;
}

/* Returns 1 if they are the same run, which only their whole contents can show. */
static int is_repeat(struct candidate *later, struct candidate *earlier,
                     const struct read_settings *settings, struct error *error)
{
    const struct run *a = later->run;
    const struct run *b = earlier->run;
    if (a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino &&
        a->index == b->index)
        return 1;
    if (strcmp(a->origin.hostname, b->origin.hostname) != 0)
        return 0;
    if (digest(earlier, settings, error) < 0 || digest(later, settings, error) < 0)
        return -1;
    return earlier->digest_status > 0 && later->digest_status > 0 &&
           earlier->digest == later->digest;
}

static int find_copies(const GPtrArray *runs, const struct run **originals,
                       const struct read_settings *settings, struct error *error)
{
    g_autofree struct candidate *all = g_new0(struct candidate, runs->len);
    g_autoptr(GHashTable) by_sketch = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = all[i].run = runs->pdata[i];
        struct candidate *other = all[i].alike =
            g_hash_table_lookup(by_sketch, &run->origin.sketch);
        int status = 0;
        while (other && (status = is_repeat(&all[i], other, settings, error)) == 0)
            other = other->alike;
        if (status < 0)
            return -1;
        if (other)
            originals[i] = other->run;
        else
            g_hash_table_insert(by_sketch, &run->origin.sketch, &all[i]);
    }
    return 0;
}

/* The forms in which rocprofv3 can write one run, the richest last; 0 for any other format. */
static unsigned richness_of(const struct run *run)
{
    return run->format == &rocprofv3_csv_format    ? 1
           : run->format == &rocprofv3_json_format ? 2
           : run->format == &rocpd_format          ? 3
                                                   : 0;
}

/* No two runs have an interval with the same nanoseconds on the same thread. */
static bool is_same_run(const struct run *a, const struct run_outline *of_a, const struct run *b,
                        const struct run_outline *of_b)
{
    if (a->origin.names_host && b->origin.names_host &&
        strcmp(a->origin.hostname, b->origin.hostname) != 0)
        return false;
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        const struct first_interval *x = &of_a->first[channel];
        const struct first_interval *y = &of_b->first[channel];
        if (x->start_ns && x->start_ns == y->start_ns && x->duration_ns == y->duration_ns &&
            (x->tid == y->tid || x->tid == EVENT_UNKNOWN || y->tid == EVENT_UNKNOWN))
            return true;
    }
    return false;
}

/* The richer form is used, unless it has lost rows that the other has. */
static bool is_better(const struct run *a, const struct run_outline *of_a, const struct run *b,
                      const struct run_outline *of_b)
{
    if (richness_of(a) > richness_of(b))
        return !of_a->is_partial || of_a->intervals >= of_b->intervals;
    return of_b->is_partial && of_a->intervals > of_b->intervals;
}

/*
 * Finds the runs that rocprofv3 wrote in several formats. File names cannot show this, since a
 * later run reuses them, so each file is read once more.
 */
static int find_other_forms(const GPtrArray *runs, const struct run **originals,
                            const struct read_settings *settings, struct error *error)
{
    unsigned forms = 0;
    for (unsigned i = 0; i < runs->len; i++)
        forms |= (1U << richness_of(runs->pdata[i])) >> 1;
    if ((forms & (forms - 1)) == 0)
        return 0;
    g_autofree struct run_outline *outlines = g_new0(struct run_outline, runs->len);
    for (unsigned i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];
        struct error fault = {0};
        if (originals[i] || !richness_of(run))
            continue;
        if (prescan_outline(run, settings, &outlines[i], &fault) < 0 && fault.is_fatal) {
            *error = fault;
            return -1;
        }
        for (unsigned j = 0; j < i && !originals[i]; j++) {
            const struct run *other = runs->pdata[j];
            if (originals[j] || other->format == run->format ||
                !is_same_run(run, &outlines[i], other, &outlines[j]))
                continue;
            if (!is_better(run, &outlines[i], other, &outlines[j])) {
                originals[i] = other;
                continue;
            }
            for (unsigned k = 0; k < runs->len; k++)
                originals[k] = k == j || originals[k] == other ? run : originals[k];
        }
        for (unsigned k = 0; originals[i] && k < runs->len; k++)
            originals[k] = originals[k] == run ? originals[i] : originals[k];
    }
    return 0;
}

int duplicates_find(const GPtrArray *runs, const struct run **originals,
                    const struct read_settings *settings, struct error *error)
{
    return find_copies(runs, originals, settings, error) < 0
               ? -1
               : find_other_forms(runs, originals, settings, error);
}
