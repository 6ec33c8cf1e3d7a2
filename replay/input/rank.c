#include "replay/input/rank.h"

#include <glib.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Any number of this many digits fits 32 bits. */
    DIGITS_MAX = 9
};

/* The first that is set counts. torchrun's comes first, since a launcher may start torchrun. */
static const struct {
    const char *rank, *world_size;
} variables[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_NTASKS"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

/*
 * Leaves `number` as it is unless the text is a whole number. g_ascii_string_to_unsigned() would
 * not do: it tests errno, which GLib 2.74 can leave set when two threads make their first call at
 * once.
 */
static bool parse_number(const char *text, int32_t *number)
{
    size_t digits = text ? strspn(text, G_CSET_DIGITS) : 0;
    if (digits == 0 || digits > DIGITS_MAX || text[digits])
        return false;
    *number = (int32_t)strtol(text, NULL, 10);
    return true;
}

static const char *variable(json_object *environment, const char *name)
{
    return json_object_get_string(json_object_object_get(environment, name));
}

void rank_from_environment(struct origin *origin, const char *json)
{
    json_object *environment = json && !origin->has_rank ? json_tokener_parse(json) : NULL;
    for (size_t i = 0; environment && !origin->has_rank && i < G_N_ELEMENTS(variables); i++) {
        origin->has_rank = parse_number(variable(environment, variables[i].rank), &origin->rank);
        if (origin->has_rank)
            parse_number(variable(environment, variables[i].world_size), &origin->world_size);
    }
    json_object_put(environment);
}

/*
 * The word "rank" with a number, in the name of the file or else of its folder, or a file that is
 * called trace_N. Any other number in a name may be a pid, a date or a count of runs.
 */
#define RANK_WORD "(?<![a-z])(?<!local[-_])rank[-_=]?(\\d{1,7})(?!\\d)"
#define RANK_IN_PATH                                                                    \
    "^(?|.*" RANK_WORD "[^/]*|(?:.*/)?trace[-_.](\\d{1,4})\\.[^/\\d][^/]*|.*" RANK_WORD \
    "[^/]*/[^/]*)$"

void rank_from_path(struct origin *origin, const char *path)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern,
                          g_regex_new(RANK_IN_PATH, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    g_autoptr(GMatchInfo) match = NULL;
    if (origin->has_rank || !g_regex_match(pattern, path, 0, &match))
        return;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    origin->has_rank = parse_number(digits, &origin->rank);
}
