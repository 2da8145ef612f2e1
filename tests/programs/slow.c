/* Takes at least 40 ms, whatever its input. */
#include <unistd.h>

int main(void)
{
    return usleep(40 * 1000);
}
