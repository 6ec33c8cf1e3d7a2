#include "replay/plugin/parameters.h"

#include <inttypes.h>
#include <string.h>

#include "replay/base/files.h"
#include "replay/base/suggest.h"

/* clang-format off */

/*
 * X(key, name, what its value is called or NULL for a switch). Parameters take effect in this
 * order, after the filter's keys.
 */
#define PARAMETERS(X) \
    X(DB_PATH, "db-path", "LIST") \
    X(DB_PATHS, "db-paths", "LIST") \
    X(OLD_DB_PATH, "db_path", "LIST") \
    X(OLD_DB_PATHS, "db_paths", "LIST") \
    X(INPUTS, "inputs", "LIST") \
    X(ALIGN_WITH, "align-with", "LIST") \
    X(ALLOW_MISMATCH, "allow-mismatch", NULL) \
    X(SHIFT, "shift", "LIST") \
    X(EXPLAIN, "explain", NULL) \
    X(SYSTEM, "system", "LIST") \
    X(HOST, "host", "NAME") \
    X(JOBS, "jobs", "COUNT") \
    X(STRICT, "strict", NULL) \
    X(TEMP_DIR, "temp-dir", "DIR")

/* clang-format on */

#define ENUMERATOR(key, ...) key,
enum {
    LAST_FILTER_KEY = FILTER_KEY_COUNT - 1,
    PARAMETERS(ENUMERATOR) PARAMETER_COUNT
};

#define NAME(key, name, ...) name,
const char *const parameter_names[PARAMETER_COUNT + 1] = {FILTER_KEYS(NAME) PARAMETERS(NAME)};

#define VALUE_NAME(key, name, value, ...) value,
static const char *const value_names[PARAMETER_COUNT] = {FILTER_KEYS(VALUE_NAME)
                                                             PARAMETERS(VALUE_NAME)};

/* Returns NULL unless the value is a string or an integer. Free the result with g_free(). */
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

static int set_switch(struct source_component *source, unsigned key, const bt_value *value,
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
        return is_on ? filter_set(&source->driver.filter, key, NULL, error) : 0;
    *(key == EXPLAIN  ? &source->explains
      : key == STRICT ? &source->driver.settings.is_strict
                      : &source->driver.clock_options.allows_mismatch) = is_on;
    return 0;
}

static int split_paths(struct source_component *source, char *list, struct error *error)
{
    if (strchr(list, '{')) {
        error_hint(error, "give their folder, or an array such as [\"a.db\", \"b.db\"]");
        return fail(error, "braces are not expanded, and there is no file %s", list);
    }
    for (char *path; (path = strsep(&list, ","));) {
        if (*g_strstrip(path))
            g_ptr_array_add(source->paths, path);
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

static int set_text(struct source_component *source, unsigned key, const bt_value *value,
                    bool is_item, struct error *error)
{
    g_autofree char *given = text_of(value);
    if (bt_value_is_real(value))
        error_hint(error, "a time has a unit, and so needs quotes, as in \"1.5s\"");
    if (!given)
        return fail(error, "it needs a string or a whole number");
    if (!*given)
        return fail(error, "it is empty");
    char *text = g_string_chunk_insert(source->texts, given);
    guint64 jobs;
    switch (key) {
    case DB_PATHS:
    case OLD_DB_PATHS:
        if (!is_item && !g_file_test(text, G_FILE_TEST_EXISTS))
            return split_paths(source, text, error);
        G_GNUC_FALLTHROUGH;
    case DB_PATH:
    case OLD_DB_PATH:
    case INPUTS:
        g_ptr_array_add(source->paths, text);
        return 0;
    case ALIGN_WITH:
    case SHIFT:
        g_ptr_array_add(key == SHIFT ? source->shifts : source->align_with, text);
        return 0;
    case SYSTEM:
        g_ptr_array_add(source->systems, text);
        return 0;
    case HOST:
        source->driver.settings.host = text;
        return 0;
    case TEMP_DIR:
        source->driver.settings.temp_dir = text;
        source->driver.has_own_temp_dir = true;
        return 0;
    case JOBS:
        if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &jobs, NULL))
            return fail(error, "it needs a whole number above 0, not \"%s\"", text);
        source->driver.settings.jobs = (unsigned)jobs;
        return 0;
    default:
        return is_item && (key >= FILTER_name && key <= FILTER_within)
                   ? add_name(&source->driver.filter, key, text, error)
                   : filter_set(&source->driver.filter, key, text, error);
    }
}

static int set(struct source_component *source, unsigned key, const bt_value *value,
               struct error *error)
{
    if (!value_names[key])
        return set_switch(source, key, value, error);
    if (!bt_value_is_array(value) || !g_str_equal(value_names[key], "LIST"))
        return set_text(source, key, value, false, error);
    if (bt_value_array_is_empty(value))
        return fail(error, "the array is empty");
    for (uint64_t i = 0; i < bt_value_array_get_length(value); i++) {
        const bt_value *item = bt_value_array_borrow_element_by_index_const(value, i);
        if (set_text(source, key, item, true, error) < 0)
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

int parameters_parse(struct source_component *source, const bt_value *parameters,
                     struct error *error)
{
    if (!bt_value_is_map(parameters))
        return fail(error, "the parameters are not a map");
    if (bt_value_map_foreach_entry_const(parameters, check_name, error))
        return -1;
    for (unsigned key = 0; key < PARAMETER_COUNT; key++) {
        const bt_value *value =
            bt_value_map_borrow_entry_value_const(parameters, parameter_names[key]);
        if (value && !bt_value_is_null(value) && set(source, key, value, error) < 0)
            return fail(error, "cannot use `%s`", parameter_names[key]);
    }
    if (source->paths->len == 0)
        return fail(error, "there is no input: give `db-path` or `db-paths`");
    if (source->align_with->len == 0 &&
        (source->shifts->len > 0 || source->driver.clock_options.allows_mismatch))
        return fail(error, "`%s` needs `align-with`",
                    parameter_names[source->shifts->len > 0 ? SHIFT : ALLOW_MISMATCH]);
    if (source->systems->len > 0 && !source->explains)
        return fail(error, "`system` needs `explain`");
    g_ptr_array_add(source->systems, NULL);
    g_ptr_array_add(source->paths, NULL);
    g_ptr_array_add(source->align_with, NULL);
    g_ptr_array_add(source->shifts, NULL);
    struct driver *driver = &source->driver;
    driver->paths = (const char *const *)source->paths->pdata;
    driver->clock_options.given[CLOCK_OPTION_shift] = (const char *const *)source->shifts->pdata;
    if (driver->has_own_temp_dir && !files_is_writable(driver->settings.temp_dir))
        return fail_errno(error, "cannot write in `temp-dir` %s", driver->settings.temp_dir);
    return 0;
}
