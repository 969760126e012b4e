/* A memtable is a list of parts, oldest first. A part holds the typed rows of some commits, and
 * never changes, so memtables share their parts. Each commit adds a part. To keep the list short,
 * the new part takes in the parts before it for as long as they are no larger than it has become,
 * like the carry of a binary counter. So a row is copied a few times at most, and a large part
 * never.
 *
 * Readers know only segments. The first reader of a part encodes it with the ordinary segment
 * writer, into memory, and the part keeps the result. A part also knows the bounds of its times, so
 * a reader that wants other times, as the check of new keys does, causes no encoding. */
#include "store/table/memtable.h"

#include <pthread.h>

#include "base/reference.h"
#include "data/bounds.h"
#include "store/codec/page.h"
#include "store/table/partitioning.h"
#include "store/write/load.h"
#include "store/write/write_buffer.h"

/* These bound the copying that a commit does, and the encoding that it causes. */
#define MOST_MERGED_ROWS 4096
#define MOST_MERGED_BYTES ((size_t)512 << 10)
#define PLACING_ROWS 512
/* What a segment and its entry need for a column, beside the values. */
#define COLUMN_OVERHEAD_BYTES 256

typedef struct {
    int64_t generation, time;
    size_t end; /* of its rows in the part */
} commit;

/* How the rows lie in the partitions of one level. */
typedef struct {
    int64_t least, greatest, latest;
    uint64_t changes; /* from one row to the next, plus 1; 0 before the first row */
} spread;

typedef struct {
    tc_references references;
    tc_builder rows;
    commit *commits;
    size_t commit_count, commit_capacity;
    spread spreads[TC_MAX_PARTITION_LEVELS];
    bool is_finished;
    uint32_t time_column; /* the last of the order, if it is a timestamp; else TC_NO_TABLE_COLUMN */
    int64_t earliest, latest;

    pthread_mutex_t lock; /* guards the rest until it is encoded */
    atomic_bool is_encoded;
    tc_arena arena;
    const tc_segment_entry **segments;
    size_t segment_count, segment_capacity;
    uint64_t pages;
} part;

struct tc_memtable {
    tc_references references;
    tc_memtable_size size;
    size_t count; /* at least 1, once it is built */
    part *parts[];
};

static void release_part(part *self)
{
    if (!self || !tc_reference_drop(&self->references))
        return;
    tc_builder_release(&self->rows);
    tc_arena_release(&self->arena);
    tc_free(self->segments);
    tc_free(self->commits);
    tc_free(self);
}

static part *retain_part(part *self)
{
    tc_reference_add(&self->references);
    return self;
}

tc_memtable *tc_memtable_retain(tc_memtable *memtable)
{
    if (memtable)
        tc_reference_add(&memtable->references);
    return memtable;
}

void tc_memtable_release(tc_memtable *memtable)
{
    if (!memtable || !tc_reference_drop(&memtable->references))
        return;
    for (size_t i = 0; i < memtable->count; i++)
        release_part(memtable->parts[i]);
    tc_free(memtable);
}

static size_t count_of(const tc_memtable *memtable)
{
    return memtable ? memtable->count : 0;
}

static size_t start_of(const part *self, size_t index)
{
    return index > 0 ? self->commits[index - 1].end : 0;
}

static int64_t newest_generation(const part *self)
{
    return self->commits[self->commit_count - 1].generation;
}

/* A memtable that is being made. Its last part is `open` while rows are copied into it. */
typedef struct {
    tc_memory *memory;
    const tc_table_definition *definition;
    tc_memtable *made;
    part *open;
} making;

static tc_status start(making *self, size_t most_parts, tc_error *err)
{
    self->made =
        tc_alloc_zeroed(self->memory, 1, sizeof *self->made + most_parts * sizeof(part *), err);
    if (!self->made)
        return TC_ERR_MEMORY;
    self->made->references = 1;
    return TC_OK;
}

static void share_part(making *self, part *shared)
{
    self->made->parts[self->made->count++] = retain_part(shared);
    self->open = NULL;
}

