/* Builds the syntax tree for the grammar. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/time/calendar.h"
#include "sql/parser.h"

static void *allocate(tc_parser *parser, size_t size)
{
    void *block = tc_arena_alloc(parser->arena, 1, size, parser->err);
    parser->failed |= !block;
    return block;
}

const char *tc_syntax_print(tc_parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(parser, size);
    va_start(arguments, format);
    if (text)
        vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

tc_syntax_list tc_syntax_join(tc_syntax_list front, tc_syntax_list back)
{
    if (!front.count || !back.count)
        return front.count ? front : back;
    front.last->next = back.first;
    return (tc_syntax_list){front.first, back.last, front.count + back.count};
}

static tc_syntax_list list_of(tc_syntax *item)
{
    return (tc_syntax_list){item, item, item != NULL};
}

tc_syntax_list tc_syntax_append(tc_syntax_list list, tc_syntax *item)
{
    return tc_syntax_join(list, list_of(item));
}

tc_syntax *tc_syntax_make(tc_parser *parser, tc_syntax_kind kind, int32_t position,
                          const char *text, tc_syntax_list operands)
{
    tc_syntax *node = allocate(parser, sizeof *node);
    if (node) {
        node->kind = kind;
        node->position = parser->fixed_position ? parser->fixed_position : position;
        node->text = text;
        node->operands = operands;
    }
    return node;
}

static const char *type_of_bare_timestamp(const char *text)
{
    tc_moment moment;
    if (!tc_moment_parse(text, strlen(text), &moment))
        return "timestamp"; /* whose cast will say what is wrong */
    return moment.has_offset ? "timestamptz" : moment.nanos % 1000 ? "timestamp_ns" : "timestamp";
}

tc_syntax *tc_syntax_literal(tc_parser *parser, int32_t position, const char *type,
                             const char *text)
{
    tc_syntax *string = tc_syntax_make(parser, TC_SYNTAX_STRING, position, text, list_of(NULL));
    if (!string)
        return NULL;
    return tc_syntax_make(parser, TC_SYNTAX_CAST, position,
                          type ? type : type_of_bare_timestamp(text), list_of(string));
}

tc_syntax *tc_syntax_interval(tc_parser *parser, int32_t position, const char *count,
                              const char *unit)
{
    const char *text = tc_syntax_print(parser, "%s %s", count, unit);
    return text ? tc_syntax_literal(parser, position, "interval", text) : NULL;
}

static void refuse_kept_parameter(tc_parser *parser, int32_t position)
{
    tc_parser_fail(parser, TC_ERR_QUERY, position,
                   "a definition that is kept cannot have a parameter such as $1");
}

tc_syntax *tc_syntax_parameter(tc_parser *parser, int32_t position, const char *digits)
{
    const size_t number = strtoul(digits, NULL, 10);
    if (number < 1 || number > TC_MAX_SQL_PARAMETERS)
        tc_parser_fail(parser, TC_ERR_SYNTAX, position, "parameters are $1 to $%d",
                       TC_MAX_SQL_PARAMETERS);
    else if (parser->fixed_position)
        refuse_kept_parameter(parser, position);
    tc_syntax *node = parser->failed ? NULL
                                     : tc_syntax_make(parser, TC_SYNTAX_PARAMETER, position, digits,
                                                      list_of(NULL));
    if (node)
        node->parameter = number - 1;
    parser->parameter_count = TC_MAX(parser->parameter_count, number);
    return node;
}

tc_syntax *tc_syntax_joined(tc_parser *parser, tc_syntax_kind kind, int32_t position,
                            tc_syntax_list words, const char *between)
{
    size_t size = 1;
    for (const tc_syntax *word = words.first; word; word = word->next)
        size += strlen(word->text) + strlen(between);
    char *text = allocate(parser, size), *end = text;
    for (const tc_syntax *word = words.first; text && word; word = word->next)
        end = stpcpy(stpcpy(end, word->text), word->next ? between : "");
    return text ? tc_syntax_make(parser, kind, words.first ? words.first->position : position, text,
                                 list_of(NULL))
                : NULL;
}

/* The sign becomes part of a number, since the lowest integer has no positive twin. */
tc_syntax *tc_syntax_negate(tc_parser *parser, int32_t position, tc_syntax *operand)
{
    if (operand->kind != TC_SYNTAX_NUMBER || operand->text[0] == '-')
        return tc_syntax_make(parser, TC_SYNTAX_OPERATOR, position, "-", list_of(operand));
    operand->position = parser->fixed_position ? parser->fixed_position : position;
    operand->text = tc_syntax_print(parser, "-%s", operand->text);
    return operand->text ? operand : NULL;
}

