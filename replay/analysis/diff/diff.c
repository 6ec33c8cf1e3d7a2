#include "replay/analysis/diff/diff.h"

#include "replay/base/label.h"
#include "replay/base/numbers.h"

enum {
    /* With fewer steps than this on either side, the noise is unknown. */
    SAMPLES_MIN = 3,
    /* Kernels move alike if this many have 1% of the step each, and all of those change alike. */
    ALIKE_KERNELS_MIN = 3,
};

/* Steps that are not compared get a warning if their median changes by more than this. */
#define OTHER_KIND_CHANGE_MIN 0.05
#define ALIKE_CHANGE_MIN 0.02
/* The smallest of those changes is at least this fraction of the largest. */
#define ALIKE_RATIO_MIN 0.6

unsigned diff_side_prepare(struct diff_side *side, bool is_whole,
                           struct analysis analyses[DIFF_ANALYSES])
{
    const struct read_settings *settings = &side->driver.settings;
    side->idle = idle_create(settings, 1);
    side->steps = steps_create(&(struct step_settings){
        settings, is_whole ? NULL : side->driver.filter.step_name, .needs_parts = true,
        .falls_back_to_whole = true, .is_whole = is_whole});
    side->catalog = kernel_catalog_create(settings);
    unsigned count = 0;
    if (side->driver.filter.drops_rows) {
        side->unfiltered_idle = idle_create(settings, 1);
        analyses[count++] = ranks_idle_analysis(side->unfiltered_idle);
    }
    side->ranks = ranks_create(&side->driver, count ? side->unfiltered_idle : side->idle, 1);
    ranks_listen(side->ranks, steps_on_collective, side->steps);
    idle_listen(side->idle, steps_on_idle, side->steps);
    analyses[count++] = idle_analysis(side->idle);
    analyses[count++] = ranks_analysis(side->ranks);
    analyses[count++] = steps_analysis(side->steps);
    analyses[count++] = kernel_catalog_analysis(side->catalog);
    return count;
}

void diff_side_clear(struct diff_side *side)
{
    kernel_catalog_destroy(side->catalog);
    steps_destroy(side->steps);
    g_clear_pointer(&side->ranks, ranks_destroy);
    g_clear_pointer(&side->unfiltered_idle, idle_destroy);
    g_clear_pointer(&side->idle, idle_destroy);
    driver_clear(&side->driver);
    memset(side, 0, sizeof *side);
}

bool diff_side_has_steps(const struct diff_side *side)
{
    const struct step_series *reference = steps_profile(side->steps)->reference;
    return reference && reference->source;
}

static void change_free(void *item)
{
    g_free(((struct time_change *)item)->name);
    g_free(item);
}

static void kernel_change_clear(void *item)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        g_free(((struct kernel_change *)item)->values[side]);
}

void diff_clear(struct diff *diff)
{
    g_clear_pointer(&diff->changes, g_ptr_array_unref);
    g_clear_pointer(&diff->kernels, g_array_unref);
    while (diff->warning_count > 0)
        g_free(diff->warnings[--diff->warning_count].message);
}

/* The 99.5th percentile of Student's t distribution, rounded up. */
static double student_t(double freedom)
{
    static const double few[] = {63.66, 63.66, 9.93, 5.85, 4.61, 4.04, 3.71, 3.50};
    if (freedom < (double)G_N_ELEMENTS(few))
        return few[(unsigned)freedom];
    return 2.576 + 4.92 / freedom + 10.6 / (freedom * freedom);
}

/* Welch's interval, with Satterthwaite's degrees of freedom. */
static void set_noise(const struct diff *diff, struct time_change *change)
{
    double variance = 0;
    double weight = 0;
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        unsigned samples = diff->kinds[side]->samples;
        if (samples < SAMPLES_MIN) {
            change->noise_ns = NAN;
            return;
        }
        variance += change->variance[side];
        weight += change->variance[side] * change->variance[side] / (samples - 1);
    }
    change->noise_ns = variance > 0 ? student_t(variance * variance / weight) * sqrt(variance) : 0;
}

