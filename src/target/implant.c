#include "target/implant.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/inventory.h"
#include "target/tracee.h"

#define REPLY_SIZE ((size_t)AGENT_PAGE)
#define REQUEST_SIZE (sizeof(struct agent_request) + MAX_SEED_SIZE)
_Static_assert(sizeof(struct agent_reply) <= REPLY_SIZE, "the reply fits its page");

struct surgery {
    struct implant *implant;
    const cpu_registers *at;
};

static int64_t remote(const struct surgery *surgery, struct remote_call call)
{
    int64_t result = cpu_call(surgery->implant->pid, surgery->at, call);
    errno = result < 0 ? (int)-result : 0;
    return result;
}

static bool remote_map(const struct surgery *surgery, uint64_t address, uint64_t size,
                       unsigned protection, int64_t fd, uint64_t offset)
{
    uint64_t flags = MAP_FIXED_NOREPLACE | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    return remote(surgery, (struct remote_call){SYS_mmap,
                                                {address, size, protection, flags, (uint64_t)fd,
                                                 offset}}) == (int64_t)address;
}

static bool load_image(const struct surgery *surgery, const struct buffer *image)
{
    struct agent_header *header = &surgery->implant->header;
    errno = ENOEXEC;
    if (image->size < sizeof *header)
        return false;
    memcpy(header, image->data, sizeof *header);
    return remote_map(surgery, AGENT_CODE, header->code_end - AGENT_CODE, PROT_READ | PROT_EXEC, -1,
                      0) &&
           remote_map(surgery, header->code_end, header->end - header->code_end,
                      PROT_READ | PROT_WRITE, -1, 0) &&
           tracee_write(surgery->implant->pid, AGENT_CODE, image->data, image->size);
}

static bool share_memory(const struct surgery *surgery)
{
    struct implant *implant = surgery->implant;
    uint64_t empty_name = implant->header.end - 1;
    int64_t fd = remote(surgery, (struct remote_call){SYS_memfd_create, {empty_name}});
    if (fd < 0)
        return false;
    AUTO_CLOSE int own = open(proc_fd_path(implant->pid, (int)fd).text, O_RDWR | O_CLOEXEC);
    if (own < 0 || ftruncate(own, (off_t)(REPLY_SIZE + REQUEST_SIZE)))
        return false;
    uint8_t *memory =
        mmap(NULL, REPLY_SIZE + REQUEST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    if (memory == MAP_FAILED)
        return false;
    implant->reply = (struct agent_reply *)memory;
    implant->request = (struct agent_request *)(memory + REPLY_SIZE);
    return remote_map(surgery, AGENT_REPLY, REPLY_SIZE, PROT_READ | PROT_WRITE, fd, 0) &&
           remote_map(surgery, AGENT_REQUEST, REQUEST_SIZE, PROT_READ, fd, REPLY_SIZE) &&
           !remote(surgery, (struct remote_call){SYS_close, {(uint64_t)fd}});
}

/* The kernel writes to a thread's restartable-sequence area, and may kill one that overwrites it.
 */
static void unregister_rseq(const struct surgery *surgery)
{
    const uint64_t unregister = 1;
    struct __ptrace_rseq_configuration rseq;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, surgery->implant->pid, sizeof rseq, &rseq) > 0 &&
        rseq.rseq_abi_pointer)
        remote(surgery, (struct remote_call){SYS_rseq,
                                             {rseq.rseq_abi_pointer, rseq.rseq_abi_size, unregister,
                                              rseq.signature}});
}

static bool boot(struct implant *implant, const struct template *template, struct error *error)
{
    int status;
    implant_enter(implant, template, implant->header.boot);
    bool trapped = tracee_await(implant->pid, &status) && WSTOPSIG(status) == SIGTRAP;
    if (trapped && implant->reply->event == AGENT_IDLE)
        return true;
    if (trapped && implant->reply->detail == SYS_prctl)
        return FAIL(error, "this kernel lacks Syscall User Dispatch, which came in Linux 5.11");
    return FAIL(error, "its memory could not be saved");
}

bool implant_open(struct implant *implant, const struct template *template, struct sandbox *sandbox,
                  struct error *error)
{
    *implant = (struct implant){0};
    AUTO_FREE char *path = file_helper("agent", error);
    AUTO_BUFFER image = {0};
    if (!path || !file_read(path, "the helper file", MEGABYTE, &image, error))
        return false;
    implant->pid = template_copy(template, error);
    int status;
    if (!implant->pid || !tracee_await(implant->pid, &status))
        return FAIL(error, "its process could not be copied");

    struct surgery surgery = {implant, &template->registers};
    unregister_rseq(&surgery);
    if (!load_image(&surgery, &image) || !share_memory(&surgery))
        return FAIL(error, "the agent could not be loaded into it: %s", strerror(errno));
    return inventory_take(&implant->request->setup, implant->pid, template, sandbox, error) &&
           boot(implant, template, error);
}

void implant_close(struct implant *implant)
{
    tracee_end(&implant->pid);
    if (implant->reply)
        munmap((void *)implant->reply, REPLY_SIZE + REQUEST_SIZE);
    *implant = (struct implant){0};
}

void implant_enter(const struct implant *implant, const struct template *template, uint64_t entry)
{
    cpu_registers registers = template->registers;
    registers.rip = entry;
    cpu_set(implant->pid, &registers);
    tracee_resume(implant->pid, 0);
}

bool implant_holds(const struct implant *implant, uint64_t address)
{
    return (address >= AGENT_CODE && address < implant->header.code_end) ||
           patcher_holds(&implant->patcher, address);
}
