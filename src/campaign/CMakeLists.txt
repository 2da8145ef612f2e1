symfuzz_library(campaign USES strategy store triage analysis exec model mutate base)
