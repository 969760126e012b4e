/* The body of a trigger function, in the part of PL/pgSQL that output functions may use. */
#pragma once
#include "sql/parse.h"

typedef enum {
    TC_ACTION_INSERT,
    TC_ACTION_IF,
    TC_ACTION_RETURN,
} tc_action_kind;

/* In expressions, NEW.* is a NAME whose text is "*". */
typedef struct tc_action tc_action;
struct tc_action {
    tc_action_kind kind;
    const tc_statement *insert; /* of VALUES, or of a SELECT that has only items and a WHERE */
    const tc_syntax *condition;
    const tc_action *then, *otherwise;
    const tc_action *next;
};

/* TG_ARGV and TG_NARGS become constants. Positions are as in tc_sql_parse_at. *out is the first
 * action, or NULL. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_routine_parse(const char *body, char *const *arguments,
                                         size_t argument_count, int32_t position, tc_arena *arena,
                                         const tc_action **out, tc_error *err);