static tc_status open_part(making *self, size_t rows, tc_error *err)
{
    if (!(self->open = tc_alloc(self->memory, 1, sizeof *self->open, err)))
        return TC_ERR_MEMORY;
    *self->open =
        (part){.references = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .arena.memory = self->memory};
    self->made->parts[self->made->count++] = self->open;
    TC_TRY(tc_builder_init(&self->open->rows, self->memory, &self->definition->schema, err));
    return tc_builder_reserve(&self->open->rows, rows, err);
}

/* The partitions, at one level, of up to PLACING_ROWS rows. */
typedef struct {
    int64_t numbers[PLACING_ROWS];
    uint8_t nulls[PLACING_ROWS];
} placing;

static tc_status place_rows(const tc_table_definition *definition, size_t level,
                            const tc_batch *rows, size_t first, size_t count, placing *out,
                            tc_error *err)
{
    const tc_partition_level *divides = &definition->levels[level];
    const tc_vector values = tc_vector_from(&rows->columns[divides->column], first);
    return tc_partitions_assign(definition, divides, &values, count, out->numbers, out->nulls, err);
}

static void join_spreads(spread *into, spread later)
{
    if (into->changes == 0) {
        *into = later;
        return;
    }
    into->changes += later.changes - (later.changes == 1 && later.latest == into->latest);
    into->least = TC_MIN(into->least, later.least);
    into->greatest = TC_MAX(into->greatest, later.greatest);
    into->latest = later.latest;
}

/* Notes the partitions of the open part's rows from `first` on. */
static tc_status note_partitions(making *self, size_t first, tc_error *err)
{
    const tc_batch *rows = &self->open->rows.batch;
    placing found;
    for (size_t level = 0; level < self->definition->level_count; level++) {
        for (size_t at = first; at < rows->rows; at += PLACING_ROWS) {
            const size_t count = TC_MIN(PLACING_ROWS, rows->rows - at);
            TC_TRY(place_rows(self->definition, level, rows, at, count, &found, err));
            for (const int64_t *number = found.numbers; number < found.numbers + count; number++)
                join_spreads(&self->open->spreads[level], (spread){*number, *number, *number, 1});
        }
    }
    return TC_OK;
}

/* The open part's rows after its last commit become those of this one. */
static tc_status end_commit(making *self, commit ended, tc_error *err)
{
    part *open = self->open;
    TC_TRY(tc_grow(self->memory, &open->commits, &open->commit_capacity, open->commit_count + 1,
                   sizeof ended, err));
    if (open->commit_count > 0 && newest_generation(open) == ended.generation)
        open->commit_count--;
    open->commits[open->commit_count++] = ended;
    return TC_OK;
}

/* Copies the commits of a part from `first` on into the open part. */
static tc_status copy_commits(making *self, const part *from, size_t first, tc_error *err)
{
    const size_t start = start_of(from, first), before = self->open->rows.batch.rows;
    TC_TRY(tc_builder_append(&self->open->rows, &from->rows.batch, start,
                             from->rows.batch.rows - start, err));
    for (size_t i = first; i < from->commit_count; i++) {
        commit moved = from->commits[i];
        moved.end = moved.end - start + before;
        TC_TRY(end_commit(self, moved, err));
    }
    for (size_t level = 0; level < self->definition->level_count; level++)
        join_spreads(&self->open->spreads[level], from->spreads[level]);
    return TC_OK;
}

static uint64_t estimate_segments(const part *self, const tc_table_definition *definition)
{
    const uint64_t rows = self->rows.batch.rows;
    uint64_t places = definition->shard_count;
    for (size_t level = 0; level < definition->level_count; level++) {
        const spread *at = &self->spreads[level];
        const uint64_t width = (uint64_t)at->greatest - (uint64_t)at->least;
        places = TC_MIN(places * (TC_MIN(width, at->changes - 1) + 1), rows);
    }
    return TC_MIN(places, rows);
}

