#include "data/types/identifier.h"

#include <arpa/inet.h>

#include "base/text/ascii.h"

#define UUID_DIGITS 32

static void reverse(const void *bytes, size_t width, void *out)
{
    for (size_t i = 0; i < width; i++)
        ((uint8_t *)out)[i] = ((const uint8_t *)bytes)[width - 1 - i];
}

static int family_of(tc_type type)
{
    return type.id == TC_TYPE_IPV4 ? AF_INET : AF_INET6;
}

bool tc_ip_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out)
{
    (void)zone;
    char ended[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (length >= sizeof ended || memchr(text, 0, length))
        return false;
    memcpy(ended, text, length);
    if (inet_pton(family_of(type), ended, &address) != 1)
        return false;
    reverse(&address, tc_type_of(type)->width, out);
    return true;
}

size_t tc_ip_print(tc_type type, const void *value, const tc_zone *zone, char *out)
{
    (void)zone;
    struct in6_addr address;
    reverse(value, tc_type_of(type)->width, &address);
    return strlen(inet_ntop(family_of(type), &address, out, TC_PRINT_MAX));
}

static __uint128_t load(const void *value)
{
    __uint128_t number;
    memcpy(&number, value, sizeof number);
    return number;
}

/* As in PostgreSQL, braces may surround it and a hyphen may follow any four digits. */
bool tc_uuid_parse(tc_type type, const char *text, size_t length, const tc_zone *zone, void *out)
{
    (void)type;
    (void)zone;
    const bool has_braces = length >= 2 && text[0] == '{' && text[length - 1] == '}';
    const char *at = text + has_braces, *end = text + length - has_braces;
    __uint128_t number = 0;
    for (int i = 0; i < UUID_DIGITS; i++) {
        if (i > 0 && i % 4 == 0 && at < end && *at == '-')
            at++;
        const int digit = at < end ? tc_hex_value(*at++) : -1;
        if (digit < 0)
            return false;
        number = number << 4 | (unsigned)digit;
    }
    memcpy(out, &number, sizeof number);
    return at == end;
}

size_t tc_uuid_print(tc_type type, const void *value, const tc_zone *zone, char *out)
{
    (void)type;
    (void)zone;
    char *at = out;
    for (int i = 0; i < UUID_DIGITS; i += 2, at += 2) {
        if (i >= 8 && i <= 20 && i % 4 == 0)
            *at++ = '-';
        tc_hex_write((const uint8_t *)value + (UUID_DIGITS - 2 - i) / 2, 1, at);
    }
    return (size_t)(at - out);
}

int tc_compare_uint128(const void *a, const void *b)
{
    return (load(a) > load(b)) - (load(a) < load(b));
}

void tc_rank_uint128(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = (uint64_t)(load((const char *)values + 16 * i) >> 64);
}
