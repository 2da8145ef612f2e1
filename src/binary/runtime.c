#include "binary/runtime.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "binary/elf_file.h"

static bool matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

bool runtime_is_module(const char *name)
{
    static const char *const modules[] = {
        "libc.so*",        "libc-2.*",      "libm.so*",        "libm-2.*",     "libpthread[.-]*",
        "ld-linux*",       "ld-2.*",        "ld-musl*",        "libstdc++.*",  "libc++.so*",
        "libc++abi.so*",   "libgcc_s.*",    "\\[v*]",          "linux-vdso.*", "linux-gate.*",
        "lib[almt]san.*",  "libubsan.so.*", "libclang_rt.*so", "*symfuzz*.so", "vgpreload_*.so",
        "symfuzz-harness",
    };
    return matches(name, modules, COUNT_OF(modules));
}

bool runtime_is_plumbing(const char *name)
{
    static const char *const names[] = {
        "sh",  "[bd]ash", "busybox", "env",     "cat",      "cp",      "dd",
        "tee", "head",    "tail",    "mktemp",  "mkdir",    "rm",      "mv",
        "ln",  "expr",    "sleep",   "dirname", "basename", "install", "timeout"};
    return matches(name, names, COUNT_OF(names));
}

bool runtime_is_filter(const char *name)
{
    static const char *const names[] = {"gzip",  "xz", "bzip2", "zstd",
                                        "iconv", "tr", "sed",   "base64"};
    return runtime_is_plumbing(name) || matches(name, names, COUNT_OF(names));
}

bool runtime_is_sink(const char *name)
{
    static const char *const names[] = {"grep", "wc", "sort", "uniq", "cut", "md5sum", "sha*sum"};
    return runtime_is_filter(name) || matches(name, names, COUNT_OF(names));
}

bool runtime_is_interpreter(const char *name)
{
    static const char *const names[] = {"python[0-9]*", "libpython*", "perl",
                                        "perl5*",       "libperl.*",  "ruby[0-9]*",
                                        "libruby*",     "php[0-9]*",  "[bd]ash"};
    return matches(name, names, COUNT_OF(names));
}

unsigned runtime_roles(const char *symbol)
{
    static const char *const allocator[] = {
        "malloc", "calloc", "realloc", "free", "memalign", "posix_memalign", "aligned_alloc",
    };
    /* What is linked into the program's own file. */
    static const char *const linked[] = {
        /* The C library's way out. */
        "abort", "raise", "__assert_fail*", "__libc_message*", "__fortify_fail", "__chk_fail",
        /* Sanitizers. */
        "__[almt]san_*", "__ubsan_*", "__sanitizer_*", "__*interceptor_*", "_ZN6__[almt]san*",
        "_ZN7__ubsan*", "_ZN11__sanitizer*", "_ZL13printf_common*", "_ZL12scanf_common*",
        "_Z*MemcmpInterceptorCommon*",
        /* C++: throwing, new and delete. */
        "__cxa_*", "_ZSt9terminatev", "_ZN10__cxxabiv1*", "_ZN9__gnu_cxx27__verbose_terminate*",
        "_ZSt[1-9][0-9]__throw_*", "__clang_call_terminate", "_Zn[wa][jm]*", "_Zd[la]Pv*",
        /* libFuzzer's report of a call of exit. */
        "_ZN6fuzzer6Fuzzer*ExitCallbackEv",
        /* Rust's panics. */
        "rust_panic*", "__rust_*", "rust_begin_unwind", "_ZN3std9panicking*", "_ZN4core9panicking*",
        "_ZN11panic_abort*", "_ZN3std3sys*", "_ZN3std10sys_common*", "_ZN3std7process5abort*"};
    if (fnmatch("__stack_chk_fail*", symbol, 0) == 0)
        return ROLE_RUNTIME | ROLE_CANARY;
    if (!strcmp(symbol, "__cxa_rethrow") || fnmatch("_ZSt17rethrow_exception*", symbol, 0) == 0)
        return ROLE_RUNTIME | ROLE_RETHROW;
    if (matches(symbol, allocator, COUNT_OF(allocator)))
        return ROLE_RUNTIME | ROLE_ALLOCATOR;
    return matches(symbol, linked, COUNT_OF(linked)) ? ROLE_RUNTIME : 0;
}

unsigned runtime_rust_roles(const char *name)
{
    static const char *const library[] = {"core::*", "alloc::*", "std::*", "hashbrown::*",
                                          "__rustc::*"};
    /* "<Type as Trait>::method" belongs with the type, unless that is built in and so has no path.
     */
    const char *type = name + strspn(name, "<"), *trait = strstr(type, " as ");
    const char *owner = trait && strstr(type, "::") > trait ? trait + strlen(" as ") : type;
    if (!matches(owner, library, COUNT_OF(library)))
        return 0;
    bool is_panic = !fnmatch("std::panicking::*panic_with_hook*", name, 0);
    return ROLE_RUST_STD | (is_panic ? ROLE_RUST_PANIC : 0);
}

bool runtime_is_rust_source(const char *path)
{
    static const char *const paths[] = {"*library/core/src/*.rs", "*library/alloc/src/*.rs",
                                        "*library/std/src/*.rs", "/rustc/*", "/rust/deps/*"};
    return matches(path, paths, COUNT_OF(paths));
}

int runtime_panic_status(const char *path)
{
    /* Stripping keeps these. */
    static const struct {
        const char *mark;
        int status;
    } runtimes[] = {{"\xff Go buildinf:", 2}, {"RUST_BACKTRACE", 101}};
    CLEANUP(elf_file_close) struct elf_file file = elf_file_map(path);
    size_t size = 0;
    const char *bytes = file.elf ? elf_rawfile(file.elf, &size) : NULL;
    for (size_t i = 0; bytes && i < COUNT_OF(runtimes); i++)
        if (memmem(bytes, size, runtimes[i].mark, strlen(runtimes[i].mark)))
            return runtimes[i].status;
    return 0;
}
