#include "replay/analysis/gpu_work.h"

#include <string.h>

#include "replay/analysis/name_cache.h"

/* A name may be mangled, so each of these is looked for anywhere in it. */
static const struct {
    const char *text;
    enum work_kind kind;
} known_names[] = {
    {"__amd_rocclr_copyBuffer", WORK_copy},      /* HIP does some copies with a kernel. */
    {"nccl", WORK_communication},                /* RCCL and NCCL */
    {"rccl", WORK_communication},                /* RCCL's generic kernels */
    {"msccl", WORK_communication},               /* MSCCL and MSCCL++ */
    {"cross_device_reduce", WORK_communication}, /* vLLM */
    {"oneShotAllReduce", WORK_communication},    /* PyTorch */
    {"twoShotAllReduce", WORK_communication},    /* PyTorch */
};

static GSList *patterns; /* Of GPatternSpec. */
static struct name_cache kinds;

void collective_add_pattern(const char *pattern)
{
    g_autofree char *anywhere = g_strdup_printf("*%s*", pattern);
    patterns = g_slist_prepend(patterns, g_pattern_spec_new(anywhere));
    memset(&kinds, 0, sizeof kinds);
}

enum work_kind kernel_kind_of(const char *name)
{
    for (const GSList *pattern = patterns; pattern; pattern = pattern->next) {
        if (g_pattern_spec_match_string(pattern->data, name))
            return WORK_communication;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known_names); i++) {
        if (strstr(name, known_names[i].text))
            return known_names[i].kind;
    }
    return WORK_compute;
}

enum work_kind work_kind_of(const struct event *start)
{
    return start->type == EVENT_rocm_gpu_memory_copy_start
               ? WORK_copy
               : name_cache_get(&kinds, start, kernel_kind_of);
}
