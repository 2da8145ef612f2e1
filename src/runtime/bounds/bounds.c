/* Finds the variable at an address, and judges the accesses that the bounds pass's stub cannot. The
 * stub saves only the general registers, so this file is compiled to use no others. */
#include "runtime/allocator/blocks.h"

#define BOUNDS ((const struct bounds_state *)BOUNDS_STATE)
#define AT(type, offset) ((const struct type *)(BOUNDS_ATLAS + (offset)))

enum {
    PAGE_BITS = 12,
    RED_ZONE = 128,
    DEEPEST_FRAME = 32,
    LARGEST_STACK = 1 << 26,
    /* An address further than this from a variable is not put down to it. */
    NEAR = 1 << 16,
    /* A compiler does not index a variable this small. */
    LARGEST_SCALAR = 8
};

/* A function under way. */
struct frame {
    const struct atlas_point *point;
    uint64_t base, rbp;
};

static uint64_t bias_of(uint64_t entry)
{
    return entry >> BOUNDS_ATLAS_BITS << PAGE_BITS;
}

static const struct atlas_module *find_module(uint64_t address, uint64_t *bias)
{
    uint64_t found = 0;
    for (size_t low = 0, high = BOUNDS->module_count; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t entry = __atomic_load_n(&BOUNDS->modules[middle], __ATOMIC_RELAXED);
        if (bias_of(entry) <= address) {
            found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct atlas_module *module = AT(atlas_module, found % (1 << BOUNDS_ATLAS_BITS));
    *bias = bias_of(found);
    return found && address - *bias >= module->start && address - *bias < module->end ? module
                                                                                      : NULL;
}

/* The offset of the last record that starts at or below the address, or 0. */
static uint64_t search(uint64_t records, size_t count, size_t size, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint32_t *)(BOUNDS_ATLAS + records + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? records + (low - 1) * size : 0;
}

static const struct atlas_point *find_call(uint64_t returns_to)
{
    uint64_t bias;
    const struct atlas_module *module = find_module(returns_to, &bias);
    uint64_t function = module ? search(module->functions, module->function_count,
                                        sizeof(struct atlas_function), returns_to - bias - 1)
                               : 0;
    uint64_t calls = function ? AT(atlas_function, function)->calls : 0;
    uint64_t point =
        calls ? search(calls + sizeof(uint64_t), *(const uint64_t *)(BOUNDS_ATLAS + calls),
                       sizeof(struct atlas_point), returns_to - bias)
              : 0;
    return point && AT(atlas_point, point)->address == returns_to - bias ? AT(atlas_point, point)
                                                                         : NULL;
}

/* The frame that a call returns to. It has no point if its function was not copied. */
static struct frame caller_of(uint64_t base, uint64_t rbp)
{
    const struct atlas_point *point = find_call(((const uint64_t *)base)[-1]);
    if (!point)
        return (struct frame){0};
    struct frame frame = {point, (point->is_from_rbp ? rbp : base) + (uint64_t)point->base, rbp};
    return frame.base > base && frame.base - base < LARGEST_STACK ? frame : (struct frame){0};
}

static bool holds(struct located found, uint64_t address)
{
    const struct atlas_variable *variable = AT(atlas_variable, found.variable);
    return found.variable && address - found.start < (uint64_t)variable->size + variable->padding;
}

static struct located locate(uint64_t variable, uint64_t base)
{
    return (struct located){variable, base + (uint64_t)AT(atlas_variable, variable)->start};
}

/* A local that is out of scope may have lent its place to something that has no name. */
static struct located find_local(uint64_t address, struct frame frame)
{
    for (int depth = 0; frame.point && address >= frame.base; depth++) {
        if (depth == DEEPEST_FRAME)
            return (struct located){0};
        int32_t saved_at = frame.point->saved_at;
        frame =
            caller_of(frame.base,
                      saved_at ? *(const uint64_t *)(frame.base + (uint64_t)saved_at) : frame.rbp);
    }
    if (!frame.point)
        return (struct located){0};
    for (size_t i = 0; i < frame.point->slot_count; i++) {
        struct located local =
            locate(frame.point->frame + (i + 1) * sizeof(struct atlas_variable), frame.base);
        if (frame.point->in_scope >> i & 1 && holds(local, address))
            return local;
    }
    return locate(frame.point->frame, frame.base);
}

static bool is_on_stack(uint64_t address)
{
    return address + RED_ZONE - (uint64_t)__builtin_frame_address(0) < LARGEST_STACK;
}

/* What looks like a global's padding may hold a static of a library that was stripped before it was
 * linked. */
static struct located find_global(uint64_t address)
{
    uint64_t bias;
    const struct atlas_module *module = find_module(address, &bias);
    struct located global = module ? locate(search(module->globals, module->global_count,
                                                   sizeof(struct atlas_variable), address - bias),
                                            bias)
                                   : (struct located){0};
    return address - global.start < AT(atlas_variable, global.variable)->size ? global
                                                                              : (struct located){0};
}

/* The variable that holds the address, or the local whose padding does. */
static struct located find_variable(uint64_t address, struct frame frame)
{
    struct located local =
        is_on_stack(address) && frame.point ? find_local(address, frame) : (struct located){0};
    return local.variable ? local : find_global(address);
}

static bool is_excused(const struct atlas_point *point)
{
    const uint32_t *excuses = AT(atlas_module, point->module)->excuses;
    for (size_t i = 0; i < BOUNDS_EXCUSES && excuses[i]; i++)
        if (excuses[i] == point->address)
            return true;
    return false;
}

/* Collectors and coroutines read whole stacks on purpose. */
static bool is_checked(struct located found, bool writes)
{
    enum atlas_sort sort = AT(atlas_variable, found.variable)->sort;
    return found.variable && sort != SORT_SCALAR && (writes || sort != SORT_FRAME);
}

struct passed bounds_of_passed(enum heap_event access, const void *pointer)
{
    const struct passed unchecked = {.room = SIZE_MAX};
    uint64_t address = (uint64_t)pointer;
    /* Finding the caller is slow, and most calls pass nothing that could be checked. */
    bool may_be_local = is_on_stack(address) && (BOUNDS->has_locals || access != HEAP_READ);
    if (!BOUNDS->module_count || (!may_be_local && !find_global(address).variable))
        return unchecked;
    const uint64_t *link = __builtin_frame_address(0);
    while (link[1] - HEAP_CODE < HEAP_STATE - HEAP_CODE)
        link = (const uint64_t *)*link;
    struct frame caller = caller_of((uint64_t)(link + 2), *link);
    struct located found = caller.point ? find_variable(address, caller) : unchecked.found;
    if (!is_checked(found, access != HEAP_READ) || is_excused(caller.point))
        return unchecked;
    uint64_t end = found.start + AT(atlas_variable, found.variable)->size;
    return (struct passed){found, address < end ? end - address : 0, link[1]};
}

void object_to(enum heap_event access, const void *address, size_t size)
{
    struct passed passed = heap_power((uint64_t)address) < HEAP_POWERS
                               ? (struct passed){0}
                               : bounds_of_passed(access, address);
    heap_trap(access, address, size, passed.found.variable, passed.found.start, passed.returns_to);
}

/* As on the heap, an aligned or a wide read may overhang the end. */
static bool fits(struct located found, uint64_t address, uint64_t size, bool writes)
{
    uint64_t offset = address - found.start, whole = AT(atlas_variable, found.variable)->size;
    bool may_overhang = !writes && size >= 4 && (size >= 16 || !(address % size));
    return offset < whole && (size <= whole - offset || may_overhang);
}

static bool is_near(struct located found, uint64_t address)
{
    const struct atlas_variable *variable = AT(atlas_variable, found.variable);
    uint64_t before = variable->sort == SORT_FRAME ? 0 : NEAR;
    return address - found.start + before < before + variable->size + NEAR;
}

/* Whether an access outside the variable that it names cannot be meant for the one that it hit. */
static bool has_missed(const struct atlas_point *point, struct located named, struct located hit,
                       uint64_t address)
{
    const struct atlas_variable *other = AT(atlas_variable, hit.variable);
    if (hit.variable && address - hit.start >= other->size)
        return true;
    uint32_t sure = address < named.start ? point->sure_before : point->sure_after;
    bool is_known = hit.variable && other->sort != SORT_FRAME;
    if (address < named.start)
        return sure != UINT32_MAX && (!is_known || other->sort == SORT_SCALAR ||
                                      named.start - (hit.start + other->size) >= sure);
    return sure != UINT32_MAX && ((is_known && other->size <= LARGEST_SCALAR) ||
                                  (is_known ? hit.start : address) - named.start >= sure);
}

/* `base` is the frame's, or else the address of the global that the point names. Returns the
 * variable that the access has left, or none. */
EXPORT struct located bounds_examine(uint64_t address, uint64_t base, uint64_t key,
                                     struct binding *entry, uint32_t probe)
{
    const struct atlas_point *point = AT(atlas_point, probe % (1 << BOUNDS_ATLAS_BITS));
    uint64_t size = 1U << (probe >> BOUNDS_POWER_SHIFT);
    bool writes = probe & BOUNDS_WRITES;
    struct binding known = *(volatile struct binding *)entry;
    struct located found = {known.variable, known.start};
    if (is_excused(point) || (!writes && STATE->setup.ignores_reads)) {
        found = (struct located){0};
    } else if (known.variable &&
               (known.start ^ known.span ^ (uint64_t)known.variable << 32 ^ known.seal) == key) {
        return !fits(found, address, size, writes) && is_near(found, address) ? found
                                                                              : (struct located){0};
    } else {
        bool is_global = point->named && AT(atlas_variable, point->named)->sort == SORT_GLOBAL;
        struct located named =
            is_global ? (struct located){point->named, base} : locate(point->named, base);
        struct frame frame = {is_global ? NULL : point, base,
                              *(const uint64_t *)__builtin_frame_address(0)};
        found = holds(named, address) ? named : find_variable(address, frame);
        if (is_checked(named, writes) && found.variable != named.variable &&
            is_near(named, address) && has_missed(point, named, found, address))
            return named;
        if (!is_checked(found, writes))
            found = (struct located){0};
        else if (!fits(found, address, size, writes))
            return found;
    }
    uint32_t whole = AT(atlas_variable, found.variable)->size;
    if (found.variable && whole < size)
        return (struct located){0};
    /* With no variable, the instruction is free to go anywhere nearby. */
    known = found.variable ? (struct binding){found.start, whole - (uint32_t)size,
                                              .variable = (uint32_t)found.variable}
                           : (struct binding){address - INT32_MAX, .span = UINT32_MAX};
    known.seal = known.start ^ known.span ^ (uint64_t)known.variable << 32 ^ key;
    *entry = known;
    return (struct located){0};
}
