/*
 * Sums up the steps of the whole job. Ranks that work together take equally long over a step, and
 * all but the latest spend the difference in collectives. So each step of the job is that of the
 * series with the most time outside collectives: it shows what the others were waiting for.
 */
#include <math.h>

#include "replay/analysis/steps/step_state.h"
#include "replay/base/numbers.h"

enum {
    /* A step is slow if it exceeds its kind's median by this fraction, */
    SLOW_DIVISOR = 10,
    /* and by this many standard deviations, estimated from the median absolute deviation. */
    SLOW_DEVIATIONS = 5,
    SLOW_LISTED_MAX = 100,
    MORE_PARTS_MAX = 3,
};

#define DEVIATIONS_PER_MAD 1.4826
/* For a normal distribution, the variance of the median is this many times that of the mean. */
#define MEDIAN_VARIANCE_FACTOR (G_PI / 2)

struct job_step {
    unsigned series_number;
    uint64_t duration_ns;
    struct kind_sums *kind; /* NULL if the step is not selected. */
    struct slow_step *slow; /* If it is listed. */
    bool is_slow, is_middle;
    bool is_sample; /* Its parts count towards those of the median step. */
};

struct moments {
    double sum, squares;
};

struct part_sums {
    struct step_part part;          /* Its id is the key. */
    struct moments middle, samples; /* Over the middle half of the steps, and over all samples. */
};

struct kind_sums {
    struct step_kind *kind; /* NULL if it has no step. */
    uint64_t slow_ns;       /* A step that takes longer is slow. */
    unsigned middle_count, sample_count;
    GHashTable *parts; /* Owned, of `struct part_sums`. */
};

struct job_steps {
    struct steps *steps;
    GPtrArray *members; /* The series that take part, by their number; NULL for the others. */
    struct job_step *list;
    unsigned count;
    struct kind_sums kinds[STEP_KINDS_MAX];
};

static void kind_free(void *item)
{
    struct step_kind *kind = item;
    g_array_unref(kind->numbers);
    g_array_unref(kind->durations);
    g_array_unref(kind->parts);
    g_free(kind);
}

static void slow_free(void *item)
{
    g_array_unref(((struct slow_step *)item)->more);
    g_free(item);
}

void step_profile_clear(struct step_profile *profile)
{
    g_clear_pointer(&profile->kinds, g_ptr_array_unref);
    g_clear_pointer(&profile->slow, g_ptr_array_unref);
}

static const struct step *selected_step(const struct step_series *series, unsigned index)
{
    return series && index < series->steps->len && step_at(series, index)->is_selected
               ? step_at(series, index)
               : NULL;
}

/* The reference is the series with the most work in steps. The members have steps like its own. */
static void choose_members(struct job_steps *job)
{
    const GPtrArray *all = job->steps->series;
    const struct step_series *reference = NULL;
    uint64_t most_ns = 0;
    for (unsigned i = 0; i < all->len; i++) {
        const struct step_series *series = all->pdata[i];
        uint64_t ns = 0;
        for (unsigned index = 0; index < series->steps->len; index++) {
            const struct step *step = selected_step(series, index);
            ns += step ? step_length(step) - step->ns[WORK_nothing] : 0;
        }
        if (ns > most_ns) {
            most_ns = ns;
            reference = series;
        }
    }
    job->steps->profile.reference = reference;
    for (unsigned i = 0; reference && i < all->len; i++) {
        struct step_series *series = all->pdata[i];
        unsigned count = series->steps->len;
        bool has_selected = false;
        for (unsigned index = 0; index < count; index++)
            has_selected |= step_at(series, index)->is_selected;
        bool is_member = has_selected && series->source == reference->source &&
                         MAX(count, reference->steps->len) < 2 * MIN(count, reference->steps->len);
        g_ptr_array_add(job->members, is_member ? series : NULL);
        job->steps->profile.series_count += is_member;
        job->count = MAX(job->count, is_member ? count : 0);
    }
}

static void choose_series(struct job_steps *job, unsigned index)
{
    const struct step_series *reference = job->steps->profile.reference;
    unsigned kind = step_at(reference, MIN(index, reference->steps->len - 1))->kind;
    struct job_step *chosen = &job->list[index];
    uint64_t most_ns = 0;
    for (unsigned i = 0; i < job->members->len; i++) {
        const struct step *step = selected_step(job->members->pdata[i], index);
        if (!step || (chosen->kind && step_length(step) - step->ns[WORK_communication] <= most_ns))
            continue;
        most_ns = step_length(step) - step->ns[WORK_communication];
        *chosen = (struct job_step){i, step_length(step), .kind = &job->kinds[kind]};
    }
    job->steps->profile.count += chosen->kind != NULL;
}

