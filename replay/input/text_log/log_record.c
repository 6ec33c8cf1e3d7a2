/*
 * Names and arguments may hold anything, so a record is read from both ends. Each take_ function
 * moves one end of a span past what it has matched.
 */
#include "replay/input/text_log/log_record.h"

#include <glib.h>

enum {
    DEPENDENCIES = 5,
    TIMES_MAX = 3,
    /* HCC prints a duration in tenths of a microsecond. */
    TENTH_NS = 100,
};

static inline bool take(struct text_span *text, const char *word)
{
    size_t size = strlen(word);
    bool is_there = span_size(*text) >= size && memcmp(text->at, word, size) == 0;
    text->at += is_there ? size : 0;
    return is_there;
}

static inline bool take_last(struct text_span *text, const char *word)
{
    size_t size = strlen(word);
    bool is_there = span_size(*text) >= size && memcmp(text->end - size, word, size) == 0;
    text->end -= is_there ? size : 0;
    return is_there;
}

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static struct text_span trim(struct text_span text)
{
    while (text.at < text.end && is_blank(*text.at))
        text.at++;
    while (text.at < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static bool take_number(struct text_span *text, uint64_t *number)
{
    const char *first = text->at;
    uint64_t value = 0;
    for (; text->at < text->end && (unsigned)(*text->at - '0') < 10; text->at++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (unsigned)(*text->at - '0'), &value))
            return false;
    }
    *number = value;
    return text->at > first;
}

static inline bool take_field(struct text_span *text, const char *label, uint64_t *number)
{
    return take(text, label) && take_number(text, number);
}

static inline bool take_id(struct text_span *text, const char *label, int64_t *id)
{
    uint64_t number = 0;
    bool is_there = take_field(text, label, &number) && number <= INT64_MAX;
    *id = (int64_t)number;
    return is_there;
}

static bool take_last_field(struct text_span *text, const char *label, uint64_t *number)
{
    struct text_span digits = {text->end, text->end};
    while (digits.at > text->at && (unsigned)(digits.at[-1] - '0') < 10)
        digits.at--;
    text->end = digits.at;
    return take_number(&digits, number) && take_last(text, label);
}

static bool take_last_sizes(struct text_span *text, const char *label, uint64_t sizes[3])
{
    return take_last(text, "}") && take_last_field(text, ",", &sizes[2]) &&
           take_last_field(text, ",", &sizes[1]) && take_last_field(text, label, &sizes[0]);
}

static bool take_last_packet_id(struct text_span *text, struct log_record *entry)
{
    uint64_t number = 0;
    bool is_there = take_last_field(text, " id:", &number) && number < INT64_MAX;
    entry->number = (int64_t)number;
    return is_there;
}

static bool take_times(struct text_span *text, struct log_record *entry)
{
    return take_field(text, " start:", &entry->start) && take_field(text, " stop:", &entry->end);
}

static bool take_queue_and_agent(struct text_span *text, struct log_record *entry)
{
    return (entry->kind == LOG_COPY || take_id(text, " queue:", &entry->queue)) &&
           take_id(text, " agent:", &entry->agent) && take_field(text, " signal:", &entry->signal);
}

static bool is_word(struct text_span text, const char *word)
{
    return take(&text, word) && text.at == text.end;
}

/* A vendor's packet is a barrier that waits for one signal. */
static bool take_dependencies(struct text_span *text, struct log_record *entry)
{
    const char *first = text->at;
    char label[] = " dep1:";
    uint64_t signal;
    bool is_vendor = is_word(entry->type, "vendor");
    for (unsigned i = 0; i < (is_vendor ? 1 : DEPENDENCIES); i++, label[4]++) {
        if (!take_field(text, is_vendor ? " dep:" : label, &signal))
            return false;
    }
    entry->args = (struct text_span){first + 1, text->at};
    return true;
}

static bool parse_dispatch(struct text_span text, struct log_record *entry)
{
    bool is_enqueue = text.end[-1] == '}';
    entry->kind = is_enqueue ? LOG_KERNEL_ENQUEUE : LOG_KERNEL;
    if (!take_queue_and_agent(&text, entry) || !take(&text, " name:'"))
        return false;
    bool has_tail;
    if (is_enqueue) {
        has_tail = take_last_sizes(&text, " grid:{", entry->grid) &&
                   take_last_sizes(&text, " workgroup:{", entry->workgroup) &&
                   take_last_packet_id(&text, entry) &&
                   take_last_field(&text, "' tick:", &entry->start);
        entry->end = entry->start;
        entry->kernel = text;
    } else {
        has_tail = take_last_packet_id(&text, entry) &&
                   take_last_field(&text, " stop:", &entry->end) &&
                   take_last_field(&text, "' start:", &entry->start);
        entry->name = text;
    }
    return has_tail;
}

