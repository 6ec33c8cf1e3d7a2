#include "replay/model/category.h"

#include <glib.h>
#include <string.h>

/*
 * A spelling matches whole words at the start of a category, in either case. rocprofiler-systems
 * has one category for all of HSA and one for all of HIP. Its repeats of kernels and copies
 * (rocm_kernel_dispatch and the like) are not listed, so that they never count as GPU work.
 */
static const struct {
    const char *spelling;
    enum channel channel;
} spellings[] = {
    {"HIP_RUNTIME_API", CHANNEL_hip_runtime},
    {"ROCM_HIP_API", CHANNEL_hip_runtime},
    {"HIP_COMPILER_API", CHANNEL_hip_compiler},
    {"HSA_CORE_API", CHANNEL_hsa_core},
    {"ROCM_HSA_API", CHANNEL_hsa_core},
    {"HSA_AMD_EXT_API", CHANNEL_hsa_amd_ext},
    {"HSA_IMAGE_EXT_API", CHANNEL_hsa_image_ext},
    {"HSA_FINALIZE_EXT_API", CHANNEL_hsa_finalize_ext},
    {"MARKER", CHANNEL_marker},
    {"ROCM_MARKER_API", CHANNEL_marker},
    {"RCCL_API", CHANNEL_rccl},
    {"ROCM_RCCL", CHANNEL_rccl},
    {"OMPT", CHANNEL_ompt},
    {"ROCM_OMPT", CHANNEL_ompt},
    {"MPI", CHANNEL_mpi},
    {"ROCDECODE_API", CHANNEL_rocdecode},
    {"ROCM_ROCDECODE_API", CHANNEL_rocdecode},
    {"ROCJPEG_API", CHANNEL_rocjpeg},
    {"ROCM_ROCJPEG_API", CHANNEL_rocjpeg},
    {"KFD", CHANNEL_kfd},
    {"ROCM_KFD", CHANNEL_kfd},
};

enum channel category_channel(const char *category)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        size_t length = strlen(spellings[i].spelling);
        if (g_ascii_strncasecmp(category, spellings[i].spelling, length) == 0 &&
            (category[length] == '\0' || category[length] == '_'))
            return spellings[i].channel;
    }
    return CHANNEL_region;
}

bool category_repeats_work(const char *category)
{
    static const char *const repeats[] = {"rocm_kernel_dispatch", "rocm_memory_copy",
                                          "rocm_memory_alloc", "rocm_scratch_memory"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeats); i++) {
        if (g_str_has_prefix(category, repeats[i]))
            return true;
    }
    return false;
}