/* It sorts the values. */
static uint64_t median_of(GArray *values)
{
    g_array_sort(values, compare_uint64);
    const uint64_t *ns = (const void *)values->data;
    uint64_t low = ns[(values->len - 1) / 2];
    return low + (ns[values->len / 2] - low) / 2;
}

static GArray *durations_of(const struct job_steps *job, const struct kind_sums *kind)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < job->count; i++) {
        if (job->list[i].kind == kind)
            g_array_append_val(values, job->list[i].duration_ns);
    }
    return values;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static void set_slow_limit(const struct job_steps *job, struct kind_sums *kind)
{
    g_autoptr(GArray) values = durations_of(job, kind);
    if (values->len == 0)
        return;
    uint64_t median_ns = median_of(values);
    for (unsigned i = 0; i < values->len; i++)
        g_array_index(values, uint64_t, i) =
            distance(g_array_index(values, uint64_t, i), median_ns);
    double spread_ns = SLOW_DEVIATIONS * DEVIATIONS_PER_MAD * (double)median_of(values);
    kind->slow_ns = (uint64_t)fmin(
        (double)median_ns + fmax((double)median_ns / SLOW_DIVISOR, spread_ns), 0x1p63);
}

static void moments_add(struct moments *moments, double value)
{
    moments->sum += value;
    moments->squares += value * value;
}

static double squared_deviations(struct moments moments, unsigned count)
{
    return count ? fmax(moments.squares - moments.sum * moments.sum / count, 0) : 0;
}

static double variance_of_median(struct moments moments, unsigned count)
{
    return count < 2
               ? NAN
               : MEDIAN_VARIANCE_FACTOR * squared_deviations(moments, count) / (count - 1) / count;
}

/*
 * The run's first and last steps are left out if enough remain, since no cause is known for the
 * time before a GPU's first work and after its last.
 */
static void choose_samples(struct job_steps *job, struct kind_sums *sums)
{
    const GArray *numbers = sums->kind->numbers;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < numbers->len; i++) {
        unsigned number = g_array_index(numbers, unsigned, i);
        struct job_step *step = &job->list[number - 1];
        bool is_edge = (number == 1 && sums->kind->samples >= 3) ||
                       (number == job->count && sums->kind->samples >= 5);
        step->is_sample = !step->is_slow && !is_edge;
        if (step->is_sample)
            g_array_append_val(values, step->duration_ns);
    }
    g_array_sort(values, compare_uint64);
    sums->sample_count = values->len;
    unsigned quarter = (values->len + 1) / 4;
    for (struct job_step *step = job->list; step < job->list + job->count; step++) {
        if (step->kind != sums || !step->is_sample)
            continue;
        step->is_middle =
            step->duration_ns >= g_array_index(values, uint64_t, quarter) &&
            step->duration_ns <= g_array_index(values, uint64_t, values->len - 1 - quarter);
        sums->middle_count += step->is_middle;
    }
}

/* Takes the durations of the steps from `first` on. */
static void describe_kind(struct job_steps *job, struct kind_sums *sums, unsigned first)
{
    struct step_profile *profile = &job->steps->profile;
    g_autoptr(GArray) values = durations_of(
        &(struct job_steps){.list = job->list + first, .count = job->count - first}, sums);
    if (values->len == 0)
        return;
    struct step_kind *kind = sums->kind = g_new0(struct step_kind, 1);
    g_ptr_array_add(profile->kinds, kind);
    kind->numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    kind->parts = g_array_new(FALSE, FALSE, sizeof(struct step_part));
    kind->durations = g_array_copy(values);
    kind->median_ns = median_of(values);
    const uint64_t *sorted = (const void *)values->data;
    kind->min_ns = sorted[0];
    kind->max_ns = sorted[values->len - 1];
    struct moments moments = {0};
    for (unsigned i = first; i < job->count; i++) {
        struct job_step *step = &job->list[i];
        if (step->kind != sums)
            continue;
        g_array_append_val(kind->numbers, (unsigned){i + 1});
        kind->worst_number = step->duration_ns == kind->max_ns ? i + 1 : kind->worst_number;
        kind->median_number =
            step->duration_ns == sorted[values->len / 2] ? i + 1 : kind->median_number;
        moments_add(&moments,
                    step->is_slow ? 0 : (double)step->duration_ns - (double)kind->median_ns);
        kind->samples += !step->is_slow;
        for (unsigned member = 0; member < job->members->len; member++) {
            const struct step *own = selected_step(job->members->pdata[member], i);
            for (enum work_kind work = 0; own && work < WORK_KIND_COUNT; work++) {
                kind->ns[work] += own->ns[work];
                profile->steady_ns[work] += own->ns[work];
            }
        }
    }
    kind->variance = variance_of_median(moments, kind->samples);
    choose_samples(job, sums);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct step_kind *a = *(void *const *)left;
    const struct step_kind *b = *(void *const *)right;
    return a->numbers->len != b->numbers->len ? (int)b->numbers->len - (int)a->numbers->len
                                              : ORDER(b->median_ns, a->median_ns);
}

