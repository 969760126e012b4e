#include "exec/chunks/chunk_directory.h"

#include <pthread.h>
#include <stdlib.h>

#include "data/batch/column_order.h"
#include "data/batch/key_table.h"
#include "exec/chunks/chunked_partition.h"

typedef struct chunk_run {
    struct chunk_run *earlier; /* in the order of arrival */
    tc_kept_chunk *chunks;
    size_t count;
} chunk_run;

struct tc_chunk_directory {
    tc_chunk_setting setting;
    tc_schema keys;
    pthread_mutex_t lock; /* guards the rest while runs are added */
    tc_arena arena;
    tc_key_table *table;
    chunk_run **latest; /* by key number */
    size_t key_count, key_capacity;
};

static tc_status prepare(tc_chunk_directory *directory, const tc_plan *node, tc_error *err)
{
    tc_chunk_setting *setting = &directory->setting;
    TC_TRY(tc_groups_schemas(node, &directory->arena, &directory->keys, &setting->payload, err));
    TC_TRY(tc_ordering_by_columns(setting->payload.count, &directory->arena, &setting->order, err));
    return tc_key_table_create(directory->arena.memory, &directory->keys, &directory->table, err);
}

tc_status tc_chunk_directory_create(tc_context *context, const tc_plan *node,
                                    tc_chunk_fetcher fetcher, tc_chunk_directory **out,
                                    tc_error *err)
{
    tc_chunk_directory *directory = *out = tc_alloc(context->memory, 1, sizeof *directory, err);
    if (!directory)
        return TC_ERR_MEMORY;
    *directory = (tc_chunk_directory){
        .setting = {context, fetcher, .use = tc_table_function_of(node)->chunk_use(node)},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena.memory = context->memory};
    const tc_status status = prepare(directory, node, err);
    if (status != TC_OK) {
        tc_chunk_directory_destroy(directory);
        *out = NULL;
    }
    return status;
}

void tc_chunk_directory_destroy(tc_chunk_directory *directory)
{
    if (!directory)
        return;
    tc_free(directory->latest);
    tc_key_table_destroy(directory->table);
    tc_arena_release(&directory->arena);
    tc_free(directory);
}

static tc_status add_run(tc_chunk_directory *directory, const tc_batch *key, size_t count,
                         tc_kept_chunk **out, tc_error *err)
{
    chunk_run *run = tc_arena_alloc(&directory->arena, 1, sizeof *run, err);
    *out = tc_arena_alloc(&directory->arena, count,
                          tc_kept_chunk_size(directory->setting.use.columns), err);
    if (!run || !*out)
        return TC_ERR_MEMORY;
    uint32_t id;
    TC_TRY(tc_grow(directory->arena.memory, &directory->latest, &directory->key_capacity,
                   directory->key_count + 1, sizeof *directory->latest, err));
    TC_TRY(tc_key_table_add(directory->table, key, &id, err));
    if (id == directory->key_count)
        directory->latest[directory->key_count++] = NULL;
    *run = (chunk_run){directory->latest[id], *out, count};
    directory->latest[id] = run;
    return TC_OK;
}

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_CLUSTER, "a worker sent malformed statistics");
}

tc_status tc_chunk_directory_add(tc_chunk_directory *directory, const tc_groups *run,
                                 uint8_t holder, bool is_here, tc_error *err)
{
    const size_t columns = directory->setting.use.columns;
    tc_bytes in = tc_bytes_of(run->chunk_run, run->chunk_run_bytes);
    const size_t count = tc_chunk_run_count(&in, columns);
    if (count == 0)
        return malformed(err);
    tc_kept_chunk *chunks;
    pthread_mutex_lock(&directory->lock);
    const tc_status status = add_run(directory, &run->keys, count, &chunks, err);
    pthread_mutex_unlock(&directory->lock);
    TC_TRY(status);
    if (!tc_chunk_run_decode(&in, count, columns, run->rows.rows, chunks))
        return malformed(err);
    for (size_t i = 0; i < count; i++) {
        tc_kept_chunk *kept = tc_kept_chunk_at(chunks, columns, i);
        kept->holder = holder;
        kept->is_here = kept->is_checked = is_here;
    }
    return TC_OK;
}

typedef struct {
    tc_partitions base;
    const tc_chunk_directory *directory;
    tc_partitions *loose;
} whole_partitions;

typedef struct {
    tc_partition_cursor base;
    const tc_chunk_directory *directory;
    tc_partition_cursor *loose;
    tc_chunked_partition *chunked; /* may be NULL */
    tc_vector key[];
} whole_cursor;

