#include <glib.h>

#include "replay/analysis/gpu_work.h"
#include "replay/analysis/range_names.h"

static void test_kinds_of_kernels(void)
{
    g_assert_cmpint(kernel_kind_of("_Z21ncclDevKernel_Generic.kd"), ==, WORK_communication);
    g_assert_cmpint(kernel_kind_of("void vllm::cross_device_reduce_1stage<half>"), ==,
                    WORK_communication);
    g_assert_cmpint(kernel_kind_of("__amd_rocclr_copyBufferAligned"), ==, WORK_copy);
    g_assert_cmpint(kernel_kind_of("__amd_rocclr_fillBufferAligned"), ==, WORK_compute);

    /* Another text at the same address is looked up again, and so is one after a new pattern. */
    char name[] = "rccl_halo_exchange";
    g_assert_cmpint(kernel_kind_of(name), ==, WORK_communication);
    name[0] = 'x';
    g_assert_cmpint(kernel_kind_of(name), ==, WORK_compute);
    collective_add_pattern("halo*change");
    g_assert_cmpint(kernel_kind_of(name), ==, WORK_communication);
}

static void test_numbers_in_ranges(void)
{
    static const char *const cases[][2] = {
        {"ProfilerStep#12", "ProfilerStep#N"},
        {"7 of 9: step_10.", "N of N: step_N."},
        {"layer3", "layerN"},
        {"conv2d", "conv2d"},
        {"aten::log10, seq = 5", "aten::log10, seq = N"},
        {"forward", "forward"},
    };
    char folded[EVENT_NAME_MAX + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(range_name_fold(cases[i][0], folded), ==, cases[i][1]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/names/kernels", test_kinds_of_kernels);
    g_test_add_func("/names/ranges", test_numbers_in_ranges);
    return g_test_run();
}
