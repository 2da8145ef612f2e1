symfuzz_library(results USES store triage base)
