symfuzz_library(sandbox USES process binary base)
add_dependencies(sandbox launcher harness)
add_dependencies(sandbox_sanitized launcher harness)
