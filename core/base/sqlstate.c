#include "base/sqlstate.h"

#include <string.h>

#include "base/error.h"

#define CODE(name, code) code,
static const char codes[][sizeof "00000"] = {TC_SQLSTATES(CODE)};

const char *tc_sqlstate_code(tc_sqlstate sqlstate)
{
    return codes[sqlstate];
}

tc_sqlstate tc_sqlstate_find(const char *code, tc_sqlstate otherwise)
{
    for (size_t i = 0; i < TC_COUNT(codes); i++)
        if (strcmp(codes[i], code) == 0)
            return (tc_sqlstate)i;
    return otherwise;
}
