symfuzz_library(heap USES rewrite process binary arch base)
add_dependencies(heap allocator)
add_dependencies(heap_sanitized allocator)
