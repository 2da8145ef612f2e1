/* Reads what a dying program's runtime printed. The text is untrusted. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "triage/kind.h"

struct message {
    enum kind kind;
    char detail[256]; /* raw bytes, cut to fit */
    uint64_t top_pc;  /* of the stack in a sanitizer's report, or 0 */
    uint64_t origin;  /* a hash of the source position that a Rust panic names, or 0 */
};

/* False if the output does not end in any message that is known. */
bool message_parse(struct message *message, const void *output, size_t size);
