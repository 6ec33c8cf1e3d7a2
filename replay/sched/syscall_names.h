/* The names of system calls, for sources that give only their numbers. */
#ifndef ROCM_LTTNG_SCHED_SYSCALL_NAMES_H
#define ROCM_LTTNG_SCHED_SYSCALL_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SYSCALL_NUMBERS_MAX = 1024
};

#define SYSCALL_UNNAMED "an unnamed system call"

struct syscall_info {
    const char *name;   /* It lasts until the process ends. */
    bool takes_file;    /* Its first argument is the descriptor that it may wait for. */
    bool replaces_file; /* After it, a descriptor may name another file. */
};

/* A cache for one architecture. Set that, and zero the rest. */
struct syscall_table {
    uint32_t architecture; /* From syscall_architecture(); 0 is this machine's. */
    struct syscall_info calls[SYSCALL_NUMBERS_MAX];
};

/* Takes the name that `uname -m` prints. No call of an unknown architecture has a name. */
uint32_t syscall_architecture(const char *machine);

const struct syscall_info *syscall_lookup(struct syscall_table *table, int64_t number);

#endif
