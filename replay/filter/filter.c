#include "replay/filter/filter.h"

#include <string.h>
#include <urcu/uatomic.h>

#include "replay/base/suggest.h"

enum {
    SEEN_NAMES_MAX = 8192
};

/* The first few thousand names that were tested, to suggest one when a name matches nothing. */
struct seen_names {
    GMutex lock;
    GHashTable *names; /* Owned, and guarded by the lock. */
    int is_full;       /* Atomic. */
};

#define SPELLING(key, spelling, value, help) spelling,
const char *const filter_spellings[FILTER_KEY_COUNT] = {FILTER_KEYS(SPELLING)};

#define BIT(channel) (1U << CHANNEL_##channel)
#define HSA_EXTENSIONS (BIT(hsa_amd_ext) | BIT(hsa_image_ext) | BIT(hsa_finalize_ext))

G_STATIC_ASSERT(CHANNEL_COUNT <= 32);

/* As in rocm-timeline-generator, "core" and "ext" are the two halves of HSA. */
static const struct {
    const char *name;
    uint32_t channels;
} groups[] = {
    {"all", UINT32_MAX},
    {"hip", BIT(hip_runtime) | BIT(hip_compiler)},
    {"hsa", BIT(hsa_core) | HSA_EXTENSIONS},
    {"core", BIT(hsa_core)},
    {"ext", HSA_EXTENSIONS},
    {"gpu", BIT(kernel_dispatch) | BIT(memory_copy)},
    {"memory", BIT(memory_copy) | BIT(memory_allocation) | BIT(scratch_memory)},
};

static int add_category(uint32_t *channels, const char *word, struct error *error)
{
    const char *words[CHANNEL_COUNT + G_N_ELEMENTS(groups)];
    for (unsigned i = 0; i < G_N_ELEMENTS(words); i++) {
        words[i] = i < CHANNEL_COUNT ? channel_names[i] : groups[i - CHANNEL_COUNT].name;
        if (g_ascii_strcasecmp(word, words[i]) == 0) {
            *channels |= i < CHANNEL_COUNT ? 1U << i : groups[i - CHANNEL_COUNT].channels;
            return 0;
        }
    }
    if (!suggest_in_hint(error, word, words, G_N_ELEMENTS(words)))
        error_hint(error, "rocm-lttng channels lists the channels; the groups are hip, hsa, core, "
                          "ext, gpu, memory and all");
    return fail(error, "there is no channel or group \"%s\"", word);
}

static void term_clear(void *term)
{
    g_free(((struct term *)term)->text);
}

static int add_item(struct filter *filter, enum filter_key key, const char *item,
                    struct error *error)
{
    if (!*item)
        return fail(error, "the list has an empty item");
    if (key == FILTER_exclude_category)
        return add_category(&filter->excluded, item, error);
    uint32_t channels = 0;
    if (key == FILTER_category && add_category(&channels, item, error) < 0)
        return -1;
    filter->included |= channels;
    gint64 id = channels;
    if (key >= FILTER_rank &&
        !g_ascii_string_to_signed(item, 10, EVENT_UNKNOWN, G_MAXINT64, &id, NULL))
        return fail(error, "\"%s\" is not a whole number", item);
    if (!filter->seen && (key == FILTER_name || key == FILTER_exclude_name)) {
        filter->seen = g_new0(struct seen_names, 1);
        filter->seen->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    if (!filter->terms[key]) {
        filter->terms[key] = g_array_new(FALSE, FALSE, sizeof(struct term));
        g_array_set_clear_func(filter->terms[key], term_clear);
    }
    g_array_append_vals(filter->terms[key], &(struct term){g_strdup(item), id, 0}, 1);
    return 0;
}

/* A kernel's name can hold commas, so a backslash before one keeps it in its item. */
static int add_list(struct filter *filter, enum filter_key key, const char *list,
                    struct error *error)
{
    g_autoptr(GString) item = g_string_new(NULL);
    for (;; list++) {
        if (*list && *list != ',') {
            list += list[0] == '\\' && list[1] == ',';
            g_string_append_c(item, *list);
            continue;
        }
        if (add_item(filter, key, item->str, error) < 0)
            return -1;
        if (!*list)
            return 0;
        g_string_truncate(item, 0);
    }
}

static int set_steps(struct filter *filter, const char *text, struct error *error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    const char *last_text = ends[0] && ends[1] ? ends[1] : text;
    guint64 first;
    guint64 last = G_MAXINT;
    if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 1, G_MAXINT, &first, NULL) ||
        (*last_text && !g_ascii_string_to_unsigned(last_text, 10, first, G_MAXINT, &last, NULL)))
        return fail(error, "it needs steps such as 7, 3-20 or 3-, counted from 1, not \"%s\"",
                    text);
    filter->first_step = (unsigned)first;
    filter->last_step = (unsigned)last;
    return 0;
}

