/* A new tag joins its table's key and order, just before the time, and no row is read or rewritten
 * for that. The tag is NULL in all older rows. So they are as distinct under the new key as under
 * the old, and the order that each older segment states is the new order of its rows too. */
#include "session/ingest/table_growth.h"

#include "data/time/calendar.h"
#include "plan/bind/ddl/table_builder.h"
#include "session/ddl/continuous_queries.h"
#include "session/ddl/plain_views.h"
#include "session/transaction/commit.h"

/* New tables are partitioned by weeks, so that they can be given a ttl. 1970 began on a Thursday.
 */
#define PARTITION_DAYS 7
#define FIRST_MONDAY 4

typedef struct {
    tc_statement_attempt *run;
    const tc_point_tables *points;
    const tc_table_version *refused; /* by its continuous queries */
} growth;

/* Of a table without tags and fields. */
static tc_status start_table(tc_binder *binder, const tc_point_table *table,
                             tc_table_definition *out)
{
    static const uint32_t time = 0;
    static const tc_sort_key by_time = {.column = 0};
    const tc_type type = table->columns->cells.type;
    const int64_t day = type.id == TC_TYPE_TIMESTAMP_NS ? TC_NANOS_PER_DAY : TC_MICROS_PER_DAY;
    tc_field *field = tc_bind_array(binder, 1, tc_field);
    tc_unique_key *key = tc_bind_array(binder, 1, tc_unique_key);
    char *name = tc_bind_array(binder, strlen(table->name) + sizeof "_key", char);
    if (!field || !key || !name)
        return TC_ERR_MEMORY;
    memcpy(stpcpy(name, table->name), "_key", sizeof "_key");
    *field = (tc_field){table->columns->name, type};
    *key = (tc_unique_key){name, &time, 1, .nulls_not_distinct = true};
    *out = (tc_table_definition){
        table->name,
        {1, field},
        &time,
        1,
        {1, &by_time},
        .shard_count = 1,
        .levels = {{.column = time, .step = PARTITION_DAYS * day, .origin = FIRST_MONDAY * day}},
        .level_count = 1,
        .keys = key,
        .key_count = 1};
    return TC_OK;
}

static tc_status add_to_key(tc_binder *binder, tc_unique_key *key, uint32_t tag, uint32_t time)
{
    uint32_t *columns = tc_bind_array(binder, key->count + 1, uint32_t), *next = columns;
    if (!columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < key->count; i++) {
        if (key->columns[i] == time)
            *next++ = tag;
        *next++ = key->columns[i];
    }
    /* A PRIMARY KEY would allow no NULL. */
    *key = (tc_unique_key){key->name, columns, key->count + 1, .nulls_not_distinct = true};
    return TC_OK;
}

/* An order without the time stays as it is. */
static tc_status add_to_order(tc_binder *binder, tc_ordering *order, uint32_t tag, uint32_t time)
{
    tc_sort_key *keys = tc_bind_array(binder, order->count + 1, tc_sort_key);
    size_t count = 0;
    if (!keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < order->count; i++) {
        if (order->keys[i].column == time)
            keys[count++].column = tag;
        keys[count++] = order->keys[i];
    }
    *order = (tc_ordering){count, keys};
    return TC_OK;
}

static tc_status define(tc_binder *binder, const tc_point_table *table, tc_table_definition *out)
{
    tc_table_builder builder;
    if (table->stored)
        *out = table->stored->shared->definition;
    else
        TC_TRY(start_table(binder, table, out));
    TC_TRY(tc_table_builder_start(binder, out, table->count - out->schema.count, &builder));
    for (uint32_t i = (uint32_t)out->schema.count; i < table->count; i++) {
        const tc_point_column *column = &table->columns[i];
        builder.fields[i] = (tc_field){column->name, column->cells.type};
        builder.columns[i] = (tc_column_info){builder.table.next_column_id++, table->stored != NULL,
                                              .missing = {column->cells.type, .is_null = true}};
        if (column->role == TC_POINT_TAG) {
            TC_TRY(add_to_key(binder, builder.keys, i, table->time));
            TC_TRY(add_to_order(binder, &builder.table.order, i, table->time));
        }
    }
    builder.table.schema.count = table->count;
    *out = builder.table;
    return TC_OK;
}

static tc_status add_table(tc_statement_attempt *run, const tc_point_table *table,
                           tc_write_txn *txn, tc_error *err)
{
    tc_table_definition definition;
    TC_TRY(define(&run->binder, table, &definition));
    if (!table->stored)
        return tc_write_txn_create_table(txn, &definition, &(uint64_t){0}, err);
    TC_TRY(tc_views_follow_alter(run, table->stored, &definition, txn));
    return tc_write_txn_alter_table(txn, table->stored, &definition, err);
}

static tc_status check_users(void *hook, tc_snapshot *latest, tc_write_txn *txn, tc_error *err)
{
    growth *self = hook;
    tc_snapshot *after;
    TC_TRY(tc_write_txn_overlay(txn, latest, &after, err));
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < self->points->count; i++) {
        const tc_point_table *table = &self->points->tables[i];
        if (table->stored && tc_point_table_must_grow(table))
            status = tc_check_continuous_queries(self->run, latest, after, table->stored->id, err);
        if (status != TC_OK && err->sqlstate == TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST)
            self->refused = table->stored;
    }
    tc_snapshot_release(after);
    return status;
}

tc_status tc_grow_tables(tc_statement_attempt *run, const tc_point_tables *points,
                         tc_buffer *frozen, tc_error *err)
{
    tc_store *store = &run->tables->store;
    growth self = {run, .points = points};
    tc_write_txn *txn;
    TC_TRY(tc_store_begin_write(store, &txn, err));
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < points->count; i++)
        if (tc_point_table_must_grow(&points->tables[i]))
            status = add_table(run, &points->tables[i], txn, err);
    status =
        tc_store_end_write(store, txn, &(tc_commit_hook){check_users, .self = &self}, status, err);
    if (!self.refused)
        return status;
    tc_buffer_append(frozen, &self.refused->id, sizeof self.refused->id);
    return tc_buffer_check(frozen, err);
}
