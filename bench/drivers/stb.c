/* Decodes the image in one file with stb_image. The benchmark builds it once for each format, with
 * -DSTBI_ONLY_PNG and the like, so that a mutant cannot stray into another format's decoder. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The linter judges this file, not the library. */
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

static stbi_uc *read_file(const char *path, int *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    long length = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    stbi_uc *bytes = length >= 0 && length < INT_MAX ? malloc((size_t)length + 1) : NULL;
    rewind(file);
    if (bytes)
        *size = (int)fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

static stbi_uc *decode(const stbi_uc *bytes, int size, int *width, int *height)
{
    int channels;
#ifdef STBI_ONLY_GIF /* every frame, where the general call stops at the first */
    int frames;
    return stbi_load_gif_from_memory(bytes, size, NULL, width, height, &frames, &channels, 0);
#else
    return stbi_load_from_memory(bytes, size, width, height, &channels, 0);
#endif
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s IMAGE\n", argv[0]);
        return 2;
    }
    int size, width, height;
    stbi_uc *bytes = read_file(argv[1], &size);
    if (!bytes) {
        perror(argv[1]);
        return 2;
    }
    stbi_uc *pixels = decode(bytes, size, &width, &height);
    free(bytes);
    if (!pixels) {
        fprintf(stderr, "%s: cannot be decoded\n", argv[1]);
        return 1;
    }
    printf("%d x %d\n", width, height);
    stbi_image_free(pixels);
    return 0;
}
