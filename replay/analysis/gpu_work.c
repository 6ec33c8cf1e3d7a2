#include "replay/analysis/gpu_work.h"

#include <string.h>

#include "replay/base/hash.h"

enum {
    CACHE_SLOTS = 256
};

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

struct cached_kind {
    enum work_kind kind;
    char name[EVENT_NAME_MAX + 1];
};

static GSList *patterns; /* Of GPatternSpec. */

/* Each thread has an array of `struct cached_kind`. Zeroed, it says that "" is compute. */
static GPrivate cache = G_PRIVATE_INIT(g_free);

void collective_add_pattern(const char *pattern)
{
    g_autofree char *anywhere = g_strdup_printf("*%s*", pattern);
    patterns = g_slist_prepend(patterns, g_pattern_spec_new(anywhere));
    g_private_replace(&cache, NULL);
}

static enum work_kind look_up(const char *name)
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

enum work_kind kernel_kind_of(const char *name)
{
    struct cached_kind *slots = g_private_get(&cache);
    if (G_UNLIKELY(!slots))
        g_private_set(&cache, slots = g_new0(struct cached_kind, CACHE_SLOTS));
    struct cached_kind *slot = &slots[(hash_number(0, (uintptr_t)name) >> 32) % CACHE_SLOTS];
    if (strcmp(slot->name, name) != 0) {
        slot->kind = look_up(name);
        *(char *)mempcpy(slot->name, name, strnlen(name, EVENT_NAME_MAX)) = '\0';
    }
    return slot->kind;
}

enum work_kind work_kind_of(const struct event *start)
{
    return start->type == EVENT_rocm_gpu_memory_copy_start ? WORK_copy
                                                           : kernel_kind_of(start->name);
}
