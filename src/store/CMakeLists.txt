pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
symfuzz_library(store USES triage base LINKS PkgConfig::SQLITE)
