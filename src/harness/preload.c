/* Preloaded into a program that is linked with libFuzzer, this takes the place of its main. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/driver.h"

enum {
    PAGE = 4096
};

typedef int main_function(int count, char **words, char **environment);
typedef int starter(main_function *main, int count, char **words, void *init, void *fini,
                    void *loader_fini, void *stack_end);
__attribute__((visibility("default"))) starter __libc_start_main;
extern void __asan_init(void) __attribute__((weak, visibility("default")));
extern void __msan_init(void) __attribute__((weak, visibility("default")));

static struct harness harness;

static void overwrite(uintptr_t address, const void *code, size_t size)
{
    uintptr_t first = address / PAGE * PAGE;
    if (mprotect((void *)first, address + size - first, PROT_READ | PROT_WRITE | PROT_EXEC))
        return;
    memcpy((void *)address, code, size);
    mprotect((void *)first, address + size - first, PROT_READ | PROT_EXEC);
}

static void redirect(uintptr_t from, uintptr_t to)
{
    uint8_t code[] = "\x48\xb8-TARGET-\xff\xe0"; /* movabs $TARGET, %rax; jmp *%rax */
    memcpy(code + 2, &to, sizeof to);
    overwrite(from, code, sizeof code - 1);
}

static int drive(int count, char **words, char **environment)
{
    (void)environment;
    /* libFuzzer brings UBSan's handlers along, which would only make each crash slow. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
    for (size_t i = 0; !__asan_init && !__msan_init && i < sizeof faults / sizeof *faults; i++)
        signal(faults[i], SIG_DFL);
    symfuzz_drive(&harness, count, words);
}

/* Other programs inherit the environment too, and are left alone. */
static int take_over(main_function *main)
{
    char *text = getenv(HARNESS_ADDRESSES);
    uintptr_t addresses[HARNESS_NAMED_ADDRESSES], address;
    Dl_info module;
    if (!text || !dladdr((void *)main, &module))
        return 0;
    uintptr_t own = strtoull(text, NULL, 16), bias = (uintptr_t)main - own;
    if (bias && bias != (uintptr_t)module.dli_fbase)
        return 0;
    for (size_t i = 0; i < HARNESS_NAMED_ADDRESSES; i++)
        addresses[i] = (address = strtoull(text, &text, 16)) ? bias + address : 0;
    while ((address = strtoull(text, &text, 16)))
        overwrite(bias + address, "\xc3", 1);
    if (addresses[ADDRESS_MUTATE])
        redirect(addresses[ADDRESS_MUTATE], (uintptr_t)LLVMFuzzerMutate);
    harness =
        (struct harness){(void *)addresses[ADDRESS_ENTRY], (void *)addresses[ADDRESS_INITIALIZE],
                         (void *)addresses[ADDRESS_MUTATOR]};
    return 1;
}

int __libc_start_main(main_function *main, int count, char **words, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    starter *start = (starter *)dlsym(RTLD_NEXT, "__libc_start_main");
    return start(take_over(main) ? drive : main, count, words, init, fini, loader_fini, stack_end);
}
