symfuzz_library(analysis USES exec binary arch model base)
target_sources(analysis PRIVATE ../tracer/sets.c)
target_sources(analysis_sanitized PRIVATE ../tracer/sets.c)
add_dependencies(analysis tracer)
