/* Preloaded into a program that is linked with libFuzzer, this takes the place of its main. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "harness/driver.h"

enum {
    PAGE = 4096,
    REDIRECTION = 12, /* bytes */
    MAIN_SIZE = 64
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
    uint8_t code[REDIRECTION + 1] =
        "\x48\xb8-TARGET-\xff\xe0"; /* movabs $TARGET, %rax; jmp *%rax */
    memcpy(code + 2, &to, sizeof to);
    overwrite(from, code, REDIRECTION);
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

/* libFuzzer's main does nothing but pass the harness on, as a third argument. */
static uintptr_t entry_named_in(const uint8_t *main)
{
    for (const uint8_t *at = main; at < main + MAIN_SIZE; at++) {
        int32_t operand;
        memcpy(&operand, at + 3, sizeof operand);
        if (!memcmp(at, "\x48\x8d\x15", 3)) /* lea OPERAND(%rip), %rdx */
            return (uintptr_t)(at + 7 + operand);
        if (!memcmp(at, "\x48\xc7\xc2", 3)) /* mov $OPERAND, %rdx */
            return (uintptr_t)operand;
    }
    return 0;
}

static struct {
    main_function *main;
    int count;
    char **words;
    uint8_t start_of_entry[REDIRECTION];
} stripped;

static int drive_from_first_call(void)
{
    overwrite((uintptr_t)harness.entry, stripped.start_of_entry, REDIRECTION);
    return drive(stripped.count, stripped.words, NULL);
}

/* Only libFuzzer knows where a stripped program's LLVMFuzzerInitialize is. So it runs, with no
 * timer, thread or handler, until it first calls the harness. */
static int drive_stripped(int count, char **words, char **environment)
{
    char *quiet[] = {words[0],          "-seed=1",
                     "-verbosity=0",    "-timeout=0",
                     "-rss_limit_mb=0", "-handle_segv=0",
                     "-handle_bus=0",   "-handle_abrt=0",
                     "-handle_ill=0",   "-handle_fpe=0",
                     "-handle_int=0",   "-handle_term=0",
                     "-handle_xfsz=0",  NULL};
    stripped.count = count;
    stripped.words = words;
    harness.is_within_libfuzzer = 1;
    memcpy(stripped.start_of_entry, (void *)harness.entry, REDIRECTION);
    redirect((uintptr_t)harness.entry, (uintptr_t)drive_from_first_call);
    return stripped.main(sizeof quiet / sizeof *quiet - 1, quiet, environment);
}

/* Other programs inherit the environment too, and are left alone. */
static main_function *take_over(main_function *main)
{
    char *text = getenv(HARNESS_ADDRESSES);
    uintptr_t addresses[HARNESS_NAMED_ADDRESSES], address;
    Dl_info module;
    if (!text || !dladdr((void *)main, &module))
        return main;
    uintptr_t bias = getauxval(AT_ENTRY) - strtoull(text, NULL, 16);
    if (bias && bias != (uintptr_t)module.dli_fbase)
        return main;
    for (size_t i = 0; i < HARNESS_NAMED_ADDRESSES; i++)
        addresses[i] = (address = strtoull(text, &text, 16)) ? bias + address : 0;
    uintptr_t entry =
        addresses[ADDRESS_ENTRY] ? addresses[ADDRESS_ENTRY] : entry_named_in((uint8_t *)main);
    if (!entry)
        return main;
    while ((address = strtoull(text, &text, 16)))
        overwrite(bias + address, "\xc3", 1);
    if (addresses[ADDRESS_MUTATE])
        redirect(addresses[ADDRESS_MUTATE], (uintptr_t)LLVMFuzzerMutate);
    harness = (struct harness){(void *)entry, (void *)addresses[ADDRESS_INITIALIZE],
                               .mutator = (void *)addresses[ADDRESS_MUTATOR]};
    stripped.main = main;
    return addresses[ADDRESS_ENTRY] ? drive : drive_stripped;
}

int __libc_start_main(main_function *main, int count, char **words, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    starter *start = (starter *)dlsym(RTLD_NEXT, "__libc_start_main");
    return start(take_over(main), count, words, init, fini, loader_fini, stack_end);
}
