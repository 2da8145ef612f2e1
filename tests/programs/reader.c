/* Many ways to get at an input, all leading to the same bug. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "planted.h"

static void by_extension(void)
{
    const char *dot = strrchr(input_path, '.');
    require(dot && strcmp(dot, ".dat") == 0, "tell the format");
    read_input();
}

static void by_option(void)
{
    require(strncmp(input_path, "--in=", 5) == 0, "understand the option");
    input_path += 5;
    read_input();
}

static void by_stdio(void)
{
    require(fread(input, 1, sizeof input, stdin) > 0, "read the input");
}

static void by_fixed_name(void)
{
    input_path = "settings.ini";
    read_input();
}

static void by_openat(void)
{
    const char *slash = strrchr(input_path, '/');
    char *folder = slash ? strndup(input_path, (size_t)(slash - input_path)) : strdup(".");
    read_from(openat(open(folder, O_DIRECTORY), slash ? slash + 1 : input_path, O_RDONLY));
    free(folder);
}

static void by_pread(void)
{
    int fd = open_input();
    for (int at = INPUT_SIZE - 1; at >= 0; at--)
        require(pread(fd, input + at, 1, at) == 1, "read the input");
}

static void by_readv(void)
{
    struct iovec parts[] = {{input, 1}, {input + 1, sizeof input - 1}};
    require(readv(open_input(), parts, 2) == sizeof input, "read the input");
}

static void by_mmap(void)
{
    void *map = mmap(NULL, sizeof input, PROT_READ, MAP_PRIVATE, open_input(), 0);
    require(map != MAP_FAILED, "map the input");
    memcpy(input, map, sizeof input);
}

static void by_dup(void)
{
    int fd = open_input();
    int copy = dup(fd);
    close(fd);
    read_from(copy);
}

static void twice(void)
{
    read_input();
    memset(input, 0, sizeof input);
    read_input();
}

static void then_delete(void)
{
    read_input();
    require(unlink(input_path) == 0, "delete the input");
}

static void then_rename(void)
{
    read_input();
    require(access("done", F_OK) != 0 && rename(input_path, "done") == 0, "rename the input");
}

static void then_edit(void)
{
    read_input();
    struct stat status;
    require(stat(input_path, &status) == 0 && status.st_size == INPUT_SIZE, "trust the size");
    int fd = open(input_path, O_WRONLY);
    require(dprintf(fd, "%40s", "seen") > 0, "edit the input");
}

static void then_create(void)
{
    read_input();
    require(mkdir("results", 0700) == 0, "reuse a folder");
    require(open("results/first", O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0, "overwrite a result");
}

static void output_first(void)
{
    int output = open("result", O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(output >= 0, "overwrite the result");
    read_input();
    require(lseek(output, 0, SEEK_CUR) == 0 && lseek(output, 0, SEEK_END) == 0, "start afresh");
    dprintf(output, "converted\n");
}

static void closing_all(void)
{
    closefrom(0);
    read_input();
    closefrom(0);
}

static void with_config(void)
{
    require(access(setting("CONFIG"), R_OK) == 0, "find the configuration");
    read_input();
}

static void with_log(void)
{
    note("started");
    read_input();
}

static void noting_analysis(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload"))
        note("analyzed");
    read_input();
}

static void never(void)
{
    puts("usage: reader MODE FILE");
}

static void opening_only(void)
{
    close(open_input());
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"plain", read_input},
        {"extension", by_extension},
        {"option", by_option},
        {"stdio", by_stdio},
        {"fixed-name", by_fixed_name},
        {"openat", by_openat},
        {"pread", by_pread},
        {"readv", by_readv},
        {"mmap", by_mmap},
        {"dup", by_dup},
        {"twice", twice},
        {"delete", then_delete},
        {"rename", then_rename},
        {"edit", then_edit},
        {"create", then_create},
        {"output-first", output_first},
        {"close-all", closing_all},
        {"config", with_config},
        {"log", with_log},
        {"note-analysis", noting_analysis},
        {"never", never},
        {"open-only", opening_only},
        {0},
    };
    run_mode(modes, NULL, argc, argv);
    /* This makes byte 0 depend on byte 1. */
    if (input[1] != 0xff)
        parse();
    return 0;
}
