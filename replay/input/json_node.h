/* One small JSON value in memory, such as a record of a large file, and ways to read it. */
#ifndef ROCM_LTTNG_INPUT_JSON_NODE_H
#define ROCM_LTTNG_INPUT_JSON_NODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum json_node_kind {
    JSON_NODE_LITERAL, /* true, false or null. */
    JSON_NODE_NUMBER,
    JSON_NODE_STRING,
    JSON_NODE_ARRAY,
    JSON_NODE_OBJECT,
};

/* A container's descendants follow it in memory. Both texts end in a NUL, and may hold more. */
struct json_node {
    const char *key;  /* Empty, unless it is a member of an object. */
    const char *text; /* A number as it was written, a string decoded; empty for a container. */
    uint32_t key_size, size;
    uint32_t nodes; /* Itself and its descendants. */
    enum json_node_kind kind;
};

/* Every function and macro below takes NULL for a value that is missing. */

#define JSON_NODE_FOR_EACH(child, parent)                                \
    for (const struct json_node *child = (parent) ? (parent) + 1 : NULL; \
         (child) && (child) < (parent) + (parent)->nodes; (child) += (child)->nodes)

static inline bool json_node_has_key(const struct json_node *node, const char *key)
{
    return node->key_size == strlen(key) && memcmp(node->key, key, strlen(key)) == 0;
}

static inline const struct json_node *json_node_get(const struct json_node *object, const char *key)
{
    JSON_NODE_FOR_EACH(member, object)
    {
        if (json_node_has_key(member, key))
            return member;
    }
    return NULL;
}

/* The text of a member, or "". */
static inline const char *json_node_text(const struct json_node *object, const char *key)
{
    const struct json_node *member = json_node_get(object, key);
    return member ? member->text : "";
}

/*
 * A number, or a string that holds one, times 10 to the power `decimals` and rounded to the nearest
 * integer. It never passes through a double. "0x" starts 64 bits in hexadecimal.
 */
int64_t json_node_scaled(const struct json_node *node, int decimals, int64_t otherwise);

static inline int64_t json_node_number(const struct json_node *object, const char *key,
                                       int64_t otherwise)
{
    return json_node_scaled(json_node_get(object, key), 0, otherwise);
}

/* A member that counts something. It is 0 if it is missing or negative. */
static inline uint64_t json_node_count(const struct json_node *object, const char *key)
{
    int64_t count = json_node_number(object, key, 0);
    return (uint64_t)MAX(count, 0);
}

/* Reads [X, Y, Z] or {"x": X, "y": Y, "z": Z}. What is missing is 0. */
void json_node_triple(const struct json_node *node, uint64_t triple[3]);

/* Appends a scalar's text as it is, or a container as JSON. */
void json_node_append(GString *out, const struct json_node *node);

#endif
