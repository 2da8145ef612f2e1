#include "triage/stacks/source.h"

#include <demangle.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/debug_file.h"
#include "binary/go.h"
#include "triage/stacks/label.h"
#include "triage/stacks/shape.h"

enum {
    LONGEST_BUILD_ID = 64,
    DEEPEST_SCOPE = 256
};

static bool allows_downloads;

/* The client is loaded only when it is wanted, as libdw does, since it brings libcurl and TLS. */
int source_download(const char *build_id, const char *path)
{
    void *library = allows_downloads ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
    if (!library)
        return -1;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, const char *, char **) =
        dlsym(library, "debuginfod_find_source");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return -1;
    int fd = find(client, build_id, 0, path, NULL);
    end(client);
    return fd;
}

void source_allow_downloads(void)
{
    allows_downloads = true;
    debug_file_allow_downloads();
}

char *source_build_id(const struct binary *binary)
{
    const void *bytes;
    ssize_t size = binary->file.elf ? dwelf_elf_gnu_build_id(binary->file.elf, &bytes) : 0;
    struct buffer text = {0};
    for (ssize_t i = 0; i < LESSER(size, LONGEST_BUILD_ID); i++)
        buffer_printf(&text, "%02x", ((const uint8_t *)bytes)[i]);
    return size > 0 ? buffer_take(&text) : NULL;
}

char *source_producer(const struct binary *binary)
{
    Dwarf *dwarf = binary->file.elf ? dwarf_begin_elf(binary->file.elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    const char *producer = dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)
                               ? dwarf_formstring(dwarf_attr(&die, DW_AT_producer, &attribute))
                               : NULL;
    char *copy = producer ? text_printable(producer) : NULL;
    dwarf_end(dwarf);
    return copy;
}

struct sized_symbol {
    uint64_t start, size;
    const char *name;
    int binding;
};

struct source {
    struct debug_file file;
    /* libdw would read all its symbols for each address: 10 ms, in a large library. */
    bool has_listed;
    LIST(struct sized_symbol) symbols;
};

static struct source *source_of(struct table *sources, const struct image *image)
{
    struct source *source = table_find(sources, (uintptr_t)image);
    if (source)
        return source;
    source = memory_zeroed(1, sizeof *source);
    table_keep(sources, (uintptr_t)image, source);
    if (image->binary.file.elf)
        debug_file_open(&source->file, image->path);
    return source;
}

static Dwfl_Module *module_of(struct table *sources, const struct image *image)
{
    return source_of(sources, image)->file.module;
}

/* Signatures hold these names, so the order is libdw's: exported, innermost, and then not weak. */
static bool is_better(const struct sized_symbol *a, const struct sized_symbol *b)
{
    if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
        return b->binding == STB_LOCAL;
    if (a->start != b->start)
        return a->start > b->start;
    return a->binding == b->binding ? a->size < b->size : a->binding == STB_GLOBAL;
}

/* The name of the best that holds the address, or NULL. */
static const char *symbol_at(struct source *source, uint64_t address)
{
    for (int i = 1; !source->has_listed && i < dwfl_module_getsymtab(source->file.module); i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(source->file.module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && symbol.st_size && symbol.st_shndx && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            *LIST_APPEND(&source->symbols) =
                (struct sized_symbol){start, symbol.st_size, name, GELF_ST_BIND(symbol.st_info)};
    }
    source->has_listed = true;
    const struct sized_symbol *best = NULL;
    LIST_EACH (symbol, &source->symbols)
        if (address - symbol->start < symbol->size && (!best || is_better(symbol, best)))
            best = symbol;
    return best ? best->name : NULL;
}

static void release(void *item)
{
    struct source *source = item;
    debug_file_close(&source->file);
    free(source->symbols.items);
    free(source);
}

void source_free_all(struct table *sources)
{
    table_release(sources, release);
}

char *source_readable_name(const char *symbol)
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
    /* Rust's older symbols are valid C++ symbols too, so Rust has the first turn. */
    AUTO_FREE char *demangled = rust_demangle(name, DMGL_NO_OPTS);
    if (!demangled && text_starts_with(name, "_Z"))
        demangled = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_TYPES);
    return text_printable(demangled ? demangled : name);
}

static char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return source_readable_name(name ? name : dwarf_diename(function));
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
    int line, column;
    Dwarf_Die *unit; /* or NULL */
};

/* A relative path starts where the compiler ran, which libdw adds only for files right there. */
static char *whole_path(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder =
        unit ? dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) : NULL;
    bool is_whole =
        *file == '/' || !folder || (text_starts_with(file, folder) && file[strlen(folder)] == '/');
    AUTO_FREE char *whole = is_whole ? text_copy(file) : text_format("%s/%s", folder, file);
    AUTO_FREE char *simple = file_simplify(whole);
    return text_printable(simple);
}

