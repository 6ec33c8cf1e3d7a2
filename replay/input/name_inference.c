#include "replay/input/name_inference.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

const struct library *infer_library(const char *function)
{
    static const struct library unknown = {"", CHANNEL_region};
    static const struct {
        const char *prefix;
        bool needs_capital; /* So that "hip" matches hipMalloc but not hipblasCreate. */
        struct library library;
    } known[] = {
        {"hip", true, {"hip", CHANNEL_hip_runtime}},
        {"__hip", true, {"hip", CHANNEL_hip_compiler}},
        {"hsa_amd_", false, {"hsa", CHANNEL_hsa_amd_ext}},
        {"hsa_ext_image_", false, {"hsa", CHANNEL_hsa_image_ext}},
        {"hsa_ext_sampler_", false, {"hsa", CHANNEL_hsa_image_ext}},
        {"hsa_ext_program_", false, {"hsa", CHANNEL_hsa_finalize_ext}},
        {"hsa_", false, {"hsa", CHANNEL_hsa_core}},
        {"nccl", true, {"rccl", CHANNEL_rccl}},
        {"MPI_", true, {"mpi", CHANNEL_mpi}},
        {"cuda", true, {"cuda", CHANNEL_region}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        size_t length = strlen(known[i].prefix);
        if (strncmp(function, known[i].prefix, length) == 0 &&
            (!known[i].needs_capital || g_ascii_isupper(function[length])))
            return &known[i].library;
    }
    return &unknown;
}

enum direction infer_direction(const char *copy)
{
    static const char *const spellings[DIRECTION_UNKNOWN][3] = {
        [HOST_TO_HOST] = {"HostToHost", "HOST_TO_HOST", "HtoH"},
        [HOST_TO_DEVICE] = {"HostToDevice", "HOST_TO_DEVICE", "HtoD"},
        [DEVICE_TO_HOST] = {"DeviceToHost", "DEVICE_TO_HOST", "DtoH"},
        [DEVICE_TO_DEVICE] = {"DeviceToDevice", "DEVICE_TO_DEVICE", "DtoD"},
        [PEER_TO_PEER] = {"PeerToPeer", "PEER_TO_PEER", "PtoP"},
    };
    enum direction direction = 0;
    while (direction < DIRECTION_UNKNOWN && !strstr(copy, spellings[direction][0]) &&
           !strstr(copy, spellings[direction][1]) && !strstr(copy, spellings[direction][2]))
        direction++;
    return direction;
}

void infer_set_ends(struct event *copy, enum direction direction)
{
    static const struct {
        const char *source, *target;
        bool reads_own, fills_own;
    } ends[] = {
        [HOST_TO_HOST] = {"CPU", "CPU", false, false},
        [HOST_TO_DEVICE] = {"CPU", "GPU", false, true},
        [DEVICE_TO_HOST] = {"GPU", "CPU", true, false},
        [DEVICE_TO_DEVICE] = {"GPU", "GPU", true, true},
        [PEER_TO_PEER] = {"GPU", "GPU", false, false},
        [DIRECTION_UNKNOWN] = {"", "", false, false},
    };
    copy->src_agent_type = ends[direction].source;
    copy->dst_agent_type = ends[direction].target;
    copy->src_agent = ends[direction].reads_own ? copy->agent : EVENT_UNKNOWN;
    copy->dst_agent = ends[direction].fills_own ? copy->agent : EVENT_UNKNOWN;
}
