#include "replay/analysis/summary/nesting.h"

#include <string.h>

void nesting_clear(struct nesting *nesting)
{
    g_free(nesting->calls);
}

/* The latest of the first `count` calls that shares its time with the category; or NULL. */
static struct open_call *innermost(const struct nesting *nesting, size_t count,
                                   const struct summary_category *category)
{
    while (category->nests && count-- > 0) {
        const struct summary_category *other = nesting->calls[count].category;
        if (other->nests && other->family == category->family)
            return &nesting->calls[count];
    }
    return NULL;
}

void nesting_enter(struct nesting *nesting, const struct event *start,
                   const struct summary_category *category)
{
    struct open_call *outer = innermost(nesting, nesting->count, category);
    if (outer)
        outer->self_ns += start->time - outer->resumed_ns;
    if (nesting->count == nesting->capacity) {
        nesting->capacity = MAX(8, 2 * nesting->capacity);
        nesting->calls = g_renew(struct open_call, nesting->calls, nesting->capacity);
    }
    nesting->calls[nesting->count++] =
        (struct open_call){category, start->lane, start->time, 0, start->time};
}

struct open_call nesting_leave(struct nesting *nesting, const struct event *end)
{
    size_t at = nesting->count;
    do
        g_assert(at > 0);
    while (nesting->calls[--at].lane != end->lane);

    struct open_call call = nesting->calls[at];
    const struct open_call *inner = innermost(nesting, nesting->count, call.category);
    if (!inner || inner == &nesting->calls[at]) {
        call.self_ns += end->time - call.resumed_ns;
        struct open_call *outer = innermost(nesting, at, call.category);
        if (outer)
            outer->resumed_ns = end->time;
    }
    if (at < --nesting->count)
        memmove(&nesting->calls[at], &nesting->calls[at + 1], (nesting->count - at) * sizeof call);
    return call;
}
