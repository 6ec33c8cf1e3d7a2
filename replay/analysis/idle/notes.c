#include "replay/analysis/idle/notes.h"

#include "replay/base/hash.h"
#include "replay/base/varint.h"
#include "replay/sort/sorter_pass.h"

enum {
    NAMES_MAX = 16384
};

static guint thread_hash(const void *key)
{
    const struct idle_thread *thread = key;
    return (guint)(hash_number(thread->run, (uint64_t)thread->tid) >> 32);
}

static gboolean thread_equal(const void *left, const void *right)
{
    const struct idle_thread *a = left;
    const struct idle_thread *b = right;
    return a->tid == b->tid && a->run == b->run && a->pid == b->pid;
}

static void array_free(void *array)
{
    if (array)
        g_array_unref(array);
}

static void thread_free(void *thread)
{
    array_free(((struct idle_thread *)thread)->witnesses);
    g_free(thread);
}

void notes_init(struct notes *notes, const struct idle_settings *settings)
{
    *notes = (struct notes){
        .settings = *settings,
        .threads = g_ptr_array_new_with_free_func(thread_free),
        .tracks = g_ptr_array_new_with_free_func(array_free),
        .names = g_ptr_array_new_with_free_func(g_free),
        .thread_set = g_hash_table_new(thread_hash, thread_equal),
        .name_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .links = sorter_create(settings->temp_dir),
        .timeline = sorter_create(settings->temp_dir),
        .link_writer = sort_writer_create(),
        .time_writer = sort_writer_create(),
    };
    g_ptr_array_add(notes->names, NULL);
    sort_writer_begin(notes->link_writer, notes->links, 0);
    sort_writer_begin(notes->time_writer, notes->timeline, 0);
}

void notes_clear(struct notes *notes)
{
    g_clear_pointer(&notes->link_writer, sort_writer_destroy);
    g_clear_pointer(&notes->time_writer, sort_writer_destroy);
    g_clear_pointer(&notes->links, sorter_destroy);
    g_clear_pointer(&notes->timeline, sorter_destroy);
    g_hash_table_destroy(notes->thread_set);
    g_hash_table_destroy(notes->name_numbers);
    g_ptr_array_unref(notes->threads);
    g_ptr_array_unref(notes->names);
    g_ptr_array_unref(notes->tracks);
}

struct idle_thread *notes_thread(struct notes *notes, const struct event *event)
{
    struct idle_thread wanted = {event->run, event->pid, event->tid, .number = notes->threads->len};
    struct idle_thread *thread = notes->latest_thread;
    if (!thread || !thread_equal(thread, &wanted))
        thread = g_hash_table_lookup(notes->thread_set, &wanted);
    if (!thread) {
        thread = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(notes->threads, thread);
        g_hash_table_add(notes->thread_set, thread);
    }
    return notes->latest_thread = thread;
}

uint32_t notes_name(struct notes *notes, const char *text)
{
    if (!text)
        return 0;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(notes->name_numbers, text));
    if (!number && notes->names->len >= NAMES_MAX) {
        text = IDLE_OTHERS;
        number = GPOINTER_TO_UINT(g_hash_table_lookup(notes->name_numbers, text));
    }
    if (!number) {
        number = notes->names->len;
        g_ptr_array_add(notes->names, g_strdup(text));
        g_hash_table_insert(notes->name_numbers, notes->names->pdata[number],
                            GUINT_TO_POINTER(number));
    }
    return number;
}

static uint8_t *encode(uint8_t *at, const struct note *note)
{
    at = varint_put(at, note->end_ns - note->begin_ns);
    at = varint_put(varint_put(at, note->thread), note->name);
    if (note->type == NOTE_call)
        return at;
    if (note->type == NOTE_marker)
        return (uint8_t *)stpcpy((char *)at, note->text) + 1;
    if (note->type == NOTE_state) {
        at = varint_put(varint_put(at, note->state), note->reason);
        return varint_put(varint_put(at, note->by), (uint32_t)note->by_pid);
    }
    at = varint_put(varint_put(at, note->gpu), note->gap);
    return varint_put(varint_put(at, note->launched_ns), note->ends_gap);
}

