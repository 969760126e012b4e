/* Bound expressions: typed, immutable, allocated in an arena. Subtrees may be shared. */
#pragma once
#include "functions/function.h"

#define TC_MAX_EXPR_DEPTH 1000
/* Nodes, counting a shared subtree once for each use. */
#define TC_MAX_EXPR_TERMS 250000

/* The numbers travel between processes: append only. */
typedef enum {
    TC_EXPR_COLUMN,
    TC_EXPR_CONSTANT,
    TC_EXPR_CALL,
    TC_EXPR_CAST,
    TC_EXPR_IN, /* a value, then constants of its type in rising order, NULL last */
    /* The rest evaluate an argument only for the rows that the earlier ones left undecided. */
    TC_EXPR_AND,
    TC_EXPR_OR,
    TC_EXPR_CASE, /* pairs of a condition and a result, then the ELSE */
    TC_EXPR_COALESCE,
} tc_expr_kind;

struct tc_expr {
    tc_expr_kind kind;
    tc_type type;
    int32_t sql_position;
    uint32_t terms;
    uint16_t depth;
    bool can_fail;    /* it or any part, on some row */
    bool has_columns; /* else it has one value for all rows */
    bool
        has_subquery; /* it or any part is a TC_IS_SUBQUERY call, and so counts as having columns */
    bool is_untyped;  /* a string literal, which takes the type that its place asks for */
    const char *numeral; /* a DOUBLE literal as written, for when it meets a decimal; else NULL */
    /* Of a DOUBLE that is made from such literals (functions/expr/literal.h): its value as a
     * DECIMAL, or else its operation with the arguments as they were given. */
    const tc_expr *origin;
    tc_type *wanted_type; /* of a parameter without a type: its first cast is noted there */
    uint32_t argument_count;
    const tc_expr *const *arguments;
    union {
        uint32_t column;
        const tc_value *constant;
        const tc_function *function; /* CALL, CAST */
    };
};

/* The constructors check and convert types, and fold constants. A constant part that fails is
 * left as it is, to fail only if a row reaches it. Each returns NULL on failure, described in
 * *err, and also when handed NULL for an expression, so that calls can be nested. */
typedef struct {
    const tc_context *context;
    tc_arena *arena;
    tc_error *err;
    int32_t sql_position; /* of the new nodes, and of errors */
} tc_expr_maker;

const tc_expr *tc_expr_column(tc_expr_maker maker, uint32_t column, tc_type type);
/* Copies a long string. */
const tc_expr *tc_expr_constant(tc_expr_maker maker, const tc_value *value);
const tc_expr *tc_expr_untyped(tc_expr_maker maker, const char *text);
/* An untyped string, or without a text NULL. `wanted_type` may be NULL. */
const tc_expr *tc_expr_parameter(tc_expr_maker maker, const char *text, tc_type *wanted_type);
/* A literal: the narrowest of INTEGER, BIGINT, LARGEINT and DOUBLE. Borrows the text. */
const tc_expr *tc_expr_number(tc_expr_maker maker, const char *text);
const tc_expr *tc_expr_cast(tc_expr_maker maker, const tc_expr *value, tc_type type);
/* These copy the array. */
const tc_expr *tc_expr_call(tc_expr_maker maker, const char *name, const tc_expr *const *arguments,
                            size_t count);
const tc_expr *tc_expr_binary(tc_expr_maker maker, const char *name, const tc_expr *left,
                              const tc_expr *right);
/* IN, AND, OR, CASE or COALESCE. The list of an IN may be any expressions. */
const tc_expr *tc_expr_form(tc_expr_maker maker, tc_expr_kind kind, const tc_expr *const *arguments,
                            size_t count);
/* As a BOOLEAN; `place`, such as "WHERE", is for the error. */
const tc_expr *tc_expr_condition(tc_expr_maker maker, const tc_expr *value, const char *place);
/* Replaces column i by columns[i]. */
const tc_expr *tc_expr_substitute(tc_expr_maker maker, const tc_expr *expr,
                                  const tc_expr *const *columns);
/* The same operation on other arguments of the same types. Keeps the array. */
const tc_expr *tc_expr_reapply(tc_expr_maker maker, const tc_expr *expr,
                               const tc_expr *const *arguments);

/* Whether both are written alike, and so always have the same value. */
bool tc_expr_equal(const tc_expr *a, const tc_expr *b);
/* Sets used[i] for each column i that it reads. */
void tc_expr_mark_columns(const tc_expr *expr, bool *used);
/* Appends it as SQL, with long lists cut short. */
void tc_expr_print(const tc_expr *expr, const tc_schema *input, const tc_zone *zone,
                   tc_buffer *out);