static struct position call_position(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line, column = 0;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct position){0};
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_column, &attribute), &column);
    return (struct position){dwarf_filesrc(files, file, NULL, NULL), (int)line, (int)column, unit};
}

/* How many lines from `first` up to the position have code. */
static unsigned count_code_lines(struct position position, int first)
{
    Dwarf_Lines *lines;
    size_t count;
    AUTO_TABLE seen = {0};
    if (dwarf_getsrclines(position.unit, &lines, &count))
        return 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        int line;
        if (dwarf_lineno(row, &line) || line < first || line >= position.line)
            continue;
        const char *file = dwarf_linesrc(row, NULL, NULL);
        if (file && !strcmp(file, position.file))
            table_put(&seen, (uint64_t)line, 0);
    }
    return (unsigned)seen.count;
}

/* Without symbols, a hash of the function's instructions stands for its name. */
static char *make_label(const struct frame *frame, const struct step *step, Dwarf_Die *function,
                        struct position position)
{
    int first;
    if (!frame->function)
        return text_format("%s~%08" PRIx32 "+0x%" PRIx64, frame->module, shape_hash(step),
                           step->offset - step->function);
    struct buffer label = {0};
    buffer_printf(&label, "%s", frame->function);
    if (function && frame->file && !dwarf_decl_line(function, &first) && first > 0 &&
        position.line >= first) {
        if (*frame->file == '/')
            label_add_text(&label, frame->file, (unsigned)first, frame->line, step->image->path);
        buffer_printf(&label, "/%u+%d", count_code_lines(position, first), position.line - first);
    }
    return buffer_take(&label);
}

/* `die` is the function's, or NULL. */
static void add_frame(struct frames *frames, const struct step *step, char *function,
                      Dwarf_Die *die, struct position position)
{
    struct frame *frame = LIST_APPEND(frames);
    *frame = (struct frame){
        .module = text_printable(step->image->name),
        .offset = step->offset,
        .is_exact = step->exact,
        .function = function,
        .file = position.file ? whole_path(position.unit, position.file) : NULL,
        .line = position.file ? (unsigned)position.line : 0,
        .column = position.file ? (unsigned)position.column : 0,
        .path = text_printable(step->image->path),
        .build_id = source_build_id(&step->image->binary),
    };
    frame->label = make_label(frame, step, die, position);
}

struct go_search {
    uint64_t address;
    struct position position;
};

static void take_go_position(void *context, uint64_t address, const char *file, unsigned line)
{
    struct go_search *search = context;
    if (address <= search->address)
        search->position = (struct position){file, (int)line, 0, NULL};
}

/* The function's name, or NULL if the address is not in a Go program's. */
static char *find_in_go(const struct image *image, uint64_t address, struct position *position)
{
    struct go_table table = go_find_table(&image->binary);
    struct go_function function;
    for (size_t i = 0; go_function_at(&table, i, &function); i++) {
        if (address - function.extent.start >= function.extent.size)
            continue;
        struct go_search search = {address, *position};
        go_each_line(&table, &function, take_go_position, &search);
        *position = search.position;
        return text_printable(function.name);
    }
    return NULL;
}

/* Finds the innermost scope within `parent` that holds the address. Rust puts functions inside
 * namespaces and types, where older versions of dwarf_getscopes do not look. */
static bool find_rust_scope(Dwarf_Die *parent, Dwarf_Addr address, unsigned depth, Dwarf_Die *found)
{
    Dwarf_Die die;
    for (int end = depth < DEEPEST_SCOPE ? dwarf_child(parent, &die) : 1; !end;
         end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool holds = dwarf_haspc(&die, address) > 0;
        if (holds)
            *found = die;
        if ((holds || tag == DW_TAG_namespace || tag == DW_TAG_structure_type) &&
            (find_rust_scope(&die, address, depth + 1, found) || holds))
            return true;
    }
    return false;
}

/* The scopes around the address, innermost first. The caller frees them. */
static int find_scopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes)
{
    /* The first list follows an inlined function's definition; the second, its callers. */
    AUTO_FREE Dwarf_Die *lexical = NULL;
    Dwarf_Die inner;
    if (dwarf_srclang(unit) == DW_LANG_Rust)
        return find_rust_scope(unit, address, 0, &inner) ? dwarf_getscopes_die(&inner, scopes) : 0;
    return dwarf_getscopes(unit, address, &lexical) > 0 ? dwarf_getscopes_die(lexical, scopes) : 0;
}