/* The type and the beginning are set. */
static void decode(const uint8_t *at, struct note *note)
{
    note->end_ns = note->begin_ns + varint_get(&at);
    note->thread = (uint32_t)varint_get(&at);
    note->name = (uint32_t)varint_get(&at);
    if (note->type == NOTE_marker) {
        note->text = (const char *)at;
    } else if (note->type == NOTE_state) {
        note->state = (enum idle_state)varint_get(&at);
        note->reason = (enum idle_reason)varint_get(&at);
        note->by = (uint32_t)varint_get(&at);
        note->by_pid = (int32_t)varint_get(&at);
    } else if (note->type != NOTE_call) {
        note->gpu = (uint32_t)varint_get(&at);
        note->gap = varint_get(&at);
        note->launched_ns = varint_get(&at);
        note->ends_gap = varint_get(&at);
    }
}

int notes_add(struct notes *notes, const struct note *note, struct error *error)
{
    struct sort_writer *writer = notes->time_writer;
    return sort_writer_commit(writer, &(struct sort_key){note->begin_ns, note->type, 0},
                              encode(sort_writer_room(writer), note), error);
}

static int add_link(struct notes *notes, const struct event *event, const struct note *note,
                    struct error *error)
{
    struct sort_key key = {(uint64_t)event->run << 32 | (uint32_t)event->pid, event->correlation_id,
                           note->type};
    uint8_t *at = varint_put(sort_writer_room(notes->link_writer), note->begin_ns);
    return sort_writer_commit(notes->link_writer, &key, encode(at, note), error);
}

int notes_add_launch(struct notes *notes, const struct event *call, const struct note *note,
                     struct error *error)
{
    return call->correlation_id ? add_link(notes, call, note, error) : 0;
}

int notes_add_lull(struct notes *notes, const struct event *work, const struct note *note,
                   struct error *error)
{
    return work->correlation_id ? add_link(notes, work, note, error)
                                : notes_add(notes, note, error);
}

static int seal(struct notes *notes, struct sorter *sorter, struct sort_writer *writer,
                struct error *error)
{
    return sort_writer_flush(writer, error) < 0
               ? -1
               : sorter_seal(sorter, 1, notes->settings.progress, error);
}

static void give_launch(struct notes *notes, struct note *lull, const struct note *call)
{
    lull->thread = call->thread;
    lull->name = call->name;
    lull->launched_ns = call->end_ns;
    struct idle_thread *thread = notes->threads->pdata[call->thread];
    if (MIN(lull->end_ns, call->end_ns) > lull->begin_ns)
        window_widen(&thread->needed, lull->begin_ns, MIN(lull->end_ns, call->end_ns));
}

int notes_link(struct notes *notes, struct error *error)
{
    if (seal(notes, notes->links, notes->link_writer, error) < 0)
        return -1;
    g_auto(sorter_pass) pass = pass_begin(notes->links, "linking", notes->settings.progress);
    struct sort_key launch_key = {0};
    struct note launch = {0};
    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        const uint8_t *at = record->bytes;
        struct note note = {(enum note_type)record->key.minor, .begin_ns = varint_get(&at)};
        decode(at, &note);
        bool has_launch =
            record->key.major == launch_key.major && record->key.middle == launch_key.middle;
        if (note.type == NOTE_call && !has_launch) {
            launch = note;
            launch_key = record->key;
        } else if (note.type == NOTE_lull && has_launch) {
            give_launch(notes, &note, &launch);
        }
        if (note.type == NOTE_lull && notes_add(notes, &note, error) < 0)
            return -1;
    }
    pass_end(&pass);
    g_clear_pointer(&notes->link_writer, sort_writer_destroy);
    g_clear_pointer(&notes->links, sorter_destroy);
    return status;
}

int notes_read(struct notes *notes, note_function *function, void *context, struct error *error)
{
    if (seal(notes, notes->timeline, notes->time_writer, error) < 0)
        return -1;
    g_auto(sorter_pass) pass = pass_begin(notes->timeline, "dividing", notes->settings.progress);
    const struct record *record;
    int status;
    while ((status = pass_next(&pass, &record, error)) > 0) {
        struct note note = {(enum note_type)record->key.middle, .begin_ns = record->key.major};
        decode(record->bytes, &note);
        function(&note, context);
    }
    pass_end(&pass);
    g_clear_pointer(&notes->time_writer, sort_writer_destroy);
    g_clear_pointer(&notes->timeline, sorter_destroy);
    return status;
}
