/*
 * The gaps go to one top_list. Their causes are summed by a group_by and then go to a second
 * top_list, which is in the same order as the first, so the two can be read side by side.
 */
#include "replay/analysis/idle/totals.h"

#include <inttypes.h>

#include "replay/analysis/top_list.h"
#include "replay/base/hash.h"

enum {
    /* The causes of a GPU or a gap beyond the largest so many lose their names. */
    NAMED_CAUSES_MAX = 8192,
    /* The size of what gpu_order() writes. */
    GPU_ORDER_SIZE = 16,
    /* The kind of the row that holds a gap's launching call. It comes before the gap's causes. */
    LAUNCH_ROW = IDLE_KIND_COUNT,
};

/* The row's text ends with the name and then the marker. A length of -1 stands for NULL. */
struct cause_row {
    const struct idle_gpu *gpu;
    struct window gap; /* Zeroed in a row for the whole GPU. */
    struct idle_cause cause;
    int name_length, marker_length;
    int64_t tid; /* In a LAUNCH_ROW. */
};

struct idle_totals {
    unsigned top;
    struct group_by *sums;          /* Owned: of `struct cause_row`. */
    struct top_list *gaps, *causes; /* Owned. */
    /* The longest gap that the present node's list has dropped. Lesser gaps need no causes. */
    struct idle_gap dropped;

    /* While reading: */
    const struct group *next_cause; /* Borrowed: read ahead; or NULL. */
    struct idle_gap gap;
    GArray *list;        /* Owned: the causes that were given out last. */
    GStringChunk *texts; /* Owned: their texts. */
};

static void combine_rows(void *sum, const void *part)
{
    ((struct cause_row *)sum)->cause.ns += ((const struct cause_row *)part)->cause.ns;
}

static bool may_be_listed(const struct idle_totals *totals, const struct idle_gpu *gpu,
                          struct window gap)
{
    const struct idle_gap *dropped = &totals->dropped;
    uint64_t ns = gap.last_ns - gap.first_ns;
    uint64_t dropped_ns = dropped->end_ns - dropped->begin_ns;
    return !dropped->gpu || dropped->gpu->node != gpu->node || ns > dropped_ns ||
           (ns == dropped_ns && gap.first_ns <= dropped->begin_ns);
}

static void note_dropped(void *context, const struct group *row)
{
    struct idle_totals *totals = context;
    const struct idle_gap *gap = row->value;
    bool is_of_earlier_node =
        totals->dropped.gpu && gap->gpu->node->index < totals->dropped.gpu->node->index;
    if (!is_of_earlier_node &&
        may_be_listed(totals, gap->gpu, (struct window){gap->begin_ns, gap->end_ns}))
        totals->dropped = *gap;
}

struct idle_totals *idle_totals_create(const char *temp_dir, unsigned top)
{
    struct idle_totals *totals = g_new0(struct idle_totals, 1);
    totals->top = top;
    totals->sums = group_by_create(temp_dir, sizeof(struct cause_row), combine_rows);
    totals->gaps = top_list_create(
        &(struct top_list_settings){temp_dir, sizeof(struct idle_gap), top, note_dropped, totals});
    totals->causes = top_list_create(
        &(struct top_list_settings){temp_dir, .value_size = sizeof(struct cause_row)});
    totals->list = g_array_new(FALSE, FALSE, sizeof(struct idle_cause));
    totals->texts = g_string_chunk_new(4096);
    return totals;
}

void idle_totals_destroy(struct idle_totals *totals)
{
    group_by_destroy(totals->sums);
    top_list_destroy(totals->gaps);
    top_list_destroy(totals->causes);
    g_array_unref(totals->list);
    g_string_chunk_free(totals->texts);
    g_free(totals);
}

/* A top_list breaks ties by a row's text. A text that starts with this puts lower GPUs first. */
static char *gpu_order(const struct idle_gpu *gpu, const char *rest)
{
    return g_strdup_printf("%08x%08x%s", (uint32_t)gpu->device->agent + 1, gpu->index, rest);
}

