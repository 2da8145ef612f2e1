#include "triage/message.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"

/* A message of the C, C++ or Rust runtime is among this many last lines. */
enum {
    LAST_LINES = 4
};

static const struct {
    const char *pattern;
    enum kind kind;
} known_lines[] = {
    {"*\\*\\*\\* stack smashing detected*", KIND_SMASHED_STACK},
    {"*\\*\\*\\* buffer overflow detected*", KIND_WILD_WRITE},
    {"*malloc.c:*Assertion*", KIND_HEAP_CORRUPTION},
    {"*Fatal glibc error: malloc*", KIND_HEAP_CORRUPTION},
    {"*Assertion ?* failed*", KIND_ASSERTION},
    {"*Assertion failed: *", KIND_ASSERTION},
    {"*double free or corruption*", KIND_HEAP_CORRUPTION},
    {"*corrupted size vs. prev_size*", KIND_HEAP_CORRUPTION},
    {"*corrupted double-linked list*", KIND_HEAP_CORRUPTION},
    {"*free(): *", KIND_HEAP_CORRUPTION},
    {"*alloc(): *", KIND_HEAP_CORRUPTION},
    {"*_chunk(): *", KIND_HEAP_CORRUPTION},
    {"*malloc_consolidate(): *", KIND_HEAP_CORRUPTION},
    {"*tcache_thread_shutdown(): *", KIND_HEAP_CORRUPTION},
    {"*terminate called *std::bad_alloc*", KIND_OUT_OF_MEMORY},
    {"*terminate called *std::bad_array_new_length*", KIND_OUT_OF_MEMORY},
    {"*terminating *exception of type std::bad_alloc*", KIND_OUT_OF_MEMORY},
    {"*memory allocation of * bytes failed*", KIND_OUT_OF_MEMORY},
    {"*terminate called *", KIND_ABORT},
    {"*thread * panicked at *", KIND_ABORT},
};

static const char *const failed_allocations[] = {
    "out of memory",
    "out-of-memory",
    "allocation-size-too-big",
    "rss limit",
    "requested allocation size",
    "calloc parameters overflow",
    "failed to allocate",
};

static void set_detail(struct message *message, const char *text)
{
    snprintf(message->detail, sizeof message->detail, "%s", text);
}

/* Where the description starts in a report's first line, or NULL for any other line. */
static const char *report_headline(const char *line)
{
    const char *undefined = strstr(line, ": runtime error: ");
    if (undefined)
        return undefined + 2;
    static const char *const levels[] = {"ERROR: ", "WARNING: "};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const char *level = strstr(line, levels[i]);
        if (level && strstr(level, "Sanitizer"))
            return level + strlen(levels[i]);
    }
    return NULL;
}

static bool parse_report(struct message *message, const struct words *lines)
{
    size_t at = lines->count;
    const char *headline = NULL;
    while (at > 0 && !headline)
        headline = report_headline(lines->items[--at]);
    if (!headline)
        return false;

    for (size_t i = at + 1; i < lines->count && !message->top_pc; i++) {
        const char *frame = strstr(lines->items[i], "#0 0x");
        message->top_pc = frame ? strtoull(frame + 3, NULL, 16) : 0;
    }
    /* Interpreters say "runtime error" too, but give no such stack. */
    if (!message->top_pc && !strstr(headline, "Sanitizer"))
        return false;

    message->kind = KIND_SANITIZER;
    for (size_t i = 0; i < COUNT_OF(failed_allocations); i++) {
        if (strstr(headline, failed_allocations[i]))
            message->kind = KIND_OUT_OF_MEMORY;
    }
    set_detail(message, headline);
    /* Addresses differ from run to run. */
    static const char *const tails[] = {" on address", " on unknown address", " on 0x",
                                        ": memory r", " (pc 0x"};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        char *tail = strstr(message->detail, tails[i]);
        if (tail)
            *tail = '\0';
    }
    const char *next = at + 1 < lines->count ? lines->items[at + 1] : "";
    const char *address = strstr(next, " at 0x");
    size_t used = strlen(message->detail);
    if (address && (text_starts_with(next, "READ ") || text_starts_with(next, "WRITE ")))
        snprintf(message->detail + used, sizeof message->detail - used, ", %.*s",
                 (int)(address - next), next);
    return true;
}

/* The position ends the line: "panicked at src/main.rs:2:5:", or "at 'why', src/main.rs:2:5". */
static uint64_t panic_origin(const char *line)
{
    const char *position = strrchr(line, ' ');
    if (!strstr(line, " panicked at ") || !position || !strstr(position, ".rs:"))
        return 0;
    return XXH3_64bits(position, strlen(position));
}

bool message_parse(struct message *message, const void *output, size_t size)
{
    *message = (struct message){0};
    AUTO_BUFFER text = {0};
    buffer_assign(&text, output, size);
    for (size_t i = 0; i < size; i++)
        text.data[i] = text.data[i] ? text.data[i] : '\n';
    AUTO_WORDS lines = {0};
    char *rest = NULL;
    for (char *line = strtok_r(buffer_text(&text), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        words_add(&lines, line);

    if (parse_report(message, &lines))
        return true;
    for (size_t back = 1; back <= LESSER(lines.count, LAST_LINES); back++) {
        const char *line = lines.items[lines.count - back];
        for (size_t i = 0; i < COUNT_OF(known_lines); i++) {
            if (fnmatch(known_lines[i].pattern, line, 0) == 0) {
                message->kind = known_lines[i].kind;
                message->origin = panic_origin(line);
                set_detail(message, line);
                return true;
            }
        }
    }
    return false;
}
