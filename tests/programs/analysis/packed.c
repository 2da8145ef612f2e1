/* The first byte holds a version (bits 4 to 7), a flag (bit 3) and a kind (bits 0 and 1). A count
 * takes the top three bits of the second byte, and the low two of the third. */
#include <stdio.h>

static volatile int result;

int main(int count, char **words)
{
    unsigned char header[3];
    FILE *in = count == 2 ? fopen(words[1], "rb") : NULL;
    if (!in || fread(header, 1, sizeof header, in) != sizeof header)
        return 2;
    if (header[0] >> 4 == 6) {
        if (header[0] & 8) {
            if ((header[1] >> 5 | (header[2] & 3) << 3) > 20)
                result = 1;
            result = 2;
        }
        result = 3;
    }
    if ((header[0] & 3) == 2)
        result = 4;
    return 0;
}
