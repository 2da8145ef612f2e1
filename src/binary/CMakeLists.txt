pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
symfuzz_library(binary USES arch base LINKS PkgConfig::LIBDW)
