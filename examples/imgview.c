/* Prints a picture in a made-up format. It has five planted bugs, each marked BUG.
 *
 * A file is "IMG1" and then chunks: a tag, a length and that many bytes.
 *   S  width, height
 *   T  the title
 *   P  the palette: one character for each colour
 *   R  a row: its 32-bit number, then pairs of count and colour
 */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct chunk {
    uint8_t tag, length, data[255];
};

struct image {
    unsigned width, height;
    char *palette;
    unsigned colours;
    char pixels[256][256];
};

static _Noreturn void reject(const char *reason)
{
    fprintf(stderr, "imgview: %s\n", reason);
    exit(1);
}

static void read_size(struct image *image, const struct chunk *chunk)
{
    if (chunk->length != 2)
        reject("bad size");
    image->width = chunk->data[0];
    image->height = chunk->data[1];
    /* BUG: the height may be zero. */
    printf("%u%% as wide as high\n", 100 * image->width / image->height);
}

static void read_title(const struct chunk *chunk)
{
    char title[16];
    /* BUG: the title may not fit. */
    memcpy(title, chunk->data, chunk->length);
    printf("%.*s\n", chunk->length, title);
}

static void read_palette(struct image *image, const struct chunk *chunk)
{
    free(image->palette);
    image->palette = strndup((const char *)chunk->data, chunk->length);
    if (!image->palette)
        reject("out of memory");
    image->colours = (unsigned)strlen(image->palette);
}

static char look_up(const struct image *image, unsigned colour)
{
    /* BUG: there may have been no palette. */
    return image->palette[colour < image->colours ? colour : 0];
}

static void read_row(struct image *image, const struct chunk *chunk)
{
    uint32_t y;
    memcpy(&y, chunk->data, sizeof y);
    unsigned x = 0;
    for (unsigned at = sizeof y; at + 1 < chunk->length; at += 2) {
        char pixel = look_up(image, chunk->data[at + 1]);
        for (unsigned count = chunk->data[at]; count > 0; count--) {
            /* BUG: bad input must be rejected, not asserted against. */
            assert(x < image->width);
            /* BUG: the row number is never checked. */
            image->pixels[y][x++] = pixel;
        }
    }
}

static void read_image(struct image *image, FILE *file)
{
    char magic[4];
    if (fread(magic, sizeof magic, 1, file) != 1 || memcmp(magic, "IMG1", sizeof magic) != 0)
        reject("not a picture");
    struct chunk chunk = {0};
    while (fread(&chunk, 2, 1, file) == 1) {
        if (fread(chunk.data, 1, chunk.length, file) != chunk.length)
            reject("the file is cut short");
        if (chunk.tag == 'S')
            read_size(image, &chunk);
        else if (chunk.tag == 'T')
            read_title(&chunk);
        else if (chunk.tag == 'P')
            read_palette(image, &chunk);
        else if (chunk.tag == 'R')
            read_row(image, &chunk);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        reject("usage: imgview FILE");
    FILE *file = fopen(argv[1], "rb");
    if (!file)
        reject("cannot open the file");
    static struct image image;
    read_image(&image, file);
    fclose(file);
    for (unsigned y = 0; y < image.height; y++)
        printf("%.*s\n", (int)image.width, image.pixels[y]);
    return 0;
}