/* Two formats may spell one kernel differently, so parts are joined by demangled names. */
static void add_parts(struct diff *diff, GHashTable *index, unsigned side)
{
    const GArray *parts = diff->kinds[side]->parts;
    int64_t left_ns = (int64_t)diff->kinds[side]->median_ns;
    /* The largest part comes last here, and takes what rounding has left over. */
    for (unsigned i = parts->len; i-- > 0;) {
        const struct step_part *part = &g_array_index(parts, struct step_part, i);
        g_autofree char *name = step_part_name(part);
        char *key = g_strdup_printf("%d %d %s %s", part->kind, part->cause != NULL, name,
                                    part->cause && part->name ? part->name : "");
        struct time_change *change = g_hash_table_lookup(index, key);
        if (!change) {
            change = g_new(struct time_change, 1);
            *change = (struct time_change){*part, .name = g_steal_pointer(&name)};
            g_ptr_array_add(diff->changes, change);
        }
        g_hash_table_insert(index, key, change);
        int64_t ns = i > 0 ? llround(part->ns) : left_ns;
        left_ns -= ns;
        change->ns[side] += ns;
        change->variance[side] += part->variance;
    }
    diff->total.ns[side] = (int64_t)diff->kinds[side]->median_ns;
    diff->total.variance[side] = diff->kinds[side]->variance;
}

static int largest_change_first(const void *left, const void *right)
{
    const struct time_change *a = *(void *const *)left;
    const struct time_change *b = *(void *const *)right;
    return FIRST_ORDER(ORDER(ABS(change_ns(b)), ABS(change_ns(a))), g_strcmp0(a->name, b->name));
}

static void compare_times(struct diff *diff)
{
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_parts(diff, index, SIDE_BASE);
    add_parts(diff, index, SIDE_NEW);
    set_noise(diff, &diff->total);
    for (unsigned i = 0; i < diff->changes->len; i++)
        set_noise(diff, diff->changes->pdata[i]);
    g_ptr_array_sort(diff->changes, largest_change_first);
}

static char *sizes_text(const uint64_t *sizes, unsigned count)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, i ? "x" : "", sizes[i]);
    return g_string_free(text, FALSE);
}

static void compare_configs(struct diff *diff, const struct catalog_kernel *base,
                            const struct catalog_kernel *new)
{
#define PROPERTY(key, member, count, given_if)              \
    {                                                       \
        key, offsetof(struct launch_config, member), count, \
            offsetof(struct launch_config, given_if)        \
    }
    /* An input gives a property only if the member `given_if` is not 0. */
    static const struct {
        const char *key;
        size_t offset;
        unsigned count;
        size_t given_if;
    } properties[] = {
        PROPERTY("grid", grid, 3, grid),
        PROPERTY("workgroup", workgroup, 3, workgroup),
        PROPERTY("vgpr_count", vgprs, 1, vgprs),
        PROPERTY("accum_vgpr_count", accum_vgprs, 1, vgprs),
        PROPERTY("sgpr_count", sgprs, 1, sgprs),
        PROPERTY("lds_size", lds_bytes, 1, grid),
    };
    /* A kernel that has several configurations may just have used another one more often. */
    if (catalog_kernel_may_have(base, &new->usual) && catalog_kernel_may_have(new, &base->usual))
        return;
    const uint64_t *before = (const void *)&base->usual;
    const uint64_t *after = (const void *)&new->usual;
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        size_t at = properties[i].offset / sizeof *before;
        size_t given_if = properties[i].given_if / sizeof *before;
        unsigned count = properties[i].count;
        if (!before[given_if] || !after[given_if] ||
            memcmp(before + at, after + at, count * sizeof *before) == 0)
            continue;
        struct kernel_change change = {
            new,
            properties[i].key,
            {sizes_text(before + at, count), sizes_text(after + at, count)}};
        g_array_append_val(diff->kernels, change);
    }
}