/* information_schema._pg_expandarray(a) gives a record for each element: x is the element, and n
 * its place, from 1. JDBC reads keys with it. */
static bool expands_array(const tc_syntax *node)
{
    return node->kind == TC_SYNTAX_CALL && node->operands.count == 1 &&
           strcasecmp(node->text, "_pg_expandarray") == 0;
}

static tc_syntax *expansion_field(tc_parser *parser, const tc_syntax *call, const char *name)
{
    tc_syntax *array = allocate(parser, sizeof *array);
    if (!array)
        return NULL;
    *array = *call->operands.first;
    if (strcasecmp(name, "n") == 0) {
        const int32_t position = call->position;
        tc_syntax *one = tc_syntax_make(parser, TC_SYNTAX_NUMBER, position, "1", list_of(NULL));
        array = tc_syntax_make(parser, TC_SYNTAX_OPERATOR, position, "SUBSCRIPTS",
                               tc_syntax_append(list_of(array), one));
    } else if (strcasecmp(name, "x") != 0) {
        tc_parser_fail(parser, TC_ERR_QUERY, call->position, "%s has only the fields x and n",
                       call->text);
    }
    return parser->failed
               ? NULL
               : tc_syntax_make(parser, TC_SYNTAX_CALL, call->position, "unnest", list_of(array));
}

bool tc_syntax_add_item(tc_parser *parser, tc_syntax_list items, tc_syntax *item,
                        tc_syntax_list *out)
{
    static const char *const fields[] = {"x", "n"};
    const bool is_record = item->kind == TC_SYNTAX_ALIAS && expands_array(item->operands.first);
    *out = is_record ? items : tc_syntax_append(items, item);
    for (size_t i = 0; is_record && i < TC_COUNT(fields); i++)
        *out = tc_syntax_append(
            *out,
            tc_syntax_make(parser, TC_SYNTAX_ALIAS, item->position,
                           tc_syntax_print(parser, "%s.%s", item->text, fields[i]),
                           list_of(expansion_field(parser, item->operands.first, fields[i]))));
    return !parser->failed;
}

tc_syntax *tc_syntax_field(tc_parser *parser, tc_syntax *record, const char *name)
{
    if (expands_array(record))
        return expansion_field(parser, record, name);
    if (record->kind != TC_SYNTAX_NAME) {
        tc_parser_fail(parser, TC_ERR_QUERY, record->position,
                       "only the old, new and delta of an output stream have fields");
        return NULL;
    }
    record->text = tc_syntax_print(parser, "%s.%s", record->text, name);
    return record->text
               ? tc_syntax_make(parser, TC_SYNTAX_FIELD, record->position, name, list_of(record))
               : NULL;
}

tc_syntax *tc_syntax_not_if(tc_parser *parser, bool negated, tc_syntax *condition)
{
    if (!negated)
        return condition;
    return tc_syntax_make(parser, TC_SYNTAX_OPERATOR, condition->position, "NOT",
                          list_of(condition));
}

tc_syntax *tc_syntax_chain(tc_parser *parser, tc_syntax_kind kind, tc_syntax *left,
                           tc_syntax *right)
{
    if (left->kind != kind)
        left = tc_syntax_make(parser, kind, left->position, NULL, list_of(left));
    if (left)
        left->operands = tc_syntax_append(left->operands, right);
    return left;
}

tc_syntax *tc_syntax_query(tc_parser *parser, int32_t position, tc_query_syntax query)
{
    tc_syntax *node = tc_syntax_make(parser, TC_SYNTAX_QUERY, position, NULL, list_of(NULL));
    if (!node || !(node->query = allocate(parser, sizeof query)))
        return NULL;
    *node->query = query;
    return node;
}

/* The `left` of a UNION has no clauses yet: a query that has is in parentheses, and so inside
 * another node. */
tc_syntax *tc_syntax_set_operation(tc_parser *parser, tc_set_operation operation, bool is_distinct,
                                   tc_syntax *left, tc_syntax *right)
{
    const tc_query_syntax *earlier = left->query;
    if (operation != TC_SET_UNION || earlier->kind != TC_QUERY_UNION ||
        earlier->set_operation != operation || earlier->is_distinct_set != is_distinct)
        left = tc_syntax_query(parser, left->position,
                               (tc_query_syntax){.kind = TC_QUERY_UNION,
                                                 .items = list_of(left),
                                                 .set_operation = operation,
                                                 .is_distinct_set = is_distinct});
    if (left)
        left->query->items = tc_syntax_append(left->query->items, right);
    return left;
}

