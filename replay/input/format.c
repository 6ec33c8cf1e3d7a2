#include "replay/input/format.h"

#include "replay/input/rocpd/rocpd.h"
#include "replay/input/rpd/rpd.h"

/* Legacy RPD comes before rocpd, since some of their tables share names. */
static const struct format *const formats[] = {&rpd_format, &rocpd_format, &text_format};

static void explain_unknown_format(const struct probe *probe, struct error *error)
{
    if (g_str_has_prefix(probe->head, "version https://git-lfs")) {
        error_hint(error, "fetch the real file with: git lfs pull");
        error_add(error, "it is a Git LFS pointer, not a database");
        return;
    }
    if (g_str_has_prefix(probe->head, "\x1f\x8b")) {
        error_hint(error, "unpack it with gunzip");
        error_add(error, "it is compressed with gzip");
        return;
    }
    error_hint(error,
               "record one with: rocprofv3 --runtime-trace --output-format rocpd -- PROGRAM");
    if (!probe->db)
        error_add(error, "it is not a SQLite database, nor a text log of rtg_tracer or HCC");
    else if (probe_has_table(probe, "KERN") || probe_has_table(probe, "OPS") ||
             probe_has_table(probe, "HSA"))
        error_add(error, "it is a database of the first rocprof (v1)");
    else
        error_add(error, "it is a SQLite database, but has no rocpd table of calls or kernels");
}

const struct format *format_of(const struct probe *probe, struct error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->recognises(probe))
            return formats[i];
    }
    explain_unknown_format(probe, error);
    return NULL;
}
