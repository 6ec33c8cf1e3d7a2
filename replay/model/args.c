#include "replay/model/args.h"

#include <stdbool.h>
#include <string.h>

static const char *end_of_value(const char *at)
{
    bool is_quoted = false;
    for (int depth = 0; *at && (*at != ',' || depth > 0 || is_quoted); at++) {
        if (is_quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (strchr("[{(", *at) != NULL) - (strchr("]})", *at) != NULL);
    }
    return at;
}

const char *args_find(const char *args, const char *name, size_t *size)
{
    size_t length = strlen(name);
    for (const char *at = args; (at = strstr(at, name)); at++) {
        bool starts_argument = at == args || (at - args >= 2 && at[-2] == ',' && at[-1] == ' ');
        if (starts_argument && at[length] == '=') {
            const char *value = at + length + 1;
            *size = (size_t)(end_of_value(value) - value);
            return value;
        }
    }
    return NULL;
}
