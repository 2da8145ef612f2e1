/* The strings of the program's modules, as texts for the stage "tokens" to draw on. */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "instrument/modules.h"

/* Empty when zeroed. What it holds never moves or changes, so a copy of either buffer may be read
 * while more is added. */
struct phrases {
    struct buffer text;  /* each string is ended by a semicolon and a newline */
    struct buffer names; /* those that are one word, in their order, between spaces */
    struct table modules;
};

/* Adds the module's strings the first time. */
void phrases_learn(struct phrases *phrases, const struct code_module *module);
void phrases_free(struct phrases *phrases);
