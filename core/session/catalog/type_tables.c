/* The system tables that describe the language: pg_type and pg_get_keywords(). */
#include <ctype.h>
#include <stdio.h>

#include "data/types/pg_type.h"
#include "session/catalog/system_table.h"
#include "sql/parse.h"

#define NAME_BYTES 64 /* from which clients learn how long a name may be */

static void add_type(tc_system_rows *rows, const tc_pg_type *type)
{
    const uint32_t base = tc_pg_base_type(type);
    const bool is_pseudo = type->category == 'P' || type->category == 'X';
    tc_system_number(rows, "oid", type->oid);
    tc_system_text(rows, "typname", type->name);
    tc_system_number(rows, "typlen",
                     type->oid == TC_PG_NAME   ? NAME_BYTES
                     : type->oid == TC_PG_CHAR ? 1
                                               : type->size);
    tc_system_text(rows, "typtype", base ? "d" : is_pseudo ? "p" : "b");
    tc_system_printf(rows, "typcategory", "%c", type->category);
    tc_system_number(rows, "typarray", type->array_oid);
    tc_system_number(rows, "typbasetype", base);
    tc_system_text(rows, "typdelim", ",");
    tc_system_end_row(rows);
}

static tc_status fill_types(tc_system_rows *rows)
{
    const tc_pg_type *type;
    for (size_t i = 0; (type = tc_pg_catalog_type(i)); i++) {
        add_type(rows, type);
        if (!type->array_oid)
            continue;
        tc_system_number(rows, "oid", type->array_oid);
        tc_system_printf(rows, "typname", "_%s", type->name);
        tc_system_number(rows, "typelem", type->oid);
        tc_system_text(rows, "typdelim", ",");
        tc_system_number(rows, "typinput", TC_OID_ARRAY_IN);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

typedef struct {
    tc_system_rows *rows;
    tc_buffer seen; /* each word between spaces */
} keyword_list;

static void add_keyword(void *self, const char *name)
{
    keyword_list *list = self;
    char word[32];
    const int length = snprintf(word, sizeof word, " %s ", name);
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower(*letter);
    if (list->seen.data && strstr(list->seen.data, word))
        return;
    tc_buffer_add(&list->seen, word);
    tc_buffer printed = {.memory = list->seen.memory};
    tc_sql_print_name(name, &printed);
    const bool is_reserved = printed.length > strlen(name);
    list->seen.failed |= printed.failed;
    tc_buffer_release(&printed);
    tc_system_printf(list->rows, "word", "%.*s", length - 2, word + 1);
    tc_system_text(list->rows, "catcode", is_reserved ? "R" : "U");
    tc_system_text(list->rows, "catdesc", is_reserved ? "reserved" : "unreserved");
    tc_system_end_row(list->rows);
}

static tc_status fill_keywords(tc_system_rows *rows)
{
    keyword_list list = {rows, {.memory = rows->binder->context->memory}};
    tc_sql_list_keywords(add_keyword, &list);
    const tc_status status = tc_buffer_check(&list.seen, rows->binder->err);
    tc_buffer_release(&list.seen);
    return status;
}

const tc_system_table tc_type_tables[] = {
    /* The defaults are those of an array. */
    {TC_OID_PG_CATALOG, "pg_type", 1247,
     "oid oid, typname name, typnamespace oid=11, typowner oid=10, typlen int2=-1, typbyval bool, "
     "typtype char=b, typcategory char=A, typispreferred bool, typisdefined bool=t, "
     "typdelim char, typrelid oid, typsubscript regproc, typelem oid, typarray oid, "
     "typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, "
     "typmodin regproc, typmodout regproc, typanalyze regproc, typalign char=i, "
     "typstorage char=p, typnotnull bool, typbasetype oid, typtypmod int4=-1, typndims int4, "
     "typcollation oid, typdefaultbin text, typdefault text, typacl text[]",
     .fill = fill_types},
    {TC_OID_PG_CATALOG, "pg_get_keywords", 0, "word text, catcode char, catdesc text",
     .fill = fill_keywords, .is_function = true},
    {0},
};
