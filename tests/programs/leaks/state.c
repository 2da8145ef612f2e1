/* state KIND FILE looks at one kind of process state, then changes it as the input says. If a run's
 * changes reach the next run, that one ends differently than a fresh process would. */
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "digest.h"

enum {
    PAGE = 4096,
    PAGES = 256,
    BIG = PAGES * PAGE
};

static unsigned char in[16];
static volatile char *early_block, *early_mapping;
static int early_input, early_output;

/* Looks at a few pages and marks others, so that the set of written pages keeps changing. */
static void probe(volatile char *memory)
{
    for (int i = 0; i < 4; i++)
        see(memory[in[i] * PAGE + 100]);
    for (int i = 4; i < 8; i++)
        memory[in[i] * PAGE + 100] += 1 + in[8] % 7;
}

static char *map_big(void)
{
    return mmap(NULL, BIG, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void globals(void)
{
    static char zeroed[BIG], filled[BIG] = {[0 ... BIG - 1] = 5};
    static __thread char local[BIG];
    probe(zeroed);
    probe(filled);
    probe(local);
    probe(early_block);
}

static void stack(void)
{
    /* Far below any frame so far, a fresh stack is all zeros. */
    volatile char deep[3 * BIG];
    probe(deep + (in[9] & 1) * BIG);
}

static void heap(void)
{
    char *start = sbrk(0);
    char *grown = start + (-(uintptr_t)start & (PAGE - 1));
    for (int round = 0; round < 2; round++) {
        brk(grown + BIG);
        probe(grown);
        if (in[9 + round] & 1)
            brk(start);
    }
    see((char *)sbrk(0) - start);
    if (in[11] < 32)
        see(*(volatile char *)(grown + ((char *)sbrk(0) > start ? BIG : in[12] * PAGE)));
}

static void mappings(void)
{
    char *first = map_big(), *second = map_big();
    see(first - second);
    probe(first);
    probe(second);
    if (in[9] & 1)
        munmap(first, BIG);
    if (in[9] & 2)
        mprotect(second, BIG, PROT_READ);
    if (in[9] & 4)
        second = mremap(second, BIG, 2 * (size_t)BIG, MREMAP_MAYMOVE);
    if (in[9] & 8)
        munmap((char *)early_mapping, BIG);
    if (in[9] & 16)
        early_block = realloc((char *)early_block, 2 * (size_t)BIG);
    probe(early_block);
    if (in[10] < 64 && !(in[9] & 4))
        probe(in[11] & 1 ? first : in[11] & 2 ? second : early_mapping);
}

static void descriptors(void)
{
    char text[8] = "";
    see_result(read(early_input, text, in[0] % sizeof text));
    see_bytes(text, sizeof text);
    see_result(lseek(early_output, 0, SEEK_END));
    see_result(write(early_output, in, in[1] % sizeof in));
    see_result(open("/dev/zero", O_RDONLY));
    see_result(fcntl(early_output, F_GETFD));
    fcntl(early_output, F_SETFD, FD_CLOEXEC);
    see_result(close(in[2] % 6));
    see_result(dup2(in[3] % 6, in[4] % 12));
    see_result(dup(in[5] % 12));
}

static void on_signal(int signal)
{
    _exit(signal);
}

static void signals(void)
{
    struct sigaction old;
    sigset_t set, blocked;
    stack_t spare;
    sigaction(SIGUSR1 + (in[0] & 2), &(struct sigaction){.sa_handler = on_signal}, &old);
    see(old.sa_handler == SIG_DFL);
    sigemptyset(&set);
    sigaddset(&set, in[1] & 1 ? SIGSYS : SIGALRM);
    sigprocmask(SIG_BLOCK, &set, &blocked);
    see(sigismember(&blocked, SIGSYS) + 2 * sigismember(&blocked, SIGALRM));
    sigaltstack(&(stack_t){.ss_sp = (char *)early_block, .ss_size = BIG}, &spare);
    see(spare.ss_flags);
    if (in[2] < 32)
        signal(SIGSEGV, on_signal);
    if (in[3] < 32)
        see(*(volatile char *)(uintptr_t)in[4]);
    if (in[5] < 32)
        abort();
    if (in[6] < 16)
        raise(SIGUSR1);
}

static void registers(void)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    volatile double third = 1;
    third /= 3;
    see_bytes(&third, sizeof third);
    see(fegetround());
    fesetround(modes[in[0] % 4]);
}

static void folder(void)
{
    char path[PAGE];
    see(umask(in[0] & 077));
    see_result(open(in[1] & 1 ? "a" : "b", O_WRONLY | O_CREAT | O_EXCL, 0666));
    see_result(access("early", F_OK));
    if (in[2] & 1)
        see_result(in[2] & 2 ? unlink("early") : rename("early", "late"));
    see((long)strlen(getcwd(path, sizeof path)));
    if (in[3] & 1)
        see_result(chdir("/"));
    else if (in[3] < 32)
        see_result(mkdir("made", 0700));
}

/* Its own file is real, and outside the run's folder. */
static void outside(void)
{
    char path[PAGE] = "", text[64] = "";
    struct stat status = {0};
    see_result(readlink("/proc/self/exe", path, sizeof path - 2));
    const char *name = in[0] & 1   ? "/etc/passwd"
                       : in[0] & 2 ? path
                       : in[0] & 4 ? "/etc"
                                   : "/missing";
    int fd = (int)see_result(open(name, O_RDONLY | (in[1] & 1 ? O_DIRECTORY : 0)));
    see_result(in[2] & 1 ? fstat(fd, &status) : stat(name, &status));
    see(status.st_size + (long)status.st_ino + status.st_blocks);
    see_result(access(name, in[3] & 1 ? R_OK : X_OK));
    see_result(lseek(fd, in[4], SEEK_SET));
    see_bytes(text, see_result(read(fd, text, in[5] % sizeof text)));
    see_result(write(fd, text, 1));
    const char *mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
    see_bytes(mapped, mapped == MAP_FAILED ? 0 : 16);
}

/* LLVM's tools ask for the real name of each file that they open. */
static void links(void)
{
    static const char *const names[] = {"early", "/etc/passwd", "/etc", "./made"};
    char link[32], path[PAGE];
    see_result(access("/proc/self/fd", R_OK));
    int fd = open(names[in[0] % 4], in[0] % 4 == 3 ? O_WRONLY | O_CREAT : O_RDONLY, 0600);
    snprintf(link, sizeof link, "/proc/self/fd/%d", in[1] & 1 ? dup2(fd, 20 + in[2] % 100) : fd);
    long length = readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = 0;
    struct stat named = {0}, opened = {0};
    see_result(stat(path, &named));
    fstat(fd, &opened);
    see(*path == '/' && named.st_ino == opened.st_ino);
}

static void reread(void)
{
    char back[sizeof in];
    int fd = open("made", O_RDWR | O_CREAT, 0600);
    see_result(write(fd, in, sizeof in));
    see_bytes(back, pread(fd, back, sizeof back, 0));
}

static void *thread_work(void *unused)
{
    probe(early_block);
    return unused;
}

/* A child and a limit cannot be undone in place. `often` is out of 256. */
static void irreversible(int often)
{
    pthread_t thread;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    see((long)limit.rlim_cur);
    probe(early_block);
    if (in[9] >= often)
        return;
    if (in[10] % 3 == 0 && often < 256) {
        pthread_create(&thread, NULL, thread_work, NULL);
        pthread_join(thread, NULL);
    } else if (in[10] % 3 == 1) {
        if (!fork())
            _exit(0);
        wait(NULL);
    } else {
        limit.rlim_cur--;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void seldom(void)
{
    irreversible(32);
}

static void always(void)
{
    irreversible(256);
}

static void hangs(void)
{
    globals();
    while (in[9] < 4)
        probe(early_block);
    while (in[10] < 4)
        lseek(early_output, 0, SEEK_SET);
}

/* Overwrites writable memory that lies between the program's heap and its libraries. */
static void scribble(void)
{
    probe(early_block);
    FILE *maps = in[9] < 24 ? fopen("/proc/self/maps", "r") : NULL;
    char line[PAGE];
    for (int skip = in[10] % 2; maps && fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (start >> 44 == 6 && start >> 40 > 0x66 && rest[2] == 'w' && skip-- == 0)
            memset((void *)start, in[11], end - start);
    }
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } kinds[] = {{"globals", globals},
                 {"stack", stack},
                 {"heap", heap},
                 {"mappings", mappings},
                 {"descriptors", descriptors},
                 {"signals", signals},
                 {"registers", registers},
                 {"folder", folder},
                 {"outside", outside},
                 {"links", links},
                 {"reread", reread},
                 {"seldom", seldom},
                 {"always", always},
                 {"hangs", hangs},
                 {"scribble", scribble}};
    early_block = calloc(1, BIG);
    early_mapping = map_big();
    early_block[100] = early_mapping[100] = 1;
    early_input = open(words[0], O_RDONLY);
    early_output = open("early", O_WRONLY | O_CREAT, 0666);
    write(early_output, "early", 5);
    if (count != 3 || read(open(words[2], O_RDONLY), in, sizeof in) != sizeof in)
        return 2;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!strcmp(kinds[i].name, words[1]))
            kinds[i].act();
    return digest_status();
}
