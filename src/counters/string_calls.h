/* A binary's calls of the C library's functions that compare two strings or blocks. */
#pragma once

#include "base/table.h"
#include "binary/listing.h"

/* Fills the table with the slots through which the binary calls them. */
void string_calls_find(struct table *slots, const struct binary *binary);
/* How the called function finds the strings' ends, or 0 if the instruction is no such call. */
uint32_t string_call_ending(const struct table *slots, const struct binary *binary,
                            const struct instruction *instruction);
