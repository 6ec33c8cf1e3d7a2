/*
 * A binary min-heap in a growing array. HEAP_DEFINE() writes it out for one type of item, so that
 * the compiler inlines the comparison:
 *
 *     static bool is_earlier(const struct timer *a, const struct timer *b) { ... }
 *     HEAP_DEFINE(timer_heap, struct timer, is_earlier)
 *
 *     struct timer_heap heap = {0};
 *     timer_heap_push(&heap, &timer);
 *     heap.items[0].time_ns += period_ns;   (the first item is the least)
 *     timer_heap_sift_down(&heap);          (after the first item has changed)
 *     timer_heap_pop(&heap);                (removes the first item)
 *     g_free(heap.items);
 *
 * The heap is not stable: if the order of equal items matters, the comparison must break the tie.
 */
#ifndef ROCM_LTTNG_BASE_HEAP_H
#define ROCM_LTTNG_BASE_HEAP_H

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression) */
#define HEAP_DEFINE(name, type, is_less)                                                          \
    struct name {                                                                                 \
        type *items; /* Owned. */                                                                 \
        size_t count, capacity;                                                                   \
    };                                                                                            \
                                                                                                  \
    G_GNUC_UNUSED static inline void name##_push(struct name *heap, type const *item)             \
    {                                                                                             \
        if (G_UNLIKELY(heap->count == heap->capacity)) {                                          \
            heap->capacity = MAX(16, 2 * heap->capacity);                                         \
            heap->items = g_renew(type, heap->items, heap->capacity);                             \
        }                                                                                         \
        size_t at = heap->count++;                                                                \
        for (; at > 0 && is_less(item, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)            \
            heap->items[at] = heap->items[(at - 1) / 2];                                          \
        heap->items[at] = *item;                                                                  \
    }                                                                                             \
                                                                                                  \
    /* Replaces the first item with one that is not in the heap. */                               \
    static inline void name##_replace(struct name *heap, type const *item)                        \
    {                                                                                             \
        size_t at = 0;                                                                            \
        for (size_t child = 1; child < heap->count; child = 2 * at + 1) {                         \
            if (child + 1 < heap->count && is_less(&heap->items[child + 1], &heap->items[child])) \
                child++;                                                                          \
            if (!is_less(&heap->items[child], item))                                              \
                break;                                                                            \
            heap->items[at] = heap->items[child];                                                 \
            at = child;                                                                           \
        }                                                                                         \
        heap->items[at] = *item;                                                                  \
    }                                                                                             \
                                                                                                  \
    G_GNUC_UNUSED static inline void name##_sift_down(struct name *heap)                          \
    {                                                                                             \
        if (heap->count > 1) {                                                                    \
            type first = heap->items[0];                                                          \
            name##_replace(heap, &first);                                                         \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    G_GNUC_UNUSED static inline void name##_pop(struct name *heap)                                \
    {                                                                                             \
        if (--heap->count > 0)                                                                    \
            name##_replace(heap, &heap->items[heap->count]);                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
