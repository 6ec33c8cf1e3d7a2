/*
 * trainer [gpu=N] [thread] [after=FIFO] [pause=PGID] SCENE...
 *
 * Pretends to drive a GPU, and before each kernel plays a scene: a real reason for the GPU to wait,
 * inside a marker range. The clock readings are real; the calls, kernels and copies are not. It
 * needs root and two CPUs.
 *
 * "thread" plays on a second thread. With "after" it first waits for a writer of the FIFO. The
 * scene "flood" stops the process group PGID, which is to be LTTng's daemons, so that events are
 * lost.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/standin/profile.h"

#define MS 1000000LL

enum {
    ROWS_MAX = 256
};

struct row {
    const char *category, *name;
    long long start, end;
    int cause;
};

/* A process that does its job once for each byte that it gets, and then answers. */
struct helper {
    int asks[2], answers[2];
};

static struct {
    struct row rows[ROWS_MAX];
    int count, gpu, tid;
    pid_t paused;
    struct helper loader, hog;
} trainer;

static void must(bool is_done)
{
    if (!is_done)
        g_error("%s", g_strerror(errno));
}

static int add(const char *category, const char *name, long long start, long long end, int cause)
{
    g_assert(trainer.count < ROWS_MAX);
    trainer.rows[trainer.count++] = (struct row){category, name, start, end, cause};
    return trainer.count;
}

static int add_call(const char *name, long long start)
{
    return add("HIP_RUNTIME_API_EXT", name, start, profile_now(), 0);
}

/* Reading the clock can be a system call, so it is read seldom. */
static void compute(long long ns)
{
    for (long long end = profile_now() + ns; profile_now() < end;) {
        for (volatile int i = 0; i < 50000; i++)
            continue;
    }
}

static void rest(long long ns)
{
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, ns}, NULL);
}

static void pin(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    must(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

static void ask(const struct helper *helper)
{
    char byte = 0;
    must(write(helper->asks[1], &byte, 1) == 1 && read(helper->answers[0], &byte, 1) == 1);
}

/* One with a priority takes its CPU from the trainer. */
static void start_helper(struct helper *helper, const char *name, int cpu, int priority,
                         long long ns)
{
    char byte;
    must(pipe(helper->asks) == 0 && pipe(helper->answers) == 0);
    if (fork() > 0) {
        ask(helper);
        return;
    }
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pin(cpu);
    must(!priority || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}) == 0);
    for (long long job_ns = 0; read(helper->asks[0], &byte, 1) == 1; job_ns = ns) {
        compute(job_ns);
        must(write(helper->answers[1], &byte, 1) == 1);
    }
    _exit(0);
}

static void play_sleep(void)
{
    rest(60 * MS);
}

static void play_read(void)
{
    ask(&trainer.loader);
}

static void play_hog(void)
{
    ask(&trainer.hog);
}

static void play_loop(void)
{
    compute(50 * MS);
}

/* Linux receives a packet for the loopback device in a soft interrupt, on the sender's CPU. */
static void play_packets(void)
{
    int sender = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in self = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof self;
    must(bind(sender, (struct sockaddr *)&self, size) == 0 &&
         getsockname(sender, (struct sockaddr *)&self, &size) == 0);
    for (int i = 0; i < 40; i++)
        must(sendto(sender, "x", 1, 0, (struct sockaddr *)&self, size) == 1);
    close(sender);
}

static void play_flood(void)
{
    must(trainer.paused > 1 && kill(-trainer.paused, SIGSTOP) == 0);
    for (int i = 0; i < 8000; i++)
        syscall(SYS_getppid);
    rest(60 * MS);
    kill(-trainer.paused, SIGCONT);
}

static void play_copy(void)
{
    long long start = profile_now();
    compute(20 * MS);
    int call = add_call("hipMemcpy", start);
    add("MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", start + 2 * MS, start + 20 * MS, call);
}

static void play_malloc(void)
{
    long long start = profile_now();
    compute(12 * MS);
    add_call("hipMalloc", start);
}

static const struct {
    const char *word, *marker, *kernel;
    void (*play)(void);
} scenes[] = {
    {"sleep", "poll for work", "embedding", play_sleep},
    {"read", "load batch", "conv2d_forward", play_read},
    {"hog", "augment", "batch_norm", play_hog},
    {"loop", "collate", "gemm", play_loop},
    {"packets", "send metrics", "softmax", play_packets},
    {"flood", "flood", "reduce", play_flood},
    {"copy", "upload", "conv2d_backward", play_copy},
    {"malloc", "grow cache", "adam_update", play_malloc},
};

