symfuzz_library(heap USES process binary arch base)
add_dependencies(heap allocator)
add_dependencies(heap_sanitized allocator)
