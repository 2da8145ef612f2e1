# libstdc++ is here for its demangler.
symfuzz_library(triage USES target code mutate base LINKS -l:libstdc++.so.6)
