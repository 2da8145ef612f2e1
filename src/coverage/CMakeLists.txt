symfuzz_library(coverage USES process binary arch base)
