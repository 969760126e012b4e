#include "session/catalog/session_function.h"

#include <pthread.h>
#include <strings.h>

#include "functions/rowwise.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/common.h"
#include "session/catalog/system_table.h"

static const tc_session_function *const families[] = {
    tc_reference_functions, tc_definition_functions, tc_session_functions,
    tc_role_functions,      tc_activity_functions,
};

/* A function as one statement calls it. All its calls share this, so that GROUP BY finds them
 * equal.
 */
typedef struct tc_session_closure {
    tc_function function;
    const tc_session_function *definition;
    tc_session *session;
    const tc_objects *objects;
    pthread_mutex_t own_lock, *lock; /* all use the lock of the statement's first */
    struct tc_session_closure *earlier;
} closure;

static const tc_session_function *find(const char *name)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_session_function *at = families[i]; at->name; at++)
            if ((at->name[0] | ' ') == (name[0] | ' ') && strcasecmp(at->name, name) == 0)
                return at;
    return NULL;
}

bool tc_has_session_function(const char *name, bool has_parentheses)
{
    const tc_session_function *found = find(name);
    return found && (has_parentheses || found->flags & TC_NEEDS_NO_PARENTHESES);
}

void tc_session_function_list_names(void (*offer)(void *self, const char *name), void *self)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_session_function *at = families[i]; at->name; at++)
            offer(self, at->name);
}

const char *tc_session_call_text(const tc_session_call *call, size_t index, tc_error *err)
{
    const tc_string *text = &call->arguments[index].as.string;
    return tc_arena_string(call->scratch, tc_string_bytes(text), tc_string_length(text), err);
}

tc_status tc_session_call_return(tc_session_call *call, const char *text)
{
    call->is_null = !text;
    tc_buffer_add(call->result, text ? text : "");
    return TC_OK;
}

static tc_status keep_result(const tc_call *call, size_t row, const tc_buffer *text, tc_error *err)
{
    TC_TRY(tc_buffer_check(text, err));
    const tc_type type = call->expr->type;
    void *cell = tc_cell_result(call, row);
    TC_TRY(tc_type_parse(type, text->data ? text->data : "", text->length, call->context->zone,
                         call->strings, cell, err));
    return type.id == TC_TYPE_STRING ? tc_strings_keep(cell, 1, call->strings, err) : TC_OK;
}

TC_ROWWISE(apply)
{
    const closure *self = (const closure *)call->expr->function;
    tc_value arguments[TC_MAX_PARAMETERS];
    for (size_t i = 0; i < call->expr->argument_count; i++) {
        arguments[i] = tc_value_at(&call->operands[i].vector, row & call->operands[i].row_mask);
        arguments[i].type = call->expr->arguments[i]->type;
    }
    tc_arena scratch = {.memory = call->strings->memory};
    tc_buffer text = {.memory = call->strings->memory};
    tc_session_call job = {self->session,
                           self->objects,
                           self->definition->variant,
                           arguments,
                           call->expr->argument_count,
                           &scratch,
                           &text,
                           false};
    pthread_mutex_lock(self->lock);
    tc_status status = self->definition->compute(&job, err);
    pthread_mutex_unlock(self->lock);
    if (status == TC_OK && !(call->skip[row] = job.is_null))
        status = keep_result(call, row, &text, err);
    tc_buffer_release(&text);
    tc_arena_release(&scratch);
    return status;
}

static const closure *close_over(tc_tables *tables, tc_binder *binder,
                                 const tc_session_function *definition)
{
    for (const closure *at = tables->system.closures; at; at = at->earlier)
        if (at->definition == definition)
            return at;
    tc_objects *objects = NULL;
    closure *made = tc_arena_alloc(tc_tables_arena(tables), 1, sizeof *made, binder->err);
    closure *earlier = tables->system.closures;
    if (!made || (definition->flags & TC_READS_OBJECTS &&
                  tc_objects_of(tables, &objects, binder->err) != TC_OK))
        return NULL;
    const unsigned flags = TC_CAN_FAIL | (definition->flags & TC_TAKES_NULLS ? TC_SEES_NULLS : 0) |
                           (definition->flags & TC_HAS_EFFECT ? TC_IS_VOLATILE : 0);
    *made = (closure){{definition->name, .flags = flags, .kernel = apply},
                      definition,
                      tc_tables_session(tables),
                      objects,
                      PTHREAD_MUTEX_INITIALIZER,
                      earlier ? earlier->lock : &made->own_lock,
                      earlier};
    return tables->system.closures = made;
}

static tc_status convert_arguments(tc_binder *binder, const tc_syntax *at,
                                   const tc_session_function *definition, const tc_expr **arguments,
                                   size_t count)
{
    const char *parameter = definition->parameters;
    size_t done = 0;
    for (; done < count && *parameter; done++) {
        const size_t length = strcspn(parameter, "?,");
        tc_type type = arguments[done]->type;
        if (strncmp(parameter, "any", length) != 0)
            TC_TRY(tc_system_type(parameter, length, &type, binder->err));
        if (!(arguments[done] = tc_bind_cast(binder, at, arguments[done], type)))
            return binder->err->status;
        parameter += length + strspn(parameter + length, "?, ");
    }
    if (done == count && (!*parameter || parameter[strcspn(parameter, "?,")] == '?'))
        return TC_OK;
    return tc_refuse_status_as(binder, at, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s takes (%s)",
                               definition->name, definition->parameters);
}

const tc_expr *tc_call_session_function(void *tables, tc_binder *binder, const tc_syntax *at,
                                        const char *name, const tc_expr *const *arguments,
                                        size_t count)
{
    /* A JSON file may have a key "user" that only comes late. This error has all keys read. */
    if (at->kind == TC_SYNTAX_NAME && count == 0 && tc_tables_may_lack_columns(tables))
        return tc_refuse_as(binder, at, TC_SQLSTATE_UNDEFINED_COLUMN, "unknown column \"%s\"",
                            name);
    const tc_session_function *definition = find(name);
    const tc_expr_maker maker = tc_maker_at(binder, at);
    const closure *called = close_over(tables, binder, definition);
    const tc_expr **converted = tc_bind_array(binder, count + 1, const tc_expr *);
    tc_type type;
    if (!called || !converted ||
        tc_system_type(definition->result, strlen(definition->result), &type, binder->err) != TC_OK)
        return NULL;
    for (size_t i = 0; i < count; i++)
        converted[i] = arguments[i];
    if (convert_arguments(binder, at, definition, converted, count) != TC_OK)
        return NULL;
    /* A statement that is only described must change nothing, even where it needs a constant. */
    if (definition->flags & TC_HAS_EFFECT && binder->wanted_types)
        return tc_expr_constant(maker, &(tc_value){type, .is_null = true});
    const tc_expr pattern = {TC_EXPR_CALL, type, at->position, .argument_count = (uint32_t)count,
                             .function = &called->function};
    const tc_expr *result = tc_expr_reapply(maker, &pattern, converted);
    binder->stays_local |= result && result->kind != TC_EXPR_CONSTANT;
    return result;
}
