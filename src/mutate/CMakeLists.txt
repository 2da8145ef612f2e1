symfuzz_library(mutate USES base)
