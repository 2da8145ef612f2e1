#include "triage/finding.h"

#include <stdlib.h>
#include <string.h>

#include "triage/kind.h"

const char *const kind_names[KIND_COUNT] = {
    [KIND_SMASHED_STACK] = "smashed-stack",
    [KIND_BAD_JUMP] = "bad-jump",
    [KIND_HEAP_CORRUPTION] = "heap-corruption",
    [KIND_WILD_WRITE] = "wild-write",
    [KIND_SANITIZER] = "sanitizer",
    [KIND_WILD_READ] = "wild-read",
    [KIND_ILLEGAL_INSTRUCTION] = "illegal-instruction",
    [KIND_NULL_WRITE] = "null-write",
    [KIND_NULL_READ] = "null-read",
    [KIND_STACK_EXHAUSTION] = "stack-exhaustion",
    [KIND_ARITHMETIC] = "arithmetic",
    [KIND_ASSERTION] = "assertion",
    [KIND_ABORT] = "abort",
    [KIND_EXIT] = "exit",
    [KIND_UNKNOWN] = "unknown",
    [KIND_OUT_OF_MEMORY] = "out-of-memory",
    [KIND_HANG] = "hang",
};

unsigned finding_severity(const char *kind)
{
    unsigned rank = 0;
    while (rank < KIND_COUNT && strcmp(kind, kind_names[rank]) != 0)
        rank++;
    return rank;
}

void finding_free(struct finding *finding)
{
    LIST_EACH (frame, &finding->frames) {
        free(frame->module);
        free(frame->function);
        free(frame->file);
    }
    free(finding->frames.items);
    free(finding->kind);
    free(finding->detail);
    free(finding->signal);
    free(finding->site);
    free(finding->signature);
    free(finding->instruction);
    free(finding->output);
    *finding = (struct finding){0};
}
