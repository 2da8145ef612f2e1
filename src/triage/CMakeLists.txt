# libstdc++ is here for its demangler.
symfuzz_library(triage USES exec binary arch mutate base LINKS -l:libstdc++.so.6)
