/* Byte sizes as people write them. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A number with an optional unit in any case: B; KB to TB (powers of 1000); K to T and KiB to TiB
 * (powers of 1024). */
bool tc_size_parse(const char *text, uint64_t *out);

typedef struct {
    char text[24];
} tc_size_text;

/* Such as "1.5 MiB". */
tc_size_text tc_size_print(uint64_t bytes);
