/* Linked into the sanitized builds of symfuzz. Options in the environment would reach the fuzzed
 * program too. support.py looks for the report, in the test's folder. */
#define OPTIONS "log_path=sanitizer-report:exitcode=86:print_stacktrace=1"

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__tsan_default_options(void);

const char *__asan_default_options(void)
{
    return OPTIONS ":detect_leaks=1";
}

const char *__ubsan_default_options(void)
{
    return OPTIONS;
}

const char *__tsan_default_options(void)
{
    return OPTIONS ":atexit_sleep_ms=0";
}
