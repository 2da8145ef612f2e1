/* Traces a bug's input, and says what the trace shows and no more. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report/why/aim.h"
#include "report/why/arguments.h"
#include "report/why/explanation.h"
#include "triage/grouping.h"

enum {
    AROUND_FAULT = 2, /* lines of source on each side */
    AROUND_OTHERS = 1,
    TOLD_CHANGES = 3,
    TOLD_CALLERS = 2,
    LONG_STRETCH = 8,
    LARGEST_DECIMAL = 1 << 20, /* above this, a register's value is likely an address */
};

/* The instruction that is watched. */
struct site {
    char *path;
    uint64_t address;
    bool is_return;
};

static bool aim(struct trace_watch *watch, const struct site *site, struct error *error)
{
    struct stat status;
    CLEANUP(elf_file_close) struct elf_file file = elf_file_map(site->path);
    struct load load;
    for (int i = 0; !stat(site->path, &status) && elf_file_next_load(&file, &i, &load);)
        if (load.is_executable && site->address - site->is_return - load.address < load.size) {
            watch->inode = status.st_ino;
            watch->offset = site->address - load.address + load.offset;
            watch->is_return = site->is_return;
            return true;
        }
    return FAIL(error, "%s cannot be read.", site->path);
}

/* The run is traced again at the place that overwrote a return address, to learn its operands. */
static bool move_site_to_writer(struct story *story, struct site *site)
{
    struct fault_trace *trace = &story->trace;
    uint64_t address;
    struct code_file *file =
        process_find_file(&trace->last->process, &trace->code, trace->fault.writer.pc, &address);
    if (!file)
        return false;
    struct instruction writer = code_file_decode(file, address);
    free(site->path);
    site->path = text_copy(file->path);
    site->is_return = writer.kind == INSTRUCTION_CALL;
    site->address = site->is_return ? writer.next : address;
    return true;
}

static bool trace_fault(struct story *story, const struct program *program,
                        const struct entry *entry, struct site *site, const atomic_bool *stop,
                        struct error *error)
{
    enum kind kind = finding_kind(&entry->finding);
    struct fault_trace *trace = &story->trace;
    struct trace_watch *watch = &story->watch;
    aim_at_byte(story, entry);
    watch->returns = kind == KIND_SMASHED_STACK || kind == KIND_BAD_JUMP ||
                     (kind == KIND_STACK_OVERFLOW_WRITE && !watch->block);
    if (!aim(watch, site, error) ||
        !fault_trace_run(trace, program, story->input, watch, kind == KIND_EXIT, stop, error))
        return false;
    if (trace->has_fault && trace->fault.writer.pc && move_site_to_writer(story, site)) {
        fault_trace_free(trace);
        if (!aim(watch, site, error) ||
            !fault_trace_run(trace, program, story->input, watch, false, stop, error))
            return false;
    }
    /* Where the stack ends is a matter of chance. */
    if (kind == KIND_STACK_EXHAUSTION && trace->last && trace->signal == SIGSEGV) {
        trace->fault = (struct trace_fault){0};
        trace->has_fault = true;
    }
    if (!trace->has_fault && kind_is_of_variable(kind) && !watch->block)
        return FAIL(error, "the variable's place in the traced run cannot be told.");
    return trace->has_fault ||
           FAIL(error, "under Valgrind, which lays memory out differently, the run does not fail "
                       "at this place.");
}

/* Whether the fault met this number, perhaps with its sign extended, in something made of `set`. */
static bool is_operand(const struct story *story, set_id set, uint64_t number, size_t size)
{
    uint64_t sign = 1ULL << (8 * size - 1), extended = (number ^ sign) - sign;
    const struct trace_fault *fault = &story->trace.fault;
    bool found = fault->has_block && fault->set == set && story->offset == number;
    for (const struct trace_register *each = fault->registers;
         each < fault->registers + fault->count; each++)
        found |= each->set == set && (each->value == number || each->value == extended);
    return found;
}

