pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
symfuzz_library(campaign USES calibrate fuzz strategy results store triage analysis exec model mutate base
                LINKS PkgConfig::MINIZIP)