static void launch(const char *kernel)
{
    int call = add_call("hipLaunchKernel", profile_now());
    long long start = profile_now();
    rest(20 * MS);
    add_call("hipStreamSynchronize", start);
    add("KERNEL_DISPATCH", kernel, start + MS / 50, start + 20 * MS, call);
}

static void *play(void *context)
{
    trainer.tid = gettid();
    launch("warm_up");
    for (char **word = context; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
            if (!g_str_equal(*word, scenes[i].word))
                continue;
            long long start = profile_now();
            scenes[i].play();
            add("MARKER_CORE_RANGE_API", scenes[i].marker, start, profile_now(), 0);
            launch(scenes[i].kernel);
        }
    }
    return NULL;
}

static void write_row(sqlite3 *db, int id, const struct row *row)
{
    bool is_marker = g_str_has_prefix(row->category, "MARKER");
    g_autofree char *extdata =
        is_marker ? g_strdup_printf("{\"message\": \"%s\"}", row->name) : g_strdup("{}");
    g_autofree char *span = g_strdup_printf("%d, %d, %d, %lld, %lld, %d, %d", id, getpid(),
                                            trainer.tid, row->start, row->end, id, id);
    run_sql(db, "INSERT INTO rocpd_string" SUFFIX " VALUES (%d, %Q), (%d, %Q)", id,
            is_marker ? "roctxThreadRangeA" : row->name, ROWS_MAX + id, row->category);
    run_sql(db, "INSERT INTO rocpd_event" SUFFIX " VALUES (%d, %d, %d, %d, %Q)", id, ROWS_MAX + id,
            row->cause ? row->cause : id, row->cause, extdata);
    if (!row->cause) {
        run_sql(db, "INSERT INTO rocpd_region" SUFFIX " VALUES (%s)", span);
    } else if (g_str_equal(row->category, "MEMORY_COPY")) {
        run_sql(db, "INSERT INTO rocpd_memory_copy" SUFFIX " VALUES (%s, 1, 2, 1 << 28)", span);
    } else {
        run_sql(db, "INSERT INTO rocpd_info_kernel_symbol" SUFFIX " VALUES (%d, %d, %Q, %Q)", id,
                getpid(), row->name, row->name);
        run_sql(db, "INSERT INTO rocpd_kernel_dispatch" SUFFIX " VALUES (%s, 2)", span);
    }
}

static void write_database(const char *pattern)
{
    sqlite3 *db = profile_open(pattern, "trainer", trainer.tid);
    profile_add_table(db, "info_agent", "pid, type, absolute_index, type_index, name");
    profile_add_table(db, "info_kernel_symbol", "pid, kernel_name, display_name");
    profile_add_table(db, "kernel_dispatch", "pid, tid, start, end, kernel_id, event_id, agent_id");
    profile_add_table(db, "memory_copy",
                      "pid, tid, start, end, name_id, event_id, src_agent_id, dst_agent_id, size");
    run_sql(db,
            "INSERT INTO rocpd_info_agent" SUFFIX
            " VALUES (1, %d, 'CPU', 0, 0, 'cpu'), (2, %d, 'GPU', %d, %d, 'gfx942')",
            getpid(), getpid(), trainer.gpu + 1, trainer.gpu);
    for (int i = 0; i < trainer.count; i++)
        write_row(db, i + 1, &trainer.rows[i]);
    profile_close(db);
}

static const char *value_of(char **words, const char *key)
{
    while (*words && !g_str_has_prefix(*words, key))
        words++;
    return *words ? *words + strlen(key) : NULL;
}

static int number_of(char **words, const char *key)
{
    return value_of(words, key) ? (int)g_ascii_strtoll(value_of(words, key), NULL, 10) : 0;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    trainer.gpu = number_of(argv, "gpu=");
    trainer.paused = number_of(argv, "pause=");
    int cpu = 1 - trainer.gpu % 2;
    pin(cpu);
    start_helper(&trainer.loader, "loader", 1 - cpu, 0, 120 * MS);
    start_helper(&trainer.hog, "backup", cpu, 1, 80 * MS);
    if (value_of(argv, "after="))
        close(open(value_of(argv, "after="), O_RDONLY));
    if (value_of(argv, "thread"))
        g_thread_join(g_thread_new("worker", play, argv));
    else
        play(argv);
    if (g_getenv("STANDIN_DATABASE"))
        write_database(g_getenv("STANDIN_DATABASE"));
    return 0;
}
