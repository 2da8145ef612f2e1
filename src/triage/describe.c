#include "triage/describe.h"

#include <inttypes.h>
#include <string.h>

#include "triage/source.h"

/* Kinds that one mistake can turn into each other, with the input or the compiler. */
static const char *family_of(enum kind kind)
{
    bool access = kind == KIND_NULL_READ || kind == KIND_NULL_WRITE || kind == KIND_WILD_READ ||
                  kind == KIND_WILD_WRITE || kind == KIND_BAD_JUMP;
    return access ? "access" : kind_names[kind];
}

/* The condition in "Assertion `n > 0' failed", which tells apart those of one function. */
static void add_condition(struct buffer *signature, const char *detail)
{
    const char *start = strstr(detail, "Assertion `");
    const char *end = start ? strstr(start, "' failed") : NULL;
    if (end) {
        start += strlen("Assertion `");
        buffer_printf(signature, " (%.*s)", (int)(end - start), start);
    }
}

/* Which function of a recursion comes first depends on the build, so the least name stands for it.
 */
static const char *recursion_name(const struct finding *finding)
{
    const char *least = NULL;
    LIST_EACH (frame, &finding->frames) {
        if (!frame->function || (least && strcmp(frame->function, least) >= 0))
            continue;
        for (const struct frame *other = finding->frames.items; other < frame; other++) {
            if (other->function && strcmp(other->function, frame->function) == 0)
                least = frame->function;
        }
    }
    return least;
}

/* Templates and checked wrappers from the system's headers come and go with the compiler's flags.
 */
static bool is_from_system_header(const struct frame *frame)
{
    if (frame->file &&
        (text_starts_with(frame->file, "/usr/include/") || strstr(frame->file, "/include/c++/")))
        return true;
    return frame->function && (text_starts_with(frame->function, "std::") ||
                               text_starts_with(frame->function, "__gnu_cxx::"));
}

static char *make_signature(const struct finding *finding, enum kind kind)
{
    /* As in the id, the callers of these say nothing about which bug it is. */
    bool alone = kind == KIND_SMASHED_STACK || kind == KIND_HEAP_CORRUPTION ||
                 kind == KIND_STACK_EXHAUSTION || finding->identity.class != FINDING_CRASH;
    AUTO_BUFFER signature = {0};
    const char *previous = NULL;
    size_t left = alone ? 1 : SIGNATURE_FUNCTIONS;
    const char *recursion = kind == KIND_STACK_EXHAUSTION ? recursion_name(finding) : NULL;
    LIST_EACH (frame, &finding->frames) {
        if (is_from_system_header(frame))
            continue;
        if (!frame->function || left == 0)
            break;
        if (!previous)
            buffer_printf(&signature, "%s:%s", family_of(kind),
                          recursion ? recursion : frame->function);
        else if (strcmp(previous, frame->function) != 0)
            buffer_printf(&signature, "<%s", frame->function);
        else
            continue;
        previous = frame->function;
        left = strcmp(previous, "main") == 0 ? 0 : left - 1;
    }
    if (!previous)
        return NULL;
    if (kind == KIND_ASSERTION && finding->detail)
        add_condition(&signature, finding->detail);
    while (signature.data[signature.size - 1] == ' ')
        buffer_resize(&signature, signature.size - 1);
    return text_replace(buffer_text(&signature), "#", "_");
}

static char *name_signal(int signal)
{
    const char *name = sigabbrev_np(signal);
    return name ? text_format("SIG%s", name) : text_format("SIG%d", signal);
}

void describe_finding(struct finding *finding, struct table *sources,
                      const struct diagnosis *diagnosis, const struct buffer *output)
{
    *finding = (struct finding){.identity = diagnosis->identity,
                                .kind = text_copy(kind_names[diagnosis->kind])};
    if (diagnosis->message.detail[0])
        finding->detail = text_printable(diagnosis->message.detail);
    else if (diagnosis->kind == KIND_EXIT)
        finding->detail = text_format("exit status %d", diagnosis->status);
    if (diagnosis->signal)
        finding->signal = name_signal(diagnosis->signal);
    finding->instruction = x86_format(diagnosis->instruction, diagnosis->instruction_size,
                                      diagnosis->is_32_bit, diagnosis->instruction_offset);
    AUTO_BUFFER lines = {0};
    text_last_lines(&lines, output->data, output->size, REPORTED_LINES);
    finding->output = buffer_take(&lines);

    const struct stack *stack = &diagnosis->stack;
    bool any_own = stack_next_own(stack, 0) < stack->count;
    for (size_t i = 0; i < stack->count && finding->frames.count < REPORTED_FRAMES; i++) {
        if (step_is_own(&stack->steps[i]) || !any_own)
            source_add_frames(finding, sources, &stack->steps[i]);
    }
    const struct frame *top = finding->frames.items;
    finding->site =
        top ? text_format("%s+0x%" PRIx64, top->module, top->offset) : text_copy("unknown");
    finding->signature = make_signature(finding, diagnosis->kind);
    finding->is_adrift = !diagnosis->smash_is_sure && !diagnosis->stack.reached_start &&
                         finding->frames.count < HASHED_FRAMES;
}
