/* Groups findings into defects: what one fix would cure. Merging two real defects is worse than
 * splitting one, so each rule needs evidence, and no finding links two groups by itself. */
#pragma once

#include "store/entry.h"

enum {
    MEMBER_FUNCTIONS = 6
};

/* What grouping needs of a finding. */
struct member {
    uint64_t place;  /* equal for findings that have the same code to blame */
    uint64_t origin; /* equal for those that use a block after the same free, or 0 */
    uint64_t cure;   /* see grouping_cure */
    uint64_t input;  /* a hash of its minimized input, or 0 */
    uint64_t functions[MEMBER_FUNCTIONS]; /* hashes of those on its stack, from the site on; or 0 */
    char id[ID_SIZE], cause[ID_SIZE];
    bool only_reads;   /* it reads outside a buffer, which damages nothing */
    bool follows_read; /* it is a bad write, and so an error of its own whatever came before */
    bool is_checked;   /* a checker found it */
    /* Results. */
    bool is_effect; /* it only tripped over the damage that its cause did */
    size_t group;   /* the index of one member, the same for the whole defect */
};

struct member grouping_member(const struct entry *entry);
/* Equal for findings that are open, or that one build cured and that have fared alike since. */
uint64_t grouping_cure(enum entry_state state, const char *cured_by);
/* Returns how many defects there are. */
size_t grouping_run(struct member *members, size_t count);

/* The first frame that is the program's own and no helper. NULL if there is none. */
const struct frame *grouping_culprit(const struct frames *frames, bool of_block);
/* The first that is the program's own. */
const struct frame *grouping_site(const struct frames *frames);
/* The frame to blame for a finding: its culprit, or its site where callers say nothing. */
const struct frame *grouping_blamed(const struct finding *finding);
/* If that frame is a check which several places use, the one that used it. Else the same frame. */
const struct frame *grouping_client(const struct finding *finding);

/* The id of the defect that this finding founded. */
void grouping_defect_id(char out[ID_SIZE], const char *finding_id);
/* "access@read_row=3fa9c1": the family, and the labels from the site to the client, each with its
 * steadiest mark. It is NULL if there is no frame. The caller frees it. */
char *grouping_signature(const struct finding *finding);
/* The same with up to that many marks in each label, and that many further callers. */
char *grouping_long_signature(const struct finding *finding, unsigned marks, unsigned callers);
/* Whether a signature names the finding. It may name more callers or fewer, as inlining can hide
 * that a function is a helper. */
bool grouping_signature_fits(const char *signature, const struct finding *finding);
