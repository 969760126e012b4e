/* A scan first selects the segments whose zone maps its condition does not rule out, and cuts their
 * pages into tasks. Each cursor takes the next task from a shared counter, tests the condition
 * against the zone maps of the task's pages, and decodes the wanted columns of the pages that are
 * left. It does not filter rows: the operator above it does.
 *
 * A probe reads only the first rows of a few pages, spread evenly over the table. */
#include "store/scan/scan.h"

#include "store/scan/pruning.h"

#define TASK_PAGES 64
/* Small enough for a batch of a few columns to stay in the second-level cache. */
#define BATCH_PAGES 8
#define BATCH_BYTES ((size_t)1 << 20)
#define PROBE_PAGES 64
#define PROBE_ROWS_PER_PAGE 64

/* Pages [first, end) of a segment, cut into tasks. A task's number is its position. */
typedef struct {
    const tc_segment_entry *entry;
    size_t first, end;
    uint64_t first_task;
    /* The rows to give out, in rising order; NULL for all. */
    const tc_row_range *slices, *slices_end;
} page_range;

typedef struct {
    tc_source source;
    tc_context *context;
    const tc_stored_table *table;
    const uint32_t *columns;       /* NULL for all */
    const tc_condition *condition; /* NULL if nothing is pruned */
    tc_row_counter *counter;       /* may be NULL */
    bool is_probe;
    size_t batch_pages;
    _Atomic uint64_t next_task;
    tc_row_range *slices; /* of all page ranges; may be NULL */
    size_t page_range_count;
    page_range page_ranges[];
} stored_scan;

typedef struct {
    tc_cursor cursor;
    stored_scan *scan;
    tc_context apart; /* counts what a probe reads */
    tc_segment_reader reader;
    const page_range *page_range;
    tc_segment *segment;     /* the page range's, once it is needed */
    size_t first, next, end; /* the task's pages */
    uint8_t verdicts[TASK_PAGES];
    tc_builder rows;
    tc_batch piece;            /* of `rows`, where a page is more than a batch should hold */
    size_t given, stop;        /* rows [given, stop) of `rows` are yet to be given out */
    size_t first_row;          /* of `rows`, in the segment */
    const tc_row_range *slice; /* no earlier one has rows left */
} scan_cursor;

static tc_status count_pages(scan_cursor *cursor, tc_error *err)
{
    tc_row_counter *counter = cursor->scan->counter;
    const tc_condition is_null = {TC_CONDITION_IS_NULL, .column = counter->column};
    const size_t count = cursor->end - cursor->first;
    uint8_t nulls[TASK_PAGES];
    memset(nulls, TC_MAY_BE_FALSE, sizeof nulls);
    if (counter->has_column)
        TC_TRY(tc_page_verdicts(&cursor->reader, cursor->segment, &is_null, cursor->first, count,
                                nulls, err));
    for (size_t i = 0; i < count; i++) {
        if (cursor->verdicts[i] != TC_MAY_BE_TRUE || nulls[i] != TC_MAY_BE_FALSE)
            continue;
        const size_t first_row = (cursor->first + i) * TC_PAGE_ROWS;
        counter->rows += TC_MIN(cursor->page_range->entry->rows - first_row, TC_PAGE_ROWS);
        cursor->verdicts[i] = TC_MAY_BE_FALSE;
    }
    return TC_OK;
}

