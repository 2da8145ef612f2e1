/* A file's symbols and relocations. Names hold for as long as the file is open. */
#pragma once

#include "binary/elf_file.h"

struct symbol {
    enum {
        SYMBOL_UNDEFINED,
        SYMBOL_FUNCTION,
        SYMBOL_RESOLVER, /* returns the function that suits the processor */
        SYMBOL_OTHER
    } kind;
    const char *name;
    uint64_t address, size;
};

struct relocation {
    enum {
        RELOCATION_IMPORT,   /* the slot is the linkage table's for `name` */
        RELOCATION_RESOLVED, /* it gets what the resolver at `addend` returns */
        RELOCATION_OWN,      /* it gets the file's own address `addend` */
        RELOCATION_OTHER
    } kind;
    const char *name;
    uint64_t slot, addend;
};

/* Start with all but the first two fields zeroed. */
struct symbol_walk {
    const struct elf_file *file;
    bool with_unexported;
    Elf_Scn *section;
    Elf_Data *relocations, *symbols, *names;
    int index;
};

bool symbols_next(struct symbol_walk *walk, struct symbol *symbol);
bool symbols_next_relocation(struct symbol_walk *walk, struct relocation *relocation);