int filter_set(struct filter *filter, enum filter_key key, const char *value, struct error *error)
{
    filter->drops_rows |= key != FILTER_no_args && key != FILTER_step;
    switch (key) {
    case FILTER_min_duration:
        return duration_parse(value, &filter->min_duration_ns, error);
    case FILTER_begin:
        return time_expr_parse(&filter->begin, value, error);
    case FILTER_end:
        return time_expr_parse(&filter->end, value, error);
    case FILTER_steps:
        return set_steps(filter, value, error);
    case FILTER_step:
        g_free(filter->step_name);
        filter->step_name = g_strdup(value);
        return *value ? 0 : fail(error, "the name is empty");
    case FILTER_no_args:
        filter->drops_args = true;
        return 0;
    default:
        return add_list(filter, key, value, error);
    }
}

void filter_clear(struct filter *filter)
{
    for (unsigned key = 0; key < FILTER_KEY_COUNT; key++)
        g_clear_pointer(&filter->terms[key], g_array_unref);
    time_expr_clear(&filter->begin);
    time_expr_clear(&filter->end);
    if (filter->seen)
        g_hash_table_destroy(filter->seen->names);
    g_free(filter->seen);
    g_free(filter->step_name);
    g_free(filter->kept_runs);
    g_clear_pointer(&filter->selection, selection_destroy);
    *filter = (struct filter){0};
}

static bool note_match(struct term *term)
{
    if (!uatomic_read(&term->has_matched))
        uatomic_set(&term->has_matched, 1);
    return true;
}

bool filter_keeps_id(struct filter *filter, enum filter_key key, int64_t id)
{
    const GArray *terms = filter->terms[key];
    bool is_kept = !terms;
    for (unsigned i = 0; terms && i < terms->len; i++) {
        if (g_array_index(terms, struct term, i).id == id)
            is_kept = note_match(&g_array_index(terms, struct term, i));
    }
    return is_kept;
}

bool filter_names_range(struct filter *filter, const char *name)
{
    const GArray *terms = filter->terms[FILTER_within];
    bool is_named = false;
    for (unsigned i = 0; i < terms->len; i++) {
        if (g_str_equal(g_array_index(terms, struct term, i).text, name))
            is_named = note_match(&g_array_index(terms, struct term, i));
    }
    return is_named;
}

static bool holds_any(const char *name, const GArray *terms)
{
    bool holds = false;
    for (unsigned i = 0; terms && i < terms->len; i++) {
        if (strstr(name, g_array_index(terms, struct term, i).text))
            holds = note_match(&g_array_index(terms, struct term, i));
    }
    return holds;
}

static void remember(struct seen_names *seen, const char *name)
{
    g_mutex_lock(&seen->lock);
    if (!g_hash_table_contains(seen->names, name))
        g_hash_table_add(seen->names, g_strdup(name));
    uatomic_set(&seen->is_full, g_hash_table_size(seen->names) >= SEEN_NAMES_MAX);
    g_mutex_unlock(&seen->lock);
}

bool filter_keeps_name(struct filter *filter, const char *name)
{
    const GArray *wanted = filter->terms[FILTER_name];
    const GArray *unwanted = filter->terms[FILTER_exclude_name];
    if (!wanted && !unwanted)
        return true;
    if (!uatomic_read(&filter->seen->is_full))
        remember(filter->seen, name);
    bool is_wanted = !wanted || holds_any(name, wanted);
    return !holds_any(name, unwanted) && is_wanted;
}

/* CPUs are numbered from 0 too, and --agent means GPUs. */
static bool keeps_agent(struct filter *filter, int32_t agent, const char *type)
{
    return strcmp(type, "CPU") != 0 && filter_keeps_id(filter, FILTER_agent, agent);
}

