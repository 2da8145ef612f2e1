symfuzz_library(cluster USES campaign strategy store base)
