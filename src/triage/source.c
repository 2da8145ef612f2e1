#include "triage/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct source {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read */
};

static Dwfl_Module *module_of(struct table *sources, const struct image *image)
{
    /* Unlike the standard search, the one by build id never asks debuginfod. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    struct source *source = table_find(sources, (uintptr_t)image);
    if (source)
        return source->module;
    source = memory_zeroed(1, sizeof *source);
    table_keep(sources, (uintptr_t)image, source);
    source->session = image->binary.file.elf ? dwfl_begin(&callbacks) : NULL;
    if (source->session) {
        source->module = dwfl_report_elf(source->session, image->name, image->path, -1, 0, true);
        dwfl_report_end(source->session, NULL, NULL);
    }
    return source->module;
}

static void release(void *value)
{
    struct source *source = value;
    dwfl_end(source->session);
    free(source);
}

void source_free_all(struct table *sources)
{
    table_release(sources, release);
}

/* Without the compiler's suffixes (".cold", ".isra.0") and symbol versions, and demangled. */
static char *readable_name(const char *symbol)
{
    if (!symbol || !*symbol)
        return NULL;
    static const char *const suffixes[] = {".cold", ".isra.",      ".part.",    ".llvm.",
                                           "@",     ".constprop.", ".lto_priv."};
    AUTO_FREE char *name = text_copy(symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name + 1, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    int status;
    AUTO_FREE char *demangled =
        text_starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    return text_printable(demangled ? demangled : name);
}

static char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return readable_name(name ? name : dwarf_diename(function));
}

/* Clang writes no table of addresses, so each unit may have to be asked. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));) {
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    }
    return unit;
}

struct position {
    const char *file;
    int line;
};

static struct position call_position(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct position){0};
    return (struct position){dwarf_filesrc(files, file, NULL, NULL), (int)line};
}

static void add_frame(struct finding *finding, const struct step *step, char *function,
                      struct position position)
{
    *LIST_APPEND(&finding->frames) = (struct frame){
        .module = text_printable(step->image->name),
        .offset = step->offset,
        .function = function,
        .file = position.file ? text_printable(position.file) : NULL,
        .line = position.file ? (unsigned)position.line : 0,
    };
}

void source_add_frames(struct finding *finding, struct table *sources, const struct step *step)
{
    Dwfl_Module *module = module_of(sources, step->image);
    uint64_t address = step->offset - !step->exact;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? find_unit(module, address, &bias) : NULL;
    struct position position = {0};
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    if (line && dwarf_lineno(line, &position.line) == 0)
        position.file = dwarf_linesrc(line, NULL, NULL);

    /* The first list follows an inlined function's definition; the second, its callers. */
    AUTO_FREE Dwarf_Die *lexical = NULL;
    AUTO_FREE Dwarf_Die *scopes = NULL;
    int count = unit && dwarf_getscopes(unit, address - bias, &lexical) > 0
                    ? dwarf_getscopes_die(lexical, &scopes)
                    : 0;
    char *name = NULL;
    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            name = function_name(&scopes[i]);
        } else if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            add_frame(finding, step, function_name(&scopes[i]), position);
            position = call_position(unit, &scopes[i]);
        }
    }
    if (!name && module) {
        GElf_Off within = 0;
        GElf_Sym symbol;
        const char *nearest =
            dwfl_module_addrinfo(module, address, &within, &symbol, NULL, NULL, NULL);
        name = nearest && within < symbol.st_size ? readable_name(nearest) : NULL;
    }
    add_frame(finding, step, name, position);
}