void idle_totals_add_gap(struct idle_totals *totals, const struct idle_gap *gap)
{
    if (!may_be_listed(totals, gap->gpu, (struct window){gap->begin_ns, gap->end_ns}))
        return;
    g_autofree char *text = gpu_order(gap->gpu, gap->work);
    struct sort_key key = {gap->gpu->node->index, gap->end_ns - gap->begin_ns, gap->begin_ns};
    top_list_add(totals->gaps, &key, text, gap);
}

static struct cause_row *add_cause(struct idle_totals *totals, const struct idle_gpu *gpu,
                                   struct window gap, const struct idle_cause *cause)
{
    char text[2 * EVENT_NAME_MAX + 1];
    size_t name = cause->name ? strnlen(cause->name, EVENT_NAME_MAX) : 0;
    size_t marker = cause->marker ? strnlen(cause->marker, EVENT_NAME_MAX) : 0;
    char *end = mempcpy(text, name ? cause->name : "", name);
    *(char *)mempcpy(end, marker ? cause->marker : "", marker) = '\0';
    uint64_t hash =
        hash_number(name << 16 | cause->reason << 8 | cause->kind, (uintptr_t)cause->state);
    struct sort_key key = {gpu->index, gap.first_ns, hash_bytes(hash, text, name + marker)};
    struct cause_row *row = group_by_get(totals->sums, &key, text);
    uint64_t ns = row->cause.ns + cause->ns;
    if (!row->gpu)
        *row = (struct cause_row){
            gpu, gap, *cause, cause->name ? (int)name : -1, cause->marker ? (int)marker : -1, 0};
    row->cause.ns = ns;
    return row;
}

void idle_totals_add_launch(struct idle_totals *totals, const struct idle_gpu *gpu,
                            struct window gap, const char *call, int64_t tid)
{
    struct idle_cause launch = {(enum idle_kind)LAUNCH_ROW, .name = call, .ns = UINT64_MAX};
    if (may_be_listed(totals, gpu, gap))
        add_cause(totals, gpu, gap, &launch)->tid = tid;
}

void idle_totals_add_interval(struct idle_totals *totals, const struct idle_interval *interval)
{
    struct idle_cause cause = interval->cause;
    if (cause.kind != IDLE_filtered && may_be_listed(totals, interval->gpu, interval->gap))
        add_cause(totals, interval->gpu, interval->gap, &cause);
    /* Over a whole run, a call is the same cause in whichever range it is made. */
    if (cause.kind == IDLE_call)
        cause.marker = NULL;
    add_cause(totals, interval->gpu, (struct window){0}, &cause);
}

/* Returns the cause of a row, with texts that last until `totals->texts` is cleared. */
static struct idle_cause cause_of(struct idle_totals *totals, const struct group *group)
{
    const struct cause_row *row = group->value;
    struct idle_cause cause = row->cause;
    const char *marker = strchr(group->name, '\0') - MAX(row->marker_length, 0);
    cause.name = cause.marker = NULL;
    if (row->name_length >= 0)
        cause.name =
            g_string_chunk_insert_len(totals->texts, marker - row->name_length, row->name_length);
    if (row->marker_length >= 0)
        cause.marker = g_string_chunk_insert(totals->texts, marker);
    return cause;
}

/* Even lists hold the causes of a GPU, and odd ones those of a node's gaps. */
static uint64_t list_of_gpu(const struct idle_gpu *gpu)
{
    return 2 * (uint64_t)gpu->index;
}

static uint64_t list_of_gaps(const struct idle_node *node)
{
    return 2 * (uint64_t)node->index + 1;
}

int idle_totals_finish(struct idle_totals *totals, struct progress *progress, struct error *error)
{
    if (top_list_finish(totals->gaps, error) < 0 ||
        group_by_finish(totals->sums, progress, error) < 0)
        return -1;
    const struct group *group;
    int status;
    while ((status = group_by_next(totals->sums, &group, error)) > 0) {
        const struct cause_row *row = group->value;
        g_string_chunk_clear(totals->texts);
        struct idle_cause cause = cause_of(totals, group);
        /* Within a gap or a GPU the longest cause comes first, and equal ones go by their words. */
        g_autofree char *words = (int)cause.kind == LAUNCH_ROW ? NULL : idle_cause_words(&cause);
        g_autofree char *rest =
            g_strdup_printf("%016" PRIx64 "%s\1%s", ~cause.ns, words ? words : "", group->name);
        g_autofree char *text = gpu_order(row->gpu, rest);
        struct sort_key key = {row->gap.first_ns ? list_of_gaps(row->gpu->node)
                                                 : list_of_gpu(row->gpu),
                               row->gap.last_ns - row->gap.first_ns, row->gap.first_ns};
        top_list_add(totals->causes, &key, text, row);
    }
    g_clear_pointer(&totals->sums, group_by_destroy);
    return status < 0 ? -1 : top_list_finish(totals->causes, error);
}

