pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
symfuzz_library(report USES campaign strategy store triage model base LINKS PkgConfig::JANSSON)
