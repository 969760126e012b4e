#include "stream/options.h"

#include <strings.h>

#include "base/text/names.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "stream/continuous_query.h"

#define DEFAULT_STEP_FACTOR 5
#define LONGEST_PERIOD_YEARS 1000

typedef enum {
    ACTION,
    OUTPUTFUNC,
    SW,
    SW_COLUMN,
    STEP_FACTOR,
    TTL,
    TTL_COLUMN,
    OPTION_COUNT
} option;

static const char *const names[OPTION_COUNT] = {
    "action", "outputfunc", "sw", "sw_column", "step_factor", "ttl", "ttl_column"};

typedef struct {
    tc_bind_context *binding;
    tc_binder binder;
    const tc_syntax *values[OPTION_COUNT];
    Tercet__StreamDefinition *out;
} reader;

static tc_status collect(reader *self, const tc_syntax *given)
{
    tc_suggestion suggestion = {.wanted = given->text};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        tc_suggestion_offer(&suggestion, names[i]);
        if (strcasecmp(given->text, names[i]) != 0)
            continue;
        if (self->values[i])
            return tc_refuse_status(&self->binder, given, "%s is given twice", names[i]);
        self->values[i] = given->operands.first;
        return TC_OK;
    }
    (void)tc_refuse_as(&self->binder, given, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                       "a view has no option \"%s\"", given->text);
    if (!tc_suggestion_hint(&suggestion, self->binder.err))
        tc_error_hint(self->binder.err, "the options are action, outputfunc, sw, sw_column, "
                                        "step_factor, ttl and ttl_column");
    return TC_ERR_QUERY;
}

static tc_status read_word(reader *self, option which, char **out)
{
    const tc_syntax *value = self->values[which];
    if (value->kind != TC_SYNTAX_STRING && value->kind != TC_SYNTAX_NAME)
        return tc_refuse_status(&self->binder, value, "%s takes a name", names[which]);
    *out = (char *)value->text;
    return TC_OK;
}

static tc_status read_period(reader *self, option which, int64_t *out)
{
    const tc_syntax *node = self->values[which];
    tc_value value;
    TC_TRY(tc_bind_assigned(&self->binder, node, names[which], TC_TYPE(INTERVAL), &value));
    /* Twelve months of 30 days would drop a year's rows five days early. So a year is 365.25 days,
     * as in PostgreSQL's extract(epoch). */
    const int64_t years = value.as.interval.months / 12;
    const __int128_t micros = tc_interval_nanos(&value.as.interval) / 1000 +
                              (__int128_t)years * (TC_MICROS_PER_DAY * 21 / 4);
    if (micros < TC_MICROS_PER_SECOND || micros > TC_MICROS_PER_DAY * 366 * LONGEST_PERIOD_YEARS)
        return tc_refuse_status(&self->binder, node, "%s must be from 1 second to %d years",
                                names[which], LONGEST_PERIOD_YEARS);
    *out = (int64_t)micros;
    return TC_OK;
}

static tc_status read_output(reader *self)
{
    const tc_syntax *call = self->values[OUTPUTFUNC];
    Tercet__StreamDefinition *out = self->out;
    if (call->kind != TC_SYNTAX_CALL && call->kind != TC_SYNTAX_NAME &&
        call->kind != TC_SYNTAX_STRING)
        return tc_refuse_status(&self->binder, call,
                                "outputfunc takes a function, with any arguments");
    char **arguments = tc_bind_context_array(self->binding, call->operands.count, char *);
    size_t count = 0;
    if (!arguments)
        return TC_ERR_MEMORY;
    for (const tc_syntax *argument = call->operands.first; argument; argument = argument->next) {
        if (argument->kind != TC_SYNTAX_STRING)
            return tc_refuse_status(&self->binder, argument,
                                    "the arguments of outputfunc must be strings in single quotes");
        arguments[count++] = (char *)argument->text;
    }
    const char *dot = strrchr(call->text, '.'), *name = dot ? dot + 1 : call->text;
    if (strcasecmp(name, "insert_into_stream") == 0) {
        out->targets = arguments;
        out->n_targets = count;
        return count > 0
                   ? TC_OK
                   : tc_refuse_status(&self->binder, call, "%s needs the name of a stream", name);
    }
    if (strcasecmp(call->text, "tercet.publish") == 0) {
        if (count != 1)
            return tc_refuse_status(&self->binder, call, "tercet.publish takes one address");
        out->address = arguments[0];
        return TC_OK;
    }
    out->function =
        (char *)(dot && strncasecmp(call->text, "public.", strlen("public.")) == 0 ? name
                                                                                   : call->text);
    out->arguments = arguments;
    out->n_arguments = count;
    return TC_OK;
}

