/* CREATE, ALTER and DROP USER, GRANT and REVOKE. */
#pragma once
#include "session/attempt.h"

typedef struct {
    const char *name;
    uint32_t grant; /* its bit in a tc_user */
} tc_predefined_role;

#define TC_PREDEFINED_ROLE_COUNT 2
extern const tc_predefined_role tc_predefined_roles[TC_PREDEFINED_ROLE_COUNT];

TC_MUST_CHECK tc_status tc_run_user_statement(tc_statement_attempt *run, tc_error *err);
