find_library(ZYDIS_LIBRARY Zydis REQUIRED)
symfuzz_library(coverage USES process binary base LINKS ${ZYDIS_LIBRARY})
