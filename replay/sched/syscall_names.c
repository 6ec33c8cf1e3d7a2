#include "replay/sched/syscall_names.h"

#include <glib.h>
#include <seccomp.h>
#include <stdlib.h>

/* clang-format off */
static const char *const calls_on_files[] = {
    "read", "readv", "pread64", "preadv", "preadv2", "readahead", "getdents64",
    "write", "writev", "pwrite64", "pwritev", "pwritev2", "fallocate", "ftruncate",
    "fsync", "fdatasync", "sync_file_range", "fadvise64", "fstat", "flock", "fcntl", "ioctl",
    "accept", "accept4", "connect", "recvfrom", "recvmsg", "recvmmsg", "sendto", "sendmsg",
    "sendmmsg", NULL,
};
/* clang-format on */
static const char *const calls_that_close[] = {"close",  "close_range", "dup2", "dup3",
                                               "execve", "execveat",    NULL};

uint32_t syscall_architecture(const char *machine)
{
    uint32_t architecture = seccomp_arch_resolve_name(machine);
    return architecture ? architecture : UINT32_MAX;
}

const struct syscall_info *syscall_lookup(struct syscall_table *table, int64_t number)
{
    static const struct syscall_info unnamed = {.name = SYSCALL_UNNAMED};
    if (number < 0 || number >= SYSCALL_NUMBERS_MAX)
        return &unnamed;
    struct syscall_info *info = &table->calls[number];
    if (!info->name) {
        char *name = seccomp_syscall_resolve_num_arch(table->architecture, (int)number);
        info->name = name ? g_intern_string(name) : unnamed.name;
        info->takes_file = g_strv_contains(calls_on_files, info->name);
        info->replaces_file = g_strv_contains(calls_that_close, info->name);
        free(name);
    }
    return info;
}
