/* Between names and oids: the input and output of regclass and its kin, and the functions that tell
 * whether an object can be named without its schema. */
#include <inttypes.h>

#include "base/text/names.h"
#include "data/numeric/number.h"
#include "data/types/array.h"
#include "data/types/pg_type.h"
#include "functions/names/quoting.h"
#include "session/access/roles.h"
#include "session/catalog/session_function.h"

/* With a domain, it makes the variant of a function that gives NULL for an unknown name. */
#define OR_NULL 0x100

static tc_status find_name(const tc_session_call *call, tc_domain domain, const char *text,
                           int64_t *out, tc_error *err)
{
    static const char own_schema[] = "pg_catalog.";
    *out = 0;
    if (domain == TC_DOMAIN_REGTYPE &&
        (*out =
             tc_pg_type_named(text + (strstr(text, own_schema) == text ? strlen(own_schema) : 0))))
        return TC_OK;
    const char **parts;
    size_t count;
    TC_TRY(tc_split_name(text, strlen(text), call->scratch, &parts, &count, err));
    const uint32_t schema = count > 1 ? tc_namespace_oid(parts[count - 2]) : 0;
    if (count == 0 || count > 3 || (count > 1 && !schema))
        return TC_OK;
    const char *name = parts[count - 1];
    if (domain == TC_DOMAIN_REGTYPE) {
        *out = tc_pg_type_named(name);
    } else if (domain == TC_DOMAIN_REGNAMESPACE) {
        *out = tc_namespace_oid(name);
    } else if (domain == TC_DOMAIN_REGROLE) {
        return tc_role_oid(call->session, name, out, err);
    } else if (domain == TC_DOMAIN_REGPROC && tc_names_match(name, "array_in")) {
        *out = TC_OID_ARRAY_IN;
    } else {
        const tc_catalog_object *found =
            tc_objects_find(call->objects, schema, name, domain == TC_DOMAIN_REGPROC);
        *out = found ? found->oid : 0;
    }
    return TC_OK;
}

static tc_status read_reference(tc_session_call *call, tc_error *err)
{
    static const struct {
        const char *noun;
        tc_sqlstate sqlstate;
    } unknown[] = {[TC_DOMAIN_REGCLASS] = {"table", TC_SQLSTATE_UNDEFINED_TABLE},
                   [TC_DOMAIN_REGTYPE] = {"type", TC_SQLSTATE_UNDEFINED_OBJECT},
                   [TC_DOMAIN_REGPROC] = {"function", TC_SQLSTATE_UNDEFINED_FUNCTION},
                   [TC_DOMAIN_REGNAMESPACE] = {"schema", TC_SQLSTATE_INVALID_SCHEMA_NAME},
                   [TC_DOMAIN_REGROLE] = {"user", TC_SQLSTATE_UNDEFINED_OBJECT}};
    const tc_domain domain = (tc_domain)(call->variant & ~OR_NULL);
    const char *text = tc_session_call_text(call, 0, err);
    int64_t oid;
    if (!text)
        return TC_ERR_MEMORY;
    if (!tc_parse_int64(text, strlen(text), &oid)) {
        TC_TRY(find_name(call, domain, text, &oid, err));
        call->is_null = oid == 0;
    }
    if (call->is_null && !(call->variant & OR_NULL))
        return tc_fail_as(err, TC_ERR_DATA, unknown[domain].sqlstate, "unknown %s \"%.200s\"",
                          unknown[domain].noun, text);
    tc_buffer_printf(call->result, "%" PRId64, oid);
    return TC_OK;
}

/* Whether its bare name means it. */
static bool is_visible(const tc_objects *objects, const tc_catalog_object *object)
{
    return !object->system || tc_objects_find(objects, 0, object->name, false) == object;
}

/* An oid that names nothing stays a number. */
static tc_status print_reference(const tc_session_call *call, int64_t oid, tc_buffer *out,
                                 tc_error *err)
{
    const tc_domain domain = (tc_domain)call->variant;
    const tc_catalog_object *object =
        call->objects ? tc_objects_find_oid(call->objects, oid) : NULL;
    const char *name = NULL;
    if (domain == TC_DOMAIN_REGTYPE && oid == (uint32_t)oid &&
        tc_pg_catalog_type_find((uint32_t)oid, &(bool){false})) {
        tc_pg_format_type((tc_pg_column_type){(uint32_t)oid, -1}, out);
        return TC_OK;
    }
    if (domain == TC_DOMAIN_REGNAMESPACE) {
        name = tc_namespace_name(oid);
    } else if (domain == TC_DOMAIN_REGROLE) {
        TC_TRY(tc_role_name(call->session, oid, call->scratch, &name, err));
    } else if (domain == TC_DOMAIN_REGPROC && oid == TC_OID_ARRAY_IN) {
        name = "array_in";
    } else if (object && (object->kind == TC_CATALOG_FUNCTION) == (domain == TC_DOMAIN_REGPROC)) {
        name = object->name;
        if (!is_visible(call->objects, object))
            tc_buffer_printf(out, "%s.", tc_namespace_name(object->schema));
    }
    if (name)
        tc_print_identifier(name, out);
    else if (oid)
        tc_buffer_printf(out, "%" PRId64, oid);
    else
        tc_buffer_add(out, "-");
    return TC_OK;
}

