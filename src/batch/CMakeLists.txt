symfuzz_library(batch USES report campaign base)