/* Tells the change as that of a field, if the field's value is seen in the fault. */
static bool tell_changed_field(struct story *story, set_id flow, struct byte_range *told)
{
    struct byte_range key = story_key_range(story, flow);
    size_t size = key.last - key.first + 1;
    if (size != 2 && size != 4 && size != 8)
        return false;
    for (int is_big = 0; is_big < 2; is_big++) {
        uint64_t now = spelling_read(story->input->data + key.first, size, is_big);
        uint64_t was = spelling_read(story->seed->data + key.first, size, is_big);
        if (now == was || now == spelling_read(story->input->data + key.first, size, !is_big) ||
            !is_operand(story, flow, now, size))
            continue;
        story_range(story, *told = key);
        story_say(story,
                  " of the input, a %zu-bit %s-endian number, were changed from %" PRIu64
                  " to %" PRIu64,
                  8 * size, is_big ? "big" : "little", was, now);
        story_end_step(story, "change");
        return true;
    }
    return false;
}

/* Returns whether the input is near enough to its seed for their runs to be compared. */
static bool tell_changes(struct story *story, set_id flow)
{
    const struct input *input = story->input;
    const struct buffer *seed = story->seed;
    if (!seed || seed->size != input->size) {
        size_t same = 0;
        while (seed && same < LESSER(seed->size, input->size) &&
               seed->data[same] == input->data[same])
            same++;
        return same && 2 * same >= input->size;
    }
    struct byte_range field = {1, 0};
    size_t told = flow && tell_changed_field(story, flow, &field), untold = 0;
    for (uint32_t at = 0, end; at < input->size; at = end + 1) {
        for (end = at; end < input->size && story_is_changed(story, end) &&
                       (end < field.first || end > field.last);)
            end++;
        if (end == at || told++ >= TOLD_CHANGES) {
            untold += end - at;
            continue;
        }
        story_range(story, (struct byte_range){at, end - 1});
        story_say(story, " of the input %s changed from ", end - at > 1 ? "were" : "was");
        story_quote(story, seed->data + at, end - at);
        story_say(story, " to ");
        story_quote(story, input->data + at, end - at);
        story_end_step(story, "change");
    }
    if (untold) {
        story_say(story, "Another %zu byte%s changed too", untold, untold > 1 ? "s were" : " was");
        story_end_step(story, "change");
    }
    return told;
}

static void tell_reading(struct story *story, set_id flow)
{
    struct byte_range key = story_key_range(story, flow);
    uint32_t byte = key.first;
    for (uint32_t at = key.last + 1; at-- > key.first;)
        byte = story_is_changed(story, at) ? at : byte;
    uint64_t index;
    const struct watched_process *process = story->trace.last;
    if (!table_get(&process->first_reads, byte, &index) || !process->reads.items[index].pc)
        return;
    story_range(story, (struct byte_range){byte, byte});
    story_say(story, " is first read in ");
    story_place(story, process->reads.items[index], STORY_NO_CODE);
    story_end_step(story, "read");
}

