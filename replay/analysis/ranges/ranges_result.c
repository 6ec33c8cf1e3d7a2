/* Writes the section `ranges`. Scripts get a row for each name, and people get the tree. */
#include <string.h>

#include "replay/analysis/range_names.h"
#include "replay/analysis/ranges/range_paths.h"
#include "replay/base/label.h"
#include "replay/base/numbers.h"
#include "replay/render/report/html.h"

enum {
    /* The tree is put in order in memory. */
    TREE_LINES_MAX = 20000
};

bool ranges_have_gpu_time(const struct ranges *ranges)
{
    return ranges->has_gpu_time;
}

/* Takes a name that may have shapes after it, and gives both as temporaries of the result. */
static const char *split_name(struct result *result, const char *stored,
                              const struct range_sums *sums, const char **shapes)
{
    char folded[EVENT_NAME_MAX + 1];
    size_t length = strcspn(stored, SHAPES_SEPARATOR);
    const char *name = result_printf(result, "%.*s", (int)length, stored);
    *shapes = stored[length] ? stored + length + 1 : NULL;
    bool is_exact = sums->spelling && !sums->has_many_spellings;
    return is_exact ? name : result_printf(result, "%s", range_name_fold(name, folded));
}

static void write_kernels(struct result *result, const struct range_row *row, char **names)
{
    static const struct result_column columns[] = {
        {"name", NULL, COLUMN_TEXT},
        {"calls", NULL, COLUMN_COUNT},
        {"gpu_ns", NULL, COLUMN_DURATION},
    };
    RESULT_SECTION(result, "kernels", columns);
    for (unsigned i = 0; names[i]; i++)
        RESULT_ROW(result, names[i], row->kernels[i].calls, row->kernels[i].gpu_ns);
    result_end(result);
}

static int write_names(struct result *result, const struct ranges *ranges, struct error *error)
{
    static const struct result_column columns[] = {
        {"name", NULL, COLUMN_NAME},        {"calls", NULL, COLUMN_COUNT},
        {"gpu_ns", NULL, COLUMN_DURATION},  {"self_gpu_ns", NULL, COLUMN_DURATION},
        {"copy_ns", NULL, COLUMN_DURATION}, {"idle_ns", NULL, COLUMN_DURATION},
        {"shapes", NULL, COLUMN_TEXT},      {"top_kernel", NULL, COLUMN_TEXT | NOT_IN_JSON},
    };
    RESULT_FIELD(result, "range_count", top_list_count(ranges->top, 0));
    RESULT_SECTION(result, "ranges", columns);
    top_list_seek(ranges->top, 0);
    const struct group *group;
    int status;
    while ((status = top_list_next(ranges->top, &group, error)) > 0) {
        const struct range_row *row = group->value;
        const struct range_sums *sums = &row->sums;
        g_auto(GStrv) names = g_strsplit(group->name, NAME_SEPARATOR, 0);
        const char *shapes;
        const char *name = split_name(result, names[0], sums, &shapes);
        RESULT_ROW(result, name, sums->calls, sums->gpu_ns, sums->self_gpu_ns, sums->copy_ns,
                   sums->idle_ns, shapes, names[1]);
        write_kernels(result, row, names + 1);
    }
    result_end(result);
    return status;
}

struct tree_line {
    struct range_sums sums;
    char name[];
};

/* Returns the lines below a root that has no data, each one's children the heaviest first. */
static GNode *read_tree(const struct ranges *ranges, GPtrArray *lines, struct error *error)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_int64_hash, g_int64_equal);
    GNode *root = g_node_new(NULL);
    top_list_seek(ranges->top, 0);
    const struct group *group;
    int status = 0;
    while (lines->len < TREE_LINES_MAX &&
           (status = top_list_next(ranges->top, &group, error)) > 0) {
        struct tree_line *line = g_malloc(sizeof *line + strlen(group->name) + 1);
        line->sums = ((const struct range_row *)group->value)->sums;
        strcpy(line->name, group->name);
        g_ptr_array_add(lines, line);
        GNode *parent = g_hash_table_lookup(nodes, &line->sums.parent);
        g_hash_table_insert(nodes, &line->sums.node,
                            g_node_append_data(parent ? parent : root, line));
    }
    if (status < 0)
        g_clear_pointer(&root, g_node_destroy);
    return root;
}

