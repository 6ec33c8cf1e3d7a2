#include "replay/input/format.h"

#include "replay/input/file_names.h"
#include "replay/input/rocpd/rocpd.h"
#include "replay/input/rocprof_v1/rocprof_v1.h"
#include "replay/input/rpd/rpd.h"

/* Legacy RPD comes before rocpd, since some of their tables share names. */
static const struct format *const formats[] = {
    &rpd_format,    &rocpd_format,         &rocprof_v1_format, &rocprofv3_json_format,
    &kineto_format, &rocprofv3_csv_format, &text_format};

#define ROCPROFV3_HINT "profile with: rocprofv3 --output-format rocpd, or before ROCm 7.0 json"

/* Files that people may well expect to be read. The first that matches counts. */
static const struct {
    const char *name, *head; /* Patterns, for the path and for the first bytes; or NULL. */
    const char *what, *hint;
} other_forms[] = {
    {NULL, "^version https://git-lfs", "a Git LFS pointer, not a database",
     "fetch the real file with: git lfs pull"},
    {"\\.(pftrace|perfetto-trace)(\\.\\w+)?$", NULL, "a Perfetto trace, which is not read",
     ROCPROFV3_HINT},
    {"perfetto-trace[^/]*\\.proto(\\.\\w+)?$", NULL, "a Perfetto trace, which is not read",
     "run rocprofiler-systems with ROCPROFSYS_USE_ROCPD=ON"},
    {"\\.(otf2|evt|def)(\\.\\w+)?$", NULL, "part of an OTF2 trace, which is not read",
     ROCPROFV3_HINT},
    {"\\.nsys-rep(\\.\\w+)?$", NULL, "a report of Nsight Systems, which is not read",
     "profile with torch.profiler, and call export_chrome_trace()"},
    {"\\.xplane\\.pb(\\.\\w+)?$", NULL, "an XPlane trace of JAX or TensorFlow, which is not read",
     ROCPROFV3_HINT},
    {NULL, "^PERFILE2", "a recording of perf, which holds no GPU work",
     "give it to idle with --system"},
    {NULL, "^(\\xff\\xfe|\\xfe\\xff)", "text in UTF-16", "save it as UTF-8"},
    {NULL, "^.*TotalDurationNs", "a file of statistics, which holds no events",
     "give the run's _trace.csv files, which --kernel-trace and --runtime-trace write"},
    {NULL, "^.*Node_Id.*Agent_Type",
     "a list of agents, and none of the run's _trace.csv files is beside it", ROCPROFV3_HINT},
    {NULL, "^.*KernelName.*gpu-id", "a CSV file of the first rocprof, which is not read",
     "give the results.db that rocprof --stats or --hip-trace writes beside it"},
    {NULL, "^.*Dispatch_ID.*GPU_ID", "a CSV file of rocprofv2, which is not read", ROCPROFV3_HINT},
    {NULL, "\"traceEvents\"", "Trace Event JSON, but not from PyTorch's profiler",
     "give the file from which it was made, such as a results.db or an .rpd file"},
};

static bool matches(const char *pattern, const char *text)
{
    return pattern && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void explain_unknown_format(const struct probe *probe, struct error *error)
{
    const char *path = probe->file ? probe->file->path : probe->path;
    bool is_of_interest = probe->is_named || name_is_profile(path);
    for (size_t i = 0; is_of_interest && i < G_N_ELEMENTS(other_forms); i++) {
        if (matches(other_forms[i].name, path) || matches(other_forms[i].head, probe->head)) {
            error_hint(error, "%s", other_forms[i].hint);
            error_add(error, "it is %s", other_forms[i].what);
            return;
        }
    }
    if (probe->is_damaged) {
        error_add(error, "it is compressed, and damaged or cut short at its start");
        return;
    }
    error_hint(error,
               "record one with: rocprofv3 --runtime-trace --output-format rocpd -- PROGRAM");
    if (probe->db)
        error_add(error, "it is a SQLite database, but has no rocpd table of calls or kernels");
    else
        error_add(error, "it is not a SQLite database, nor JSON or CSV of rocprofv3 or PyTorch, "
                         "nor a text log of rtg_tracer or HCC");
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
