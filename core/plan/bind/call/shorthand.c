#include "plan/bind/call/shorthand.h"

#include <strings.h>

#include "plan/bind/common.h"

/* A node like `model`, over copies of the operands, since a node can be in only one list. NULL on
 * failure, and also when handed a NULL operand. */
static tc_syntax *make(tc_binder *binder, tc_syntax model, const tc_syntax *const *operands,
                       size_t count)
{
    tc_syntax *nodes = tc_bind_array(binder, 1 + count, tc_syntax);
    for (size_t i = 0; nodes && i < count; i++) {
        if (!operands[i])
            return NULL;
        nodes[1 + i] = *operands[i];
        nodes[1 + i].next = i + 1 < count ? &nodes[2 + i] : NULL;
    }
    if (nodes) {
        *nodes = model;
        nodes->next = NULL;
        nodes->operands =
            count ? (tc_syntax_list){nodes + 1, nodes + count, count} : (tc_syntax_list){0};
    }
    return nodes;
}

#define MAKE(model, ...)                                    \
    make(binder, model, (const tc_syntax *[]){__VA_ARGS__}, \
         sizeof((const tc_syntax *[]){__VA_ARGS__}) / sizeof(const tc_syntax *))
#define NODE(name, words) \
    ((tc_syntax){.kind = TC_SYNTAX_##name, .position = call->position, .text = (words)})

/* With the call's DISTINCT, FILTER and OVER. */
static tc_syntax renamed(const tc_syntax *call, const char *name)
{
    tc_syntax model = *call;
    model.text = name;
    return model;
}

static const tc_syntax *refuse_arguments(tc_binder *binder, const tc_syntax *call,
                                         const char *wanted)
{
    return tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s takes %s", call->text,
                        wanted);
}

static const tc_syntax *expand_truncation(tc_binder *binder, const tc_syntax *call)
{
    if (call->operands.count != 1)
        return refuse_arguments(binder, call, "one time");
    return MAKE(renamed(call, "date_trunc"), &NODE(STRING, call->text), call->operands.first);
}

/* PipelineDB counts from PostgreSQL's epoch. */
static const tc_syntax *expand_date_round(tc_binder *binder, const tc_syntax *call)
{
    if (call->operands.count != 2)
        return refuse_arguments(binder, call, "a time and an interval");
    return MAKE(renamed(call, "date_bin"), call->operands.last, call->operands.first,
                &NODE(STRING, "2000-01-01 00:00:00+00"));
}

/* With one time, it counts up to the start of today. */
static const tc_syntax *expand_age(tc_binder *binder, const tc_syntax *call)
{
    return call->operands.count == 1
               ? MAKE(*call, make(binder, NODE(CALL, "current_date"), NULL, 0),
                      call->operands.first)
               : call;
}

/* In a continuous query it marks a sliding window, whose condition never comes here. Anywhere else
 * in one, it would look like a window and be none. */
static const tc_syntax *expand_clock(tc_binder *binder, const tc_syntax *call)
{
    if (call->operands.count > 0)
        return refuse_arguments(binder, call, "no arguments");
    if (!binder->stream_rows)
        return make(binder, renamed(call, "statement_timestamp"), NULL, 0);
    (void)tc_refuse_as(binder, call, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a query of a stream takes %s() only in a sliding window", call->text);
    tc_error_hint(binder->err, "write WHERE column > clock_timestamp() - interval, or use "
                               "arrival_timestamp");
    return NULL;
}

static const tc_syntax *expand_time_weight(tc_binder *binder, const tc_syntax *call)
{
    static const char *const methods[][2] = {{"locf", "time_weight_locf"},
                                             {"linear", "time_weight_linear"},
                                             {"trapezoidal", "time_weight_linear"}};
    const tc_syntax *first = call->operands.first;
    tc_value method = {0};
    if (call->operands.count == 3 &&
        tc_bind_constant(binder, first, "the method of time_weight", &method) != TC_OK)
        return NULL;
    for (size_t i = 0; method.type.id == TC_TYPE_STRING && i < TC_COUNT(methods); i++)
        if (tc_string_length(&method.as.string) == strlen(methods[i][0]) &&
            !strncasecmp(tc_string_bytes(&method.as.string), methods[i][0], strlen(methods[i][0])))
            return MAKE(renamed(call, methods[i][1]), first->next, call->operands.last);
    return refuse_arguments(binder, call, "'locf' or 'linear', a time and a number");
}

/* array_to_string over an array_agg of the values that are not NULL. The grammar hangs the first
 * key of an ORDER BY on the separator, and lists the others after it. */
static const tc_syntax *expand_string_agg(tc_binder *binder, const tc_syntax *call)
{
    const tc_syntax *value = call->operands.first, *separator = value ? value->next : NULL;
    const bool is_ordered = separator && separator->kind == TC_SYNTAX_ARGUMENT;
    if (!separator || value->kind == TC_SYNTAX_ARGUMENT || (separator->next && !is_ordered))
        return refuse_arguments(binder, call, "a value and a separator, and then any ORDER BY");
    tc_syntax model = renamed(call, "array_agg");
    model.call.filter = MAKE(NODE(OPERATOR, "NOT"), MAKE(NODE(OPERATOR, "IS NULL"), value));
    if (call->call.filter)
        model.call.filter = MAKE(NODE(AND, NULL), call->call.filter, model.call.filter);
    tc_syntax *array =
        model.call.filter ? MAKE(model, is_ordered ? MAKE(*separator, value) : value) : NULL;
    if (array && separator->next) {
        array->operands.first->next = separator->next;
        array->operands.last = call->operands.last;
        array->operands.count = call->operands.count - 1;
    }
    return MAKE(NODE(CALL, "array_to_string"), array,
                MAKE(NODE(CALL, "coalesce"), is_ordered ? separator->operands.first : separator,
                     &NODE(STRING, "")));
}

/* With ARRAY[...] for its fraction, an array of percentiles, or NULL for no rows. */
static const tc_syntax *expand_percentiles(tc_binder *binder, const tc_syntax *call)
{
    const tc_syntax *list = call->operands.first;
    if (!call->call.is_ordered_set || call->operands.count != 2 ||
        !tc_syntax_is_operator(list, TC_ARRAY_CONSTRUCTOR) || list->operands.count == 0)
        return call;
    const tc_syntax **calls = tc_bind_array(binder, list->operands.count, const tc_syntax *);
    if (!calls)
        return NULL;
    size_t count = 0;
    for (const tc_syntax *fraction = list->operands.first; fraction; fraction = fraction->next)
        calls[count++] = MAKE(*call, fraction, call->operands.last);
    return MAKE(NODE(CASE, NULL), MAKE(NODE(OPERATOR, "IS NULL"), calls[0]), &NODE(NULL, NULL),
                make(binder, *list, calls, count));
}

const tc_syntax *tc_expand_shorthand(tc_binder *binder, const tc_syntax *call)
{
    static const struct {
        const char *name;
        const tc_syntax *(*expand)(tc_binder *binder, const tc_syntax *call);
    } shorthands[] = {
        {"year", expand_truncation},
        {"month", expand_truncation},
        {"day", expand_truncation},
        {"hour", expand_truncation},
        {"minute", expand_truncation},
        {"second", expand_truncation},
        {"age", expand_age},
        {"date_round", expand_date_round},
        {"time_weight", expand_time_weight},
        {"string_agg", expand_string_agg},
        {"percentile_cont", expand_percentiles},
        {"percentile_disc", expand_percentiles},
        {"clock_timestamp", expand_clock},
        {"statement_timestamp", expand_clock},
    };
    for (size_t i = 0; i < TC_COUNT(shorthands); i++)
        if (strcasecmp(call->text, shorthands[i].name) == 0)
            return shorthands[i].expand(binder, call);
    return call;
}