tc_syntax *tc_syntax_compare_all(tc_parser *parser, int32_t position, const char *comparison,
                                 tc_syntax *value, tc_syntax *query)
{
    static const char *const opposites[] = {"=", "<>", "<", ">=", ">", "<="};
    size_t i = 0;
    while (strcmp(opposites[i], comparison) != 0)
        i++;
    tc_syntax *any = tc_syntax_make(parser, TC_SYNTAX_IN_QUERY, position, opposites[i ^ 1],
                                    tc_syntax_append(list_of(value), query));
    return any ? tc_syntax_not_if(parser, true, any) : NULL;
}

void tc_syntax_add_clauses(tc_syntax *query, tc_query_syntax clauses)
{
    query->query->with = clauses.with;
    query->query->order_by = clauses.order_by;
    query->query->limit = clauses.limit;
    query->query->offset = clauses.offset;
}

tc_syntax *tc_syntax_window(tc_parser *parser, int32_t position, tc_window_syntax window)
{
    tc_syntax *node = tc_syntax_make(parser, TC_SYNTAX_WINDOW, position, NULL, list_of(NULL));
    if (!node || !(node->window = allocate(parser, sizeof window)))
        return NULL;
    *node->window = window;
    return node;
}

static bool is_word(const tc_syntax *node, const char *word)
{
    return node->kind == TC_SYNTAX_NAME && !node->qualifier && strcasecmp(node->text, word) == 0;
}

bool tc_syntax_bound(tc_parser *parser, const tc_syntax *value, const char *word, int32_t position,
                     tc_bound_syntax *out)
{
    const bool precedes = strcasecmp(word, "preceding") == 0;
    *out = (tc_bound_syntax){0, NULL, value->position};
    if (is_word(value, "current") && strcasecmp(word, "row") == 0)
        return true;
    out->direction = precedes ? -1 : 1;
    out->offset = is_word(value, "unbounded") ? NULL : value;
    if (precedes || strcasecmp(word, "following") == 0)
        return true;
    tc_parser_fail(parser, TC_ERR_SYNTAX, position, "syntax error at \"%s\": expected %s", word,
                   is_word(value, "current") ? "ROW" : "PRECEDING or FOLLOWING");
    return false;
}

bool tc_syntax_exclusion(tc_parser *parser, const char *first, const char *second, int32_t position,
                         tc_exclusion_syntax *out)
{
    static const char *const words[][2] = {[TC_EXCLUDES_NO_OTHERS] = {"no", "others"},
                                           [TC_EXCLUDES_CURRENT_ROW] = {"current", "row"},
                                           [TC_EXCLUDES_GROUP] = {"group", ""},
                                           [TC_EXCLUDES_TIES] = {"ties", ""}};
    for (size_t i = 0; i < TC_COUNT(words); i++) {
        *out = (tc_exclusion_syntax)i;
        if (strcasecmp(first, words[i][0]) == 0 && strcasecmp(second, words[i][1]) == 0)
            return true;
    }
    tc_parser_fail(parser, TC_ERR_SYNTAX, position,
                   "syntax error at \"%s\": expected CURRENT ROW, GROUP, TIES or NO OTHERS", first);
    return false;
}

tc_null_treatment tc_syntax_null_treatment(const char *words)
{
    return strncasecmp(words, "ignore", strlen("ignore")) == 0 ? TC_IGNORE_NULLS : TC_RESPECT_NULLS;
}

tc_syntax *tc_syntax_copy_option(tc_parser *parser, int32_t position, const char *name,
                                 tc_syntax *value)
{
    if (!value && (strcasecmp(name, "csv") == 0 || strcasecmp(name, "binary") == 0)) {
        value = tc_syntax_make(parser, TC_SYNTAX_STRING, position, name, list_of(NULL));
        name = "format";
    } else if (!value ||
               (strcasecmp(name, "header") == 0 && strcasecmp(value->text, "match") != 0)) {
        value = tc_syntax_literal(parser, position, "boolean", value ? value->text : "true");
    }
    return value ? tc_syntax_make(parser, TC_SYNTAX_ARGUMENT, position, name, list_of(value))
                 : NULL;
}

