#include "triage/stacks/identity.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Ids are stored and shared, so these values must never change. */
enum scheme {
    SCHEME_CALLS = 1,
    SCHEME_FUNCTIONS = 2,
    SCHEME_RECURSION = 3
};

uint64_t identity_mix(uint64_t hash, uint64_t first, uint64_t second)
{
    const uint64_t words[] = {hash, first, second};
    return XXH3_64bits(words, sizeof words);
}

static struct identity from_hash(enum finding_class class, uint64_t hash)
{
    struct identity identity = {.class = class};
    for (size_t i = 0; i + 1 < sizeof identity.id; i++, hash >>= 4)
        identity.id[i] = "0123456789abcdef"[hash & 15];
    return identity;
}

struct identity identity_of_calls(const struct stack *stack, size_t depth, uint64_t salt)
{
    uint64_t hash = identity_mix(SCHEME_CALLS, FINDING_CRASH, salt);
    for (size_t i = 0; (i = stack_next_own(stack, i)) < stack->count && depth > 0; i++, depth--)
        hash = identity_mix(hash, stack->steps[i].image->name_hash, stack->steps[i].offset);
    return from_hash(FINDING_CRASH, hash);
}

struct identity identity_of_functions(enum finding_class class, const struct stack *stack,
                                      size_t depth)
{
    uint64_t hash = identity_mix(SCHEME_FUNCTIONS, class, 0);
    for (size_t i = 0; (i = stack_next_own(stack, i)) < stack->count && depth > 0; i++, depth--)
        hash = identity_mix(hash, stack->steps[i].image->name_hash, stack->steps[i].function);
    return from_hash(class, hash);
}

static uint64_t function_key(const struct step *step)
{
    return identity_mix(0, step->image->name_hash, step->function);
}

bool identity_of_recursion(struct stack *stack, struct identity *identity)
{
    uint64_t keys[UNWOUND_FRAMES];
    size_t count = 0, repeating = 0;
    /* A helper at the top may recurse a little itself, so a long stack is judged by its far half.
     */
    size_t first = stack->count == UNWOUND_FRAMES ? UNWOUND_FRAMES / 2 : 0;
    for (size_t i = first; (i = stack_next_own(stack, i)) < stack->count; i++)
        keys[count++] = function_key(&stack->steps[i]);
    qsort(keys, count, sizeof *keys, ascending);
    for (size_t i = 1; i < count; i++) {
        if (keys[i] == keys[i - 1] && (i + 1 == count || keys[i + 1] != keys[i]))
            keys[repeating++] = keys[i];
    }
    if (repeating == 0)
        return false;
    uint64_t hash = SCHEME_RECURSION;
    for (size_t i = 0; i < repeating; i++)
        hash = identity_mix(hash, keys[i], 0);
    *identity = from_hash(FINDING_CRASH, hash);

    /* Start at the last call into the function that sorts first, wherever the stack ran out. */
    size_t top = 0;
    while (function_key(&stack->steps[top]) != keys[0])
        top++;
    do
        top++;
    while (function_key(&stack->steps[top]) != keys[0]);
    stack_drop(stack, top);
    return true;
}

uint64_t identity_key(const struct stack *stack, size_t depth, uint64_t salt)
{
    for (size_t i = 0; i < stack->count && depth > 0; i++) {
        salt = identity_mix(salt, stack->steps[i].image->name_hash, stack->steps[i].offset);
        depth -= step_is_own(&stack->steps[i]);
    }
    return salt | 1;
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
    return a->class == b->class && strcmp(a->id, b->id) == 0;
}
