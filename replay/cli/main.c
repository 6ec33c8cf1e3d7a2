#include <babeltrace2/babeltrace.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "replay/base/print.h"
#include "replay/base/progress_display.h"
#include "replay/base/suggest.h"
#include "replay/cli/commands.h"

/* clang-format off */
static const struct command *const commands[] = {
#ifndef WITHOUT_LTTNG
    &record_command, &replay_command, &view_command,
#endif
    &summary_command, &idle_command, &ranks_command, &diff_command, &report_command,
    &query_command, &export_command, &info_command, &verify_command,
#ifndef WITHOUT_LTTNG
    &channels_command, &prime_command,
#endif
};
/* clang-format on */

/* A build without LTTng lacks these commands. */
static const char *const lttng_commands[] = {"record", "replay", "view", "channels", "prime", NULL};

static void print_usage(FILE *stream)
{
    fputs("Usage: rocm-lttng COMMAND [OPTION]... ARGUMENT...\n\n"
          "Turn the output of ROCm's profilers into LTTng traces, and say why GPUs were "
          "idle.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nSee rocm-lttng COMMAND --help for more, and rocm-lttng --version for the version.\n",
          stream);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(name, commands[i]->name))
            return commands[i];
    }
    return NULL;
}

static enum exit_status refuse_command(const char *word, struct error *error)
{
    if (g_strv_contains(lttng_commands, word)) {
        error_add(error, "%s needs LTTng 2.13 or later, and this program was built without it",
                  word);
        error_hint(error, "the self-contained archive brings its own LTTng; the analyses and "
                          "export work without");
        return EXIT_FAILED;
    }
    const char *names[G_N_ELEMENTS(commands) + 2] = {"--help", "--version"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i + 2] = commands[i]->name;
    const char *near = suggest_word(word, names, G_N_ELEMENTS(names));
    if (g_file_test(word, G_FILE_TEST_EXISTS))
        error_hint(error, "put a command before that file: \"replay\" makes a trace of it");
    else if (near)
        error_hint(error, "did you mean %s?", near);
    else if (*word == '-')
        error_hint(error, "the command comes first, and then its options; see rocm-lttng --help");
    else
        error_hint(error, "see rocm-lttng --help");
    error_add(error, "there is no command \"%s\"", word);
    return EXIT_USAGE;
}

static enum exit_status dispatch(int argc, char **argv, struct error *error)
{
    const char *word = argc > 1 ? argv[1] : NULL;
    if (!word) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help")) {
        const struct command *topic = argc > 2 ? find_command(argv[2]) : NULL;
        if (topic)
            return command_run(topic, 2, (char *[]){argv[2], "--help", NULL}, error);
        print_usage(stdout);
        return EXIT_COMPLETE;
    }
    if (g_str_equal(word, "--version") || g_str_equal(word, "-V")) {
        puts("rocm-lttng " ROCM_LTTNG_VERSION);
        return EXIT_COMPLETE;
    }
    const struct command *command = find_command(word);
    return command ? command_run(command, argc - 1, argv + 1, error) : refuse_command(word, error);
}

/* Our other threads block SIGPIPE, so a write of theirs to a closed pipe only fails. */
static void end_if_unread(void)
{
    struct pollfd out = {.fd = STDOUT_FILENO};
    if (ferror(stdout) && poll(&out, 1, 0) > 0)
        raise(SIGPIPE);
}

/* A file that took the number of a closed standard stream would get our messages written to it. */
static void occupy_standard_streams(void)
{
    int file;
    while ((file = open("/dev/null", O_RDONLY)) >= 0 && file <= STDERR_FILENO)
        continue;
    close(file);
}

#ifndef __SANITIZE_ADDRESS__
/*
 * GLib aborts when an allocation fails, as one can under `ulimit -v`. These replace the C library's
 * functions so that the program fails plainly first. It leaves nothing behind: temporary files have
 * no names, and a supervisor process removes the rest.
 */
#pragma GCC visibility push(default)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static void *checked(void *memory, size_t size)
{
    if (!memory && size > 0)
        command_fail_out_of_memory();
    return memory;
}

void *malloc(size_t size)
{
    return checked(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
    return checked(__libc_calloc(count, size), count * size);
}

void *realloc(void *memory, size_t size)
{
    return checked(__libc_realloc(memory, size), size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = checked(__libc_memalign(alignment, size), size);
    return 0;
}
#pragma GCC visibility pop
#endif

static void tune_malloc(void)
{
    /* Left to itself, glibc would keep the large buffers that one thread frees from all others. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    /* Each further arena reserves 64 MiB of addresses, which would use up a small limit. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < (rlim_t)8 << 30)
        mallopt(M_ARENA_MAX, 1);
}

int main(int argc, char **argv)
{
    static struct error error;
    occupy_standard_streams();
    tune_malloc();
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    enum exit_status status = dispatch(argc, argv, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != EXIT_FAILED) {
        error_add_errno(&error, "cannot write to standard output");
        status = EXIT_FAILED;
    }
    if (!watch_signal())
        end_if_unread();
    print_error(&error);
    if (watch_signal() && status == EXIT_FAILED)
        raise(watch_signal());
    return (int)status;
}
