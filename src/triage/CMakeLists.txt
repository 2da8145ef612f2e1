set(DEMANGLER -l:libstdc++.so.6 CACHE STRING "The library that has __cxa_demangle")
symfuzz_library(triage USES exec binary arch mutate base LINKS ${DEMANGLER})