static bool keeps_device(struct filter *filter, const struct event *event, enum layout layout)
{
    if (!filter->terms[FILTER_agent])
        return true;
    if (layout == LAYOUT_allocation_start || layout == LAYOUT_counter_value)
        return keeps_agent(filter, event->agent, event->agent_type);
    bool is_source = layout == LAYOUT_copy_start && event->src_agent != EVENT_UNKNOWN &&
                     keeps_agent(filter, event->src_agent, event->src_agent_type);
    return filter_keeps_id(filter, FILTER_agent, event->agent) || is_source;
}

bool filter_keeps_fields(struct filter *filter, const struct event *event)
{
    const struct event_class *class = &event_classes[event->type];
    bool is_start = event_is_start(event->type);
    /* No test is skipped, so that an id is not reported as unmatched because of another filter. */
    bool is_kept = filter_keeps_channel(filter, class->channel) &&
                   (!is_start || event->duration >= filter->min_duration_ns) &&
                   filter_keeps_run(filter, event->run);
    if (is_kept && filter->selection)
        is_kept =
            (!filter->terms[FILTER_within] || selection_is_within(filter->selection, event)) &&
            (!filter->first_step || selection_is_in_steps(filter->selection, event));
    is_kept &= filter_keeps_id(filter, FILTER_pid, event->pid);
    is_kept &= filter_keeps_id(filter, FILTER_tid, event->tid);
    if (class->layout == LAYOUT_call_start || class->layout == LAYOUT_instant)
        return is_kept;
    /* A diagnosis has no queue or stream, and a thread's state has no GPU either. */
    if (class->channel == CHANNEL_analysis)
        return is_kept && (event->type == EVENT_rocm_analysis_thread_state_start ||
                           filter_keeps_id(filter, FILTER_agent, event->agent));
    is_kept &= keeps_device(filter, event, class->layout);
    if (is_start) {
        is_kept &= filter_keeps_id(filter, FILTER_queue, event->queue_id);
        is_kept &= filter_keeps_id(filter, FILTER_stream, event->stream_id);
    }
    return is_kept;
}

void filter_strip(struct event *event)
{
    enum layout layout = event_classes[event->type].layout;
    /* Analyses need a driver event's GPU and a counter's pass, so those arguments stay. */
    bool is_needed = *event->args && (event_classes[event->type].channel == CHANNEL_kfd
                                          ? g_str_has_prefix(event->args, "agent=")
                                          : layout == LAYOUT_counter_value &&
                                                g_str_has_prefix(event->args, "replay_pass="));
    if (!is_needed)
        event->args = "";
    event->extdata = "";
    if (layout == LAYOUT_call_start || layout == LAYOUT_instant)
        event->call_stack = event->line_info = "";
}

static bool has_events(uint32_t channels, const uint64_t events[CHANNEL_COUNT])
{
    for (unsigned channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (channels >> channel & 1 && events[channel])
            return true;
    }
    return false;
}

static bool is_miss(const struct filter *filter, enum filter_key key, const struct term *term,
                    const uint64_t events[CHANNEL_COUNT])
{
    if (key == FILTER_category)
        return events && !has_events((uint32_t)term->id, events);
    /* If no name was seen, another filter left nothing to test, so this one is not to blame. */
    return !term->has_matched &&
           (key >= FILTER_within || g_hash_table_size(filter->seen->names) > 0);
}

GPtrArray *filter_misses(const struct filter *filter, const uint64_t events[CHANNEL_COUNT])
{
    GPtrArray *misses = g_ptr_array_new_with_free_func(g_free);
    for (unsigned key = 0; key < FILTER_KEY_COUNT; key++) {
        for (unsigned i = 0; filter->terms[key] && i < filter->terms[key]->len; i++) {
            const struct term *term = &g_array_index(filter->terms[key], struct term, i);
            if (!is_miss(filter, key, term, events))
                continue;
            g_autofree char *near = key == FILTER_name || key == FILTER_exclude_name
                                        ? suggest_names(term->text, filter->seen->names)
                                        : NULL;
            g_ptr_array_add(misses,
                            g_strdup_printf("--%s \"%s\" matches nothing%s%s",
                                            filter_spellings[key], term->text,
                                            near ? "; near names: " : "", near ? near : ""));
        }
    }
    return misses;
}

bool filter_explain_misses(const struct filter *filter, struct error *error)
{
    g_autoptr(GPtrArray) misses = filter_misses(filter, NULL);
    for (unsigned i = MIN(misses->len, ERROR_DEPTH_MAX - 2); i > 0; i--)
        error_add(error, "%s", (char *)misses->pdata[i - 1]);
    return misses->len > 0;
}
