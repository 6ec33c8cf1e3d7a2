#include "replay/plugin/request.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/files.h"
#include "replay/base/suggest.h"
#include "replay/base/worker_thread.h"

/* In the order that they take effect. The filter's keys come first. */
enum {
    DB_PATH = FILTER_KEY_COUNT,
    DB_PATHS,
    OLD_DB_PATH,
    OLD_DB_PATHS,
    INPUTS,
    ALIGN_WITH,
    ALLOW_MISMATCH,
    SHIFT,
    HOST,
    JOBS,
    STRICT,
    TEMP_DIR,
    PARAMETER_COUNT
};

#define FILTER_NAME(key, spelling, value, help) [FILTER_##key] = spelling,

const char *const parameter_names[PARAMETER_COUNT + 1] = {[DB_PATH] = "db-path",
                                                          [DB_PATHS] = "db-paths",
                                                          [OLD_DB_PATH] = "db_path",
                                                          [OLD_DB_PATHS] = "db_paths",
                                                          [INPUTS] = "inputs",
                                                          [ALIGN_WITH] = "align-with",
                                                          [ALLOW_MISMATCH] = "allow-mismatch",
                                                          [SHIFT] = "shift",
                                                          [HOST] = "host",
                                                          [JOBS] = "jobs",
                                                          [STRICT] = "strict",
                                                          [TEMP_DIR] = "temp-dir",
                                                          FILTER_KEYS(FILTER_NAME)};

/* What the command line's option would take. */
#define FILTER_VALUE(key, spelling, value, help) [FILTER_##key] = value,

static const char *const value_names[PARAMETER_COUNT] = {
    [DB_PATH] = "LIST", [DB_PATHS] = "LIST",   [OLD_DB_PATH] = "LIST",   [OLD_DB_PATHS] = "LIST",
    [INPUTS] = "LIST",  [ALIGN_WITH] = "LIST", [SHIFT] = "LIST",         [HOST] = "NAME",
    [JOBS] = "COUNT",   [TEMP_DIR] = "DIR",    FILTER_KEYS(FILTER_VALUE)};

void request_clear(struct request *request)
{
    filter_clear(&request->filter);
    g_clear_pointer(&request->paths, g_ptr_array_unref);
    g_clear_pointer(&request->align_with, g_ptr_array_unref);
    g_clear_pointer(&request->shifts, g_ptr_array_unref);
    g_clear_pointer(&request->texts, g_string_chunk_free);
}

/* NULL unless it is a string or an integer. Free the result with g_free(). */
static char *text_of(const bt_value *value)
{
    if (bt_value_is_signed_integer(value))
        return g_strdup_printf("%" PRId64, bt_value_integer_signed_get(value));
    if (bt_value_is_unsigned_integer(value))
        return g_strdup_printf("%" PRIu64, bt_value_integer_unsigned_get(value));
    return bt_value_is_string(value) ? g_strdup(bt_value_string_get(value)) : NULL;
}

static bool is_one_of(const char *text, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    return g_strv_contains(words, lower);
}

static int set_switch(struct request *request, unsigned key, const bt_value *value,
                      struct error *error)
{
    g_autofree char *text = text_of(value);
    bool is_on = bt_value_is_bool(value)
                     ? bt_value_bool_get(value)
                     : is_one_of(text, (const char *const[]){"true", "yes", "1", NULL});
    if (!is_on && !bt_value_is_bool(value) &&
        !is_one_of(text, (const char *const[]){"false", "no", "0", NULL}))
        return fail(error, "it needs true or false");
    if (key < FILTER_KEY_COUNT)
        return is_on ? filter_set(&request->filter, key, NULL, error) : 0;
    *(key == STRICT ? &request->settings.is_strict : &request->allows_mismatch) = is_on;
    return 0;
}

static int split_paths(struct request *request, char *list, struct error *error)
{
    if (strchr(list, '{')) {
        error_hint(error, "give their folder, or an array such as [\"a.db\", \"b.db\"]");
        return fail(error, "braces are not expanded, and there is no file %s", list);
    }
    for (char *path; (path = strsep(&list, ","));) {
        if (*g_strstrip(path))
            g_ptr_array_add(request->paths, path);
    }
    return 0;
}

/* An item of an array is one name, commas and all. */
static int add_name(struct filter *filter, enum filter_key key, const char *name,
                    struct error *error)
{
    g_autoptr(GString) escaped = g_string_new(name);
    g_string_replace(escaped, ",", "\\,", 0);
    return filter_set(filter, key, escaped->str, error);
}

