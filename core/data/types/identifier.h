/* IPV4, IPV6 and UUID, for the table of types. Each is an unsigned integer, low byte first, whose
 * highest digits are the first of its text. */
#pragma once
#include "data/type.h"

bool tc_ip_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out);
size_t tc_ip_print(tc_type type, const void *value, const tc_zone *zone, char *out);
bool tc_uuid_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out);
size_t tc_uuid_print(tc_type type, const void *value, const tc_zone *zone, char *out);

int tc_compare_uint128(const void *a, const void *b);
void tc_rank_uint128(const void *values, size_t count, uint64_t *ranks);
