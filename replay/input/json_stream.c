#include "replay/input/json_stream.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "replay/input/byte_stream.h"

enum {
    /* The limits of one wanted value. A larger one is rejected. */
    JSON_VALUE_BYTES_MAX = 4 << 20,
    JSON_VALUE_NODES_MAX = 128 << 10,
    JSON_DEPTH_MAX = 128,
    PATH_SIZE = 512,
};

/* A container that is open, and lies on the way to a wanted value. */
struct json_level {
    size_t path_size;
    bool is_array;
    const struct json_route *route; /* Of an array's elements, once the first has been routed. */
};

struct json_stream {
    const struct json_request *request;
    yajl_handle parser; /* Owned. NULL after a syntax error, until parsing resumes. */
    int status;         /* Of the last handler. */
    bool has_failed, is_abandoned;
    size_t resume_matched; /* How much of the start of a record has been seen after an error. */
    uint64_t offset, records;
    size_t token_bytes; /* Fed since the parser last found a token. */

    struct json_level levels[JSON_DEPTH_MAX];
    unsigned depth;
    char path[PATH_SIZE];
    size_t path_size;
    unsigned skipped_depth; /* Containers that are open within an unwanted value. */

    /* The wanted value that is being collected. */
    const struct json_route *route;
    struct json_node *open[JSON_DEPTH_MAX];
    unsigned open_count;
    const char *key;
    size_t key_size, node_count, text_size;
    bool is_too_large;
    struct json_node nodes[JSON_VALUE_NODES_MAX];
    char text[JSON_VALUE_BYTES_MAX];
};

enum path_match {
    PATH_DIFFERS,
    PATH_LEADS_TO,
    PATH_EQUALS,
};

static enum path_match match_path(const char *pattern, const char *path)
{
    while (*path) {
        if (*pattern == '*')
            path += strcspn(path, "/");
        else if (*pattern != *path++)
            return PATH_DIFFERS;
        pattern++;
    }
    return !*pattern ? PATH_EQUALS : *pattern == '/' ? PATH_LEADS_TO : PATH_DIFFERS;
}

static void set_last_key(struct json_stream *stream, const char *key, size_t size)
{
    size_t at = stream->levels[stream->depth - 1].path_size;
    stream->path_size = at + (size_t)g_snprintf(stream->path + at, PATH_SIZE - at, "/%.*s",
                                                (int)MIN(size, 64), key);
    stream->path_size = MIN(stream->path_size, PATH_SIZE - 1);
}

/* At the start of a value: sets `route` if it is wanted, and says whether it holds one that is. */
static bool choose_route(struct json_stream *stream)
{
    struct json_level *level = stream->depth ? &stream->levels[stream->depth - 1] : NULL;
    if (level && level->route) {
        stream->route = level->route;
        return false;
    }
    if (level && level->is_array)
        set_last_key(stream, "#", 1);
    bool leads_to_one = false;
    for (const struct json_route *route = stream->request->routes;
         route->path && !stream->route && !stream->status; route++) {
        enum path_match match = match_path(route->path, stream->path);
        leads_to_one |= match == PATH_LEADS_TO;
        if (match == PATH_EQUALS && route->is_notice)
            stream->status = route->handler(stream->request->context, NULL, stream->path);
        else if (match == PATH_EQUALS)
            stream->route = route;
    }
    if (level && level->is_array)
        level->route = stream->route;
    return leads_to_one;
}

static inline const char *keep_text(struct json_stream *stream, const char *text, size_t *size)
{
    if (G_UNLIKELY(*size >= JSON_VALUE_BYTES_MAX - stream->text_size)) {
        stream->is_too_large = true;
        *size = 0;
        return "";
    }
    char *copy = memcpy(stream->text + stream->text_size, text, *size);
    copy[*size] = '\0';
    stream->text_size += *size + 1;
    return copy;
}

static void forget_value(struct json_stream *stream)
{
    stream->route = NULL;
    stream->key = "";
    stream->key_size = stream->node_count = stream->text_size = stream->open_count = 0;
    stream->is_too_large = false;
}

