file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(symfuzz ${sources})
target_link_libraries(symfuzz report cluster campaign store base)
set_target_properties(symfuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