/* Takes the first item out of the list. */
static tc_syntax *take_first(tc_syntax_list *list)
{
    tc_syntax *item = list->first;
    if (item) {
        *list = (tc_syntax_list){item->next, item->next ? list->last : NULL, list->count - 1};
        item->next = NULL;
    }
    return item;
}

bool tc_syntax_column(tc_parser *parser, tc_syntax *column, tc_syntax_list options,
                      tc_syntax_list *out)
{
    bool says_null = false;
    *out = list_of(column);
    for (tc_syntax *option; !parser->failed && (option = take_first(&options));) {
        if (option->kind == TC_SYNTAX_KEY) {
            option->operands = list_of(tc_syntax_make(parser, TC_SYNTAX_NAME, column->position,
                                                      column->text, list_of(NULL)));
            *out = tc_syntax_append(*out, option);
        } else if (option->kind == TC_SYNTAX_NULL) {
            *(option->text ? &column->column.is_not_null : &says_null) = true;
            if (says_null && column->column.is_not_null)
                tc_parser_fail(parser, TC_ERR_SYNTAX, option->position,
                               "column \"%s\" is both NULL and NOT NULL", column->text);
        } else if (column->column.default_sql) {
            tc_parser_fail(parser, TC_ERR_SYNTAX, option->position,
                           "column \"%s\" has two DEFAULTs", column->text);
        } else if (parser->parameter_count > 0) {
            refuse_kept_parameter(parser, option->position);
        } else {
            column->column.default_sql = option->text;
            column->column.default_value = option->operands.first;
        }
    }
    return !parser->failed;
}

tc_syntax *tc_syntax_addition(tc_parser *parser, tc_syntax_list elements, bool is_conditional)
{
    tc_syntax *first = elements.first;
    tc_syntax *added =
        tc_syntax_make(parser, TC_SYNTAX_ALTERATION, first->position, first->text, elements);
    if (added)
        added->alteration = (tc_alteration_syntax){
            first->kind == TC_SYNTAX_KEY ? TC_ALTER_ADD_KEY : TC_ALTER_ADD_COLUMN,
            .is_conditional = is_conditional};
    return added;
}

bool tc_syntax_assign_row(tc_parser *parser, tc_syntax_list names, const tc_syntax *row,
                          tc_syntax_list *out)
{
    tc_syntax_list values = row->operands;
    if (values.count != names.count) {
        tc_parser_fail(parser, TC_ERR_SYNTAX, row->position,
                       "SET needs as many values as columns: it has %zu for %zu", values.count,
                       names.count);
        return false;
    }
    for (tc_syntax *name = names.first; name; name = name->next) {
        name->kind = TC_SYNTAX_ARGUMENT;
        name->operands = list_of(take_first(&values));
    }
    *out = names;
    return true;
}

void tc_syntax_part_keys(tc_statement *statement)
{
    tc_syntax_list elements = statement->columns;
    statement->columns = list_of(NULL);
    for (tc_syntax *element; (element = take_first(&elements));) {
        tc_syntax_list *list =
            element->kind == TC_SYNTAX_KEY ? &statement->keys : &statement->columns;
        *list = tc_syntax_append(*list, element);
    }
}

const char *tc_syntax_text_from(tc_parser *parser, int32_t position)
{
    const char *start = parser->sql + position - 1;
    return tc_syntax_print(parser, "%.*s", (int)(parser->recent[1].lexeme.end - start), start);
}

tc_statement *tc_syntax_statement(tc_parser *parser, tc_statement statement)
{
    tc_statement *added = allocate(parser, sizeof *added);
    if (!added)
        return NULL;
    if (statement.sql && parser->parameter_count > 0) {
        refuse_kept_parameter(parser, parser->statement_position);
        return NULL;
    }
    *added = statement;
    added->position = parser->statement_position;
    added->parameter_count = parser->parameter_count;
    if (parser->last)
        parser->last->next = added;
    else
        parser->first = added;
    return parser->last = added;
}

tc_statement *tc_syntax_prepare(tc_parser *parser, int32_t position, const tc_syntax *name,
                                tc_syntax_list types)
{
    const char *sql = tc_syntax_text_from(parser, parser->last->position);
    *parser->last = (tc_statement){TC_STATEMENT_PREPARE, name, .columns = types, .sql = sql,
                                   .position = position};
    return sql ? parser->last : NULL;
}
