add_executable(bench-executors executors.c)
target_link_libraries(bench-executors target)
set_target_properties(bench-executors PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
