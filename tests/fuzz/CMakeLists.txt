# Any checked build compiles these. scripts/fuzz-parsers links them with libFuzzer, which needs clang.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(parsers OBJECT ${sources})
target_link_libraries(parsers report_sanitized)

add_executable(fuzz-parsers EXCLUDE_FROM_ALL)
target_link_libraries(fuzz-parsers parsers report_sanitized -fsanitize=fuzzer)