static tc_status claim_task(scan_cursor *cursor, bool *found, tc_error *err)
{
    stored_scan *scan = cursor->scan;
    const uint64_t stride = scan->is_probe ? scan->source.position_limit / PROBE_PAGES + 1 : 1;
    const uint64_t task = atomic_fetch_add(&scan->next_task, stride);
    if (!(*found = task < scan->source.position_limit))
        return TC_OK;
    cursor->cursor.position = task;
    while (cursor->page_range + 1 < scan->page_ranges + scan->page_range_count &&
           cursor->page_range[1].first_task <= task) {
        if (cursor->page_range[1].entry != cursor->page_range->entry) {
            tc_segment_close(cursor->segment);
            cursor->segment = NULL;
        }
        cursor->page_range++;
        cursor->slice = cursor->page_range->slices;
    }
    const size_t pages = scan->is_probe ? 1 : TASK_PAGES;
    cursor->first = cursor->next =
        cursor->page_range->first + (task - cursor->page_range->first_task) * pages;
    cursor->end = TC_MIN(cursor->first + pages, cursor->page_range->end);
    if (!cursor->segment && (scan->source.schema->count > 0 || scan->condition))
        TC_TRY(tc_segment_open(&cursor->reader, cursor->page_range->entry, &cursor->segment, err));
    memset(cursor->verdicts, TC_MAY_BE_TRUE, sizeof cursor->verdicts);
    if (scan->condition)
        TC_TRY(tc_page_verdicts(&cursor->reader, cursor->segment, scan->condition, cursor->first,
                                cursor->end - cursor->first, cursor->verdicts, err));
    if (scan->condition && scan->counter)
        TC_TRY(count_pages(cursor, err));
    cursor->reader.context->counters.bytes_read += (cursor->end - cursor->first) *
                                                   cursor->page_range->entry->bytes /
                                                   tc_pages_for(cursor->page_range->entry->rows);
    return tc_context_check(scan->context, err);
}

static bool is_wanted(const scan_cursor *cursor, size_t page)
{
    return cursor->verdicts[page - cursor->first] & TC_MAY_BE_TRUE;
}

static void put_positions(const scan_cursor *cursor, size_t first_page, size_t count, int64_t *out)
{
    const int64_t first =
        (cursor->page_range - cursor->scan->page_ranges) * (int64_t)TC_MAX_SEGMENT_ROWS +
        (int64_t)(first_page * TC_PAGE_ROWS);
    for (size_t i = 0; i < count; i++)
        out[i] = first + (int64_t)i;
}

static tc_status append_pages(scan_cursor *cursor, size_t first, size_t end, tc_error *err)
{
    const uint32_t *columns = cursor->scan->columns;
    tc_batch *rows = &cursor->rows.batch;
    const size_t added =
        TC_MIN(end * TC_PAGE_ROWS, cursor->page_range->entry->rows) - first * TC_PAGE_ROWS;
    TC_TRY(tc_builder_reserve(&cursor->rows, rows->rows + added, err));
    for (uint32_t i = 0; i < rows->width; i++) {
        const uint32_t column = columns ? columns[i] : i;
        if (column == cursor->scan->table->table.schema.count)
            put_positions(cursor, first, added, tc_vector_at(&rows->columns[i], rows->rows));
        else
            TC_TRY(tc_segment_read_pages(&cursor->reader, cursor->segment, column, first,
                                         end - first, &cursor->rows, i, rows->rows, err));
    }
    if (rows->rows == 0)
        cursor->first_row = first * TC_PAGE_ROWS;
    rows->rows += added;
    return TC_OK;
}

/* Long strings make a page larger than its types say; its size on disk hints at that. */
static size_t pages_per_batch(const scan_cursor *cursor, size_t last_page_bytes)
{
    const tc_segment_entry *entry = cursor->page_range->entry;
    const size_t page_bytes = TC_MAX(last_page_bytes, entry->bytes / tc_pages_for(entry->rows));
    const size_t affordable =
        TC_MIN(tc_context_work_bytes(cursor->scan->context) / 2, BATCH_BYTES) / (page_bytes + 1);
    return TC_MAX(TC_MIN(affordable, cursor->scan->batch_pages), 1);
}

static tc_status fill(scan_cursor *cursor, tc_error *err)
{
    const size_t last_pages = TC_MAX(tc_pages_for(cursor->rows.batch.rows), 1);
    size_t room = pages_per_batch(cursor, tc_builder_bytes(&cursor->rows) / last_pages);
    tc_builder_clear(&cursor->rows);
    cursor->given = cursor->stop = 0;
    while (room > 0 && cursor->next < cursor->end) {
        const size_t first = cursor->next;
        for (; room > 0 && cursor->next < cursor->end && is_wanted(cursor, cursor->next); room--)
            cursor->next++;
        if (cursor->next > first)
            TC_TRY(append_pages(cursor, first, cursor->next, err));
        else
            cursor->next++;
        /* Slices are found by their distance from the first row, so no page may be left out. */
        if (cursor->slice && cursor->rows.batch.rows > 0)
            break;
    }
    if (cursor->scan->is_probe)
        cursor->rows.batch.rows = TC_MIN(cursor->rows.batch.rows, PROBE_ROWS_PER_PAGE);
    return TC_OK;
}

