symfuzz_library(exec USES counters heap coverage sandbox process base)
add_dependencies(exec agent)
add_dependencies(exec_sanitized agent)
