/* A zip file ends in a directory, which points to the members. Each member's sum and two sizes
 * stand there, and again before or after its data. */
#include "format/finder.h"

enum {
    END_SIZE = 22,
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY = 16,
    LONGEST_COMMENT = 65535,

    ENTRY_SIZE = 46,
    ENTRY_METHOD = 10,
    ENTRY_SUM = 16,
    ENTRY_LENGTHS = 28, /* of the name, the extra field and the comment */
    ENTRY_MEMBER = 42,

    MEMBER_SIZE = 30,
    MEMBER_SUM = 14,
    MEMBER_LENGTHS = 26,

    SUM_TO_PACKED_SIZE = 4,
    SUM_TO_SIZE = 8
};

static void add_length(struct finder *finder, struct number_field field, size_t start, size_t end)
{
    if (end <= finder->file->size)
        finder_add_length(finder, &finder->outer, field,
                          (struct stretch){(uint32_t)start, (uint32_t)end}, end - start);
}

/* Returns where the texts end that `count` lengths announce. */
static size_t add_texts(struct finder *finder, size_t lengths, size_t count, size_t at)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = finder_read(finder, number_little(lengths + 2 * i, 2));
        if (size)
            add_length(finder, number_little(lengths + 2 * i, 2), at, at + size);
        at += size;
    }
    return at;
}

/* Leaves the member's contents in `scratch`, and returns whether it could. */
static bool open_member(struct finder *finder, uint64_t method, struct stretch data)
{
    static const uint64_t methods[CODECS + 1] = {
        [CODEC_DEFLATE] = 8, [CODEC_XZ] = 95, [CODEC_BZIP2] = 12, [CODEC_ZSTD] = 93, [CODECS] = 0};
    enum codec codec = 0;
    while (codec <= CODECS && methods[codec] != method)
        codec++;
    struct stretch used = data;
    if (codec == CODECS)
        buffer_assign(&finder->scratch, finder->file->data + data.start, data.end - data.start);
    else if (codec > CODECS || !finder_try(finder, codec, &used) || used.end != data.end)
        return false;
    finder_keep(finder, codec, data);
    return true;
}

/* Returns where its data ends, or `least` if it does not lie beyond that. */
static size_t add_member(struct finder *finder, size_t entry, size_t least, size_t directory)
{
    size_t member = finder_read(finder, number_little(entry + ENTRY_MEMBER, 4));
    if (member < least || !finder_has(finder, member, "PK\3\4", 4))
        return least;
    add_length(finder, number_little(entry + ENTRY_MEMBER, 4), 0, member);
    size_t start = add_texts(finder, member + MEMBER_LENGTHS, 2, member + MEMBER_SIZE);
    size_t end =
        start + finder_read(finder, number_little(entry + ENTRY_SUM + SUM_TO_PACKED_SIZE, 4));
    struct stretch data = {(uint32_t)start, (uint32_t)end};
    if (end == start || end > directory ||
        !open_member(finder, finder_read(finder, number_little(entry + ENTRY_METHOD, 2)), data))
        return least;
    const struct buffer *contents = &finder->scratch;
    const size_t sums[] = {entry + ENTRY_SUM, member + MEMBER_SUM,
                           end + (finder_has(finder, end, "PK\7\10", 4) ? 4 : 0)};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        if (!finder_add_sum(finder, &finder->inner, number_little(sums[i], 4), data, CHECKSUM_CRC32,
                            contents->data, contents->size))
            continue;
        finder_add_length(finder, &finder->inner, number_little(sums[i] + SUM_TO_SIZE, 4), data,
                          contents->size);
        add_length(finder, number_little(sums[i] + SUM_TO_PACKED_SIZE, 4), start, end);
    }
    return end;
}

bool find_zip(struct finder *finder)
{
    size_t size = finder->file->size, end = size - END_SIZE;
    if (size < END_SIZE || !finder_has(finder, 0, "PK", 2))
        return false;
    while (end && size - end < END_SIZE + LONGEST_COMMENT && !finder_has(finder, end, "PK\5\6", 4))
        end--;
    size_t directory = finder_read(finder, number_little(end + END_DIRECTORY, 4));
    if (directory > end || !finder_has(finder, directory, "PK\1\2", 4))
        return false;
    add_length(finder, number_little(end + END_DIRECTORY, 4), 0, directory);
    add_length(finder, number_little(end + END_DIRECTORY_SIZE, 4), directory, end);
    /* A member's repairs are of no use unless all of them are made. */
    const size_t repairs_per_member = 16;
    for (size_t entry = directory, least = 0; finder_has(finder, entry, "PK\1\2", 4);) {
        if (finder->inner.count + finder->outer.count < MOST_REPAIRS / 2 - repairs_per_member) {
            least = add_member(finder, entry, least, directory);
        } else {
            size_t member = finder_read(finder, number_little(entry + ENTRY_MEMBER, 4));
            add_length(finder, number_little(entry + ENTRY_MEMBER, 4), 0, member);
        }
        size_t texts = 0;
        for (size_t i = 0; i < 3; i++)
            texts += finder_read(finder, number_little(entry + ENTRY_LENGTHS + 2 * i, 2));
        entry += ENTRY_SIZE + texts;
    }
    return true;
}