/* Moves on to the next of the rows in hand that are to be given out, if there are any. */
static bool turn_to_rows(scan_cursor *cursor)
{
    const size_t first = cursor->first_row, count = cursor->rows.batch.rows;
    if (cursor->stop == count)
        return false;
    if (cursor->slice) {
        const tc_row_range *end = cursor->page_range->slices_end;
        while (cursor->slice < end && cursor->slice->end <= first + cursor->stop)
            cursor->slice++;
        if (cursor->slice == end || cursor->slice->first >= first + count)
            return false;
        cursor->given = TC_MAX(cursor->slice->first, first) - first;
    }
    cursor->stop = cursor->slice ? TC_MIN(cursor->slice->end - first, count) : count;
    cursor->reader.context->counters.rows_scanned += cursor->stop - cursor->given;
    return true;
}

static tc_status next_batch(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    scan_cursor *cursor = (scan_cursor *)base;
    const tc_batch *rows = &cursor->rows.batch;
    *out = NULL;
    while (cursor->given == cursor->stop && !turn_to_rows(cursor)) {
        bool found = true;
        if (cursor->next == cursor->end)
            TC_TRY(claim_task(cursor, &found, err));
        if (!found)
            return TC_OK;
        TC_TRY(fill(cursor, err));
    }
    const size_t most = tc_schema_batch_rows(cursor->scan->source.schema, cursor->scan->context);
    tc_batch_slice(rows, cursor->given, TC_MIN(most, cursor->stop - cursor->given), &cursor->piece);
    cursor->given += cursor->piece.rows;
    *out = &cursor->piece;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    scan_cursor *cursor = (scan_cursor *)base;
    tc_segment_close(cursor->segment);
    tc_segment_reader_release(&cursor->reader);
    tc_builder_release(&cursor->rows);
    tc_free(cursor->piece.columns);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    stored_scan *scan = (stored_scan *)source;
    tc_memory *memory = scan->context->memory;
    scan_cursor *cursor = tc_alloc_zeroed(memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    cursor->cursor = (tc_cursor){.next = next_batch, .destroy = destroy_cursor};
    cursor->scan = scan;
    cursor->page_range = scan->page_ranges;
    cursor->slice = scan->slices;
    cursor->apart = tc_context_apart(scan->context);
    cursor->reader =
        tc_segment_reader_of(scan->is_probe ? &cursor->apart : scan->context, scan->table);
    cursor->piece.width = source->schema->count;
    cursor->piece.columns = tc_alloc(memory, source->schema->count, sizeof(tc_vector), err);
    if (!cursor->piece.columns ||
        tc_builder_init(&cursor->rows, memory, source->schema, err) != TC_OK) {
        destroy_cursor(&cursor->cursor);
        return TC_ERR_MEMORY;
    }
    *out = &cursor->cursor;
    return TC_OK;
}

static void destroy_scan(tc_source *source)
{
    tc_free(((stored_scan *)source)->slices);
    tc_free(source);
}

static stored_scan *create_scan(const tc_stored_table *table, tc_context *context,
                                const tc_schema *schema, size_t page_ranges, tc_error *err)
{
    stored_scan *scan =
        tc_alloc_zeroed(context->memory, 1, sizeof *scan + page_ranges * sizeof(page_range), err);
    if (!scan)
        return NULL;
    scan->source =
        (tc_source){.open_cursor = open_cursor, .destroy = destroy_scan, .schema = schema};
    scan->context = context;
    scan->table = table;
    scan->batch_pages = TC_MIN(tc_schema_batch_rows(schema, context) / TC_PAGE_ROWS, BATCH_PAGES);
    return scan;
}

static uint64_t part_of(uint64_t whole, uint32_t parts, uint32_t count)
{
    return (uint64_t)((__uint128_t)whole * parts / count);
}

/* Numbers its tasks. */
static void add_page_range(stored_scan *scan, page_range pages)
{
    const size_t count = pages.end - pages.first, task_pages = scan->is_probe ? 1 : TASK_PAGES;
    pages.first_task = scan->source.position_limit;
    scan->page_ranges[scan->page_range_count++] = pages;
    scan->source.position_limit += (count + task_pages - 1) / task_pages;
    if (!scan->is_probe)
        scan->context->counters.bytes_to_read +=
            count * pages.entry->bytes / tc_pages_for(pages.entry->rows);
}

/* Narrows the page ranges, whose entries are set, to the split, and numbers their tasks. */
static void divide(stored_scan *scan, tc_split split)
{
    uint64_t total = 0, passed = 0;
    for (size_t i = 0; i < scan->page_range_count; i++)
        total += tc_pages_for(scan->page_ranges[i].entry->rows);
    const uint64_t first = part_of(total, split.index, split.count);
    const uint64_t end = part_of(total, split.index + 1, split.count);
    const size_t count = scan->page_range_count;
    scan->page_range_count = 0;
    for (size_t i = 0; i < count; i++) {
        const tc_segment_entry *entry = scan->page_ranges[i].entry;
        const size_t pages = tc_pages_for(entry->rows);
        const uint64_t from = TC_MAX(first, passed), to = TC_MIN(end, passed + pages);
        if (from < to)
            add_page_range(scan, (page_range){entry, .first = from - passed, .end = to - passed});
        passed += pages;
    }
}

tc_status tc_stored_scan(const tc_stored_table *table, tc_context *context,
                         const tc_scan_request *request, tc_source **out, tc_error *err)
{
    return tc_stored_scan_counting(table, context, request, NULL, out, err);
}

static tc_status scan_selected(const tc_stored_table *table, tc_context *context,
                               const tc_scan_request *request, tc_row_counter *counter,
                               tc_arena *arena, tc_source **out, tc_error *err)
{
    const tc_condition *condition = table->prunes ? request->condition : NULL;
    tc_segment_list segments;
    TC_TRY(tc_stored_table_select(table, condition, arena, &segments, err));
    stored_scan *scan = create_scan(table, context, request->schema, segments.count, err);
    if (!scan)
        return TC_ERR_MEMORY;
    scan->columns = request->columns;
    scan->condition = condition;
    scan->counter = counter;
    scan->is_probe = request->is_probe;

    for (size_t i = 0; i < segments.count; i++) {
        const tc_segment_entry *entry = segments.items[i];
        if (counter && condition && tc_segment_verdict(entry, condition) == TC_MAY_BE_TRUE)
            counter->rows += entry->rows -
                             (counter->has_column ? entry->columns[counter->column].null_count : 0);
        else
            scan->page_ranges[scan->page_range_count++].entry = entry;
    }
    const tc_split split = request->split;
    const uint64_t pages = tc_stored_table_pages(table) * request->column_count;
    divide(scan, split);
    if (!scan->is_probe)
        context->counters.pages_total +=
            part_of(pages, split.index + 1, split.count) - part_of(pages, split.index, split.count);
    *out = &scan->source;
    return TC_OK;
}

tc_status tc_stored_scan_counting(const tc_stored_table *table, tc_context *context,
                                  const tc_scan_request *request, tc_row_counter *counter,
                                  tc_source **out, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    const tc_status status = scan_selected(table, context, request, counter, &arena, out, err);
    tc_arena_release(&arena);
    return status;
}

tc_status tc_row_ranges_add(tc_memory *memory, tc_row_ranges *ranges, tc_row_range range,
                            tc_error *err)
{
    if (range.first == range.end)
        return TC_OK;
    tc_row_range *last = ranges->count > 0 ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->entry == range.entry &&
        (last->end == range.first || last->first == range.end)) {
        last->first = TC_MIN(last->first, range.first);
        last->end = TC_MAX(last->end, range.end);
        return TC_OK;
    }
    TC_TRY(
        tc_grow(memory, &ranges->items, &ranges->capacity, ranges->count + 1, sizeof range, err));
    ranges->items[ranges->count++] = range;
    return TC_OK;
}

