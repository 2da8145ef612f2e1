/* Turns a check that the analysis saw into a repair, if it is of a common checksum. */
#pragma once

#include "format/repair.h"
#include "model/hints.h"

enum lesson {
    LESSON_NONE,  /* no common checksum gives the value */
    LESSON_KNOWN, /* a repair writes that field already */
    LESSON_LEARNED,
    LESSON_OVERDUE /* learned, and the file had the wrong value, so the program did not go on */
};

/* The check was made on `file`, whose bytes have these origins: see struct packer. It `is_credible`
 * if the program never went on from a failure at that place. */
enum lesson repairs_learn(struct repairs *repairs, const struct check *check, bool is_credible,
                          struct buffer *file, const uint32_t *origins);
/* The field whose value the program compared, if there is one, or else one of no size. */
struct number_field check_field(const struct check *check, const struct buffer *file);