static void bound_times(part *self, const tc_table_definition *definition)
{
    const tc_ordering order = definition->order;
    const tc_batch *rows = &self->rows.batch;
    self->time_column = TC_NO_TABLE_COLUMN;
    if (order.count == 0)
        return;
    const tc_vector *column = &rows->columns[order.keys[order.count - 1].column];
    const tc_type_info *type = tc_type_of(column->type);
    if (type->family != TC_FAMILY_TIME || type->width != sizeof(int64_t))
        return;
    const int64_t *times = column->values;
    int64_t earliest = INT64_MAX, latest = INT64_MIN;
    for (size_t row = 0; row < rows->rows; row++) {
        earliest = TC_MIN(earliest, times[row]);
        latest = TC_MAX(latest, times[row]);
    }
    self->time_column = order.keys[order.count - 1].column;
    self->earliest = earliest;
    self->latest = latest;
}

static tc_status finish(making *self, tc_status status, tc_memtable **next)
{
    tc_memtable *made = self->made;
    *next = NULL;
    if (status != TC_OK || made->count == 0) {
        tc_memtable_release(made);
        return status;
    }
    made->size.oldest_time = made->parts[0]->commits->time;
    made->size.newest_generation = newest_generation(made->parts[made->count - 1]);
    for (size_t i = 0; i < made->count; i++) {
        part *at = made->parts[i];
        if (!at->is_finished) {
            bound_times(at, self->definition);
            at->is_finished = true;
        }
        made->size.rows += at->rows.batch.rows;
        made->size.bytes += tc_builder_bytes(&at->rows) + at->commit_count * sizeof(commit);
        made->size.segments += estimate_segments(at, self->definition);
    }
    made->size.encoded_bytes = made->size.bytes + made->size.segments *
                                                      self->definition->schema.count *
                                                      COLUMN_OVERHEAD_BYTES;
    *next = made;
    return TC_OK;
}

static tc_status append(making *self, tc_memtable *memtable, tc_memtable_rows added, tc_error *err)
{
    size_t kept = count_of(memtable), rows = added.rows->rows, bytes = 0;
    for (; kept > 0; kept--) {
        const tc_builder *last = &memtable->parts[kept - 1]->rows;
        bytes += tc_builder_bytes(last);
        if (last->batch.rows >= 2 * rows || rows + last->batch.rows > MOST_MERGED_ROWS ||
            bytes > MOST_MERGED_BYTES)
            break;
        rows += last->batch.rows;
    }
    TC_TRY(start(self, kept + 1, err));
    for (size_t i = 0; i < kept; i++)
        share_part(self, memtable->parts[i]);
    TC_TRY(open_part(self, rows, err));
    for (size_t i = kept; i < count_of(memtable); i++)
        TC_TRY(copy_commits(self, memtable->parts[i], 0, err));
    TC_TRY(tc_builder_append(&self->open->rows, added.rows, 0, added.rows->rows, err));
    TC_TRY(note_partitions(self, rows - added.rows->rows, err));
    return end_commit(self, (commit){added.generation, added.time, rows}, err);
}

tc_status tc_memtable_append(tc_memtable *memtable, tc_memory *memory,
                             const tc_table_definition *definition, tc_memtable_rows added,
                             tc_memtable **next, tc_error *err)
{
    *next = NULL;
    if (added.rows->rows == 0) {
        *next = tc_memtable_retain(memtable);
        return TC_OK;
    }
    TC_TRY(tc_check_not_null(definition, added.rows, err));
    making self = {.memory = memory, .definition = definition};
    return finish(&self, append(&self, memtable, added, err), next);
}

/* The number of its commits up to and including a generation. */
static size_t commits_through(const part *self, int64_t generation)
{
    size_t count = self->commit_count;
    if (self->commits->generation > generation)
        return 0;
    while (self->commits[count - 1].generation > generation)
        count--;
    return count;
}

static tc_status drop_through(making *self, tc_memtable *memtable, int64_t generation,
                              tc_error *err)
{
    TC_TRY(start(self, count_of(memtable), err));
    for (size_t i = 0; i < count_of(memtable); i++) {
        part *at = memtable->parts[i];
        const size_t dropped = commits_through(at, generation);
        if (dropped == 0) {
            share_part(self, at);
        } else if (dropped < at->commit_count) {
            TC_TRY(open_part(self, at->rows.batch.rows - start_of(at, dropped), err));
            TC_TRY(copy_commits(self, at, dropped, err));
        }
    }
    return TC_OK;
}

