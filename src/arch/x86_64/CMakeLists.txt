find_library(ZYDIS_LIBRARY Zydis REQUIRED)
symfuzz_library(arch USES base LINKS ${ZYDIS_LIBRARY})
