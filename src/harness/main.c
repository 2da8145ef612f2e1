/* The main of the driver library, for those who link a harness themselves. */
#include "harness/driver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *count, char ***words) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t largest, unsigned seed)
    __attribute__((weak));

int main(int count, char **words)
{
    symfuzz_drive(&(struct harness){LLVMFuzzerTestOneInput, LLVMFuzzerInitialize,
                                    .mutator = LLVMFuzzerCustomMutator},
                  count, words);
}
