pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
symfuzz_library(base LINKS PkgConfig::XXHASH Threads::Threads m rt)