static void reject_value(struct json_stream *stream)
{
    const struct json_request *request = stream->request;
    if (request->stats)
        read_stats_reject(request->stats, request->table, REJECTED_bad_json,
                          (int64_t)stream->records + 1);
}

static int deliver(struct json_stream *stream)
{
    if (stream->is_too_large)
        reject_value(stream);
    else
        stream->status =
            stream->route->handler(stream->request->context, stream->nodes, stream->path);
    stream->records += stream->depth && stream->levels[stream->depth - 1].is_array;
    forget_value(stream);
    return !stream->status;
}

/* These callbacks of yajl return 0 to stop it. */

static inline int on_value(struct json_stream *stream, enum json_node_kind kind, const char *text,
                           size_t size)
{
    bool is_container = kind >= JSON_NODE_ARRAY;
    stream->token_bytes = 0;
    if (is_container &&
        stream->depth + stream->skipped_depth + stream->open_count == JSON_DEPTH_MAX)
        return 0;
    if (G_UNLIKELY(!stream->route)) {
        bool enters = !stream->skipped_depth && choose_route(stream) && is_container;
        if (stream->status)
            return 0;
        if (!stream->route) {
            if (enters)
                stream->levels[stream->depth++] =
                    (struct json_level){stream->path_size, kind == JSON_NODE_ARRAY, NULL};
            else
                stream->skipped_depth += is_container;
            return 1;
        }
    }
    /* Past the limit, the last node is written over and over. */
    struct json_node *node = &stream->nodes[stream->node_count];
    if (stream->node_count < JSON_VALUE_NODES_MAX - 1)
        stream->node_count++;
    else
        stream->is_too_large = true;
    text = is_container ? "" : keep_text(stream, text, &size);
    *node =
        (struct json_node){stream->key, text, (uint32_t)stream->key_size, (uint32_t)size, 1, kind};
    stream->key = "";
    stream->key_size = 0;
    if (is_container)
        stream->open[stream->open_count++] = node;
    return stream->open_count ? 1 : deliver(stream);
}

static int on_key(void *context, const unsigned char *key, size_t size)
{
    struct json_stream *stream = context;
    if (stream->route) {
        stream->key = keep_text(stream, (const char *)key, &size);
        stream->key_size = size;
    } else if (!stream->skipped_depth) {
        set_last_key(stream, (const char *)key, size);
    }
    return 1;
}

static int on_end(void *context)
{
    struct json_stream *stream = context;
    if (stream->route) {
        struct json_node *node = stream->open[--stream->open_count];
        node->nodes = (uint32_t)(stream->nodes + stream->node_count - node);
        return stream->open_count ? 1 : deliver(stream);
    }
    if (stream->skipped_depth)
        stream->skipped_depth--;
    else
        stream->depth--;
    return 1;
}

static int on_null(void *stream)
{
    return on_value(stream, JSON_NODE_LITERAL, "null", strlen("null"));
}

static int on_boolean(void *stream, int value)
{
    const char *text = value ? "true" : "false";
    return on_value(stream, JSON_NODE_LITERAL, text, strlen(text));
}

static int on_number(void *stream, const char *text, size_t size)
{
    return on_value(stream, JSON_NODE_NUMBER, text, size);
}

static int on_string(void *stream, const unsigned char *text, size_t size)
{
    return on_value(stream, JSON_NODE_STRING, (const char *)text, size);
}

static int on_object(void *stream)
{
    return on_value(stream, JSON_NODE_OBJECT, "", 0);
}

static int on_array(void *stream)
{
    return on_value(stream, JSON_NODE_ARRAY, "", 0);
}

static void start_parser(struct json_stream *stream)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_end,    on_array,   on_end};
    forget_value(stream);
    stream->depth = stream->skipped_depth = 0;
    stream->path_size = stream->token_bytes = stream->resume_matched = 0;
    *stream->path = '\0';
    stream->parser = yajl_alloc(&callbacks, NULL, stream);
    /* Invalid UTF-8 is escaped later, like that of any other input. */
    yajl_config(stream->parser, yajl_dont_validate_strings, 1);
}

