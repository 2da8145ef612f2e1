symfuzz_library(campaign USES calibrate fuzz strategy results store triage analysis exec model mutate base)