/* Adds a cause to one that has the same kind and the same basic state, but no names. */
static void add_to_others(GArray *list, const struct cause_row *row)
{
#define BASIC_STATE(key, words) {.state = SCHED_##key},
    static const struct thread_state basic_states[] = {SCHED_STATES(BASIC_STATE)};
    static const char others[] = "(others)";
    const struct thread_state *state = row->cause.state;
    struct idle_cause wanted = {row->cause.kind,
                                row->cause.reason,
                                row->name_length >= 0 ? others : NULL,
                                row->marker_length >= 0 ? others : NULL,
                                state ? &basic_states[state->state] : NULL,
                                row->cause.ns};
    for (unsigned i = NAMED_CAUSES_MAX; i < list->len; i++) {
        struct idle_cause *cause = &g_array_index(list, struct idle_cause, i);
        if (cause->kind == wanted.kind && cause->name == wanted.name &&
            cause->marker == wanted.marker && cause->state == wanted.state &&
            cause->reason == wanted.reason) {
            cause->ns += wanted.ns;
            return;
        }
    }
    g_array_append_val(list, wanted);
}

static int longest_first(const void *left, const void *right)
{
    const struct idle_cause *a = left;
    const struct idle_cause *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* Reads the rows of a gap, or of a whole GPU if the gap begins at 0. */
static int read_causes(struct idle_totals *totals, struct idle_gap *gap, struct error *error)
{
    GArray *list = g_array_set_size(totals->list, 0);
    g_string_chunk_clear(totals->texts);
    int status = totals->next_cause ? 1 : top_list_next(totals->causes, &totals->next_cause, error);
    for (; status > 0; status = top_list_next(totals->causes, &totals->next_cause, error)) {
        const struct cause_row *row = totals->next_cause->value;
        if (row->gpu != gap->gpu || row->gap.first_ns != gap->begin_ns)
            break;
        if ((int)row->cause.kind == LAUNCH_ROW) {
            gap->call = cause_of(totals, totals->next_cause).name;
            gap->tid = row->tid;
        } else if (list->len < NAMED_CAUSES_MAX) {
            struct idle_cause cause = cause_of(totals, totals->next_cause);
            g_array_append_val(list, cause);
        } else {
            add_to_others(list, row);
        }
    }
    if (list->len > NAMED_CAUSES_MAX)
        g_array_sort(list, longest_first);
    gap->causes = list;
    return status < 0 ? -1 : 1;
}

const GArray *idle_totals_gpu_causes(struct idle_totals *totals, const struct idle_gpu *gpu,
                                     struct error *error)
{
    top_list_seek(totals->causes, list_of_gpu(gpu));
    totals->next_cause = NULL;
    return read_causes(totals, &(struct idle_gap){.gpu = gpu}, error) < 0 ? NULL : totals->list;
}

uint64_t idle_totals_seek_gaps(struct idle_totals *totals, const struct idle_node *node)
{
    top_list_seek(totals->gaps, node->index);
    top_list_seek(totals->causes, list_of_gaps(node));
    totals->next_cause = NULL;
    uint64_t count = top_list_count(totals->gaps, node->index);
    return totals->top ? MIN(count, totals->top) : count;
}

int idle_totals_next_gap(struct idle_totals *totals, const struct idle_gap **gap,
                         struct error *error)
{
    const struct group *row;
    int status = top_list_next(totals->gaps, &row, error);
    if (status <= 0)
        return status;
    totals->gap = *(const struct idle_gap *)row->value;
    totals->gap.work = row->name + GPU_ORDER_SIZE;
    *gap = &totals->gap;
    return read_causes(totals, &totals->gap, error);
}