bool tc_row_ranges_are_few(const tc_context *context, size_t count)
{
    return count * (2 * sizeof(tc_row_range) + sizeof(page_range)) <
           tc_memory_limit(context->memory) / 32;
}

tc_status tc_stored_list_ranges(const tc_stored_table *table, tc_context *context,
                                const tc_scan_request *request, tc_row_ranges *out, tc_error *err)
{
    tc_context apart = tc_context_apart(context);
    tc_source *source;
    TC_TRY(tc_stored_scan(table, &apart, request, &source, err));
    context->counters.pages_total += apart.counters.pages_total;
    const stored_scan *scan = (const stored_scan *)source;
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < scan->page_range_count; i++) {
        const page_range *pages = &scan->page_ranges[i];
        const tc_row_range rows = {pages->entry, (uint32_t)(pages->first * TC_PAGE_ROWS),
                                   (uint32_t)TC_MIN(pages->end * TC_PAGE_ROWS, pages->entry->rows)};
        status = tc_row_ranges_add(context->memory, out, rows, err);
    }
    tc_source_destroy(source);
    return status;
}

/* Whether no page lies between a range and the one before it, so that they are read together. */
static bool follows_closely(const tc_row_range *range)
{
    return range->entry == range[-1].entry && range->first >= range[-1].end &&
           range->first / TC_PAGE_ROWS <= tc_pages_for(range[-1].end);
}

