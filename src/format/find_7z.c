/* A 7z file starts with the place, size and CRC-32 of its header, and a CRC-32 of those. The header
 * is usually a stub that points to the real one, which is compressed. */
#include "format/finder.h"

enum {
    START_SUM = 8,
    HEADER_PLACE = 12,
    HEADER_SIZE = 20,
    HEADER_SUM = 28,
    BODY = 32
};

/* The first byte has a leading one for each byte that follows, and then the highest bits. */
static uint64_t take_number(const struct finder *finder, uint32_t *at)
{
    uint64_t first = finder_read(finder, number_little((*at)++, 1)), number = 0;
    unsigned count = 0;
    for (; count < 8 && first & 0x80U >> count; count++)
        number |= finder_read(finder, number_little((*at)++, 1)) << 8 * count;
    return count < 8 ? number | (first & 0x7fU >> count) << 8 * count : number;
}

static bool take(const struct finder *finder, uint32_t *at, const char *bytes, uint32_t size)
{
    *at += size;
    return finder_has(finder, *at - size, bytes, size);
}

#define TAKE(bytes) take(finder, &at, bytes, sizeof(bytes) - 1)

/* Puts the real header in place of its stub, if that names one stream of LZMA, as archivers do. */
static void open_header(struct finder *finder, uint32_t stub)
{
    struct buffer *file = finder->file, *header = &finder->scratch;
    uint32_t at = stub;
    bool is_usual = TAKE("\x17\x06");
    uint64_t place = take_number(finder, &at);
    is_usual &= TAKE("\x01\x09");
    uint64_t packed_size = take_number(finder, &at);
    is_usual &= TAKE("\x00\x07\x0b\x01\x00\x01\x23\x03\x01\x01\x05");
    uint32_t settings = at;
    at += LZMA_SETTINGS;
    is_usual &= TAKE("\x0c");
    uint64_t size = take_number(finder, &at);
    if (!is_usual || place > stub - BODY || packed_size > stub - BODY - place ||
        size > *finder->room ||
        !codec_unpack_lzma(file->data + settings, file->data + BODY + place, packed_size, size,
                           header))
        return;
    *finder->room -= size;
    buffer_resize(file, BODY + place);
    buffer_append(file, header->data, size);
    number_write(file, number_little(HEADER_PLACE, 8), place);
    number_write(file, number_little(HEADER_SIZE, 8), size);
    number_write(file, number_little(HEADER_SUM, 4),
                 checksum_compute(CHECKSUM_CRC32, header->data, size));
    number_write(file, number_little(START_SUM, 4),
                 checksum_compute(CHECKSUM_CRC32, file->data + HEADER_PLACE, BODY - HEADER_PLACE));
}

/* Empty if it does not lie in the file. */
static struct stretch find_header(const struct finder *finder)
{
    uint64_t place = finder_read(finder, number_little(HEADER_PLACE, 8)),
             size = finder_read(finder, number_little(HEADER_SIZE, 8)),
             room = finder->file->size - BODY;
    if (place > room || size > room - place)
        return (struct stretch){0};
    return (struct stretch){(uint32_t)(BODY + place), (uint32_t)(BODY + place + size)};
}

static void add_sum(struct finder *finder, uint32_t field, struct stretch covered)
{
    finder_add_sum(finder, &finder->outer, number_little(field, 4), covered, CHECKSUM_CRC32,
                   finder->file->data + covered.start, covered.end - covered.start);
}

bool find_7z(struct finder *finder)
{
    if (finder->file->size < BODY || !finder_has(finder, 0, "7z\xbc\xaf\x27\x1c", 6) ||
        !find_header(finder).end)
        return false;
    open_header(finder, find_header(finder).start);
    struct stretch header = find_header(finder);
    finder_add_length(finder, &finder->outer, number_little(HEADER_PLACE, 8),
                      (struct stretch){BODY, header.start}, header.start - BODY);
    finder_add_length(finder, &finder->outer, number_little(HEADER_SIZE, 8), header,
                      header.end - header.start);
    add_sum(finder, HEADER_SUM, header);
    add_sum(finder, START_SUM, (struct stretch){HEADER_PLACE, BODY});
    return true;
}
