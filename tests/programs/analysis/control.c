/* Shapes of control flow, for an input of a's. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "cases.h"

void library_parse(const unsigned char *input) __attribute__((weak));
void library_fail(void) __attribute__((weak));

static void test_second(void)
{
    TEST(in[1] == 'a');
}

static void callee(void)
{
    if (in[0] == 'a')
        test_second();
    TEST(in[2] == 'a');
}

static void until_return(void)
{
    if (in[0] != 'a')
        return;
    TEST(in[1] == 'a');
}

static void early_return(void)
{
    until_return();
    TEST(in[2] == 'a');
}

static void loop(void)
{
    for (int i = 0; i < 3; i++)
        if (in[i] != 'a')
            return;
}

/* No branch on the input runs twice. */
static void varied_loop(void)
{
    for (int i = 0; i < 2; i++) {
        if (i == 0 && in[0] != 'a')
            return;
        if (i == 1 && in[1] != 'a')
            return;
    }
}

static void guarded_loop(void)
{
    if (in[0] == 'a')
        for (int i = 1; i < 3; i++)
            if (in[i] != 'a')
                return;
}

static void descend(int depth)
{
    if (depth < 3 && in[depth] == 'a')
        descend(depth + 1);
}

static void recursion(void)
{
    descend(0);
    TEST(in[3] == 'a');
}

/* Not declared as never returning, so that the compiler lets calls to it fall through. */
static void fail(void)
{
    exit(1);
}

static void fatal(void)
{
    if (in[0] != 'a')
        fail();
    TEST(in[1] == 'a');
}

static void fatal_in_library(void)
{
    if (in[0] != 'a')
        library_fail();
    TEST(in[1] == 'a');
}

static void library(void)
{
    library_parse(in);
}

static void computed_jump(void)
{
    static void *const labels[] = {&&first, &&second};
    if (in[0] == 'a')
        goto *labels[outcome];
first:
    outcome = 0;
second:
    TEST(in[1] == 'a');
}

static void no_join(void)
{
    computed_jump();
    TEST(in[2] == 'a');
}

static jmp_buf escape;

static void throw_out(void)
{
    if (in[0] == 'a')
        longjmp(escape, 1);
}

static void long_jump(void)
{
    if (!setjmp(escape))
        throw_out();
    test_second();
}

static void on_signal(int number)
{
    if (in[1] != 'a')
        _exit(number);
}

static void handler(void)
{
    signal(SIGUSR1, on_signal);
    if (in[0] == 'a') {
        raise(SIGUSR1);
        TEST(in[2] == 'a');
    }
    TEST(in[3] == 'a');
}

static sem_t go, done;

static void *other_thread(void *unused)
{
    sem_wait(&go);
    if (in[2] == 'a') {
        sem_post(&done);
        sem_wait(&go);
        TEST(in[3] == 'a');
    }
    return unused;
}

/* Each thread branches while the other is inside a region. */
static void threads(void)
{
    pthread_t thread;
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, other_thread, NULL);
    if (in[0] == 'a') {
        sem_post(&go);
        sem_wait(&done);
        TEST(in[1] == 'a');
    }
    sem_post(&go);
    pthread_join(thread, NULL);
}

static void assignment(void)
{
    if (in[0] == 'a')
        outcome = in[1];
    outcome = in[2];
}

/* These go wrong only when traced, since a seed must run cleanly on its own. */
static int under_valgrind(void)
{
    const char *preload = getenv("LD_PRELOAD");
    return preload && strstr(preload, "vgpreload");
}

static void unknown_instruction(void)
{
    until_return();
    if (under_valgrind())
        __asm__(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* vpxord %zmm0, %zmm0, %zmm0 */
}

static void spin(void)
{
    volatile int forever = under_valgrind();
    until_return();
    while (forever)
        outcome++;
}

static void block(void)
{
    until_return();
    if (under_valgrind())
        pause();
}

static void nothing(void)
{
}

MAIN(CASE(callee), CASE(early_return), CASE(loop), CASE(varied_loop), CASE(guarded_loop),
     CASE(recursion), CASE(fatal), CASE(fatal_in_library), CASE(library), CASE(no_join),
     CASE(long_jump), CASE(handler), CASE(threads), CASE(assignment), CASE(unknown_instruction),
     CASE(spin), CASE(block), CASE(nothing))
