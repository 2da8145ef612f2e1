symfuzz_library(fuzz USES strategy results store triage exec counters coverage format base)