static tc_status read_window(reader *self)
{
    Tercet__StreamDefinition *out = self->out;
    const tc_syntax *given = self->values[STEP_FACTOR];
    tc_value factor = {.as.float64 = DEFAULT_STEP_FACTOR};
    TC_TRY(read_period(self, SW, &out->window));
    if (given)
        TC_TRY(tc_bind_assigned(&self->binder, given, "step_factor", TC_TYPE(DOUBLE), &factor));
    if (given && !(factor.as.float64 > 0 && factor.as.float64 <= 50))
        return tc_refuse_status_as(&self->binder, given, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "step_factor must be above 0 and at most 50");
    out->step =
        TC_MAX((int64_t)((double)out->window * factor.as.float64 / 100), TC_MICROS_PER_SECOND);
    out->has_window = out->has_step = true;
    out->time_column = (char *)TC_ARRIVAL_COLUMN;
    return self->values[SW_COLUMN] ? read_word(self, SW_COLUMN, &out->time_column) : TC_OK;
}

static tc_status check_companions(reader *self)
{
    static const option pairs[][2] = {
        {SW_COLUMN, SW}, {STEP_FACTOR, SW}, {TTL, TTL_COLUMN}, {TTL_COLUMN, TTL}};
    const tc_syntax *const *values = self->values;
    const bool is_transform = self->out->kind == TC_LIVE_TRANSFORM;
    for (size_t i = OUTPUTFUNC; i < OPTION_COUNT; i++)
        if (values[i] && is_transform != (i == OUTPUTFUNC))
            return tc_refuse_status(&self->binder, values[i], "%s is only for action=%s", names[i],
                                    is_transform ? "materialize" : "transform");
    for (size_t i = 0; i < TC_COUNT(pairs); i++)
        if (values[pairs[i][0]] && !values[pairs[i][1]])
            return tc_refuse_status(&self->binder, values[pairs[i][0]], "%s needs %s too",
                                    names[pairs[i][0]], names[pairs[i][1]]);
    return TC_OK;
}

static tc_status read_action(reader *self)
{
    char *action;
    self->out->kind = self->values[OUTPUTFUNC] ? TC_LIVE_TRANSFORM : TC_LIVE_VIEW;
    if (!self->values[ACTION])
        return TC_OK;
    TC_TRY(read_word(self, ACTION, &action));
    const bool transforms = strcasecmp(action, "transform") == 0;
    if (!transforms && strcasecmp(action, "materialize") != 0)
        return tc_refuse_status_as(&self->binder, self->values[ACTION],
                                   TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "action must be materialize or transform, not \"%s\"", action);
    self->out->kind = transforms ? TC_LIVE_TRANSFORM : TC_LIVE_VIEW;
    return TC_OK;
}

tc_status tc_read_view_options(tc_bind_context *binding, const tc_statement *statement,
                               Tercet__StreamDefinition *out)
{
    reader self = {binding, tc_bind_context_binder(binding), .out = out};
    for (const tc_syntax *given = statement->clauses.first; given; given = given->next)
        TC_TRY(collect(&self, given));
    const tc_syntax *condition = tc_find_window_condition(statement->source->operands.first->query);
    if (condition && (self.values[SW] || self.values[SW_COLUMN]))
        return tc_refuse_status(&self.binder, condition,
                                "the window is given both by sw and in WHERE");
    if (condition) {
        self.values[SW_COLUMN] = condition->operands.first;
        self.values[SW] = condition->operands.last->operands.last;
    }
    TC_TRY(read_action(&self));
    TC_TRY(check_companions(&self));
    if (self.values[OUTPUTFUNC])
        return read_output(&self);
    if (self.values[SW])
        TC_TRY(read_window(&self));
    return self.values[TTL] ? tc_read_ttl(binding, self.values[TTL], self.values[TTL_COLUMN], out)
                            : TC_OK;
}

tc_status tc_read_ttl(tc_bind_context *binding, const tc_syntax *ttl, const tc_syntax *column,
                      Tercet__StreamDefinition *out)
{
    reader self = {
        binding, tc_bind_context_binder(binding), {[TTL] = ttl, [TTL_COLUMN] = column}, out};
    if (out->window)
        return tc_refuse_status(&self.binder, ttl,
                                "a view cannot have both a sliding window and a ttl");
    out->has_ttl = true;
    TC_TRY(read_period(&self, TTL, &out->ttl));
    return read_word(&self, TTL_COLUMN, &out->time_column);
}
