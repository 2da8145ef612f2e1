symfuzz_library(rewrite USES binary arch base)
