/* The tables of pg_catalog that describe the database's own objects. The columns are those of
 * PostgreSQL 15, with text for its lists of privileges and its stored expressions. */
#include <strings.h>

#include "data/types/pg_type.h"
#include "functions/names/quoting.h"
#include "session/catalog/system_table.h"

#define PAGE_BYTES 8192 /* the unit of relpages */

enum {
    AM_COLUMNAR = 2,
    AM_BTREE = 403,
    STREAM_SERVER = 13001,
    LANGUAGE_SQL = 14,
    LANGUAGE_PLPGSQL = 13002,
};

#define EACH_OBJECT(object, rows)                                    \
    for (const tc_catalog_object *(object) = (rows)->objects->items; \
         (object) < (rows)->objects->items + (rows)->objects->count; (object)++)

static const tc_table_definition *definition_of(const tc_catalog_object *object)
{
    return object->kind == TC_CATALOG_TABLE || object->key ? &object->table->shared->definition
                                                           : NULL;
}

static tc_status fill_namespaces(tc_system_rows *rows)
{
    static const uint32_t oids[] = {TC_OID_PG_CATALOG, TC_OID_PUBLIC, TC_OID_INFORMATION_SCHEMA};
    for (size_t i = 0; i < TC_COUNT(oids); i++) {
        tc_system_number(rows, "oid", oids[i]);
        tc_system_text(rows, "nspname", tc_namespace_name(oids[i]));
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static const char *relation_kind(const tc_catalog_object *object)
{
    if (object->kind == TC_CATALOG_VIEW || (object->system && object->system->query))
        return "v";
    return object->kind == TC_CATALOG_STREAM ? "f" : object->key ? "i" : "r";
}

/* A damaged list of segments leaves the table's size unknown, and must not hide all the tables. */
static tc_status put_table(tc_system_rows *rows, const tc_catalog_object *table)
{
    tc_object_size size;
    const tc_status status = tc_object_measure(table, &size, rows->binder->err);
    if (status == TC_OK) {
        tc_system_number(rows, "reltuples", (int64_t)size.rows);
        tc_system_number(rows, "relpages",
                         (int64_t)TC_MIN((size.bytes + PAGE_BYTES - 1) / PAGE_BYTES, INT32_MAX));
    }
    tc_system_number(rows, "relam", AM_COLUMNAR);
    tc_system_number(rows, "relhasindex", definition_of(table)->key_count > 0);
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

static tc_status fill_classes(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        if (object->kind == TC_CATALOG_FUNCTION)
            continue;
        tc_system_number(rows, "oid", object->oid);
        tc_system_text(rows, "relname", object->name);
        tc_system_number(rows, "relnamespace", object->schema);
        tc_system_text(rows, "relkind", relation_kind(object));
        if (object->kind == TC_CATALOG_TABLE)
            TC_TRY(put_table(rows, object));
        if (object->key) {
            tc_system_number(rows, "relam", AM_BTREE);
            tc_system_number(rows, "relnatts", (int64_t)object->key->count);
        } else if (object->kind == TC_CATALOG_TABLE || object->live) {
            tc_system_number(rows, "relnatts", (int64_t)object->columns->count);
        }
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static void add_attribute(tc_system_rows *rows, const tc_catalog_object *object, uint32_t position)
{
    const tc_table_definition *table = definition_of(object);
    const uint32_t column = object->key ? object->key->columns[position] : position;
    const tc_field *field = &(table ? &table->schema : object->columns)->fields[column];
    const tc_column_info info = table ? tc_definition_column(table, column) : (tc_column_info){0};
    const tc_pg_column_type type = tc_pg_column_type_of(field->type, info.modifier);
    bool is_array;
    const tc_pg_type *known = tc_pg_catalog_type_find(type.oid, &is_array);
    tc_system_number(rows, "attrelid", object->oid);
    tc_system_text(rows, "attname", field->name);
    tc_system_number(rows, "atttypid", type.oid);
    tc_system_number(rows, "attlen", is_array ? -1 : known->size);
    tc_system_number(rows, "attnum", position + 1);
    tc_system_number(rows, "attndims", is_array);
    tc_system_number(rows, "atttypmod", type.modifier);
    if (object->kind == TC_CATALOG_TABLE) {
        tc_system_number(rows, "attnotnull", tc_definition_is_not_null(table, column));
        tc_system_number(rows, "atthasdef", info.default_sql != NULL);
    }
    tc_system_end_row(rows);
}

static tc_status fill_attributes(tc_system_rows *rows)
{
    TC_TRY(tc_objects_bind_columns(rows->binder->catalog->self, rows->binder, rows->objects));
    EACH_OBJECT(object, rows)
    {
        const size_t count = object->key       ? object->key->count
                             : object->columns ? object->columns->count
                                               : 0;
        for (uint32_t i = 0; i < count; i++)
            add_attribute(rows, object, i);
    }
    return TC_OK;
}

static tc_status fill_defaults(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        for (uint32_t i = 0; object->kind == TC_CATALOG_TABLE && i < object->columns->count; i++) {
            const tc_column_info info = tc_definition_column(definition_of(object), i);
            if (!info.default_sql)
                continue;
            tc_system_number(rows, "oid", object->oid + info.id);
            tc_system_number(rows, "adrelid", object->oid);
            tc_system_number(rows, "adnum", i + 1);
            tc_system_text(rows, "adbin", info.default_sql);
            tc_system_end_row(rows);
        }
    }
    return TC_OK;
}

/* An array with an element for each column of the key: its number, or else 0. */
static void put_key_array(tc_system_rows *rows, const char *column, const tc_unique_key *key,
                          bool has_numbers)
{
    tc_buffer text = {.memory = rows->binder->context->memory};
    for (size_t i = 0; i < key->count; i++)
        tc_buffer_printf(&text, "%s%u", i ? "," : "{", has_numbers ? key->columns[i] + 1 : 0);
    tc_buffer_add(&text, "}");
    tc_system_buffer(rows, column, &text);
}

static tc_status fill_indexes(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        const tc_unique_key *key = object->key;
        if (!key)
            continue;
        tc_system_number(rows, "indexrelid", object->oid);
        tc_system_number(rows, "indrelid", object->parent->oid);
        tc_system_number(rows, "indnatts", (int64_t)key->count);
        tc_system_number(rows, "indnkeyatts", (int64_t)key->count);
        tc_system_number(rows, "indnullsnotdistinct", key->nulls_not_distinct);
        tc_system_number(rows, "indisprimary", key->is_primary);
        put_key_array(rows, "indkey", key, true);
        put_key_array(rows, "indcollation", key, false);
        put_key_array(rows, "indclass", key, false);
        put_key_array(rows, "indoption", key, false);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static tc_status fill_constraints(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        if (!object->key)
            continue;
        tc_system_number(rows, "oid", object->oid);
        tc_system_text(rows, "conname", object->name);
        tc_system_text(rows, "contype", object->key->is_primary ? "p" : "u");
        tc_system_number(rows, "conrelid", object->parent->oid);
        tc_system_number(rows, "conindid", object->oid);
        put_key_array(rows, "conkey", object->key, true);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static void put_signature(tc_system_rows *rows, const tc_statement *function)
{
    tc_buffer names = {.memory = rows->binder->context->memory}, types = names;
    tc_buffer_add(&types, "{");
    for (const tc_syntax *at = function->columns.first; at; at = at->next) {
        tc_buffer_add(&names, names.length ? "," : "{");
        tc_print_element(at->text, &names);
        tc_buffer_add(&names, at->next ? "" : "}");
        tc_buffer_printf(&types, "%u%s", tc_pg_type_named(at->operands.first->text),
                         at->next ? "," : "");
    }
    tc_buffer_add(&types, "}");
    tc_system_buffer(rows, "proargnames", &names);
    tc_system_buffer(rows, "proargtypes", &types);
    tc_system_number(rows, "pronargs", (int64_t)function->columns.count);
    tc_system_number(rows, "prorettype", tc_pg_type_named(function->source->text));
    for (const tc_syntax *word = function->clauses.first; word; word = word->next) {
        if (word->kind == TC_SYNTAX_STRING)
            tc_system_text(rows, "prosrc", word->text);
        else if (strcasecmp(word->text, "strict") == 0)
            tc_system_number(rows, "proisstrict", true);
        else if (strcasecmp(word->text, "immutable") == 0)
            tc_system_text(rows, "provolatile", "i");
        else if (strcasecmp(word->text, "stable") == 0)
            tc_system_text(rows, "provolatile", "s");
    }
}

static tc_status fill_functions(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        if (object->kind != TC_CATALOG_FUNCTION)
            continue;
        tc_system_number(rows, "oid", object->oid);
        tc_system_text(rows, "proname", object->name);
        tc_system_number(rows, "prolang", object->live ? LANGUAGE_PLPGSQL : LANGUAGE_SQL);
        put_signature(rows, object->function);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static tc_status fill_foreign_tables(tc_system_rows *rows)
{
    EACH_OBJECT(object, rows)
    {
        if (object->kind != TC_CATALOG_STREAM)
            continue;
        tc_system_number(rows, "ftrelid", object->oid);
        tc_system_number(rows, "ftserver", STREAM_SERVER);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

static void add_named(tc_system_rows *rows, uint32_t oid, const char *column, const char *name)
{
    tc_system_number(rows, "oid", oid);
    tc_system_text(rows, column, name);
    tc_system_end_row(rows);
}

static tc_status fill_servers(tc_system_rows *rows)
{
    add_named(rows, STREAM_SERVER, "srvname", "pipelinedb");
    return TC_OK;
}

static tc_status fill_access_methods(tc_system_rows *rows)
{
    add_named(rows, AM_COLUMNAR, "amname", "columnar");
    tc_system_text(rows, "amtype", "i");
    add_named(rows, AM_BTREE, "amname", "btree");
    return TC_OK;
}

static tc_status fill_languages(tc_system_rows *rows)
{
    add_named(rows, LANGUAGE_SQL, "lanname", "sql");
    tc_system_number(rows, "lanispl", true);
    add_named(rows, LANGUAGE_PLPGSQL, "lanname", "plpgsql");
    return TC_OK;
}

static tc_status fill_tablespaces(tc_system_rows *rows)
{
    add_named(rows, 1663, "spcname", "pg_default");
    return TC_OK;
}

const tc_system_table tc_object_tables[] = {
    {TC_OID_PG_CATALOG, "pg_namespace", 2615,
     "oid oid, nspname name, nspowner oid=10, nspacl text[]", .fill = fill_namespaces},
    {TC_OID_PG_CATALOG, "pg_class", 1259,
     "oid oid, relname name, relnamespace oid, reltype oid, reloftype oid, relowner oid=10, "
     "relam oid, relfilenode oid, reltablespace oid, relpages int4, reltuples float4=-1, "
     "relallvisible int4, reltoastrelid oid, relhasindex bool, relisshared bool, "
     "relpersistence char=p, relkind char, relnatts int2=, relchecks int2, relhasrules bool, "
     "relhastriggers bool, relhassubclass bool, relrowsecurity bool, relforcerowsecurity bool, "
     "relispopulated bool=t, relreplident char=d, relispartition bool, relrewrite oid, "
     "relacl text[], reloptions text[], relpartbound text",
     .fill = fill_classes},
    {TC_OID_PG_CATALOG, "pg_attribute", 1249,
     "attrelid oid, attname name, atttypid oid, attstattarget int4=-1, attlen int2, attnum int2, "
     "attndims int4, attcacheoff int4=-1, atttypmod int4, attbyval bool, attalign char=i, "
     "attstorage char=p, attcompression char, attnotnull bool, atthasdef bool, "
     "atthasmissing bool, attidentity char, attgenerated char, attisdropped bool, "
     "attislocal bool=t, attinhcount int4, attcollation oid, attacl text[], attoptions text[], "
     "attfdwoptions text[]",
     .fill = fill_attributes},
    {TC_OID_PG_CATALOG, "pg_attrdef", 2604, "oid oid, adrelid oid, adnum int2, adbin text",
     .fill = fill_defaults},
    {TC_OID_PG_CATALOG, "pg_index", 2610,
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool=t, "
     "indnullsnotdistinct bool, indisprimary bool, indisexclusion bool, indimmediate bool=t, "
     "indisclustered bool, indisvalid bool=t, indcheckxmin bool, indisready bool=t, "
     "indislive bool=t, indisreplident bool, indkey int2vector, indcollation oidvector, "
     "indclass oidvector, indoption int2vector, indexprs text, indpred text",
     .fill = fill_indexes},
    {TC_OID_PG_CATALOG, "pg_constraint", 2606,
     "oid oid, conname name, connamespace oid=2200, contype char, condeferrable bool, "
     "condeferred bool, convalidated bool=t, conrelid oid, contypid oid, conindid oid, "
     "conparentid oid, confrelid oid, confupdtype char, confdeltype char, confmatchtype char, "
     "conislocal bool=t, coninhcount int4, connoinherit bool=t, conkey int2[], confkey int2[], "
     "conpfeqop oid[], conppeqop oid[], conffeqop oid[], confdelsetcols int2[], "
     "conexclop oid[], conbin text",
     .fill = fill_constraints},
    {TC_OID_PG_CATALOG, "pg_proc", 1255,
     "oid oid, proname name, pronamespace oid=2200, proowner oid=10, prolang oid, "
     "procost float4=100, prorows float4, provariadic oid, prosupport regproc, prokind char=f, "
     "prosecdef bool, proleakproof bool, proisstrict bool, proretset bool, provolatile char=v, "
     "proparallel char=s, pronargs int2, pronargdefaults int2, prorettype oid, "
     "proargtypes oidvector, proallargtypes oid[], proargmodes char[], proargnames text[], "
     "proargdefaults text, protrftypes oid[], prosrc text, probin text, prosqlbody text, "
     "proconfig text[], proacl text[]",
     .fill = fill_functions},
    {TC_OID_PG_CATALOG, "pg_foreign_table", 3118, "ftrelid oid, ftserver oid, ftoptions text[]",
     .fill = fill_foreign_tables},
    {TC_OID_PG_CATALOG, "pg_foreign_server", 1417,
     "oid oid, srvname name, srvowner oid=10, srvfdw oid, srvtype text, srvversion text, "
     "srvacl text[], srvoptions text[]",
     .fill = fill_servers},
    {TC_OID_PG_CATALOG, "pg_am", 2601, "oid oid, amname name, amhandler regproc, amtype char=t",
     .fill = fill_access_methods},
    {TC_OID_PG_CATALOG, "pg_language", 2612,
     "oid oid, lanname name, lanowner oid=10, lanispl bool, lanpltrusted bool=t, "
     "lanplcallfoid oid, laninline oid, lanvalidator oid, lanacl text[]",
     .fill = fill_languages},
    {TC_OID_PG_CATALOG, "pg_tablespace", 1213,
     "oid oid, spcname name, spcowner oid=10, spcacl text[], spcoptions text[]",
     .fill = fill_tablespaces},
    {0},
};