tc_status tc_memtable_drop_through(tc_memtable *memtable, tc_memory *memory,
                                   const tc_table_definition *definition, int64_t generation,
                                   tc_memtable **next, tc_error *err)
{
    making self = {.memory = memory, .definition = definition};
    return finish(&self, drop_through(&self, memtable, generation, err), next);
}

/* Copies what stays of one commit. Opens a part only if anything does. */
static tc_status keep_range(making *self, const part *from, size_t index, int64_t first_kept,
                            tc_error *err)
{
    commit kept = from->commits[index];
    const size_t end = kept.end;
    placing found;
    uint32_t picks[PLACING_ROWS];
    for (size_t at = start_of(from, index); at < end; at += PLACING_ROWS) {
        const size_t count = TC_MIN(PLACING_ROWS, end - at);
        size_t picked = 0;
        TC_TRY(place_rows(self->definition, 0, &from->rows.batch, at, count, &found, err));
        for (size_t row = 0; row < count; row++)
            if (found.nulls[row] || found.numbers[row] >= first_kept)
                picks[picked++] = (uint32_t)(at + row);
        if (picked == 0)
            continue;
        if (!self->open)
            TC_TRY(open_part(self, picked, err));
        TC_TRY(tc_builder_append_picked(&self->open->rows, &from->rows.batch, picks, picked, err));
        kept.end = self->open->rows.batch.rows;
        TC_TRY(note_partitions(self, kept.end - picked, err));
        TC_TRY(end_commit(self, kept, err));
    }
    return TC_OK;
}

static tc_status drop_range(making *self, tc_memtable *memtable, int64_t first_kept, tc_error *err)
{
    TC_TRY(start(self, count_of(memtable), err));
    for (size_t i = 0; i < count_of(memtable); i++) {
        part *at = memtable->parts[i];
        if (self->definition->level_count == 0 || at->spreads->least >= first_kept) {
            share_part(self, at);
            continue;
        }
        self->open = NULL;
        for (size_t index = 0; index < at->commit_count; index++)
            TC_TRY(keep_range(self, at, index, first_kept, err));
    }
    return TC_OK;
}

tc_status tc_memtable_drop_range(tc_memtable *memtable, tc_memory *memory,
                                 const tc_table_definition *definition, int64_t first_kept,
                                 tc_memtable **next, tc_error *err)
{
    making self = {.memory = memory, .definition = definition};
    return finish(&self, drop_range(&self, memtable, first_kept, err), next);
}

static tc_status convert_part(making *self, const part *from, const tc_table_definition *before,
                              tc_error *err)
{
    const size_t rows = from->rows.batch.rows;
    TC_TRY(open_part(self, rows, err));
    tc_builder *into = &self->open->rows;
    for (size_t i = 0; i < into->batch.width; i++) {
        const tc_column_info column = tc_definition_column(self->definition, i);
        const uint32_t old = tc_definition_find_id(before, column.id);
        const tc_vector given = old == TC_NO_TABLE_COLUMN ? tc_value_vector(&column.missing)
                                                          : from->rows.batch.columns[old];
        if (!tc_type_equal(given.type, into->batch.columns[i].type))
            return tc_fail(err, TC_ERR_DATA, "the columns of \"%s\" do not fit its rows in the log",
                           before->name);
        TC_TRY(old == TC_NO_TABLE_COLUMN ? tc_builder_fill(into, i, 0, &given, 0, rows, err)
                                         : tc_builder_put(into, i, 0, &given, NULL, rows, err));
    }
    into->batch.rows = rows;
    for (size_t i = 0; i < from->commit_count; i++)
        TC_TRY(end_commit(self, from->commits[i], err));
    return note_partitions(self, 0, err);
}

