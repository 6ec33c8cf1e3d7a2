/* Demangles and shortens the names of kernels. Free the results with g_free(). */
#ifndef ROCM_LTTNG_MODEL_KERNEL_NAMES_H
#define ROCM_LTTNG_MODEL_KERNEL_NAMES_H

/* Demangled, if it is mangled, and without the ".kd" of a kernel descriptor. */
char *kernel_name_whole(const char *name);

/* The same without the return type, the parameters and the namespaces. */
char *kernel_name_brief(const char *name);

#endif
