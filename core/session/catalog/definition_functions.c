/* The functions that describe an object: its definition as SQL, and its size. */
#include <inttypes.h>

#include "data/types/pg_type.h"
#include "functions/names/quoting.h"
#include "session/catalog/session_function.h"
#include "session/catalog/system_table.h"
#include "sql/view_query.h"

/* That of the first argument. Makes the result NULL if there is none of that kind. */
static const tc_catalog_object *object_of(tc_session_call *call, tc_catalog_kind kind)
{
    const tc_catalog_object *object = tc_objects_find_oid(call->objects, call->arguments->as.int64);
    call->is_null = !object || object->kind != kind;
    return call->is_null ? NULL : object;
}

/* For what Tercet has none of, such as comments and sequences. */
static tc_status give_null(tc_session_call *call, tc_error *err)
{
    (void)err;
    return tc_session_call_return(call, NULL);
}

static tc_status give_zero(tc_session_call *call, tc_error *err)
{
    (void)err;
    return tc_session_call_return(call, "0");
}

/* The catalog holds an expression as SQL already. */
static tc_status expression(tc_session_call *call, tc_error *err)
{
    const char *text = tc_session_call_text(call, 0, err);
    return text ? tc_session_call_return(call, text) : TC_ERR_MEMORY;
}

static tc_status view_definition(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_catalog_object *view = tc_objects_find_oid(call->objects, call->arguments->as.int64);
    const char *query = !view                           ? NULL
                        : view->system                  ? view->system->query
                        : view->kind == TC_CATALOG_VIEW ? tc_sql_view_query(view->sql)
                                                        : NULL;
    call->is_null = !query;
    tc_buffer_printf(call->result, " %s;", query ? query : "");
    return TC_OK;
}

static void print_key_column(const tc_catalog_object *key, size_t index, tc_buffer *out)
{
    tc_print_identifier(key->parent->columns->fields[key->key->columns[index]].name, out);
}

static void print_key_columns(const tc_catalog_object *key, tc_buffer *out)
{
    for (size_t i = 0; i < key->key->count; i++) {
        tc_buffer_add(out, i ? ", " : " (");
        print_key_column(key, i, out);
    }
    tc_buffer_add(out, ")");
}

static const char *null_treatment(const tc_catalog_object *key)
{
    return key->key->nulls_not_distinct ? " NULLS NOT DISTINCT" : "";
}

/* With a column's number, just that column. */
static tc_status index_definition(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_catalog_object *key = object_of(call, TC_CATALOG_KEY);
    const int32_t column = call->count > 1 ? call->arguments[1].as.int32 : 0;
    if (key && column > 0 && (size_t)column <= key->key->count)
        print_key_column(key, (size_t)column - 1, call->result);
    if (!key || column != 0)
        return TC_OK;
    tc_buffer_add(call->result, "CREATE UNIQUE INDEX ");
    tc_print_identifier(key->name, call->result);
    tc_buffer_add(call->result,
                  call->count > 2 && call->arguments[2].as.boolean ? " ON " : " ON public.");
    tc_print_identifier(key->parent->name, call->result);
    tc_buffer_add(call->result, " USING btree");
    print_key_columns(key, call->result);
    tc_buffer_add(call->result, null_treatment(key));
    return TC_OK;
}

static tc_status constraint_definition(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_catalog_object *key = object_of(call, TC_CATALOG_KEY);
    if (key) {
        tc_buffer_printf(call->result, "%s%s", key->key->is_primary ? "PRIMARY KEY" : "UNIQUE",
                         null_treatment(key));
        print_key_columns(key, call->result);
    }
    return TC_OK;
}

static void print_type(const tc_syntax *name, tc_buffer *out)
{
    tc_pg_format_type((tc_pg_column_type){tc_pg_type_named(name->text), -1}, out);
}

enum {
    WHOLE,
    ARGUMENTS,
    RESULT
};

static tc_status function_part(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_catalog_object *object = object_of(call, TC_CATALOG_FUNCTION);
    if (!object)
        return TC_OK;
    if (call->variant == WHOLE)
        tc_buffer_printf(call->result, "%s\n", object->sql);
    if (call->variant == RESULT)
        print_type(object->function->source, call->result);
    for (const tc_syntax *at = object->function->columns.first; at && call->variant == ARGUMENTS;
         at = at->next) {
        tc_print_identifier(at->text, call->result);
        tc_buffer_add(call->result, " ");
        print_type(at->operands.first, call->result);
        tc_buffer_add(call->result, at->next ? ", " : "");
    }
    return TC_OK;
}

/* Without a table for its argument, of them all. */
static tc_status size_of(tc_session_call *call, tc_error *err)
{
    const tc_objects *objects = call->objects;
    const tc_catalog_object *first =
        call->variant ? objects->items : tc_objects_find_oid(objects, call->arguments->as.int64);
    uint64_t bytes = 0;
    for (size_t i = 0; first && i < (call->variant ? objects->count : 1); i++) {
        tc_object_size size;
        TC_TRY(tc_object_measure(first + i, &size, err));
        bytes += size.bytes;
    }
    call->is_null = !first;
    tc_buffer_printf(call->result, "%" PRIu64, bytes);
    return TC_OK;
}

#define OF_OBJECT(name, result, parameters, function, part)        \
    {                                                              \
        name, result, parameters, function, TC_READS_OBJECTS, part \
    }

const tc_session_function tc_definition_functions[] = {
    {"pg_get_expr", "text", "text, oid, bool?", .compute = expression},
    OF_OBJECT("pg_get_viewdef", "text", "regclass, any?", view_definition, 0),
    OF_OBJECT("pg_get_indexdef", "text", "oid, int4?, bool?", index_definition, 0),
    OF_OBJECT("pg_get_constraintdef", "text", "oid, bool?", constraint_definition, 0),
    OF_OBJECT("pg_get_functiondef", "text", "oid", function_part, WHOLE),
    OF_OBJECT("pg_get_function_arguments", "text", "oid", function_part, ARGUMENTS),
    OF_OBJECT("pg_get_function_identity_arguments", "text", "oid", function_part, ARGUMENTS),
    OF_OBJECT("pg_get_function_result", "text", "oid", function_part, RESULT),

    OF_OBJECT("pg_relation_size", "int8", "regclass", size_of, false),
    OF_OBJECT("pg_table_size", "int8", "regclass", size_of, false),
    OF_OBJECT("pg_total_relation_size", "int8", "regclass", size_of, false),
    OF_OBJECT("pg_database_size", "int8", "any", size_of, true),
    {"pg_indexes_size", "int8", "regclass", .compute = give_zero},

    {"obj_description", "text", "oid, name?", .compute = give_null},
    {"col_description", "text", "oid, int4", .compute = give_null},
    {"shobj_description", "text", "oid, name", .compute = give_null},
    {"pg_collation_is_visible", "bool", "oid", .compute = give_null},
    {"pg_get_function_sqlbody", "text", "oid", .compute = give_null},
    {"pg_get_partkeydef", "text", "oid", .compute = give_null},
    {"pg_get_ruledef", "text", "oid, bool?", .compute = give_null},
    {"pg_get_serial_sequence", "text", "text, text", .compute = give_null},
    {"pg_get_statisticsobjdef_columns", "text", "oid", .compute = give_null},
    {"pg_get_triggerdef", "text", "oid, bool?", .compute = give_null},
    {"pg_relation_is_publishable", "bool", "regclass", .compute = give_zero},
    {0},
};
