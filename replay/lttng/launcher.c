#include "replay/lttng/launcher.h"

static bool parse_pair(const char *rank, const char *count, unsigned *share, unsigned *shares)
{
    guint64 numbers[2];
    if (!rank || !count || !g_ascii_string_to_unsigned(count, 10, 1, G_MAXINT, &numbers[1], NULL) ||
        !g_ascii_string_to_unsigned(rank, 10, 0, numbers[1] - 1, &numbers[0], NULL))
        return false;
    *share = (unsigned)numbers[0];
    *shares = (unsigned)numbers[1];
    return true;
}

/*
 * One launcher may run inside another, whose variables are then inherited. So the ones that are
 * usually innermost come first.
 */
static const struct {
    const char *own_variable; /* Only this launcher sets it. */
    const char *rank, *size;
    const char *job[5]; /* Together these tell one job from another. */
} launchers[] = {
    {"LOCAL_RANK", "RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "MASTER_PORT", "SLURM_JOB_ID"}},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE", {"PMI_JOBID", "PALS_APID", "SLURM_JOB_ID"}},
    {"SLURM_PROCID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
};

struct launcher_rank launcher_find_rank(void)
{
    struct launcher_rank job = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(launchers) && !job.size; i++) {
        if (!g_getenv(launchers[i].own_variable) ||
            !parse_pair(g_getenv(launchers[i].rank), g_getenv(launchers[i].size), &job.rank,
                        &job.size))
            continue;
        g_autoptr(GString) facts = g_string_new(g_getenv(launchers[i].size));
        for (const char *const *name = launchers[i].job; *name; name++)
            g_string_append_printf(facts, "\n%s", g_getenv(*name) ? g_getenv(*name) : "");
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
        g_strlcpy(job.id, hash, sizeof job.id);
    }
    return job;
}

const char *launcher_in_command(char *const *words)
{
    for (; *words; words++) {
        /* Flux is also the name of a well-known model, so its subcommand must follow. */
        g_autofree char *pair = g_strjoin(" ", words[0], words[1], NULL);
        if (g_regex_match_simple("(^|/)(srun|orterun|jsrun|aprun|(mpirun|mpiexec)(\\.\\w+)?)$",
                                 *words, 0, 0) ||
            g_regex_match_simple("^(\\S*/)?flux (run|submit|batch)$", pair, 0, 0))
            return *words;
    }
    return NULL;
}

int share_parse(const char *text, unsigned *share, unsigned *shares, struct error *error)
{
    if (!g_str_equal(text, "auto")) {
        g_auto(GStrv) parts = g_strsplit(text, "/", 2);
        if (parse_pair(parts[0], parts[1], share, shares))
            return 0;
        return fail(error, "--share needs \"auto\", or RANK/COUNT such as 0/4 to 3/4, not \"%s\"",
                    text);
    }
    struct launcher_rank job = launcher_find_rank();
    *share = job.rank;
    *shares = job.size;
    if (job.size)
        return 0;
    error_hint(error, "run it under srun or mpirun, or give --share RANK/COUNT");
    return fail(error, "--share auto finds no rank in the environment");
}

bool share_takes(unsigned share, unsigned shares, unsigned node, unsigned nodes, struct cut *cut)
{
    if (shares == 0)
        return true;
    if (shares <= nodes || !(cut->count || cut->every_ns))
        return node % shares == share;
    cut->share = share / nodes;
    cut->shares = shares / nodes + (node < shares % nodes);
    return share % nodes == node;
}