static bool parse_barrier(struct text_span text, struct log_record *entry)
{
    entry->kind = LOG_BARRIER;
    if (!take_queue_and_agent(&text, entry) || !take_last_packet_id(&text, entry))
        return false;
    struct text_span rest = text;
    if (take_times(&rest, entry))
        return take_dependencies(&rest, entry) && rest.at == rest.end;
    entry->kind = LOG_BARRIER_ENQUEUE;
    bool is_whole = take_dependencies(&text, entry) && take_field(&text, " tick:", &entry->start);
    entry->end = entry->start;
    return is_whole && text.at == text.end;
}

static bool parse_copy(struct text_span text, struct log_record *entry)
{
    entry->kind = LOG_COPY;
    return take_queue_and_agent(&text, entry) && take_times(&text, entry) &&
           take_dependencies(&text, entry) && text.at == text.end;
}

/* "(ARGS)", "[KERNEL]", both or neither. */
static bool parse_brackets(struct text_span text, struct log_record *entry)
{
    if (take(&text, "(")) {
        if (take_last(&text, ")")) {
            entry->args = text;
            return true;
        }
        const char *close = memmem(text.at, span_size(text), ") [", 3);
        if (!close)
            return false;
        entry->args = (struct text_span){text.at, close};
        text.at = close + 2;
    }
    if (text.at == text.end)
        return true;
    bool is_kernel = take(&text, "[") && take_last(&text, "]");
    entry->kernel = text;
    return is_kernel;
}

static bool take_last_interval(struct text_span *text, struct log_record *entry)
{
    uint64_t duration;
    return take_last_field(text, " +", &duration) && take_last_field(text, " @", &entry->start) &&
           !__builtin_add_overflow(entry->start, duration, &entry->end);
}

static bool parse_call(struct text_span text, struct log_record *entry)
{
    if (!take_last_interval(&text, entry))
        return false;
    const char *end = text.end;
    while (text.end > text.at && (g_ascii_isalnum(text.end[-1]) || text.end[-1] == '-'))
        text.end--;
    entry->result = (struct text_span){text.end, end};
    return text.end < end && take_last(&text, " ret=") && parse_brackets(trim(text), entry);
}

/* A range that is cut after its start would look like a mark, but for the line break. */
static bool parse_marker(struct text_span text, struct log_record *entry, bool is_ended)
{
    entry->name = text;
    entry->kind = LOG_RANGE;
    if (take_last_interval(&entry->name, entry))
        return true;
    entry->name = text;
    entry->kind = LOG_MARK;
    bool is_mark = take_last_field(&entry->name, " @", &entry->start);
    entry->end = entry->start;
    return is_mark && is_ended;
}

static bool take_thread(struct text_span *text, struct log_record *entry)
{
    return take_id(text, " pid:", &entry->pid) && entry->pid <= INT32_MAX &&
           take_id(text, " tid:", &entry->tid) && take(text, " ");
}

static bool parse_rtg(struct text_span text, struct log_record *entry, bool is_ended)
{
    if (take(&text, "RTX:"))
        return take_thread(&text, entry) && parse_marker(text, entry, is_ended);
    bool is_hip = take(&text, "HIP:");
    if ((!is_hip && !take(&text, "HSA:")) || !take_thread(&text, entry))
        return false;
    struct text_span word = {text.at, text.at};
    while (word.end < text.end && (g_ascii_isalnum(*word.end) || *word.end == '_'))
        word.end++;
    text.at = word.end;
    entry->name = entry->type = word;
    if (!is_hip && is_word(word, "dispatch"))
        return parse_dispatch(text, entry);
    if (!is_hip && (is_word(word, "barrier") || is_word(word, "vendor")))
        return parse_barrier(text, entry);
    if (!is_hip && is_word(word, "copy"))
        return parse_copy(text, entry);
    entry->kind = is_hip ? LOG_HIP_CALL : LOG_HSA_CALL;
    return word.at < word.end && parse_call(text, entry);
}

