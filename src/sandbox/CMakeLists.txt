symfuzz_library(sandbox USES process base)
add_dependencies(sandbox launcher)
add_dependencies(sandbox_sanitized launcher)
