add_executable(imgview imgview.c)
# Optimization would turn some of the planted bugs into others, or remove them.
target_compile_options(imgview PRIVATE -O0 -fstack-protector-strong -U_FORTIFY_SOURCE)
set_target_properties(imgview PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