static int warm_up_then_worst(const void *left, const void *right)
{
    const struct slow_step *a = *(void *const *)left;
    const struct slow_step *b = *(void *const *)right;
    if (a->is_warm_up || b->is_warm_up)
        return (int)a->number - (int)b->number;
    return ORDER(b->excess_ns, a->excess_ns);
}

/* True if, on average, the others spent at least half of the excess longer in collectives. */
static bool was_waited_for(const struct job_steps *job, const struct slow_step *slow)
{
    const struct step *late = step_at(slow->series, slow->number - 1);
    double waited_ns = 0;
    unsigned others = 0;
    for (unsigned i = 0; i < job->members->len; i++) {
        const struct step *step = selected_step(job->members->pdata[i], slow->number - 1);
        if (step && step != late) {
            waited_ns +=
                (double)step->ns[WORK_communication] - (double)late->ns[WORK_communication];
            others++;
        }
    }
    return others > 0 && 2 * waited_ns / others >= (double)slow->excess_ns;
}

static void list_slow_steps(struct job_steps *job, unsigned first_steady)
{
    struct step_profile *profile = &job->steps->profile;
    for (unsigned i = 0; i < job->count; i++) {
        const struct job_step *step = &job->list[i];
        if (!step->is_slow || (i < first_steady && profile->slow->len >= SLOW_LISTED_MAX / 2))
            continue;
        struct slow_step slow = {
            .number = i + 1,
            .is_warm_up = i < first_steady,
            .series = job->members->pdata[step->series_number],
            .duration_ns = step->duration_ns,
            .excess_ns = step->duration_ns - step->kind->kind->median_ns,
            .more = g_array_new(FALSE, FALSE, sizeof(struct step_part)),
        };
        g_ptr_array_find(profile->kinds, step->kind->kind, &slow.kind);
        slow.is_late_rank = was_waited_for(job, &slow);
        profile->outliers += !slow.is_warm_up;
        g_ptr_array_add(profile->slow, g_memdup2(&slow, sizeof slow));
    }
    g_ptr_array_sort(profile->slow, warm_up_then_worst);
    g_ptr_array_set_size(profile->slow, (int)MIN(profile->slow->len, SLOW_LISTED_MAX));
    for (unsigned i = 0; i < profile->slow->len; i++) {
        struct slow_step *slow = profile->slow->pdata[i];
        job->list[slow->number - 1].slow = slow;
    }
}

static void classify(struct job_steps *job)
{
    struct step_profile *profile = &job->steps->profile;
    for (unsigned i = 0; i < job->count; i++)
        choose_series(job, i);
    for (unsigned kind = 0; kind < STEP_KINDS_MAX; kind++)
        set_slow_limit(job, &job->kinds[kind]);
    for (struct job_step *step = job->list; step < job->list + job->count; step++)
        step->is_slow = step->kind && step->duration_ns > step->kind->slow_ns;
    while (profile->warm_up < job->count && job->list[profile->warm_up].is_slow)
        profile->warm_up++;
    for (unsigned kind = 0; kind < STEP_KINDS_MAX; kind++)
        describe_kind(job, &job->kinds[kind], profile->warm_up);
    g_ptr_array_sort(profile->kinds, most_frequent_first);
    list_slow_steps(job, profile->warm_up);
}

static void add_part(const struct job_step *step, uint64_t id, double ns)
{
    if (step->slow)
        g_array_append_val(step->slow->more, ((struct step_part){.id = id, .ns = ns}));
    if (!step->is_sample)
        return;
    struct part_sums *sums = g_hash_table_lookup(step->kind->parts, &id);
    if (!sums) {
        sums = g_new0(struct part_sums, 1);
        sums->part.id = id;
        g_hash_table_insert(step->kind->parts, &sums->part.id, sums);
    }
    moments_add(&sums->middle, step->is_middle ? ns : 0);
    moments_add(&sums->samples, ns);
}

static int largest_first(const void *left, const void *right)
{
    const struct step_part *a = left;
    const struct step_part *b = right;
    return a->ns != b->ns ? ORDER(b->ns, a->ns) : ORDER(a->id, b->id);
}

/*
 * The medians of the parts would not add up. So each part is its mean over the middle half of the
 * steps, and the little that separates their sum from the median goes to the parts that vary.
 */
