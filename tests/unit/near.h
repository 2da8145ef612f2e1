/* Comparing doubles, which cmocka's own check first rounds to floats. */
#pragma once

#include <math.h>

#include "unit.h"

#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

static inline void check_near(double actual, double expected, double tolerance, const char *file,
                              int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%s:%d: %.17g is not within %g of %.17g", file, line, actual, tolerance, expected);
}
