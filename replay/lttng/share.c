#include "replay/lttng/share.h"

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

int share_parse(const char *text, unsigned *share, unsigned *shares, struct error *error)
{
    /* mpirun may run inside a Slurm job, whose variables are then the job's and not the rank's. */
    static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    if (!g_str_equal(text, "auto")) {
        g_auto(GStrv) parts = g_strsplit(text, "/", 2);
        if (parse_pair(parts[0], parts[1], share, shares))
            return 0;
        return fail(error, "--share needs \"auto\", or RANK/COUNT such as 0/4 to 3/4, not \"%s\"",
                    text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        if (parse_pair(g_getenv(launchers[i][0]), g_getenv(launchers[i][1]), share, shares))
            return 0;
    }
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