static int set_text(struct request *request, unsigned key, const bt_value *value, bool is_item,
                    struct error *error)
{
    g_autofree char *given = text_of(value);
    if (bt_value_is_real(value))
        error_hint(error, "a time has a unit, and so needs quotes, as in \"1.5s\"");
    if (!given)
        return fail(error, "it needs a string or a whole number");
    if (!*given)
        return fail(error, "it is empty");
    char *text = g_string_chunk_insert(request->texts, given);
    guint64 jobs;
    switch (key) {
    case DB_PATHS:
    case OLD_DB_PATHS:
        if (!is_item && !g_file_test(text, G_FILE_TEST_EXISTS))
            return split_paths(request, text, error);
        G_GNUC_FALLTHROUGH;
    case DB_PATH:
    case OLD_DB_PATH:
    case INPUTS:
        g_ptr_array_add(request->paths, text);
        return 0;
    case ALIGN_WITH:
    case SHIFT:
        g_ptr_array_add(key == SHIFT ? request->shifts : request->align_with, text);
        return 0;
    case HOST:
        request->settings.host = text;
        return 0;
    case TEMP_DIR:
        request->settings.temp_dir = text;
        return 0;
    case JOBS:
        if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &jobs, NULL))
            return fail(error, "it needs a whole number above 0, not \"%s\"", text);
        request->settings.jobs = (unsigned)jobs;
        return 0;
    default:
        return is_item && (key == FILTER_name || key == FILTER_exclude_name)
                   ? add_name(&request->filter, key, text, error)
                   : filter_set(&request->filter, key, text, error);
    }
}

static int set(struct request *request, unsigned key, const bt_value *value, struct error *error)
{
    if (!value_names[key])
        return set_switch(request, key, value, error);
    if (!bt_value_is_array(value) || !g_str_equal(value_names[key], "LIST"))
        return set_text(request, key, value, false, error);
    if (bt_value_array_is_empty(value))
        return fail(error, "the array is empty");
    for (uint64_t i = 0; i < bt_value_array_get_length(value); i++) {
        const bt_value *item = bt_value_array_borrow_element_by_index_const(value, i);
        if (set_text(request, key, item, true, error) < 0)
            return -1;
    }
    return 0;
}

static bt_value_map_foreach_entry_const_func_status
check_name(const char *name, const bt_value *value G_GNUC_UNUSED, void *error)
{
    if (g_strv_contains(parameter_names, name))
        return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
    const char *near = suggest_word(name, parameter_names, PARAMETER_COUNT);
    if (near)
        error_hint(error, "did you mean `%s`?", near);
    else
        error_hint(error, "babeltrace2 help source.rocm.RocmSource lists them");
    error_add(error, "there is no parameter `%s`", name);
    return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

int request_parse(struct request *request, const bt_value *parameters, struct error *error)
{
    request->texts = g_string_chunk_new(256);
    request->paths = g_ptr_array_new();
    request->align_with = g_ptr_array_new();
    request->shifts = g_ptr_array_new();
    request->settings =
        (struct read_settings){.filter = &request->filter, .jobs = usable_cpu_count()};
    if (!bt_value_is_map(parameters))
        return fail(error, "the parameters are not a map");
    if (bt_value_map_foreach_entry_const(parameters, check_name, error))
        return -1;
    for (unsigned key = 0; key < PARAMETER_COUNT; key++) {
        const bt_value *value =
            bt_value_map_borrow_entry_value_const(parameters, parameter_names[key]);
        if (value && !bt_value_is_null(value) && set(request, key, value, error) < 0)
            return fail(error, "cannot use `%s`", parameter_names[key]);
    }
    if (request->paths->len == 0)
        return fail(error, "there is no input: give `db-path` or `db-paths`");
    if (request->align_with->len == 0 && (request->shifts->len > 0 || request->allows_mismatch))
        return fail(error, "`%s` needs `align-with`",
                    parameter_names[request->shifts->len > 0 ? SHIFT : ALLOW_MISMATCH]);
    g_ptr_array_add(request->paths, NULL);
    g_ptr_array_add(request->align_with, NULL);
    g_ptr_array_add(request->shifts, NULL);
    const char *chosen = request->settings.temp_dir;
    request->settings.temp_dir = chosen ? chosen : files_temp_dir();
    return chosen && !files_is_writable(chosen)
               ? fail_errno(error, "cannot write in `temp-dir` %s", chosen)
               : 0;
}
