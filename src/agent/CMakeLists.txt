# A flat image that the snapshot executor copies into the program. It has no C library, and leaves
# the vector registers alone except in pages.c, whose callers save them.
file(GLOB scalar CONFIGURE_DEPENDS *.c)
list(FILTER scalar EXCLUDE REGEX "/pages.c$")
add_executable(agent x86_64.S pages.c ${scalar})
set_source_files_properties(${scalar} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
target_compile_options(agent PRIVATE -O2 -fPIE -ffreestanding -fvisibility=hidden -U_FORTIFY_SOURCE
                       -fno-stack-protector -fcf-protection=none -fno-asynchronous-unwind-tables)
target_link_options(agent PRIVATE -nostdlib -static -no-pie -Wl,--build-id=none,--no-relax
                    -T${CMAKE_CURRENT_SOURCE_DIR}/agent.ld)
set_target_properties(agent PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/agent.ld)
add_custom_command(TARGET agent POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${HELPER_OUTPUT}
  COMMAND ${CMAKE_OBJCOPY} -O binary $<TARGET_FILE:agent> ${HELPER_OUTPUT}/agent
  BYPRODUCTS ${HELPER_OUTPUT}/agent)
