#include "replay/cli/output_option.h"

#include "replay/base/print.h"
#include "replay/cli/path_hints.h"

bool path_is_stdout(const char *path)
{
    return g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

int one_file_check(const struct one_file *kind, const char *path, enum output_format format,
                   const char *const *inputs, struct error *error)
{
    if (!path) {
        const char *likely_output = path_of_likely_output(inputs);
        if (likely_output)
            error_hint(error, "did you mean -o %s?", likely_output);
        else
            error_hint(error, "add -o run%s, or -o - for standard output", kind->suffix);
        return fail(error, "%s needs --output", kind->command);
    }
    if (format != OUTPUT_TEXT && path_is_stdout(path)) {
        error_hint(error, "name a file with -o, or leave out --json and --format");
        return fail(error, "the %s and the report on it cannot both go to standard output",
                    kind->content);
    }
    static const char *const suffixes[] = {".csv", ".html", ".json", ".pdf", ".gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (g_str_has_suffix(path, suffixes[i]) && !g_str_equal(suffixes[i], kind->suffix))
            print_warning("%s gets the %s, whatever its name and --format", path, kind->content);
    }
    return 0;
}

char *default_output_folder(const char *const *inputs, const char *suffix)
{
    g_autofree char *whole = g_canonicalize_filename(inputs[0], NULL);
    g_autofree char *name = inputs[1] ? g_strdup("rocm") : g_path_get_basename(whole);
    char *extension = strrchr(name, '.');
    if (extension && extension != name)
        *extension = '\0';
    return g_strconcat(*name == '/' ? "rocm" : name, suffix, NULL);
}
