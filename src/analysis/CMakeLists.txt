symfuzz_library(analysis USES exec binary arch model base)
target_sources(analysis PRIVATE ../tracer/sets.c)
add_dependencies(analysis tracer)