void source_add_frames(struct frames *frames, struct table *sources, const struct step *step)
{
    Dwfl_Module *module = module_of(sources, step->image);
    uint64_t address = step->offset - !step->exact;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? find_unit(module, address, &bias) : NULL;
    struct position position = {.unit = unit};
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    if (line && dwarf_lineno(line, &position.line) == 0 &&
        dwarf_linecol(line, &position.column) == 0)
        position.file = dwarf_linesrc(line, NULL, NULL);

    AUTO_FREE Dwarf_Die *scopes = NULL;
    int count = unit ? find_scopes(unit, address - bias, &scopes) : 0;
    char *name = NULL;
    Dwarf_Die *die = NULL;
    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            name = function_name(die = &scopes[i]);
        } else if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            add_frame(frames, step, function_name(&scopes[i]), &scopes[i], position);
            position = call_position(unit, &scopes[i]);
        }
    }
    if (!name && module)
        name = source_readable_name(symbol_at(source_of(sources, step->image), address));
    if (!name)
        name = find_in_go(step->image, address, &position);
    add_frame(frames, step, name, die, position);
}

const char *source_build_folder(struct table *sources, const struct step *step)
{
    Dwfl_Module *module = module_of(sources, step->image);
    Dwarf_Addr bias;
    Dwarf_Attribute attribute;
    Dwarf_Die *unit = module ? find_unit(module, step->offset - !step->exact, &bias) : NULL;
    return unit ? dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) : NULL;
}

bool source_is_current(const char *source, const char *binary)
{
    struct stat text, code;
    return !stat(source, &text) && S_ISREG(text.st_mode) && text.st_size && !stat(binary, &code) &&
           (text.st_mtim.tv_sec == code.st_mtim.tv_sec
                ? text.st_mtim.tv_nsec <= code.st_mtim.tv_nsec
                : text.st_mtim.tv_sec < code.st_mtim.tv_sec);
}

void source_name_frames(struct frames *frames, struct table *images, struct table *sources)
{
    LIST_EACH (frame, frames) {
        if (frame->file || !frame->path || !frame->build_id)
            continue;
        struct step step = {image_get(images, frame->path), frame->offset, frame->offset,
                            .exact = frame->is_exact};
        AUTO_FREE char *build_id = source_build_id(&step.image->binary);
        Dwfl_Module *module =
            build_id && !strcmp(build_id, frame->build_id) ? module_of(sources, step.image) : NULL;
        Dwarf_Addr bias;
        CLEANUP(frames_free) struct frames found = {0};
        if (module && dwfl_module_getdwarf(module, &bias))
            source_add_frames(&found, sources, &step);
        LIST_EACH (named, &found) {
            if (frame->file ||
                (frame_is_from_system_header(named) && named + 1 < found.items + found.count))
                continue;
            free(frame->function);
            frame->function = named->function;
            frame->file = named->file;
            frame->line = named->line;
            named->function = named->file = NULL;
        }
    }
}

void source_each_function(struct table *sources, const struct image *image,
                          const struct table *starts, source_taker *take, void *context)
{
    Dwfl_Module *module = module_of(sources, image);
    for (int i = module ? dwfl_module_getsymtab(module) : 0; i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *raw = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        AUTO_FREE char *name = raw && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                                       (!starts || table_get(starts, address, NULL))
                                   ? source_readable_name(raw)
                                   : NULL;
        if (name)
            take(context, address, name, 0);
    }
    struct go_table table = go_find_table(&image->binary);
    struct go_function function;
    for (size_t i = 0;
         (!module || dwfl_module_getsymtab(module) <= 1) && go_function_at(&table, i, &function);
         i++) {
        AUTO_FREE char *name = text_printable(function.name);
        take(context, function.extent.start, name, 0);
    }
}

static void take_lines(Dwarf_Die *unit, Dwarf_Addr bias, source_taker *take, void *context)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count))
        return;
    const char *last = NULL;
    AUTO_FREE char *path = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Addr address;
        int line;
        bool is_end;
        if (!file || dwarf_lineaddr(row, &address) || dwarf_lineno(row, &line) || line <= 0 ||
            dwarf_lineendsequence(row, &is_end) || is_end)
            continue;
        if (file != last) {
            free(path);
            path = whole_path(unit, file);
            last = file;
        }
        take(context, address + bias, path, (unsigned)line);
    }
}

struct relay {
    source_taker *take;
    void *context;
};

static void relay_go_line(void *context, uint64_t address, const char *file, unsigned line)
{
    const struct relay *relay = context;
    AUTO_FREE char *path = text_printable(file);
    if (*path == '/') /* and not "<autogenerated>" */
        relay->take(relay->context, address, path, line);
}

void source_each_line(struct table *sources, const struct image *image, source_taker *take,
                      void *context)
{
    Dwfl_Module *module = module_of(sources, image);
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; module && (unit = dwfl_module_nextcu(module, unit, &bias));)
        take_lines(unit, bias, take, context);
    struct go_table table = go_find_table(&image->binary);
    struct go_function function;
    bool has_dwarf = module && dwfl_module_getdwarf(module, &bias);
    for (size_t i = 0; !has_dwarf && go_function_at(&table, i, &function); i++)
        go_each_line(&table, &function, relay_go_line, &(struct relay){take, context});
}
