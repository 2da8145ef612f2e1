/* Keeps Valgrind's core away from debugging information, by the linker's --wrap.
 *
 * The tracer needs only the symbols in each module's own file. Reading DWARF is most of Valgrind's
 * start-up time, and fatal on the DWARF 5 that clang writes. Separate debugging files would make
 * the map depend on which packages are installed. */
#include "tracer/tool.h"

Bool __real_vgModuleLocal_read_elf_debug_info(void *module);
Bool __wrap_vgModuleLocal_read_elf_debug_info(void *module);
void *__real_vgModuleLocal_img_from_local_file(const HChar *path);
void *__wrap_vgModuleLocal_img_from_local_file(const HChar *path);
HChar *__real_vgPlain_getenv(const HChar *name);
HChar *__wrap_vgPlain_getenv(const HChar *name);
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void);
void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void);
void __wrap_vgModuleLocal_new_dwarf3_reader(void);

/* The first file opened for a module is the module itself. */
static bool opened_module;

Bool __wrap_vgModuleLocal_read_elf_debug_info(void *module)
{
    opened_module = false;
    return __real_vgModuleLocal_read_elf_debug_info(module);
}

void *__wrap_vgModuleLocal_img_from_local_file(const HChar *path)
{
    if (opened_module)
        return NULL;
    opened_module = true;
    return __real_vgModuleLocal_img_from_local_file(path);
}

HChar *__wrap_vgPlain_getenv(const HChar *name)
{
    return VG_(strcmp)(name, "DEBUGINFOD_URLS") ? __real_vgPlain_getenv(name) : NULL;
}

void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void)
{
}

void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void)
{
}

void __wrap_vgModuleLocal_new_dwarf3_reader(void)
{
}
