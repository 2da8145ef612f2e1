pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
# libstdc++ is here for its demangler.
symfuzz_library(triage USES target mutate base
                LINKS PkgConfig::LIBDW ${ZYDIS_LIBRARY} -l:libstdc++.so.6)
