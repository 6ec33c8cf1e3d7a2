/*
 * trainer [gpu=N] [ms=N] [thread] [after=FIFO] [pause=PGID] SCENE...
 *
 * Pretends to drive a GPU, and before each kernel plays a scene: a real reason for the GPU to wait,
 * inside a marker range. The clock readings are real; the calls, kernels and copies are not. It
 * needs two CPUs, and root for the scene "hog". The scenes "contend" and "yield" lower the thread's
 * priority for good, so they come last. Those that use files make them in the current folder.
 *
 * "ms" is how long the scenes from "nap" on last: 50 by default, and under 1000. "thread" plays on
 * a second thread. With "after" it first waits for a writer of the FIFO. The scene "flood" stops
 * the process group PGID, which is to be LTTng's daemons, so that events are lost. The scene
 * "overrun" does that to the parent process, which is to be the collector.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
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
    long long planted_ns;
    struct helper loader, hog, reader, rival;
    int shard;                    /* A named pipe. */
    volatile bool *is_rival_done; /* In shared memory. */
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

/* Spends that much time on a CPU, however long it takes to get it. Tests look for this name. */
void busy_function(long long ns);
__attribute__((noinline)) void busy_function(long long ns)
{
    struct timespec now;
    for (long long first = -1, used = 0; used < ns;) {
        for (long long end = first < 0 ? 0 : profile_now() + ns - used; profile_now() < end;) {
            for (volatile int i = 0; i < 200000; i++)
                continue;
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        long long total = now.tv_sec * 1000 * MS + now.tv_nsec;
        first = first < 0 ? total : first;
        used = total - first;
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
                         void (*job)(void))
{
    char byte;
    must(pipe(helper->asks) == 0 && pipe(helper->answers) == 0);
    if (fork() > 0) {
        close(helper->answers[1]);
        ask(helper);
        return;
    }
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pin(cpu);
    must(!priority || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}) == 0);
    for (bool is_first = true; read(helper->asks[0], &byte, 1) == 1; is_first = false) {
        if (!is_first)
            job();
        must(write(helper->answers[1], &byte, 1) == 1);
    }
    _exit(0);
}

static void load(void)
{
    compute(120 * MS);
}

static void back_up(void)
{
    compute(80 * MS);
}

/* The named pipe has no writer but this process, whose alarm ends the read. */
static void deliver_shard(int signal G_GNUC_UNUSED)
{
    if (write(trainer.shard, "x", 1) != 1)
        _exit(1);
}

static void read_shard(void)
{
    char byte;
    signal(SIGALRM, deliver_shard);
    ualarm(trainer.planted_ns / 1000, 0);
    must(read(trainer.shard, &byte, 1) == 1);
}

static void compete(void)
{
    busy_function(trainer.planted_ns);
    *trainer.is_rival_done = true;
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

static void play_nap(void)
{
    rest(trainer.planted_ns);
}

/* Waits for a writer of the named pipe "resume". */
static void play_resume(void)
{
    close(open("resume", O_RDONLY));
}

static void play_fetch(void)
{
    ask(&trainer.reader);
}

static void play_busy(void)
{
    busy_function(trainer.planted_ns);
}

static void *nap(void *unused)
{
    play_nap();
    return unused;
}

static void play_join(void)
{
    g_thread_join(g_thread_new("prefetch", nap, NULL));
}

static void lower_priority(void)
{
    must(setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0) + 19, 19)) == 0);
}

/* The trainer never sleeps, so it is preempted for all the CPU time that its rival takes. */
static void play_contend(void)
{
    lower_priority();
    must(write(trainer.rival.asks[1], "x", 1) == 1);
    while (!*trainer.is_rival_done)
        continue;
}

/* Spins until something else on its CPU has taken the planted time from it. */
static void play_yield(void)
{
    lower_priority();
    for (long long lost = 0, before = profile_now(); lost < trainer.planted_ns;) {
        long long now = profile_now();
        lost += now - before > MS / 2 ? now - before : 0;
        before = now;
    }
}

/* Each page of the mapping has to be read from the disk. */
static void play_fault(void)
{
    static const char page[4096] = {1};
    const size_t size = 256 * sizeof page;
    int file = open("dataset", O_RDWR | O_CREAT, 0600);
    for (size_t at = 0; at < size; at += sizeof page)
        must(write(file, page, sizeof page) == sizeof page);
    must(fsync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
    volatile char *data = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    must(data != MAP_FAILED && madvise((void *)data, size, MADV_RANDOM) == 0);
    for (size_t at = 0; at < size; at += sizeof page)
        must(data[at] == 1);
}

/* Runs generated code, and names it in a perf map as Python does. */
static void play_jit(void)
{
#ifdef __x86_64__
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
    static const uint32_t count_down[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof count_down);
    __builtin___clear_cache(code, code + sizeof count_down);
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    g_autofree char *line =
        g_strdup_printf("%tx %zx py::collate:/train.py\n", (ptrdiff_t)code, sizeof count_down);
    must(g_file_set_contents(path, line, -1, NULL));
    void (*function)(long);
    memcpy(&function, &code, sizeof function);
    for (clock_t end = clock() + trainer.planted_ns / 1000; clock() < end;)
        function(10000000);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void play_churn(void)
{
    for (int i = 0; i < 2000; i++)
        g_thread_join(g_thread_new("short", do_nothing, NULL));
}

static void play_overrun(void)
{
    must(kill(getppid(), SIGSTOP) == 0);
    for (int i = 0; i < 3000; i++)
        rest(1000);
    rest(trainer.planted_ns);
    kill(getppid(), SIGCONT);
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
    {"nap", "nap", "after_nap", play_nap},
    {"resume", "resume", "after_resume", play_resume},
    {"fetch", "dataloader", "after_fetch", play_fetch},
    {"busy", "busy", "after_busy", play_busy},
    {"join", "join", "after_join", play_join},
    {"contend", "contend", "after_contend", play_contend},
    {"yield", "yield", "after_yield", play_yield},
    {"fault", "fault", "after_fault", play_fault},
    {"jit", "jit", "after_jit", play_jit},
    {"churn", "churn", "after_churn", play_churn},
    {"overrun", "overrun", "after_overrun", play_overrun},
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
    trainer.planted_ns = (value_of(argv, "ms=") ? number_of(argv, "ms=") : 50) * MS;
    int cpu = 1 - trainer.gpu % 2;
    pin(cpu);
    if (value_of(argv, "read"))
        start_helper(&trainer.loader, "loader", 1 - cpu, 0, load);
    if (value_of(argv, "hog"))
        start_helper(&trainer.hog, "backup", cpu, 1, back_up);
    if (value_of(argv, "fetch")) {
        mkfifo("shard-17.tar", 0600);
        trainer.shard = open("shard-17.tar", O_RDWR);
        start_helper(&trainer.reader, "reader", 1 - cpu, 0, read_shard);
    }
    if (value_of(argv, "contend")) {
        trainer.is_rival_done =
            mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        start_helper(&trainer.rival, "rival", cpu, 0, compete);
    }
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