tc_status tc_memtable_redefine(tc_memtable *memtable, tc_memory *memory,
                               const tc_table_definition *before, const tc_table_definition *after,
                               tc_memtable **next, tc_error *err)
{
    if (tc_definitions_share_columns(before, after)) {
        *next = tc_memtable_retain(memtable);
        return TC_OK;
    }
    making self = {.memory = memory, .definition = after};
    tc_status status = start(&self, count_of(memtable), err);
    for (size_t i = 0; status == TC_OK && i < count_of(memtable); i++)
        status = convert_part(&self, memtable->parts[i], before, err);
    return finish(&self, status, next);
}

tc_memtable_size tc_memtable_size_of(const tc_memtable *memtable)
{
    return memtable ? memtable->size : (tc_memtable_size){0};
}

uint64_t tc_memtable_rows_through(const tc_memtable *memtable, int64_t generation)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < count_of(memtable); i++)
        rows += start_of(memtable->parts[i], commits_through(memtable->parts[i], generation));
    return rows;
}

static tc_status visit_part(const part *self, tc_batch *piece,
                            tc_status (*visit)(void *self, tc_memtable_rows rows, tc_error *err),
                            void *visitor, tc_error *err)
{
    for (size_t i = 0; i < self->commit_count; i++) {
        const commit *at = &self->commits[i];
        for (size_t first = start_of(self, i); first < at->end; first += piece->rows) {
            tc_batch_slice(&self->rows.batch, first, TC_MIN(at->end - first, TC_BATCH_ROWS), piece);
            TC_TRY(visit(visitor, (tc_memtable_rows){at->generation, at->time, piece}, err));
        }
    }
    return TC_OK;
}

tc_status tc_memtable_visit(const tc_memtable *memtable, tc_memory *memory,
                            tc_status (*visit)(void *self, tc_memtable_rows rows, tc_error *err),
                            void *self, tc_error *err)
{
    if (!memtable)
        return TC_OK;
    tc_batch piece = {.width = memtable->parts[0]->rows.batch.width};
    if (!(piece.columns = tc_alloc(memory, piece.width, sizeof *piece.columns, err)))
        return TC_ERR_MEMORY;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < memtable->count; i++)
        status = visit_part(memtable->parts[i], &piece, visit, self, err);
    tc_free(piece.columns);
    return status;
}

/* A part's index is its position. */
typedef struct {
    tc_source source;
    tc_memory *memory;
    part *const *parts;
    int64_t after;
    _Atomic uint64_t claimed;
} parts_source;

typedef struct {
    tc_cursor cursor;
    parts_source *source;
    const tc_batch *whole; /* NULL before the first part */
    size_t next_row;
    tc_batch piece;
    tc_vector columns[];
} parts_cursor;

