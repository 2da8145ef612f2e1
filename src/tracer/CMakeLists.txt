# The Valgrind tool, the library that it loads into the program, and the one that Valgrind's core
# loads. Valgrind looks for all three, by these names, in one folder.
pkg_check_modules(VALGRIND REQUIRED valgrind)
pkg_get_variable(load_address valgrind valt_load_address)
pkg_get_variable(valgrind_prefix valgrind prefix)
set(platform amd64-linux)
find_file(VALGRIND_CORE_PRELOAD vgpreload_core-${platform}.so REQUIRED
          HINTS ${valgrind_prefix}/libexec/valgrind ${VALGRIND_LIBRARY_DIRS})

include_directories(SYSTEM ${VALGRIND_INCLUDE_DIRS})
add_compile_definitions(VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1 VGPV_amd64_linux_vanilla=1)
add_compile_options(-O2 -fno-stack-protector -fno-builtin -fno-strict-aliasing -U_FORTIFY_SOURCE)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/preload\\.c$")
add_executable(tracer ${sources})
target_compile_options(tracer PRIVATE -fno-pie)
target_link_libraries(tracer ${VALGRIND_LDFLAGS})
target_link_options(tracer PRIVATE -static -no-pie -nodefaultlibs -nostartfiles -Wl,-u,_start
                    -Wl,-Ttext-segment=${load_address})
foreach(wrapped vgPlain_getenv vgModuleLocal_read_elf_debug_info vgModuleLocal_img_from_local_file
        vgModuleLocal_read_debuginfo_dwarf3 vgModuleLocal_read_callframe_info_dwarf3
        vgModuleLocal_new_dwarf3_reader guest_amd64_spechelper)
  target_link_options(tracer PRIVATE -Wl,--wrap=${wrapped}) # see core.c and amd64.c
endforeach()
set_target_properties(tracer PROPERTIES OUTPUT_NAME symfuzz-${platform}
                      RUNTIME_OUTPUT_DIRECTORY ${HELPER_OUTPUT})

add_library(tracer_preload MODULE preload.c)
# For size, so that each loop tests its bytes in one place: not in vectors, nor the first apart.
target_compile_options(tracer_preload PRIVATE -Os -fno-tree-vectorize)
target_link_options(tracer_preload PRIVATE -nodefaultlibs -Wl,-z,interpose,-z,initfirst)
set_target_properties(tracer_preload PROPERTIES PREFIX "" OUTPUT_NAME vgpreload_symfuzz-${platform}
                      LIBRARY_OUTPUT_DIRECTORY ${HELPER_OUTPUT})
add_dependencies(tracer tracer_preload)

configure_file(${VALGRIND_CORE_PRELOAD} ${HELPER_OUTPUT}/vgpreload_core-${platform}.so COPYONLY)
