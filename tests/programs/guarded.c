/* One bug that needs 2 bits flipped while the 8 bits of a signature stay: b is 2 and d is 10. */
#include "planted.h"

int main(int argc, char **argv)
{
    input_path = argv[argc - 1];
    read_input();
    if (input[0] == '0' && armed(2) && armed(3))
        write_null();
    return 0;
}