static void make_median_step(struct kind_sums *sums)
{
    struct step_kind *kind = sums->kind;
    unsigned count = sums->middle_count;
    g_autoptr(GList) parts = g_hash_table_get_values(sums->parts);
    double rest_ns = (double)kind->median_ns;
    double variation = 0;
    for (GList *each = parts; each; each = each->next) {
        const struct part_sums *part = each->data;
        rest_ns -= part->middle.sum / count;
        variation += squared_deviations(part->middle, count);
    }
    double sum_ns = (double)kind->median_ns - rest_ns;
    for (GList *each = parts; each; each = each->next) {
        struct part_sums *part = each->data;
        double mean_ns = part->middle.sum / count;
        double share = variation >= 1 ? squared_deviations(part->middle, count) / variation
                                      : mean_ns / fmax(sum_ns, 1);
        part->part.ns = fmax(mean_ns + share * rest_ns, 0);
        part->part.variance = variance_of_median(part->samples, sums->sample_count);
        g_array_append_val(kind->parts, part->part);
    }
    g_array_sort(kind->parts, largest_first);
}

/* Keeps the few parts that explain at least a tenth of the excess each. */
static void explain(struct slow_step *slow, const struct kind_sums *kind)
{
    struct step_part *parts = (void *)slow->more->data;
    for (unsigned i = 0; i < slow->more->len; i++) {
        const struct part_sums *usual = g_hash_table_lookup(kind->parts, &parts[i].id);
        parts[i].ns -= usual ? usual->part.ns : 0;
    }
    g_array_sort(slow->more, largest_first);
    unsigned count = MIN(1, slow->more->len);
    while (count < MIN(slow->more->len, MORE_PARTS_MAX) &&
           10 * parts[count].ns >= (double)slow->excess_ns)
        count++;
    g_array_set_size(slow->more, count);
}

static void list_unnamed(GHashTable *unnamed, GArray *parts)
{
    for (unsigned i = 0; i < parts->len; i++) {
        struct step_part *part = &g_array_index(parts, struct step_part, i);
        GSList *others = g_hash_table_lookup(unnamed, &part->id);
        g_hash_table_steal(unnamed, &part->id);
        g_hash_table_insert(unnamed, &part->id, g_slist_prepend(others, part));
    }
}

static int name_parts(struct steps *steps, struct error *error)
{
    const struct step_profile *profile = &steps->profile;
    g_autoptr(GHashTable) unnamed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_slist_free);
    for (unsigned i = 0; i < profile->kinds->len; i++)
        list_unnamed(unnamed, ((struct step_kind *)profile->kinds->pdata[i])->parts);
    for (unsigned i = 0; i < profile->slow->len; i++)
        list_unnamed(unnamed, ((struct slow_step *)profile->slow->pdata[i])->more);
    const struct group *group;
    int status = group_by_finish(steps->part_names, steps->settings.reading->progress, error);
    while (status >= 0 && (status = group_by_next(steps->part_names, &group, error)) > 0) {
        const struct part_label *label = group->value;
        for (GSList *each = g_hash_table_lookup(unnamed, &group->key.major); each;
             each = each->next) {
            struct step_part *part = each->data;
            part->kind = label->kind;
            part->cause = label->cause;
            part->name = group->name && *group->name
                             ? g_string_chunk_insert_const(steps->texts, group->name)
                             : NULL;
        }
    }
    return status;
}

static int divide(struct job_steps *job, struct error *error)
{
    struct steps *steps = job->steps;
    const struct group *group;
    int status = group_by_finish(steps->parts, steps->settings.reading->progress, error);
    while (status >= 0 && (status = group_by_next(steps->parts, &group, error)) > 0) {
        const struct job_step *step =
            group->key.major <= job->count ? &job->list[group->key.major - 1] : NULL;
        if (step && step->kind && step->series_number == group->key.middle)
            add_part(step, group->key.minor, (double)*(const int64_t *)group->value);
    }
    for (unsigned kind = 0; kind < STEP_KINDS_MAX; kind++) {
        if (job->kinds[kind].kind)
            make_median_step(&job->kinds[kind]);
    }
    for (const struct job_step *step = job->list; step < job->list + job->count; step++) {
        if (step->slow)
            explain(step->slow, step->kind);
    }
    return status < 0 ? -1 : name_parts(steps, error);
}

int step_profile_make(struct steps *steps, struct error *error)
{
    steps->profile.kinds = g_ptr_array_new_with_free_func(kind_free);
    steps->profile.slow = g_ptr_array_new_with_free_func(slow_free);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    struct job_steps job = {steps, .members = members};
    choose_members(&job);
    g_autofree struct job_step *list = g_new0(struct job_step, job.count + 1);
    job.list = list;
    for (unsigned kind = 0; kind < STEP_KINDS_MAX; kind++)
        job.kinds[kind].parts = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    classify(&job);
    int status = steps->settings.needs_parts ? divide(&job, error) : 0;
    for (unsigned kind = 0; kind < STEP_KINDS_MAX; kind++)
        g_hash_table_destroy(job.kinds[kind].parts);
    return status;
}