/* Of an array, it gives the text of an array of names. */
static tc_status write_reference(tc_session_call *call, tc_error *err)
{
    const tc_value *given = call->arguments;
    if (given->type.id == TC_TYPE_INT64)
        return print_reference(call, given->as.int64, call->result, err);
    if (given->type.element != TC_TYPE_INT64)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                          "expected an oid, not %s", tc_type_name(given->type));
    const tc_array oids = tc_array_open(given->type, &given->as.string);
    tc_buffer name = {.memory = call->result->memory};
    tc_status status = TC_OK;
    tc_buffer_add(call->result, "{");
    for (size_t i = 0; status == TC_OK && i < oids.count; i++) {
        int64_t oid;
        tc_buffer_clear(&name);
        tc_buffer_add(call->result, i ? "," : "");
        if (!tc_array_get(&oids, i, &oid))
            tc_buffer_add(call->result, "NULL");
        else if ((status = print_reference(call, oid, &name, err)) == TC_OK &&
                 (status = tc_buffer_check(&name, err)) == TC_OK)
            tc_print_element(name.data, call->result);
    }
    tc_buffer_add(call->result, "}");
    tc_buffer_release(&name);
    return status;
}

static tc_status object_is_visible(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_catalog_object *object = tc_objects_find_oid(call->objects, call->arguments->as.int64);
    return tc_session_call_return(call, !object                             ? NULL
                                        : is_visible(call->objects, object) ? "t"
                                                                            : "f");
}

static tc_status type_is_visible(tc_session_call *call, tc_error *err)
{
    (void)err;
    return tc_session_call_return(
        call,
        tc_pg_catalog_type_find((uint32_t)call->arguments->as.int64, &(bool){false}) ? "t" : NULL);
}

static tc_status format_type(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_value *oid = call->arguments, *modifier = oid + 1;
    call->is_null = oid->is_null;
    tc_pg_format_type(
        (tc_pg_column_type){(uint32_t)oid->as.int64, modifier->is_null ? -1 : modifier->as.int32},
        call->result);
    return TC_OK;
}

static tc_status type_of(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_type type = call->arguments->type;
    tc_buffer_printf(call->result, "%u",
                     type.id == TC_TYPE_NULL
                         ? TC_PG_UNKNOWN
                         : tc_pg_column_type_of(type, (tc_type_modifier){0}).oid);
    return TC_OK;
}

static tc_status user_by_id(tc_session_call *call, tc_error *err)
{
    const int64_t oid = call->arguments->as.int64;
    const char *name;
    TC_TRY(tc_role_name(call->session, oid, call->scratch, &name, err));
    if (name)
        return tc_session_call_return(call, name);
    tc_buffer_printf(call->result, "unknown (OID=%" PRId64 ")", oid);
    return TC_OK;
}

#define REFERENCE(name, domain, flags)                                                \
    {name "in", name, "text", read_reference, flags, TC_DOMAIN_##domain},             \
        {name "out", "text", "any", write_reference, flags, TC_DOMAIN_##domain},      \
    {                                                                                 \
        "to_" name, name, "text", read_reference, flags, TC_DOMAIN_##domain | OR_NULL \
    }

const tc_session_function tc_reference_functions[] = {
    REFERENCE("regclass", REGCLASS, TC_READS_OBJECTS),
    REFERENCE("regproc", REGPROC, TC_READS_OBJECTS),
    REFERENCE("regtype", REGTYPE, 0),
    REFERENCE("regnamespace", REGNAMESPACE, 0),
    REFERENCE("regrole", REGROLE, 0),
    {"pg_table_is_visible", "bool", "oid", object_is_visible, .flags = TC_READS_OBJECTS},
    {"pg_function_is_visible", "bool", "oid", object_is_visible, .flags = TC_READS_OBJECTS},
    {"pg_type_is_visible", "bool", "oid", .compute = type_is_visible},
    {"format_type", "text", "oid, int4", format_type, .flags = TC_TAKES_NULLS},
    {"pg_typeof", "regtype", "any", type_of, .flags = TC_TAKES_NULLS},
    {"pg_get_userbyid", "name", "oid", .compute = user_by_id},
    {0},
};