static int most_time_first(const void *left, const void *right)
{
    const struct catalog_kernel *a = ((const struct kernel_change *)left)->kernel;
    const struct catalog_kernel *b = ((const struct kernel_change *)right)->kernel;
    return FIRST_ORDER(ORDER(b->total_ns, a->total_ns), strcmp(a->name, b->name));
}

static void warn(struct diff *diff, const char *kind, const char *format, ...) PRINTF_LIKE(3);
static void warn(struct diff *diff, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_assert(diff->warning_count < DIFF_WARNINGS_MAX);
    diff->warnings[diff->warning_count++] =
        (struct diff_warning){kind, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

static void compare_kernels(struct diff *diff)
{
    bool have_one_in_common = false;
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        GHashTable *others = kernel_catalog_kernels(diff->sides[!side].catalog);
        GHashTableIter each;
        g_hash_table_iter_init(&each, kernel_catalog_kernels(diff->sides[side].catalog));
        for (void *item; g_hash_table_iter_next(&each, NULL, &item);) {
            const struct catalog_kernel *kernel = item;
            const struct catalog_kernel *other = g_hash_table_lookup(others, kernel->name);
            struct kernel_change change = {kernel,
                                           .change = side == SIDE_NEW ? "appeared" : "vanished"};
            have_one_in_common |= other != NULL;
            if (!other)
                g_array_append_val(diff->kernels, change);
            else if (side == SIDE_NEW)
                compare_configs(diff, other, kernel);
        }
    }
    g_array_sort(diff->kernels, most_time_first);
    if (!have_one_in_common && diff->kernels->len > 0)
        warn(diff, "no_common_kernel", "the runs have no kernel in common");
}

static void warn_of_alike_kernels(struct diff *diff)
{
    double least = INFINITY;
    double most = -INFINITY;
    unsigned count = 0;
    for (unsigned i = 0; i < diff->changes->len; i++) {
        const struct time_change *change = diff->changes->pdata[i];
        if (change->part.kind != WORK_compute ||
            diff_percent(diff, (double)change->ns[SIDE_BASE]) < 1)
            continue;
        double ratio = (double)change_ns(change) / (double)change->ns[SIDE_BASE];
        least = fmin(least, ratio);
        most = fmax(most, ratio);
        count++;
    }
    double smallest = least > 0 ? least : -most;
    if (count >= ALIKE_KERNELS_MIN && smallest >= ALIKE_CHANGE_MIN &&
        smallest >= ALIKE_RATIO_MIN * fmax(most, -least) && least > -1 &&
        change_is_beyond_noise(&diff->total))
        warn(diff, "kernels_moved_alike",
             "all kernels moved alike, by %+.1f%% to %+.1f%%, which points to the machine (its "
             "clocks, power or load) and not to the code",
             100 * least, 100 * most);
}

static void warn_of_steps(struct diff *diff)
{
    const struct step_profile *base = steps_profile(diff->sides[SIDE_BASE].steps);
    const struct step_profile *new = steps_profile(diff->sides[SIDE_NEW].steps);
    if (base->reference->source != new->reference->source ||
        g_strcmp0(base->reference->range, new->reference->range) != 0 ||
        base->reference->repeats != new->reference->repeats)
        warn(diff, "steps_differ",
             "the steps of the two runs were found in different ways, and may not be the "
             "same thing; --step names a range");
    if (base->series_count != new->series_count)
        warn(diff, "gpu_count", "the runs differ in their number of GPUs: %u and %u",
             base->series_count, new->series_count);
    unsigned kinds = base->kinds->len == new->kinds->len ? base->kinds->len : 0;
    for (unsigned i = 1; i < kinds; i++) {
        const struct step_kind *before = base->kinds->pdata[i];
        const struct step_kind *after =
            new->kinds->pdata[new->kinds->pdata[i] == diff->kinds[SIDE_NEW] ? 0 : i];
        if (fabs((double)after->median_ns - (double)before->median_ns) <=
            OTHER_KIND_CHANGE_MIN * (double)before->median_ns)
            continue;
        warn(
            diff, "other_kind_changed",
            "steps of another kind, such as step %u, went from %s to %s; compare them with --steps",
            after->median_number, label_duration(before->median_ns).text,
            label_duration(after->median_ns).text);
        break;
    }
    if (isnan(diff->total.noise_ns))
        warn(diff, "noise_unknown", "the noise is unknown, as that takes %d steps in each run",
             SAMPLES_MIN);
}

/* The time that two median steps spend on the same things, as a share of the longer. */
static double likeness(const struct step_kind *a, const struct step_kind *b)
{
    g_autoptr(GHashTable) parts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < a->parts->len; i++) {
        struct step_part *part = &g_array_index(a->parts, struct step_part, i);
        g_hash_table_insert(parts, &part->id, part);
    }
    double ns = 0;
    for (unsigned i = 0; i < b->parts->len; i++) {
        const struct step_part *part = &g_array_index(b->parts, struct step_part, i);
        const struct step_part *same = g_hash_table_lookup(parts, &part->id);
        ns += same ? fmin(same->ns, part->ns) : 0;
    }
    return ns / (double)MAX(MAX(a->median_ns, b->median_ns), 1);
}

