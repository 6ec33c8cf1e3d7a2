#include "replay/analysis/ranks/operation.h"

#include <glib.h>

enum operation operation_named(const char *name)
{
    /* The first word that the name contains decides. */
    static const struct {
        const char *word;
        enum operation operation;
    } words[] = {
        {"allreduce", OPERATION_all_reduce},
        {"crossdevicereduce", OPERATION_all_reduce},
        {"allgather", OPERATION_all_gather},
        {"reducescatter", OPERATION_reduce_scatter},
        {"alltoall", OPERATION_all_to_all},
        {"barrier", OPERATION_barrier},
        {"send", OPERATION_send},
        {"recv", OPERATION_receive},
        {"broadcast", OPERATION_rooted},
        {"bcast", OPERATION_rooted},
        {"reduce", OPERATION_rooted},
        {"gather", OPERATION_rooted},
        {"scatter", OPERATION_rooted},
    };
    char letters[128];
    size_t size = 0;
    for (; *name && size + 1 < sizeof letters; name++) {
        if (g_ascii_isalpha(*name))
            letters[size++] = g_ascii_tolower(*name);
    }
    letters[size] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strstr(letters, words[i].word))
            return words[i].operation;
    }
    return OPERATION_unknown;
}

enum operation operation_of_kernel(const char *name)
{
    /* In a kernel of another library, a word such as "reduce" does not imply a root. */
    enum operation operation = operation_named(name);
    return operation_is_barrier(operation) || strstr(name, "ccl") ? operation : OPERATION_unknown;
}

const char *operation_key(enum operation operation)
{
    static const char *const keys[] = {NULL,         "all_reduce", "all_gather", "reduce_scatter",
                                       "all_to_all", "barrier",    "send_recv",  "send_recv",
                                       NULL};
    return keys[operation];
}

double operation_bus_factor(enum operation operation, unsigned group_size)
{
    if (!operation_is_barrier(operation))
        return 1;
    return (operation == OPERATION_all_reduce ? 2.0 : 1.0) * (group_size - 1) / group_size;
}
