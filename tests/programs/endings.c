/* Runs that end in ways that are easy to misjudge. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>

#include "planted.h"

static void *thread_main(void *unused)
{
    parse();
    return unused;
}

static void in_thread(void)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, thread_main, NULL) == 0, "start a thread");
    pthread_join(thread, NULL);
}

static void child_main(void)
{
    parse();
    _exit(0);
}

static void in_child(void)
{
    if (fork() == 0)
        child_main();
    wait(NULL);
}

static void on_fault(void (*handler)(int))
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void apologize(int signal)
{
    static const char text[] = "internal error\n";
    _exit(write(STDERR_FILENO, text, sizeof text - 1) > 0 ? 1 : signal);
}

static void handled(void)
{
    on_fault(apologize);
    parse();
}

static sigjmp_buf before_probe;

static void abandon_probe(int signal)
{
    siglongjmp(before_probe, signal);
}

static void probe(void)
{
    on_fault(abandon_probe);
    if (sigsetjmp(before_probe, 1) == 0)
        parse();
    on_fault(SIG_DFL);
}

static void probe_then_reject(void)
{
    probe();
    require(!armed(0), "accept this file");
}

static void probe_then_crash(void)
{
    probe();
    if (armed(0))
        abort();
}

static char *guard;

static void open_guard(int signal)
{
    if (mprotect(guard, 1, PROT_READ | PROT_WRITE) != 0)
        _exit(signal);
}

static void guard_page(void)
{
    guard = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    on_fault(open_guard);
    if (armed(0))
        *guard = 1;
}

static void exit_by_itself(void)
{
    if (armed(0))
        exit((int)strtol(setting("STATUS"), NULL, 10));
}

static void spin(void)
{
    /* Some samples fall in the callee, but never all of them, even on a busy machine. */
    while (armed(0))
        for (int i = 0; i < 8; i++)
            input[1]++;
}

static void block(void)
{
    while (armed(0))
        pause();
}

static void hang_in_two_places(void)
{
    if (armed(1) || armed(2) || armed(3) || armed(4))
        spin();
    block();
}

static void take_some(void)
{
    memset(malloc(4000), 1, 4000);
}

static void take_more(void)
{
    /* With one size, the heap would always grow in the same one of the two. */
    static size_t step;
    size_t size = 3000 + (step += 1237) % 4001;
    memset(malloc(size), 1, size);
}

static void hoard(void)
{
    enum {
        CEILING = 100000
    };
    for (int count = 0; armed(0) && count < CEILING; count++) {
        take_some();
        take_more();
    }
}

static void dawdle(void)
{
    if (armed(0))
        usleep(150 * 1000);
}

static void dawdle_then_crash(void)
{
    dawdle();
    parse();
}

static void always_slow(void)
{
    usleep(130 * 1000);
    parse();
}

static void work(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 200;)
        continue;
    parse();
}

/* Crashes on every other armed run, which it counts in the witness file. */
static void now_and_then(void)
{
    if (!armed(0))
        return;
    note("");
    if (lseek(open(setting("WITNESS"), O_RDONLY), 0, SEEK_END) % 2)
        write_null();
}

/* Among mutants that hang, a few crash, but only after some milliseconds of work. */
static void slow_crash_among_hangs(void)
{
    while (armed(1))
        input[2]++;
    if (armed(0))
        work();
}

static pid_t first_id;
static bool began_with_gate;

__attribute__((constructor)) static void remember_start(void)
{
    first_id = getpid();
    const char *gate = getenv("GATE");
    began_with_gate = gate && access(gate, F_OK) == 0;
}

/* Only the copies of the first process to be copied end differently than a new one. */
static void unlucky(void)
{
    if (began_with_gate && getpid() != first_id) {
        unlink(setting("GATE"));
        exit(1);
    }
}

/* Once the file that $GATE names exists, a copy of the process ends differently than a new one. */
static void fickle(void)
{
    if (access(setting("GATE"), F_OK) == 0)
        exit(getpid() != first_id);
}

static bool heads(void)
{
    unsigned char coin = 0;
    return getrandom(&coin, 1, 0) == 1 && coin & 1;
}

static void toss(void)
{
    exit(heads());
}

static void slow_toss(void)
{
    while (armed(0) && clock() < CLOCKS_PER_SEC / 3)
        ;
    if (armed(0) && heads())
        abort();
    parse();
}

/* Crashes unless its stack is where Linux puts it when addresses are not random. */
static void steady(void)
{
    if ((unsigned long)__builtin_frame_address(0) >> 20 != 0x7ffffff && input[0] != '0')
        write_null();
}

static void rude(void)
{
    fputs("\x1b[31m<script>\"quoted\" \xff\xfe\a\n", stderr);
    parse();
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"thread", in_thread},
        {"child", in_child},
        {"handled", handled},
        {"probe", probe},
        {"probe-then-reject", probe_then_reject},
        {"probe-then-crash", probe_then_crash},
        {"guard-page", guard_page},
        {"exit", exit_by_itself},
        {"spin", spin},
        {"block", block},
        {"two-hangs", hang_in_two_places},
        {"hoard", hoard},
        {"dawdle", dawdle},
        {"slow-crash", dawdle_then_crash},
        {"always-slow", always_slow},
        {"work", work},
        {"now-and-then", now_and_then},
        {"rude", rude},
        {"slow-crash-among-hangs", slow_crash_among_hangs},
        {"fickle", fickle},
        {"unlucky", unlucky},
        {"toss", toss},
        {"slow-toss", slow_toss},
        {"steady", steady},
        {0},
    };
    return run_mode(modes, read_input, argc, argv);
}