static int compare_starts(const void *left, const void *right)
{
    const int64_t a = (*(tc_kept_chunk *const *)left)->chunk.first_time;
    const int64_t b = (*(tc_kept_chunk *const *)right)->chunk.first_time;
    return TC_THREE_WAY(a, b);
}

static int compare_runs(const void *left, const void *right)
{
    return compare_starts(&((const chunk_run *)left)->chunks, &((const chunk_run *)right)->chunks);
}

/* Orders the runs first. That orders their chunks too, unless runs overlap. */
static void order_chunks(const chunk_run *latest, chunk_run *runs, size_t columns,
                         tc_kept_chunk **out)
{
    size_t run_count = 0, count = 0;
    for (const chunk_run *run = latest; run; run = run->earlier)
        runs[run_count++] = *run;
    qsort(runs, run_count, sizeof *runs, compare_runs);
    bool is_ordered = true;
    for (const chunk_run *run = runs; run < runs + run_count; run++) {
        for (size_t i = 0; i < run->count; i++, count++) {
            out[count] = tc_kept_chunk_at(run->chunks, columns, i);
            is_ordered &= count == 0 || compare_starts(&out[count - 1], &out[count]) <= 0;
        }
    }
    if (!is_ordered)
        qsort(out, count, sizeof *out, compare_starts);
}

static tc_status open_chunked(whole_cursor *self, const chunk_run *latest,
                              const tc_partition **partition, tc_error *err)
{
    const tc_chunk_setting *setting = &self->directory->setting;
    size_t run_count = 0, count = 0;
    for (const chunk_run *run = latest; run; run = run->earlier, run_count++)
        count += run->count;
    chunk_run *runs = tc_alloc(setting->context->memory, run_count, sizeof *runs, err);
    tc_kept_chunk **chunks =
        runs ? tc_alloc(setting->context->memory, count, sizeof *chunks, err) : NULL;
    if (chunks)
        order_chunks(latest, runs, setting->use.columns, chunks);
    tc_free(runs);
    const tc_status status =
        chunks ? tc_chunked_partition_open(setting, chunks, count, partition, &self->chunked, err)
               : TC_ERR_MEMORY;
    tc_free(chunks);
    return status;
}

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    whole_cursor *self = (whole_cursor *)base;
    tc_chunked_partition_destroy(self->chunked);
    self->chunked = NULL;
    const tc_status status = self->loose->next(self->loose, out, err);
    base->position = self->loose->position;
    if (status != TC_OK || !*out)
        return status;
    tc_batch key = {.columns = self->key};
    uint32_t id = 0;
    tc_batch_slice((*out)->keys, (*out)->key_row, 1, &key);
    if (key.width > 0)
        tc_key_table_find(self->directory->table, &key, &id);
    return id == TC_NO_KEY ? TC_OK : open_chunked(self, self->directory->latest[id], out, err);
}

static void destroy_cursor(tc_partition_cursor *base)
{
    whole_cursor *self = (whole_cursor *)base;
    tc_chunked_partition_destroy(self->chunked);
    self->loose->destroy(self->loose);
    tc_free(self);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    const whole_partitions *all = (whole_partitions *)base;
    whole_cursor *self =
        tc_alloc(all->directory->arena.memory, 1,
                 sizeof *self + all->directory->keys.count * sizeof(tc_vector), err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (whole_cursor){{.next = next_partition, .destroy = destroy_cursor},
                           .directory = all->directory};
    const tc_status status = all->loose->open_cursor(all->loose, &self->loose, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        tc_free(self);
    return status;
}

static void destroy_partitions(tc_partitions *base)
{
    tc_partitions *loose = ((whole_partitions *)base)->loose;
    loose->destroy(loose);
    tc_free(base);
}

tc_status tc_chunk_directory_complete(tc_chunk_directory *directory, tc_partitions **partitions,
                                      tc_error *err)
{
    if (directory->key_count == 0)
        return TC_OK;
    tc_partitions *loose = *partitions;
    whole_partitions *all = tc_alloc(directory->arena.memory, 1, sizeof *all, err);
    if (!all) {
        loose->destroy(loose);
        return TC_ERR_MEMORY;
    }
    *all = (whole_partitions){
        {open_cursor, destroy_partitions, loose->position_limit, NULL}, directory, loose};
    *partitions = &all->base;
    return TC_OK;
}
