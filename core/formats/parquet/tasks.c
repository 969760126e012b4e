/* A row group is the natural task, since starting inside one decodes its dictionaries and a page of
 * each column again. But some files are one large row group, so those are cut where that is what
 * keeps threads or workers busy. Splits depend on the table alone, so all workers agree on them. */
#include "formats/parquet/tasks.h"

#define TASKS_PER_THREAD 4
#define LEAST_PIECE_ROWS ((uint64_t)1 << 18)
/* A split ends where a row group does, if that is within this part of its size. */
#define SPLIT_TOLERANCE 4
#define PROBE_PLACES 16
#define PROBE_ROWS 256

typedef struct {
    const tc_parquet_table_file *first, *end;
    const bool *is_skipped; /* from the first on; may be NULL */
} file_run;

static size_t count_groups(file_run files, const tc_parquet_table_file *file)
{
    return files.is_skipped && files.is_skipped[file - files.first] ? 0 : file->group_count;
}

static uint64_t count_rows(file_run files)
{
    uint64_t rows = 0;
    for (const tc_parquet_table_file *file = files.first; file < files.end; file++)
        for (size_t i = 0; i < count_groups(files, file); i++)
            rows += file->group_rows[i];
    return rows;
}

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
    return (uint64_t)((__uint128_t)whole * part / parts);
}

/* The first row of a split, counted through all the files. */
static uint64_t split_start(file_run files, uint64_t total, uint32_t index, uint32_t count)
{
    const uint64_t even = share_of(total, index, count),
                   tolerance = total / count / SPLIT_TOLERANCE;
    uint64_t end = 0;
    for (const tc_parquet_table_file *file = files.first; file < files.end; file++) {
        for (size_t i = 0; i < count_groups(files, file); i++) {
            const uint64_t start = end;
            end += file->group_rows[i];
            if (even >= end)
                continue;
            if (TC_MIN(even - start, end - even) > tolerance)
                return even;
            return even - start <= end - even ? start : end;
        }
    }
    return total;
}

/* Adds tasks for the rows that are wanted, a range at a time, and in rising order. */
typedef struct {
    tc_memory *memory;
    uint64_t piece_rows;
    tc_parquet_task_list *out;
    file_run files;
    const tc_parquet_table_file *file;
    size_t group;
    uint64_t group_start, file_rows;
} planner;

static tc_status add_pieces(planner *self, tc_parquet_rows rows, tc_error *err)
{
    tc_parquet_task_list *out = self->out;
    const uint64_t count = rows.end - rows.first, pieces = TC_MAX(count / self->piece_rows, 1);
    TC_TRY(tc_grow(self->memory, &out->items, &out->capacity, out->count + pieces,
                   sizeof *out->items, err));
    for (uint64_t i = 0; i < pieces; i++)
        out->items[out->count++] = (tc_parquet_task){
            self->file,
            self->group,
            {rows.first + share_of(count, i, pieces), rows.first + share_of(count, i + 1, pieces)},
            share_of(self->file->input.size, count / pieces, self->file_rows)};
    return TC_OK;
}

static tc_status add_range(planner *self, tc_parquet_rows wanted, tc_error *err)
{
    while (wanted.first < wanted.end) {
        if (self->group == count_groups(self->files, self->file)) {
            self->file++;
            self->group = self->file_rows = 0;
            continue;
        }
        const uint64_t start = self->group_start, end = start + self->file->group_rows[self->group];
        if (wanted.first >= end) {
            self->group++;
            self->group_start = end;
            continue;
        }
        if (self->file_rows == 0)
            self->file_rows = count_rows((file_run){self->file, self->file + 1, NULL});
        const tc_parquet_rows rows = {wanted.first - start, TC_MIN(wanted.end, end) - start};
        TC_TRY(add_pieces(self, rows, err));
        wanted.first = start + rows.end;
    }
    return TC_OK;
}

tc_status tc_parquet_tasks_plan(const tc_parquet_table *table, const tc_context *context,
                                const tc_scan_request *request, const bool *is_skipped,
                                tc_parquet_task_list *out, tc_error *err)
{
    tc_file_range range;
    *out = (tc_parquet_task_list){0};
    TC_TRY(tc_shards_select(&table->table, table->shards, table->file_count, request->split, &range,
                            err));
    const tc_split split = range.split;
    const file_run files = {table->files + range.first, table->files + range.end,
                            is_skipped ? is_skipped + range.first : NULL};
    const uint64_t total = count_rows(files);
    const uint64_t first = split_start(files, total, split.index, split.count);
    const uint64_t rows = split_start(files, total, split.index + 1, split.count) - first;
    const uint64_t piece_rows =
        context->threads > 1 ? rows / context->threads / TASKS_PER_THREAD : rows;
    planner self = {context->memory, TC_MAX(piece_rows, LEAST_PIECE_ROWS), out, .files = files,
                    .file = files.first};
    if (!request->is_probe || rows <= (uint64_t)PROBE_PLACES * PROBE_ROWS)
        return add_range(&self, (tc_parquet_rows){first, first + rows}, err);
    for (uint64_t i = 0; i < PROBE_PLACES; i++) {
        const uint64_t start = first + share_of(rows - PROBE_ROWS, i, PROBE_PLACES - 1);
        TC_TRY(add_range(&self, (tc_parquet_rows){start, start + PROBE_ROWS}, err));
    }
    return TC_OK;
}
