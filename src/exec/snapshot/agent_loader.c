#include "exec/snapshot/agent_loader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/kernel.h"
#include "exec/process/tracee.h"
#include "exec/snapshot/agent_setup.h"

#define REPLY_SIZE ((size_t)AGENT_PAGE)
#define REQUEST_SIZE (sizeof(struct agent_request) + MAX_SEED_SIZE)
_Static_assert(sizeof(struct agent_reply) <= REPLY_SIZE, "the reply fits its page");

struct loader {
    struct agent_process *agent;
    const cpu_registers *at;
};

static int64_t remote(const struct loader *loader, struct remote_call call)
{
    int64_t result = cpu_call(loader->agent->pid, loader->at, call);
    errno = result < 0 ? (int)-result : 0;
    return result;
}

static bool map_fixed(const struct loader *loader, uint64_t address, uint64_t size,
                      unsigned protection, int64_t fd, uint64_t offset)
{
    uint64_t flags = MAP_FIXED_NOREPLACE | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    return remote(loader, (struct remote_call){SYS_mmap,
                                               {address, size, protection, flags, (uint64_t)fd,
                                                offset}}) == (int64_t)address;
}

static bool load_image(const struct loader *loader, const struct buffer *image)
{
    struct agent_header *header = &loader->agent->header;
    errno = ENOEXEC;
    if (image->size < sizeof *header)
        return false;
    memcpy(header, image->data, sizeof *header);
    return map_fixed(loader, AGENT_CODE, header->code_end - AGENT_CODE, PROT_READ | PROT_EXEC, -1,
                     0) &&
           map_fixed(loader, header->code_end, header->end - header->code_end,
                     PROT_READ | PROT_WRITE, -1, 0) &&
           tracee_write(loader->agent->pid, AGENT_CODE, image->data, image->size);
}

static bool share_memory(const struct loader *loader)
{
    struct agent_process *agent = loader->agent;
    uint64_t empty_name = agent->header.end - 1;
    int64_t fd = remote(loader, (struct remote_call){SYS_memfd_create, {empty_name}});
    if (fd < 0)
        return false;
    AUTO_CLOSE int own = open(proc_fd_path(agent->pid, (int)fd).text, O_RDWR | O_CLOEXEC);
    if (own < 0 || ftruncate(own, (off_t)(REPLY_SIZE + REQUEST_SIZE)))
        return false;
    uint8_t *memory =
        mmap(NULL, REPLY_SIZE + REQUEST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    if (memory == MAP_FAILED)
        return false;
    agent->reply = (struct agent_reply *)memory;
    agent->request = (struct agent_request *)(memory + REPLY_SIZE);
    return map_fixed(loader, AGENT_REPLY, REPLY_SIZE, PROT_READ | PROT_WRITE, fd, 0) &&
           map_fixed(loader, AGENT_REQUEST, REQUEST_SIZE, PROT_READ, fd, REPLY_SIZE) &&
           !remote(loader, (struct remote_call){SYS_close, {(uint64_t)fd}});
}

/* The kernel writes to a thread's restartable-sequence area, and may kill one that overwrites it.
 */
static void unregister_rseq(const struct loader *loader)
{
    const uint64_t unregister = 1;
    struct kernel_rseq rseq;
    if (syscall(SYS_ptrace, KERNEL_GET_RSEQ, loader->agent->pid, sizeof rseq, &rseq) > 0 &&
        rseq.address)
        remote(loader, (struct remote_call){SYS_rseq,
                                            {rseq.address, rseq.size, unregister, rseq.signature}});
}

static bool boot(struct agent_process *agent, const struct fork_server *server, struct error *error)
{
    int status;
    agent_resume_at(agent, server, agent->header.boot);
    bool trapped = tracee_await(agent->pid, &status) && WSTOPSIG(status) == SIGTRAP;
    if (trapped && agent->reply->event == AGENT_IDLE)
        return true;
    if (trapped && agent->reply->detail == SYS_prctl)
        return FAIL(error, "this kernel lacks Syscall User Dispatch, which came in Linux 5.11");
    return FAIL(error, "its memory could not be saved");
}

bool agent_load(struct agent_process *agent, const struct fork_server *server,
                struct sandbox *sandbox, struct error *error)
{
    *agent = (struct agent_process){0};
    AUTO_FREE char *path = file_helper("agent", error);
    AUTO_BUFFER image = {0};
    if (!path || !file_read(path, "the helper file", MEGABYTE, &image, error))
        return false;
    agent->pid = fork_server_copy(server, error);
    int status;
    if (!agent->pid || !tracee_await(agent->pid, &status))
        return FAIL(error, "its process could not be copied");

    struct loader loader = {agent, &server->registers};
    unregister_rseq(&loader);
    if (!load_image(&loader, &image) || !share_memory(&loader))
        return FAIL(error, "the agent could not be loaded into it: %s", strerror(errno));
    return agent_setup_fill(&agent->request->setup, agent->pid, server, sandbox, error) &&
           boot(agent, server, error);
}

void agent_unload(struct agent_process *agent)
{
    tracee_end(&agent->pid);
    if (agent->reply)
        munmap((void *)agent->reply, REPLY_SIZE + REQUEST_SIZE);
    *agent = (struct agent_process){0};
}

void agent_resume_at(const struct agent_process *agent, const struct fork_server *server,
                     uint64_t entry)
{
    cpu_registers registers = server->registers;
    registers.rip = entry;
    cpu_set(agent->pid, &registers);
    tracee_resume(agent->pid, 0);
}

bool agent_holds(const struct agent_process *agent, uint64_t address)
{
    return (address >= AGENT_CODE && address < agent->header.code_end) ||
           patcher_holds(&agent->patcher, address);
}