static tc_status next_batch(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    (void)err;
    parts_cursor *self = (parts_cursor *)base;
    *out = NULL;
    while (!self->whole || self->next_row == self->whole->rows) {
        const uint64_t position = self->source->claimed++;
        if (position >= self->source->source.position_limit)
            return TC_OK;
        const part *at = self->source->parts[base->position = position];
        self->whole = &at->rows.batch;
        self->next_row = start_of(at, commits_through(at, self->source->after));
    }
    tc_batch_slice(self->whole, self->next_row,
                   TC_MIN(self->whole->rows - self->next_row, TC_BATCH_ROWS), &self->piece);
    self->next_row += self->piece.rows;
    *out = &self->piece;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    parts_source *source = (parts_source *)base;
    const size_t width = base->schema->count;
    parts_cursor *self = tc_alloc(source->memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    if (!self)
        return TC_ERR_MEMORY;
    *self =
        (parts_cursor){{next_batch, destroy_cursor, 0}, source, .piece = {0, width, self->columns}};
    *out = &self->cursor;
    return TC_OK;
}

static void destroy_source(tc_source *source)
{
    tc_free(source);
}

static tc_status open_parts(part *const *parts, size_t count, tc_memory *memory,
                            const tc_schema *schema, int64_t after, tc_source **out, tc_error *err)
{
    parts_source *self = tc_alloc(memory, 1, sizeof *self, err);
    *out = self ? &self->source : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (parts_source){
        {open_cursor, destroy_source, schema, count, false}, memory, parts, .after = after};
    return TC_OK;
}

tc_status tc_memtable_open(const tc_memtable *memtable, tc_memory *memory, const tc_schema *schema,
                           int64_t after, tc_source **out, tc_error *err)
{
    return open_parts(memtable ? memtable->parts : NULL, count_of(memtable), memory, schema, after,
                      out, err);
}

typedef struct {
    part *part;
    tc_context context;
    const char *data; /* of the segment at hand */
} encoding;

static tc_status keep_bytes(void *self, const tc_buffer *held, tc_segment_entry *entry,
                            tc_error *err)
{
    encoding *job = self;
    entry->rank = newest_generation(job->part);
    job->data = tc_arena_string(&job->part->arena, held->data, held->length, err);
    return job->data ? TC_OK : TC_ERR_MEMORY;
}

static tc_status keep_segment(void *self, uint32_t number, const tc_segment_contents *contents,
                              tc_error *err)
{
    (void)number;
    encoding *job = self;
    part *into = job->part;
    TC_TRY(tc_grow(into->arena.memory, &into->segments, &into->segment_capacity,
                   into->segment_count + 1, sizeof(tc_segment_entry *), err));
    tc_segment_entry *entry = tc_arena_alloc(&into->arena, 1, sizeof *entry, err);
    if (!entry)
        return TC_ERR_MEMORY;
    const tc_segment_output output = {.most_held = SIZE_MAX, .locate = keep_bytes, .self = job};
    tc_buffer message = {.memory = into->arena.memory};
    tc_status status = tc_segment_encode(&job->context, contents, &output, &message, err);
    if (status == TC_OK)
        status = tc_segment_entry_decode(contents->definition, message.data, message.length,
                                         &into->arena, entry, err);
    tc_buffer_release(&message);
    TC_TRY(status);
    entry->data = job->data;
    into->segments[into->segment_count++] = entry;
    into->pages += tc_pages_for(entry->rows);
    return TC_OK;
}

static tc_status encode(part *self, const tc_table_definition *definition, tc_error *err)
{
    encoding job = {self, .context = {.memory = self->arena.memory, .threads = 1}};
    const tc_load_target target = {definition, TC_BOUNDS_BINARY, keep_segment, &job,
                                   .takes_any_partitions = true};
    tc_source *rows;
    TC_TRY(open_parts(&self, 1, job.context.memory, &definition->schema, INT64_MIN, &rows, err));
    const tc_status status = tc_load(&job.context, rows, &target, err);
    tc_source_destroy(rows);
    if (status != TC_OK) {
        tc_arena_release(&self->arena);
        self->segment_count = self->pages = 0;
    }
    self->is_encoded = status == TC_OK;
    return status;
}

static tc_zone_map zone_map_of(const void *rows, uint32_t column)
{
    const part *self = rows;
    const unsigned flags = TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL;
    return column == self->time_column ? (tc_zone_map){flags, &self->earliest, &self->latest}
                                       : (tc_zone_map){.flags = flags | TC_ZONE_PASS_ALL};
}

tc_status tc_memtable_segments(const tc_memtable *memtable, const tc_table_definition *definition,
                               const tc_condition *condition,
                               tc_status (*take)(void *self, tc_segment_list segments,
                                                 tc_error *err),
                               void *self, tc_error *err)
{
    for (size_t i = 0; i < count_of(memtable); i++) {
        part *at = memtable->parts[i];
        if (condition && !(tc_condition_verdict(condition, zone_map_of, at) & TC_MAY_BE_TRUE))
            continue;
        if (!at->is_encoded) {
            pthread_mutex_lock(&at->lock);
            const tc_status status = at->is_encoded ? TC_OK : encode(at, definition, err);
            pthread_mutex_unlock(&at->lock);
            TC_TRY(status);
        }
        TC_TRY(take(self, (tc_segment_list){at->segments, at->segment_count}, err));
    }
    return TC_OK;
}

uint64_t tc_memtable_pages(const tc_memtable *memtable)
{
    uint64_t pages = 0;
    for (size_t i = 0; i < count_of(memtable); i++) {
        const part *at = memtable->parts[i];
        pages += at->is_encoded ? at->pages : tc_pages_for(at->rows.batch.rows);
    }
    return pages;
}
