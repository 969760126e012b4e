/* The registry of functions and operators. Each entry is one overload. */
#pragma once
#include "data/value.h"

typedef struct tc_expr tc_expr;
typedef struct tc_function tc_function;
typedef struct tc_candidate_request tc_candidate_request; /* functions/candidates.h */
struct tc_candidate_index;

#define TC_MAX_PARAMETERS 6
/* No kernel gets more rows at once, so its vectors stay in the first-level cache. */
#define TC_KERNEL_ROWS 1024

typedef struct {
    tc_vector vector;
    size_t row_mask; /* all ones, or 0 for a constant, which is stored once */
} tc_operand;

#define TC_ARGUMENT(call, index, type, row)                        \
    (((const type *)(call)->operands[index].vector.values)[(row) & \
                                                           (call)->operands[index].row_mask])

/* One application of a function to some rows. */
typedef struct {
    const tc_context *context;
    const tc_expr *expr;
    int variant; /* the function's */
    const tc_operand *operands;
    size_t rows;
    /* 1 where the result is NULL or not wanted. Such a row holds valid values, but must not cause
     * an error; what is written for it is discarded. A kernel may set more. */
    uint8_t *skip;
    void *out;
    tc_arena *strings; /* for new text; a result may also borrow from a long operand */
} tc_call;

typedef tc_status (*tc_function_kernel)(const tc_call *call, tc_error *err);

/* Beside the type ids, a parameter may be one of these. */
enum {
    TC_ANY_SAME = TC_TYPE_COUNT, /* the type that all such arguments share; also as a result */
    TC_ANY_AS_TEXT,              /* anything, cast to STRING */
    TC_ANY_DECIMAL, /* a DECIMAL, or beside one any exact number or literal, made a DECIMAL */
    TC_ANY_ARRAY,
    TC_TEXT_ARRAY,
    TC_ANY_TYPE, /* anything, as it is */
};

enum {
    TC_CAN_FAIL = 1,     /* on some values */
    TC_SEES_NULLS = 2,   /* a NULL argument does not make the result NULL */
    TC_CHAINS = 4,       /* f(a, b, c) is f(f(a, b), c) */
    TC_IS_SUBQUERY = 32, /* plan/correlated_subquery.h */
    TC_VARIADIC = 64,    /* takes one or more arguments, of the type that they share */
    /* It has an effect, so it is never folded. A call counts as having columns. */
    TC_IS_VOLATILE = 256,
};

struct tc_function {
    const char *name; /* operators are their signs or upper-case words */
    int result;
    int parameters[TC_MAX_PARAMETERS]; /* ends at the first 0 */
    unsigned flags;
    tc_function_kernel kernel;
    int variant; /* tells apart the functions that share a kernel */
    /* Whether these arguments rule out failure, despite TC_CAN_FAIL. May be NULL. */
    bool (*is_safe)(const tc_expr *const *arguments);
    /* In place of `result`, where that follows from the converted arguments. May refuse them. */
    tc_status (*result_type)(const tc_expr *const *arguments, tc_type *out, tc_error *err);
    /* For joins on a predicate of two arguments. Caller owns *out. May be NULL. */
    tc_status (*build_index)(const tc_candidate_request *request, struct tc_candidate_index **out,
                             tc_error *err);
};

/* The families, each ending with an entry that has no name. */
extern const tc_function tc_comparison_functions[], tc_arithmetic_functions[], tc_math_functions[],
    tc_text_functions[], tc_pattern_functions[], tc_time_arithmetic_functions[],
    tc_time_functions[], tc_time_field_functions[];
extern const tc_function tc_decimal_functions[], tc_array_functions[], tc_jsonb_functions[];
extern const tc_function tc_hll_functions[], tc_time_bucket_functions[];
extern const tc_function tc_regexp_functions[], tc_bit_functions[], tc_try_cast_functions[],
    tc_to_char_functions[], tc_to_timestamp_functions[], tc_percentile_sketch_functions[],
    tc_over_time_functions[];
extern const tc_function tc_geometry_functions[], tc_geohash_functions[],
    tc_spatial_relation_functions[];
extern const tc_function tc_clock_time_functions[], tc_modifier_functions[], tc_quoting_functions[];

#define TC_ARRAY_CONSTRUCTOR "ARRAY[...]"
#define TC_EQUALS_ANY "= ANY"
/* Of an array, a dimension and the first subscript: an array of its subscripts. */
#define TC_SUBSCRIPTS "SUBSCRIPTS"
#define TC_TRY_CAST "TRY CAST"

/* Chooses the overload that needs the cheapest conversions, and gives the types that the arguments
 * must take. */
TC_MUST_CHECK tc_status tc_function_resolve(const char *name, const tc_expr *const *arguments,
                                            size_t count, const tc_function **out,
                                            tc_type types[TC_MAX_PARAMETERS], tc_error *err);
/* The first overload of a scalar function. Refuses other names, with a suggestion. */
TC_MUST_CHECK tc_status tc_function_find(const char *name, const tc_function **out, tc_error *err);
bool tc_function_is_operator(const tc_function *function);
/* Offers each name, maybe more than once. */
void tc_function_list_names(void (*offer)(void *self, const char *name), void *self);

static inline tc_sqlstate tc_range_sqlstate(tc_type type)
{
    const tc_family family = tc_type_of(type)->family;
    return family == TC_FAMILY_TIME || family == TC_FAMILY_INTERVAL
               ? TC_SQLSTATE_DATETIME_FIELD_OVERFLOW
               : TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE;
}
#define tc_fail_range(type, err) \
    tc_fail_as(err, TC_ERR_DATA, tc_range_sqlstate(type), "%s out of range", tc_type_name(type))