static void say_registers(struct story *story)
{
    static const char *const names[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    const struct trace_fault *fault = &story->trace.fault;
    for (size_t i = 0; i < fault->count; i++) {
        int64_t value = (int64_t)fault->registers[i].value;
        story_say(story, "%s%%%s", i ? " and " : ", with ",
                  names[fault->registers[i].number % COUNT_OF(names)]);
        if (value > INT32_MIN && value < LARGEST_DECIMAL)
            story_say(story, " = %" PRId64, value);
        else
            story_say(story, " = 0x%" PRIx64, (uint64_t)value);
    }
}

static void tell_operand(struct story *story)
{
    const struct trace_fault *fault = &story->trace.fault;
    if (fault->role == OPERAND_DIVISOR) {
        story_say(story, "The divisor is %" PRId64, (int64_t)fault->value);
    } else if (fault->role == OPERAND_JUMP) {
        story_say(story, "It goes on at 0x%" PRIx64 ", where there is no code", fault->value);
    } else if (fault->role == OPERAND_READ || fault->role == OPERAND_WRITE) {
        story_say(story, "It %s address 0x%" PRIx64,
                  fault->role == OPERAND_READ ? "reads" : "writes to", fault->value);
        say_registers(story);
    } else {
        return;
    }
    story_say(story, fault->set ? ". That depends on "
                                : ". The trace shows no input byte flowing into that");
    if (fault->set)
        story_set(story, fault->set);
    story_end_step(story, "operand");
}

static void tell_site(struct story *story, const struct finding *finding)
{
    const struct trace_fault *fault = &story->trace.fault;
    if (story->trace.has_fault && fault->writer.pc) {
        story_say(story, "A %s is overwritten in ",
                  fault->is_canary ? "stack canary, which guards a return address,"
                                   : "return address");
        story_place(story, (struct trace_place){fault->writer.pc, 0}, AROUND_FAULT);
        story_end_step(story, "fault");
        story_say(story, "It belongs to the call in ");
        story_place(story, (struct trace_place){fault->victim.pc, 0}, STORY_NO_CODE);
        if (fault->written_set) {
            story_say(story, ". What is written there depends on ");
            story_set(story, fault->written_set);
        }
        story_end_step(story, "victim");
        return;
    }
    bool is_return = finding_kind(finding) == KIND_SMASHED_STACK && finding->instruction &&
                     text_starts_with(finding->instruction, "ret");
    story_say(story, is_return
                         ? "The return address was overwritten, so it fails on returning from "
                         : "It fails in ");
    story_frame(story, grouping_site(&finding->frames), AROUND_FAULT);
    story_end_step(story, "fault");
}

/* Ends the step with the stack's place, and adds its caller if that place only wraps the call. */
static void tell_heap_call(struct story *story, const struct frames *stack, const char *role)
{
    const struct frame *site = grouping_site(stack), *owner = grouping_culprit(stack, true);
    if (!site)
        return;
    story_frame(story, site, AROUND_OTHERS);
    story_end_step(story, role);
    if (owner && owner != site) {
        story_say(story, "That is on behalf of ");
        story_frame(story, owner, 0);
        story_end_step(story, "caller");
    }
}

static void tell_block(struct story *story, const struct finding *finding)
{
    const struct trace_fault *fault = &story->trace.fault;
    const struct trace_watch *watch = &story->watch;
    if (!fault->has_block)
        return;
    if (watch->block >= BLOCK_BY_CODE) {
        story_say(story, "The access reaches offset %" PRId64 " of %s", (int64_t)story->offset,
                  strchr(finding->detail, '`'));
        story_end_step(story, "block");
        return;
    }
    story_say(story, "The %s offset %lld of a %sblock of %llu byte%s",
              finding_kind(finding) == KIND_DOUBLE_FREE ||
                      finding_kind(finding) == KIND_INVALID_FREE
                  ? "pointer is to"
                  : "access reaches",
              (long long)watch->block_offset, watch->block == BLOCK_FREED ? "freed " : "",
              watch->block_size, text_plural(watch->block_size));
    if (fault->size_set) {
        story_say(story, ", whose size depends on ");
        story_set(story, fault->size_set);
    }
    story_say(story, ". The block is allocated in ");
    if (!finding->allocated.count) {
        story_place(story, fault->allocated, AROUND_OTHERS);
        story_end_step(story, "block");
    }
    tell_heap_call(story, &finding->allocated, "block");
    if (finding->freed.count)
        story_say(story, "It is freed in ");
    tell_heap_call(story, &finding->freed, "free");
}

/* A value that owes nothing to the input was often handed down, and is best checked up there. */
static void tell_callers(struct story *story, const struct finding *finding)
{
    const struct frame *frame = grouping_site(&finding->frames);
    const struct frame *end = finding->frames.items + finding->frames.count;
    for (size_t told = 0; told < TOLD_CALLERS && ++frame < end && frame->file;) {
        if (frame_is_from_system_header(frame))
            continue;
        story_say(story, told++ ? "And that within the call in " : "This is within the call in ");
        story_frame(story, frame, AROUND_OTHERS);
        story_end_step(story, "caller");
    }
}

static void tell_last_test(struct story *story, set_id flow)
{
    struct byte_range key = story_key_range(story, flow);
    const struct choice *test = fault_trace_last_test(&story->trace, key, 0);
    story_say(story, test ? "The last branch of the program's own that looks at "
                          : "The trace shows no branch of the program's own that looks at ");
    story_say(story, "%s", key.last > key.first ? "any of " : "");
    story_range(story, key);
    if (test) {
        story_say(story, " is in ");
        story_place(story, (struct trace_place){test->address, 0}, 0);
    }
    story_end_step(story, "test");
}

/* For when no byte flows into the fault. A count that is too high often comes from a long run of
 * bytes, and a stale pointer from whatever led to the free. */
static void tell_last_branch(struct story *story, bool of_free)
{
    const struct fault_trace *trace = &story->trace;
    const struct choice *test = fault_trace_last_test(trace, (struct byte_range){0, UINT32_MAX},
                                                      of_free ? trace->fault.since_free : 0);
    if (!test)
        return;
    story_say(story, "The program's last branch on the input before the %s looks at ",
              of_free ? "free" : "fault");
    story_set(story, test->set);
    struct byte_range stretch = fault_trace_stretch(trace, test);
    if (!of_free && stretch.first + LONG_STRETCH < story_key_range(story, test->set).first) {
        story_say(story, ", having gone through all of ");
        story_range(story, stretch);
    }
    story_say(story, ", in ");
    story_place(story, (struct trace_place){test->address, 0}, 0);
    story_end_step(story, "test");
}

static void tell_parting(struct story *story, const struct program *program,
                         const atomic_bool *stop)
{
    struct input seed = *story->input;
    seed.data = story->seed->data;
    seed.size = story->seed->size;
    AUTO_FAULT_TRACE trace;
    struct error error;
    if (!fault_trace_run(&trace, program, &seed, &story->watch, false, stop, &error)) {
        story_say(story, "The seed's run could not be traced, to compare with");
        story_end_step(story, "parting");
        return;
    }
    const struct choice *parting = fault_trace_parting(&story->trace, &trace);
    if (!parting)
        return;
    story_say(story, "The run first parts from the seed's ");
    if (parting->set) {
        story_say(story, "on ");
        story_set(story, parting->set);
        story_say(story, ", ");
    }
    story_say(story, "in ");
    story_place(story, (struct trace_place){parting->address, 0}, 0);
    story_end_step(story, "parting");
}

/* Says why the finding's first frame cannot be watched in this program, if so. */
static bool check_site(struct story *story, const struct entry *entry, struct error *error)
{
    const struct frame *top = entry->finding.frames.items;
    enum kind kind = finding_kind(&entry->finding);
    if (entry->checker != CHECKER_HEAP && entry->checker)
        return FAIL(error,
                    "only a sanitizer or Memcheck sees it, and neither runs with the tracer.");
    if (kind == KIND_SANITIZER || kind == KIND_LEAK)
        return FAIL(error, "a build with a sanitizer cannot run under the tracer.");
    if (kind == KIND_PANIC)
        return FAIL(error, "a panic's own message gives its cause.");
    if (!top || !top->path)
        return FAIL(error, "the place of the fault is not known.");
    AUTO_FREE char *build_id = source_build_id(&image_get(&story->images, top->path)->binary);
    return !top->build_id || (build_id && !strcmp(build_id, top->build_id)) ||
           FAIL(error, "%s is gone, or is no longer the build in which it was found.", top->path);
}

json_t *explanation_make(const struct program *program, const struct entry *entry,
                         const struct input *input, const struct buffer *seed,
                         const atomic_bool *stop)
{
    CLEANUP(story_free) struct story story = {input, seed, program->home, .steps = json_array()};
    const struct finding *finding = &entry->finding;
    struct error error = {0};
    if (!check_site(&story, entry, &error))
        return explanation_of_failure(error.text);
    const struct frame *top = finding->frames.items;
    struct site site = {text_copy(top->path), top->offset, !top->is_exact};
    bool is_traced = trace_fault(&story, program, entry, &site, stop, &error);
    AUTO_FREE char *site_path = site.path;
    if (!is_traced) {
        if (error.cancelled)
            return NULL;
        story.trace.has_fault = false;
        tell_changes(&story, SET_EMPTY);
        tell_site(&story, finding);
        json_t *failure = explanation_of_failure(error.text);
        json_object_set(failure, "steps", story.steps);
        return failure;
    }
    const struct trace_fault *fault = &story.trace.fault;
    CLEANUP(code_file_free) struct code_file file;
    code_file_init(&file, site_path, story.watch.inode);
    struct call_arguments call = arguments_find(fault, &file, site.address);
    set_id flow = fault->set ? fault->set : arguments_flow(&call, fault);
    flow = flow ? flow : fault->written_set;

    bool is_near_seed = tell_changes(&story, flow);
    if (flow)
        tell_reading(&story, flow);
    tell_site(&story, finding);
    tell_operand(&story);
    arguments_tell(&story, &call);
    if (!flow && !fault->has_block && !fault->writer.pc)
        tell_callers(&story, finding);
    tell_block(&story, finding);
    if (flow)
        tell_last_test(&story, flow);
    else
        tell_last_branch(&story, fault->has_block && story.watch.block == BLOCK_FREED);
    if (!flow && is_near_seed)
        tell_parting(&story, program, stop);
    return stop && *stop ? NULL : json_pack("{sO sn}", "steps", story.steps, "failure");
}