static void write_branch(struct result *result, const struct ranges *ranges, const GNode *parent)
{
    for (const GNode *node = parent->children; node; node = node->next) {
        const struct tree_line *line = node->data;
        const struct range_sums *sums = &line->sums;
        const char *shapes;
        const char *name = split_name(result, line->name, sums, &shapes);
        name = result_printf(result, "%s%s%s", name, shapes ? " " : "", shapes ? shapes : "");
        struct cell label =
            result_is_text(result)
                ? CELL(result_printf(result, "%*s%s", 2 * (int)sums->depth, "", name))
                : result_markup(result, "<code class=\"branch\" style=\"--depth:%u\">%s</code>",
                                sums->depth, result_escape(result, name, HTML_NAME));
        RESULT_ROW(result, CELL_IF(sums->gpu_ns, percent_of(sums->gpu_ns, ranges->kernel_ns)),
                   CELL_IF(sums->gpu_ns, sums->gpu_ns),
                   CELL_IF(sums->self_gpu_ns, sums->self_gpu_ns),
                   CELL_IF(sums->copy_ns, sums->copy_ns), CELL_IF(sums->idle_ns, sums->idle_ns),
                   sums->calls, label);
        write_branch(result, ranges, node);
    }
}

static int write_tree(struct result *result, const struct ranges *ranges, struct error *error)
{
    static const struct result_column columns[] = {
        {"percent", "Share", COLUMN_PERCENT},
        {"gpu_ns", "Kernels", COLUMN_DURATION},
        {"self_gpu_ns", "Self", COLUMN_DURATION | COLUMN_MINOR},
        {"copy_ns", "Copies", COLUMN_DURATION | COLUMN_MINOR},
        {"idle_ns", "Idle", COLUMN_DURATION | COLUMN_MINOR},
        {"calls", "Calls", COLUMN_COUNT | COLUMN_MINOR},
        {"name", "Range", COLUMN_NAME},
    };
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    GNode *root = read_tree(ranges, lines, error);
    if (!root)
        return -1;
    const char *note =
        ranges->has_gpu_time
            ? "the work that each range's own thread launched inside it, over all processes"
            : "no marker range launched any work";
    if (result_is_text(result)) {
        result_heading(result, "GPU time by range: %s", note);
    } else {
        result_heading(result, "GPU time by range and operator");
        result_line(result, "This is %s. Idle time goes only to the innermost range.", note);
    }
    RESULT_SECTION(result, "ranges", columns);
    if (!result_is_text(result))
        result_show_columns(result, "name percent gpu_ns self_gpu_ns copy_ns idle_ns calls");
    result_bar_class(result, "work");
    write_branch(result, ranges, root);
    result_end(result);
    g_node_destroy(root);

    uint64_t hidden = top_list_count(ranges->top, 0) - lines->len;
    uint64_t outside_ns = ranges->kernel_ns - MIN(ranges->kernel_ns, ranges->launched_ns);
    if (hidden)
        result_line(result, "%s not shown.", label_many(hidden, "smaller line").text);
    if (ranges->has_gpu_time && outside_ns)
        result_line(result, "%s of kernels (%.1f%%) had no recorded launch inside a range.",
                    label_duration(outside_ns).text, percent_of(outside_ns, ranges->kernel_ns));
    return 0;
}

int ranges_write(struct result *result, const struct ranges *ranges, struct error *error)
{
    return (ranges->settings.is_tree ? write_tree : write_names)(result, ranges, error);
}
