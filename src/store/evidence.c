#include "store/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "store/columns.h"
#include "store/settings.h"

/* A seed is like junk if it has fewer blocks of its own than this, and than this share. With more,
 * it takes the same complaint about both, and less than the second share. */
#define FEW_OWN_BLOCKS 20
#define SMALL_OWN_SHARE 0.05
#define SMALL_OWN_SHARE_IF_SAID 0.2
/* A checksum is suspected if this share of at least this many flips is rejected. The second share
 * is for a format that is known to have one. */
#define CHECKSUM_REJECTED 0.95
#define KNOWN_CHECKSUM_REJECTED 0.75
#define CHECKSUM_LEAST_FLIPS 16

#define NUMBERS                                                                           \
    "is_probed, seed_status, junk_status, same_message, seed_blocks, own_blocks, flips, " \
    "rejected_flips, is_harness, zero_exits, new_blocks, accepted_finds, repairs"

void evidence_read(struct evidence *evidence, const char *part, struct database *database)
{
    uint64_t *numbers[] = {
        &evidence->is_probed,    &evidence->seed_status,    &evidence->junk_status,
        &evidence->same_message, &evidence->seed_blocks,    &evidence->own_blocks,
        &evidence->flips,        &evidence->rejected_flips, &evidence->is_harness,
        &evidence->zero_exits,   &evidence->new_blocks,     &evidence->accepted_finds,
        &evidence->repairs};
    AUTO_ROWS rows = database_query(
        database, "SELECT " NUMBERS ", output, packing, checkers FROM evidence WHERE part = ?", "t",
        part);
    if (!rows_next(&rows))
        return;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = columns_up_to(&rows, MAX_RUNS);
    evidence->output = columns_lines(&rows);
    evidence->packing = columns_line(&rows);
    evidence->checkers = columns_line(&rows);
}

void evidence_write(const struct evidence *evidence, const char *part, struct database *database)
{
    database_run(database,
                 "REPLACE INTO evidence (part, " NUMBERS ", output, packing, checkers) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 "tiiiiiiiiiiiiittt", part, evidence->is_probed, evidence->seed_status,
                 evidence->junk_status, evidence->same_message, evidence->seed_blocks,
                 evidence->own_blocks, evidence->flips, evidence->rejected_flips,
                 evidence->is_harness, evidence->zero_exits, evidence->new_blocks,
                 evidence->accepted_finds, evidence->repairs, evidence->output, evidence->packing,
                 evidence->checkers);
}

void evidence_add(struct evidence *evidence, const struct evidence *more)
{
    struct evidence sum = evidence->is_probed ? *evidence : *more;
    sum.zero_exits = evidence->zero_exits + more->zero_exits;
    sum.new_blocks = evidence->new_blocks + more->new_blocks;
    sum.accepted_finds = evidence->accepted_finds + more->accepted_finds;
    sum.repairs = evidence->repairs | more->repairs;
    if (!evidence->is_probed) {
        evidence_free(evidence);
        sum.output = sum.packing = sum.checkers = NULL;
        settings_set(&sum.output, more->output);
        settings_set(&sum.packing, more->packing);
        settings_set(&sum.checkers, more->checkers);
    }
    *evidence = sum;
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->output);
    free(evidence->packing);
    free(evidence->checkers);
    *evidence = (struct evidence){0};
}

bool evidence_seed_is_like_junk(const struct evidence *evidence)
{
    if (!evidence->is_probed || evidence->seed_status != evidence->junk_status)
        return false;
    bool complains = evidence->same_message && evidence->seed_status;
    if (!evidence->seed_blocks)
        return complains;
    double share = (double)evidence->own_blocks / (double)evidence->seed_blocks;
    return evidence->own_blocks < FEW_OWN_BLOCKS ? share < SMALL_OWN_SHARE
                                                 : complains && share < SMALL_OWN_SHARE_IF_SAID;
}

bool evidence_suggests_checksum(const struct evidence *evidence)
{
    static const char *const streams[] = {"gzip", "bzip2", "xz", "zstd", "lz4", "lzip"};
    for (size_t i = 0; evidence->packing && i < COUNT_OF(streams); i++)
        if (!strcmp(evidence->packing, streams[i]))
            return true;
    return evidence->flips >= CHECKSUM_LEAST_FLIPS &&
           (double)evidence->rejected_flips >=
               (evidence->packing ? KNOWN_CHECKSUM_REJECTED : CHECKSUM_REJECTED) *
                   (double)evidence->flips;
}
