pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
symfuzz_library(target USES code base LINKS PkgConfig::SECCOMP)
add_dependencies(target launcher agent)
add_dependencies(target_sanitized launcher agent)
