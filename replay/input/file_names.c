#include "replay/input/file_names.h"

#include <glib.h>
#include <string.h>

#define COMPRESSED "\\.(?:gz|zst|zstd|xz|bz2)"
#define END "(?:" COMPRESSED ")?$"
#define CSV_DOMAIN                                                                               \
    "agent_info|(?:spm_)?counter_collection|pc_sampling_(?:host_trap|stochastic)|"               \
    "(?:kernel|memory_copy|memory_allocation|scratch_memory|regions|graph_launch|hip_event|kfd|" \
    "[a-z]+_api)_(?:trace|stats)|(?:domain|hip|hsa|marker|rccl)_stats"

enum name_pattern {
    PATTERN_PROFILE,
    PATTERN_DATABASE,
    PATTERN_JOURNAL,
    PATTERN_COMPRESSED,
    PATTERN_ARCHIVE,
    PATTERN_CSV,
    PATTERN_CSV_PID,
    PATTERN_COUNT,
};

static const char *const patterns[PATTERN_COUNT] = {
    /* "all_results.json" is a training script's, so only a number may come before that ending. */
    [PATTERN_PROFILE] =
        "(?:results\\.db|rocpd[^/]*\\.db|\\.rpd|\\.rpdb|\\d_results\\.json|\\.pt\\.trace\\.json|"
        "(?:kernel|memory_copy|_api)_trace\\.csv|counter_collection\\.csv|rtg_trace\\.txt|"
        "\\.pftrace|\\.perfetto-trace|perfetto-trace[^/]*\\.proto|\\.otf2|\\.nsys-rep|"
        "\\.xplane\\.pb)(?:\\.[^/]*)?$",
    [PATTERN_DATABASE] = "\\.(?:db|rpd)" END,
    [PATTERN_JOURNAL] = "\\.(?:db|rpd)-(?:wal|journal)" END,
    [PATTERN_COMPRESSED] = COMPRESSED "$",
    [PATTERN_ARCHIVE] = "\\.(?:tar|zip|tgz|tbz2?|txz|tzst)" END,
    [PATTERN_CSV] = "^(|.*?[_/])(" CSV_DOMAIN ")\\.csv" END,
    /* A smaller number is more likely a rank or a count. */
    [PATTERN_CSV_PID] = "(?:^|[_/])(\\d{4,7})_(?:" CSV_DOMAIN ")\\.csv" END,
};

static bool matches(enum name_pattern pattern, const char *path, GMatchInfo **match)
{
    static GRegex *compiled[PATTERN_COUNT];
    if (g_once_init_enter(&compiled[pattern]))
        g_once_init_leave(&compiled[pattern],
                          g_regex_new(patterns[pattern],
                                      G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
    return g_regex_match(compiled[pattern], path, 0, match);
}

bool name_is_plain_database(const char *path)
{
    return g_str_has_suffix(path, ".db") || g_str_has_suffix(path, ".rpd");
}

bool name_is_profile(const char *path)
{
    return matches(PATTERN_PROFILE, path, NULL);
}

bool name_is_database(const char *path)
{
    return matches(PATTERN_DATABASE, path, NULL);
}

bool name_is_journal(const char *path)
{
    return matches(PATTERN_JOURNAL, path, NULL);
}

bool name_is_compressed(const char *path)
{
    return matches(PATTERN_COMPRESSED, path, NULL);
}

bool name_is_archive(const char *path)
{
    return matches(PATTERN_ARCHIVE, path, NULL);
}

bool csv_name_split(const char *path, char **prefix, char **domain)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!strcasestr(path, ".csv") || !matches(PATTERN_CSV, path, &match))
        return false;
    g_autofree char *spelled = g_match_info_fetch(match, 2);
    *prefix = g_match_info_fetch(match, 1);
    *domain = g_ascii_strdown(spelled, -1);
    return true;
}

int64_t csv_name_pid(const char *path)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        matches(PATTERN_CSV_PID, path, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? g_ascii_strtoll(digits, NULL, 10) : -1;
}
