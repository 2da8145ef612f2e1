// Three throws that reach one handler, which throws them again.
#include <cstdio>
#include <stdexcept>

#define READER(name, letter)                 \
    static void name()                       \
    {                                        \
        if (first == letter)                 \
            throw std::runtime_error(#name); \
    }

static int first;
READER(read_width, 'w')
READER(read_height, 'h')
READER(read_depth, 'd')

int main(int count, char **words)
{
    first = fgetc(fopen(words[count - 1], "r"));
    try {
        read_width();
        read_height();
        read_depth();
    } catch (...) {
        fputs("cleaning up\n", stderr);
        throw;
    }
}