/* Takes a column and its semicolon. */
static bool take_column(struct text_span *text, struct text_span *column)
{
    const char *end = memchr(text->at, ';', span_size(*text));
    if (!end)
        return false;
    *column = trim((struct text_span){text->at, end});
    text->at = end + 1;
    return true;
}

/* Takes "NAME; D.D us;". A name may hold semicolons. */
static bool take_name_and_tenths(struct text_span *text, struct log_record *entry, uint64_t *tenths)
{
    struct text_span head = *text;
    while (head.end > head.at && !take_last(&head, " us;"))
        head.end--;
    const char *last = memrchr(head.at, ';', span_size(head));
    if (!last)
        return false;
    text->at = head.end + strlen(" us;");
    entry->name = trim((struct text_span){head.at, last});
    struct text_span number = trim((struct text_span){last + 1, head.end});
    uint64_t whole;
    uint64_t tenth;
    if (!take_number(&number, &whole) || !(take(&number, ".") || take(&number, ",")) ||
        span_size(number) != 1 || !take_number(&number, &tenth))
        return false;
    *tenths = whole * 10 + tenth;
    return true;
}

static bool take_signed_id(struct text_span *text, const char *label, int64_t *id)
{
    return take(text, label) && (take(text, "-1") || take_id(text, "", id));
}

/* What follows the last semicolon. */
static bool parse_hcc_tail(struct text_span text, struct log_record *entry)
{
    entry->args = text = trim(text);
    if (text.at == text.end)
        return true;
    if (!take(&text, "deps=#"))
        return false;
    while (text.at < text.end && strchr("#0123456789.,- ", *text.at))
        text.at++;
    return text.at == text.end;
}

/* The columns after the duration, each of which may be left out. */
static bool parse_hcc_columns(struct text_span text, struct log_record *entry, bool is_ended)
{
    unsigned times = 0;
    bool has_id = false;
    bool has_rate = false;
    for (struct text_span column; take_column(&text, &column);) {
        uint64_t number = 0;
        bool is_number = take_number(&column, &number);
        if (is_number && column.at == column.end && !has_id && times++ < TIMES_MAX) {
            /* With three, the first is the time of the enqueue. */
            entry->start = entry->end;
            entry->end = number;
        } else if (is_number && is_word(column, " bytes")) {
            entry->size = number;
        } else if (!is_number && !has_id && take_signed_id(&column, "#", &entry->agent)) {
            has_id = take_signed_id(&column, ".", &entry->queue) &&
                     take_id(&column, ".", &entry->number) && column.at == column.end;
            if (!has_id)
                return false;
        } else if (take_last(&column, " GB/s")) {
            has_rate = true;
        } else if (!take_last(&column, " MB")) {
            return false;
        }
    }
    bool is_whole = is_ended || (entry->kind == LOG_COPY ? has_rate : has_id);
    return is_whole && times != 1 && entry->agent <= INT32_MAX && parse_hcc_tail(text, entry);
}

static bool parse_hcc(struct text_span text, struct log_record *entry, bool is_ended)
{
    uint64_t tenths;
    entry->is_hcc = true;
    if (!take_column(&text, &entry->type) || !take_name_and_tenths(&text, entry, &tenths))
        return false;
    entry->kind = is_word(entry->type, "kernel")    ? LOG_KERNEL
                  : is_word(entry->type, "barrier") ? LOG_BARRIER
                                                    : LOG_COPY;
    if (!parse_hcc_columns(text, entry, is_ended))
        return false;
    /* The printed duration confirms the times, and that they are the right two of the three. */
    uint64_t measured = (entry->end - entry->start) / TENTH_NS;
    return !entry->start || entry->end < entry->start || tenths - measured <= 1;
}

bool log_record_parse(struct log_record *entry, const struct log_line *line)
{
    *entry = (struct log_record){.pid = -1, .tid = -1, .queue = -1, .agent = -1, .number = -1};
    struct text_span text = trim((struct text_span){line->text, line->text + line->size});
    /* Only the line break shows that a last number is whole. */
    if (text.at == text.end || (!line->is_ended && g_ascii_isdigit(line->text[line->size - 1])))
        return false;
    bool is_sound = take(&text, "profile:") ? parse_hcc(text, entry, line->is_ended)
                                            : parse_rtg(text, entry, line->is_ended);
    return is_sound && entry->start <= INT64_MAX && entry->end <= INT64_MAX;
}
