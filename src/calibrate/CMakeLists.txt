symfuzz_library(calibrate USES fuzz strategy exec base)