/* Only the first error of a file is described. Each is counted if it costs a record. */
static void stop_parser(struct json_stream *stream, const char *problem, uint64_t offset)
{
    const struct json_request *request = stream->request;
    if (request->stats && !stream->has_failed)
        read_stats_fault(request->stats, "%s, at byte %" PRIu64, problem, offset);
    if (stream->route)
        reject_value(stream);
    stream->records++;
    stream->has_failed = true;
    stream->is_abandoned = !request->resume_key;
    g_clear_pointer(&stream->parser, yajl_free);
}

/* Looks for a brace, white space and the quoted key. Returns how many bytes it has used. */
static size_t resume(struct json_stream *stream, const char *bytes, size_t size)
{
    const struct json_request *request = stream->request;
    g_autofree char *start = g_strdup_printf("{\"%s\"", request->resume_key);
    size_t used = 0;
    for (; used < size && start[stream->resume_matched]; used++) {
        if (bytes[used] == start[stream->resume_matched])
            stream->resume_matched++;
        else if (stream->resume_matched != 1 || !g_ascii_isspace(bytes[used]))
            stream->resume_matched = bytes[used] == '{';
    }
    if (!start[stream->resume_matched]) {
        g_autofree char *opening = g_strconcat(request->resume_prefix, start, NULL);
        start_parser(stream);
        yajl_parse(stream->parser, (const unsigned char *)opening, strlen(opening));
    }
    return used;
}

static bool is_over(const struct json_stream *stream)
{
    uint64_t bytes_max = stream->request->bytes_max;
    return stream->status || stream->is_abandoned || (bytes_max && stream->offset >= bytes_max);
}

static void feed(struct json_stream *stream, const char *bytes, size_t size)
{
    while (size > 0 && !is_over(stream)) {
        size_t used = size;
        /* yajl holds a whole token in memory, however long it is. */
        stream->token_bytes += size;
        if (!stream->parser) {
            used = resume(stream, bytes, size);
        } else if (yajl_parse(stream->parser, (const unsigned char *)bytes, size) !=
                       yajl_status_ok &&
                   !stream->status) {
            used = MIN(yajl_get_bytes_consumed(stream->parser), size);
            stop_parser(stream, "its JSON is invalid or nested too deeply", stream->offset + used);
        } else if (stream->token_bytes > JSON_VALUE_BYTES_MAX) {
            stop_parser(stream, "its JSON has a text of more than 4 MiB", stream->offset);
        }
        stream->offset += used;
        bytes += used;
        size -= used;
    }
}

static struct json_stream *create_stream(const struct json_request *request)
{
    /* The two large arrays are not cleared, so they take memory only as far as they are used. */
    struct json_stream *stream = g_malloc(sizeof *stream);
    memset(stream, 0, offsetof(struct json_stream, nodes));
    stream->request = request;
    start_parser(stream);
    return stream;
}

static int finish(struct json_stream *stream, bool is_at_end)
{
    /* yajl_complete_parse() would deliver a number that is cut short, so it is not called. */
    bool is_open = stream->depth || stream->skipped_depth || stream->route;
    if (is_at_end && stream->parser && !is_over(stream) && is_open)
        stop_parser(stream, "it is cut short", stream->offset);
    int status = stream->status;
    g_clear_pointer(&stream->parser, yajl_free);
    g_free(stream);
    return status;
}

int json_stream_bytes(const struct json_request *request, const char *bytes, size_t size)
{
    struct json_stream *stream = create_stream(request);
    feed(stream, bytes, size);
    return finish(stream, true);
}

int json_stream_file(const struct json_request *request, const char *path,
                     struct progress *progress, struct error *error)
{
    struct json_stream *stream = create_stream(request);
    struct byte_stream file;
    struct error fault = {0};
    const char *bytes;
    size_t size;
    int status = byte_stream_open(&file, path, progress, &fault);
    while (status >= 0 && !is_over(stream) &&
           (status = byte_stream_next(&file, &bytes, &size, &fault)) > 0)
        feed(stream, bytes, size);
    byte_stream_close(&file);
    if (file.is_damaged && request->stats)
        read_stats_fault(request->stats, "%s", fault.causes[0]);
    bool has_failed = status < 0 && !file.is_damaged;
    status = finish(stream, !has_failed);
    if (has_failed)
        *error = fault;
    return has_failed ? -1 : status;
}