/* Where kinds alternate, chance decides which is the most frequent in each run. */
static void match_kinds(struct diff *diff)
{
    const GPtrArray *kinds = steps_profile(diff->sides[SIDE_NEW].steps)->kinds;
    unsigned most = diff->kinds[SIDE_NEW]->numbers->len;
    for (unsigned i = 1; i < kinds->len; i++) {
        const struct step_kind *kind = kinds->pdata[i];
        if (2 * kind->numbers->len >= most &&
            likeness(diff->kinds[SIDE_BASE], kind) >
                likeness(diff->kinds[SIDE_BASE], diff->kinds[SIDE_NEW]))
            diff->kinds[SIDE_NEW] = kind;
    }
}

int diff_compare(struct diff *diff, const struct diff_side sides[SIDE_COUNT], struct error *error)
{
    diff->sides = sides;
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        const GPtrArray *kinds = steps_profile(sides[side].steps)->kinds;
        diff->kinds[side] = kinds->len ? kinds->pdata[0] : NULL;
        if (diff->kinds[side] && diff->kinds[side]->median_ns)
            continue;
        error_add(error, "%s has no kernel or copy%s", sides[side].driver.paths[0],
                  sides[side].driver.filter.drops_rows ? " within the filters" : "");
        return fail(error, "there is nothing to compare");
    }
    match_kinds(diff);
    diff->changes = g_ptr_array_new_with_free_func(change_free);
    diff->kernels = g_array_new(FALSE, FALSE, sizeof(struct kernel_change));
    g_array_set_clear_func(diff->kernels, kernel_change_clear);
    g_autofree char *base_models = kernel_catalog_models(sides[SIDE_BASE].catalog);
    g_autofree char *new_models = kernel_catalog_models(sides[SIDE_NEW].catalog);
    if (*base_models && *new_models && !g_str_equal(base_models, new_models))
        warn(diff, "gpu_model", "the GPU model differs: %s, and then %s", base_models, new_models);
    compare_times(diff);
    compare_kernels(diff);
    warn_of_alike_kernels(diff);
    warn_of_steps(diff);
    return 0;
}

double diff_percent(const struct diff *diff, double ns)
{
    return 100 * ns / (double)diff->total.ns[SIDE_BASE];
}

bool diff_exceeds(const struct diff *diff, double limit_percent)
{
    return diff_percent(diff, (double)change_ns(&diff->total)) > limit_percent &&
           change_is_beyond_noise(&diff->total);
}