tc_status tc_stored_scan_ranges(const tc_stored_table *table, tc_context *context,
                                const tc_scan_request *request, tc_row_ranges ranges,
                                tc_source **out, tc_error *err)
{
    stored_scan *scan = create_scan(table, context, request->schema, ranges.count, err);
    if (!scan)
        return TC_ERR_MEMORY;
    scan->columns = request->columns;
    scan->condition = table->prunes ? request->condition : NULL;
    if (!(scan->slices = tc_alloc(context->memory, ranges.count, sizeof *scan->slices, err))) {
        destroy_scan(&scan->source);
        return TC_ERR_MEMORY;
    }
    for (size_t first = 0, end = 0; first < ranges.count; first = end) {
        do
            scan->slices[end] = ranges.items[end];
        while (++end < ranges.count && follows_closely(&ranges.items[end]));
        const tc_row_range *slices = scan->slices;
        add_page_range(scan, (page_range){slices[first].entry, slices[first].first / TC_PAGE_ROWS,
                                          tc_pages_for(slices[end - 1].end),
                                          .slices = slices + first, .slices_end = slices + end});
    }
    *out = &scan->source;
    return TC_OK;
}

tc_status tc_stored_scan_positions(const tc_stored_table *table, tc_context *context,
                                   const tc_scan_request *request, tc_segment_list segments,
                                   tc_source **out, tc_error *err)
{
    stored_scan *scan = create_scan(table, context, request->schema, segments.count, err);
    if (!scan)
        return TC_ERR_MEMORY;
    scan->columns = request->columns;
    scan->condition = table->prunes ? request->condition : NULL;
    scan->is_probe = request->is_probe;
    for (; scan->page_range_count < segments.count; scan->page_range_count++) {
        const tc_segment_entry *entry = segments.items[scan->page_range_count];
        scan->page_ranges[scan->page_range_count].entry = entry;
        context->counters.pages_total += tc_pages_for(entry->rows) * request->schema->count;
    }
    divide(scan, (tc_split){0, 1});
    *out = &scan->source;
    return TC_OK;
}

tc_status tc_stored_scan_segments(const tc_stored_table *table, tc_context *context,
                                  tc_segment_list segments, tc_source **out, tc_error *err)
{
    return tc_stored_scan_positions(
        table, context, &(tc_scan_request){.schema = &table->table.schema}, segments, out, err);
}
