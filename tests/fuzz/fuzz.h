/* libFuzzer's entry point, which every target defines. A target aborts on a fault. */
#pragma once
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
