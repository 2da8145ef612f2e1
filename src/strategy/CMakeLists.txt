symfuzz_library(strategy USES model mutate base)
