#include "replay/input/package.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <yaml.h>

#define TOP_KEY "rocprofiler-sdk"

enum {
    INDEX_SIZE_MAX = 16 << 20,
    /* libyaml takes quadratic time over nested brackets. An index needs next to none. */
    BRACKETS_MAX = 4096,
    /* More could walk a whole disk. */
    WILD_LEVELS_MAX = 3,
};

static const char *text_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        if (g_strcmp0(text_of(yaml_document_get_node(document, pair->key)), key) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

/* A pattern that matches nothing is added as it is, so that it is reported as a missing file. */
static int add_matches(const char *base, const char *pattern, GPtrArray *files, struct error *error)
{
    if (!pattern)
        return fail(error, "its \"files\" is not a name or a list of names");
    g_auto(GStrv) levels = g_strsplit(pattern, "/", -1);
    unsigned wild_levels = 0;
    for (char **level = levels; *level; level++)
        wild_levels += strpbrk(*level, "*?[") != NULL;
    if (wild_levels > WILD_LEVELS_MAX)
        return fail(error, "%s has wildcards on more than %d levels", pattern, WILD_LEVELS_MAX);
    bool is_absolute = g_path_is_absolute(pattern);
    g_autofree char *path = is_absolute ? g_strdup(pattern) : g_build_filename(base, pattern, NULL);
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = base; !is_absolute && *at; at++)
        g_string_append_printf(escaped, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_autofree char *whole = g_build_filename(escaped->str, pattern, NULL);

    glob_t matches;
    if (g_file_test(path, G_FILE_TEST_EXISTS) || glob(whole, 0, NULL, &matches) != 0) {
        g_ptr_array_add(files, g_steal_pointer(&path));
        return 0;
    }
    for (size_t i = 0; i < matches.gl_pathc; i++)
        g_ptr_array_add(files, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
    return 0;
}

static int list_files(yaml_document_t *document, const char *index, GPtrArray *files,
                      struct error *error)
{
    const yaml_node_t *package =
        member(document, member(document, yaml_document_get_root_node(document), TOP_KEY), "rocpd");
    if (!package)
        return 0;
    const char *path = text_of(member(document, package, "path"));
    g_autofree char *folder = g_path_get_dirname(index);
    /* A package that has been moved may still name the folder where it was made. */
    g_autofree char *base = !path || g_str_equal(path, ".") ? g_strdup(folder)
                            : !g_path_is_absolute(path)     ? g_build_filename(folder, path, NULL)
                            : g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path)
                                                                    : g_strdup(folder);
    const yaml_node_t *list = member(document, package, "files");
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return add_matches(base, text_of(list), files, error) < 0 ? -1 : 1;
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++) {
        if (add_matches(base, text_of(yaml_document_get_node(document, *item)), files, error) < 0)
            return -1;
    }
    return 1;
}

int package_read(const char *index, GPtrArray *files, struct error *error)
{
    struct stat status;
    g_autofree char *text = NULL;
    size_t size = 0;
    if (stat(index, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > INDEX_SIZE_MAX ||
        !g_file_get_contents(index, &text, &size, NULL) || !strstr(text, TOP_KEY))
        return 0;
    size_t brackets = 0;
    for (size_t i = 0; i < size; i++)
        brackets += text[i] == '[' || text[i] == '{';
    if (brackets > BRACKETS_MAX)
        return fail(error, "it has more than %d brackets", BRACKETS_MAX);

    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return fail(error, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    int result;
    if (yaml_parser_load(&parser, &document)) {
        result = list_files(&document, index, files, error);
        yaml_document_delete(&document);
    } else {
        result = fail(error, "it is not YAML: line %zu: %s", parser.problem_mark.line + 1,
                      parser.problem ? parser.problem : "unreadable");
    }
    yaml_parser_delete(&parser);
    return result;
}
