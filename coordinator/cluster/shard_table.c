#include "coordinator/cluster/shard_table.h"

#include "coordinator/cluster/query.h"
#include "formats/file_table.h"

typedef struct {
    tc_table table;
    tc_worker_pool *pool;
    const tc_file_spec *reading;
    tc_table *files; /* all shards' schemas, combined */
    tc_holder holders[TC_MAX_WORKERS];
    size_t holder_count;
} shard_table;

tc_branch tc_shard_table_branch(const tc_table *table)
{
    const shard_table *shards = (const shard_table *)table;
    return (tc_branch){table->name, table->bytes, shards->holders,
                       .holder_count = shards->holder_count};
}

static void destroy_files(tc_table *files)
{
    if (files)
        files->methods->destroy(files);
}

/* The size is only used for balancing, so a shard that cannot be opened alone counts as empty. */
static tc_status measure(tc_context *context, const tc_file_spec *spec,
                         const tc_shard_schema *shard_schema, uint64_t *bytes, tc_error *err)
{
    tc_context quiet = tc_context_apart(context);
    tc_table *alone = NULL;
    const tc_status status = tc_file_table_combine(&quiet, spec, shard_schema, 1, &alone, err);
    *bytes = status == TC_OK ? alone->bytes : 0;
    destroy_files(alone);
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

static tc_status combine(shard_table *shards, tc_context *context, const tc_stage_record *record,
                         tc_error *err)
{
    tc_shard_schema schemas[TC_MAX_WORKERS];
    for (size_t i = 0; i < shards->holder_count; i++) {
        const ProtobufCBinaryData *bytes =
            &record->outcomes[shards->holders[i].worker]->shard_schema;
        schemas[i] = (tc_shard_schema){bytes->data, bytes->len};
        TC_TRY(measure(context, shards->reading, &schemas[i], &shards->holders[i].bytes, err));
        /* It may be a disk that is not mounted, or a mistyped pattern. */
        if (shards->holders[i].bytes == 0 && !shards->files)
            tc_context_notice(context, "worker %s has no files of %s, or only empty ones",
                              shards->pool->file->workers[shards->holders[i].worker].name,
                              shards->table.name);
    }
    tc_table *files;
    const tc_status status =
        tc_file_table_combine(context, shards->reading, schemas, shards->holder_count, &files, err);
    if (status != TC_OK) {
        tc_error_wrap(err, "table %s", shards->table.name);
        return status;
    }
    destroy_files(shards->files);
    shards->files = files;
    shards->table.schema = files->schema;
    shards->table.has_final_types = files->has_final_types;
    shards->table.bytes = files->bytes;
    return TC_OK;
}

static tc_status discover(shard_table *shards, tc_context *context, bool every_cell, tc_error *err)
{
    const tc_branch branch = tc_shard_table_branch(&shards->table);
    tc_arena arena = {.memory = context->memory};
    tc_cluster_query query;
    tc_status status = tc_cluster_query_begin(&query, shards->pool, context, &arena, err);
    if (status == TC_OK)
        status =
            tc_cluster_query_discover_schema(&query, &branch, shards->reading, every_cell, err);
    if (status == TC_OK)
        status = combine(shards, context, query.records, err);
    tc_arena_release(&arena);
    return status;
}

static tc_status finalize_types(tc_table *table, tc_context *context, tc_error *err)
{
    return discover((shard_table *)table, context, true, err);
}

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    const tc_plan node = {.kind = TC_PLAN_SCAN,
                          .schema = *request->schema,
                          .scan = {.table = table, .columns = request->columns}};
    const tc_branch branch = tc_shard_table_branch(table);
    const tc_stage stage = {.kind = TERCET__STAGE_KIND__COLLECT,
                            .schema = request->schema,
                            .plan = &node,
                            .branches = &branch,
                            .branch_count = 1};
    tc_arena arena = {.memory = context->memory};
    tc_cluster_query query;
    tc_spool *rows = NULL;
    *out = NULL;
    tc_status status =
        tc_cluster_query_begin(&query, ((const shard_table *)table)->pool, context, &arena, err);
    if (status == TC_OK)
        status = tc_cluster_query_run(&query, &stage, &rows, err);
    tc_arena_release(&arena);
    return status == TC_OK ? tc_spool_open(rows, 0, tc_spool_rows(rows), true, out, err) : status;
}

static tc_status encode(const tc_table *table, tc_buffer *out, tc_error *err)
{
    const tc_table *files = ((const shard_table *)table)->files;
    return files->methods->encode(files, out, err);
}

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const tc_table *files = ((const shard_table *)table)->files;
    if (files->methods->describe_column)
        files->methods->describe_column(files, column, out);
}

static void destroy(tc_table *table)
{
    destroy_files(((shard_table *)table)->files);
    tc_free(table);
}

tc_status tc_shard_table_open(tc_worker_pool *pool, tc_context *context, const char *name,
                              const tc_file_spec *reading, tc_table **out, tc_error *err)
{
    static const tc_table_methods methods = {.scan = scan,
                                             .finalize_types = finalize_types,
                                             .encode = encode,
                                             .describe_column = describe_column,
                                             .destroy = destroy};
    *out = NULL;
    shard_table *shards = tc_alloc(context->memory, 1, sizeof *shards, err);
    if (!shards)
        return TC_ERR_MEMORY;
    *shards = (shard_table){
        .table = {.methods = &methods, .kind = TC_TABLE_SHARDS, .reach = TC_REACH_SHARDED},
        .pool = pool,
        .reading = reading};
    for (uint32_t i = 0; i < pool->file->worker_count; i++) {
        const tc_shard_spec *shard = tc_worker_spec_shard(&pool->file->workers[i], name);
        if (shard) {
            shards->table.name = shard->table;
            shards->holders[shards->holder_count++].worker = i;
        }
    }
    const tc_status status = shards->holder_count ? discover(shards, context, false, err) : TC_OK;
    if (shards->files)
        *out = &shards->table;
    else
        destroy(&shards->table);
    return status;
}
