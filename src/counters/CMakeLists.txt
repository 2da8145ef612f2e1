symfuzz_library(counters USES rewrite process binary format mutate base)
