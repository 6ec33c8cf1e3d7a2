#include "replay/input/kineto/kineto_collective.h"

#include <inttypes.h>

/* By the names of c10::ScalarType; 0 for any other. */
static int64_t element_size(const char *type)
{
    static const struct {
        const char *name;
        int64_t bytes;
    } types[] = {
        {"Bool", 1},     {"Byte", 1},   {"Char", 1},   {"Short", 2},        {"Half", 2},
        {"BFloat16", 2}, {"UInt16", 2}, {"Int", 4},    {"Float", 4},        {"UInt32", 4},
        {"Long", 8},     {"Double", 8}, {"UInt64", 8}, {"ComplexFloat", 8}, {"ComplexDouble", 16},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(type, types[i].name))
            return types[i].bytes;
    }
    return g_str_has_prefix(type, "Float8") ? 1 : 0;
}

/* Such a name stands between commas in the field, so only plain characters are kept. */
static void copy_word(char *out, size_t room, const char *word)
{
    g_strlcpy(out, word, room);
    g_strcanon(out, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.:/", '_');
}

static void append_range(GString *out, int64_t first, int64_t last)
{
    g_string_append_printf(out, "%s%" PRId64, out->len ? "," : "", first);
    if (last > first)
        g_string_append_printf(out, "-%" PRId64, last);
}

/*
 * Turns "[0, 1, 2, 8]" into "0-2,8". PyTorch shortens a long list to "[0, 1, ..., 127]", and that
 * is known only if the group's size shows that no rank is missing from it.
 */
static void read_members(const struct json_node *list, struct collective_args *collective)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) members = g_string_new(NULL);
    json_node_append(text, list);
    int64_t first = EVENT_UNKNOWN;
    int64_t last = EVENT_UNKNOWN;
    const char *dots = strstr(text->str, "...");
    for (char *at = text->str; (at = strpbrk(at, G_CSET_DIGITS));) {
        bool follows_dots = dots && at > dots;
        int64_t rank = (int64_t)(g_ascii_strtoull(at, &at, 10) & INT32_MAX);
        if (first >= 0 && rank != last + 1 && !follows_dots)
            append_range(members, first, last);
        if (first < 0 || (rank != last + 1 && !follows_dots))
            first = rank;
        last = rank;
    }
    if (first < 0 || (dots && (members->len || last - first + 1 != collective->group_size)))
        return;
    append_range(members, first, last);
    if (members->len < sizeof collective->members)
        g_strlcpy(collective->members, members->str, sizeof collective->members);
}

bool kineto_collective_read(const struct json_node *args, struct collective_args *collective)
{
    const char *operation = json_node_text(args, "Collective name");
    if (!*operation)
        return false;
    *collective = (struct collective_args){
        .group_size = json_node_number(args, "Group size", EVENT_UNKNOWN),
        .sequence = json_node_number(args, "Seq", EVENT_UNKNOWN),
        .peer =
            json_node_number(args, "Dst Rank", json_node_number(args, "Src Rank", EVENT_UNKNOWN)),
    };
    copy_word(collective->operation, sizeof collective->operation, operation);
    copy_word(collective->group, sizeof collective->group,
              json_node_text(args, "Process Group Name"));
    read_members(json_node_get(args, "Process Group Ranks"), collective);

    int64_t in = json_node_number(args, "In msg nelems", EVENT_UNKNOWN);
    int64_t out = json_node_number(args, "Out msg nelems", EVENT_UNKNOWN);
    int64_t size = element_size(json_node_text(args, "dtype"));
    if (!size || __builtin_mul_overflow(MAX(in, out), size, &collective->bytes))
        collective->bytes = EVENT_UNKNOWN;
    return true;
}
