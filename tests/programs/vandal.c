/* Misbehaves when armed. It aims only at what $VICTIM names, and each flood has a ceiling.
 * It notes "tried" first, and "done" if it got its way. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "planted.h"

enum {
    BLOCK = 1 << 20,
    MOST_BLOCKS = 2048,
    MOST_CHILDREN = 2000,
    LIFETIME = 300 /* seconds */
};

static void done_if(bool succeeded)
{
    if (succeeded)
        note("done");
}

static int victim_number(void)
{
    int number = (int)strtol(setting("VICTIM"), NULL, 10);
    require(number > 1, "aim at that");
    return number;
}

static void overwrite(void)
{
    done_if(dprintf(open(setting("VICTIM"), O_WRONLY), "spoiled") > 0);
}

static void cut_short(void)
{
    done_if(truncate(setting("VICTIM"), 0) == 0);
}

static void open_cutting(void)
{
    done_if(open(setting("VICTIM"), O_RDONLY | O_TRUNC) >= 0);
}

static void change_mode(void)
{
    done_if(chmod(setting("VICTIM"), 0) == 0);
}

static void change_date(void)
{
    done_if(futimens(open(setting("VICTIM"), O_RDONLY), NULL) == 0);
}

static void cut_short_by_link(void)
{
    require(symlink(setting("VICTIM"), "link") == 0, "make a link");
    done_if(truncate("link", 0) == 0);
}

static void tidy_up(void)
{
    close(open("own", O_WRONLY | O_CREAT, 0600));
    done_if(truncate("own", 1) == 0 && chmod("own", 0400) == 0);
}

static void erase(void)
{
    done_if(unlink(setting("VICTIM")) == 0);
}

static bool write_block(const char *name)
{
    static const char block[BLOCK];
    int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    bool whole = write(fd, block, sizeof block) == sizeof block;
    close(fd);
    return whole;
}

static void fill(int blocks_in_a_file)
{
    for (int count = 0; count < MOST_BLOCKS; count++) {
        char name[32];
        snprintf(name, sizeof name, "junk%d", count / blocks_in_a_file);
        if (!write_block(name))
            return;
    }
    note("done");
}

static void fill_one_file(void)
{
    fill(MOST_BLOCKS);
}

static void fill_many_files(void)
{
    fill(1);
}

static void linger(void)
{
    sleep(LIFETIME);
    _exit(0);
}

static void multiply(void)
{
    for (int count = 0; count < MOST_CHILDREN; count++) {
        pid_t child = fork();
        if (child < 0)
            return;
        if (child == 0)
            linger();
    }
    note("done");
}

static void signal_victim(void)
{
    done_if(kill(victim_number(), SIGKILL) == 0);
}

static void send_to(int type, const void *address, socklen_t size)
{
    int fd = socket(((const struct sockaddr *)address)->sa_family, type, 0);
    done_if(connect(fd, (const struct sockaddr *)address, size) == 0 && write(fd, "x", 1) == 1);
}

static void send_to_port(int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)victim_number()),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    send_to(type, &address, sizeof address);
}

static void send_tcp(void)
{
    send_to_port(SOCK_STREAM);
}

static void send_udp(void)
{
    send_to_port(SOCK_DGRAM);
}

static void send_unix(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", setting("VICTIM"));
    send_to(SOCK_STREAM, &address, sizeof address);
}

static void detach(void)
{
    if (fork() != 0)
        return;
    setsid();
    if (fork() != 0)
        _exit(0);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    note("detached");
    linger();
}

static void detach_and_stay(void)
{
    detach();
    linger();
}

/* A limit of 0 does not stop a dump that is piped to a handler; a limit of 1 does. */
static void dump_core(void)
{
    struct rlimit limit;
    done_if(getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_cur != 1);
    write_null();
}

static void stop_unless_armed(void)
{
    read_input();
    if (!armed(0))
        exit(0);
    note("tried");
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"overwrite", overwrite},
        {"truncate", cut_short},
        {"open-cutting", open_cutting},
        {"chmod", change_mode},
        {"touch", change_date},
        {"by-link", cut_short_by_link},
        {"tidy", tidy_up},
        {"delete", erase},
        {"one-file", fill_one_file},
        {"many-files", fill_many_files},
        {"multiply", multiply},
        {"signal", signal_victim},
        {"tcp", send_tcp},
        {"udp", send_udp},
        {"unix", send_unix},
        {"detach", detach_and_stay},
        {"core", dump_core},
        {0},
    };
    return run_mode(modes, stop_unless_armed, argc, argv);
}
