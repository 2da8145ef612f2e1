symfuzz_library(campaign USES strategy store triage analysis target model mutate base)
