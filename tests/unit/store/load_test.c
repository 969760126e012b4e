/* Loads: every row lands once, in its place and in order. */
#include "store/write/load.h"

#include "harness.h"
#include "random_rows.h"

#define MOST_SEGMENTS 8192
#define NUMBER_COLUMN (RANDOM_COLUMNS - 1)

/* Gives the rows in batches of one size, a few to each position. */
typedef struct {
    tc_source source;
    const tc_batch *rows;
    size_t batch_rows, position_rows;
    _Atomic uint64_t next;
} feed;

typedef struct {
    tc_cursor cursor;
    feed *feed;
    size_t row, end;
    tc_vector columns[RANDOM_COLUMNS];
    tc_batch batch;
} feed_cursor;

static tc_status next_batch(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    feed_cursor *cursor = (feed_cursor *)base;
    const feed *from = cursor->feed;
    (void)err;
    if (cursor->row >= cursor->end) {
        base->position = cursor->feed->next++;
        cursor->row = base->position * from->position_rows;
        cursor->end = TC_MIN(cursor->row + from->position_rows, from->rows->rows);
    }
    *out = NULL;
    if (cursor->row < cursor->end) {
        cursor->batch = (tc_batch){0, RANDOM_COLUMNS, cursor->columns};
        tc_batch_slice(from->rows, cursor->row, TC_MIN(from->batch_rows, cursor->end - cursor->row),
                       &cursor->batch);
        cursor->row += cursor->batch.rows;
        *out = &cursor->batch;
    }
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    feed_cursor *cursor = tc_alloc(test_context->memory, 1, sizeof *cursor, err);
    REQUIRE(cursor);
    *cursor = (feed_cursor){{next_batch, destroy_cursor, 0}, .feed = (feed *)source};
    *out = &cursor->cursor;
    return TC_OK;
}

typedef struct {
    tc_place place;
    int64_t first, last; /* of its rows' numbers */
    size_t rows;
    bool is_right;
} segment_note;

typedef struct {
    const tc_batch *input;
    segment_note notes[MOST_SEGMENTS];
    _Atomic size_t count;
} witness;

static bool is_in_place(const tc_segment_contents *contents, size_t row)
{
    const tc_table_definition *definition = contents->definition;
    const tc_vector *columns = contents->rows->columns;
    uint64_t hash = 0;
    bool fits = true;
    for (size_t i = 0; i < definition->level_count; i++) {
        const tc_partition_level *level = &definition->levels[i];
        const tc_partition_id id = contents->place.partitions[i];
        const tc_value value = tc_value_at(&columns[level->column], row);
        const int64_t offset = tc_value_integer(&value) - id.number * level->step;
        fits &= value.is_null == id.is_null && offset >= 0 && offset < level->step;
    }
    for (size_t i = 0; i < definition->distribution_count; i++) {
        const tc_vector key = tc_vector_from(&columns[definition->distribution[i]], row);
        tc_shard_hash(&key, 1, &hash);
    }
    return fits && tc_shard_of(hash, definition->shard_count) == contents->place.shard;
}

static tc_status take_segment(void *self, uint32_t number, const tc_segment_contents *contents,
                              tc_error *err)
{
    witness *seen = self;
    const tc_batch *rows = contents->rows;
    const int64_t *numbers = rows->columns[NUMBER_COLUMN].values;
    segment_note note = {contents->place, INT64_MAX, 0, rows->rows, true};
    if (number >= MOST_SEGMENTS)
        return tc_fail(err, TC_ERR_LIMIT, "too many segments");
    for (size_t row = 0; row < rows->rows; row++) {
        const int order =
            row == 0 ? -1 : tc_rows_compare(contents->definition->order, rows, row - 1, rows, row);
        note.is_right &= (order < 0 || (order == 0 && numbers[row - 1] < numbers[row])) &&
                         same_row(rows, row, seen->input, (size_t)numbers[row]) &&
                         is_in_place(contents, row);
        note.first = TC_MIN(note.first, numbers[row]);
        note.last = TC_MAX(note.last, numbers[row]);
    }
    seen->notes[number] = note;
    seen->count++;
    return TC_OK;
}

/* Segments of one place hold rows that follow one another in the input, so none holds any twice. */
static void check_segments(const witness *seen)
{
    size_t rows = 0, wrong = 0;
    for (size_t i = 0; i < seen->count; i++) {
        const segment_note *note = &seen->notes[i];
        size_t earlier = i;
        while (earlier > 0 && tc_place_compare(&seen->notes[earlier - 1].place, &note->place) != 0)
            earlier--;
        wrong += !note->is_right || (earlier > 0 && seen->notes[earlier - 1].last >= note->first);
        rows += note->rows;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT_EQUAL(rows, seen->input->rows);
}

TEST(segments_are_sorted_placed_and_follow_the_input_on_any_threads)
{
    static witness seen;
    uint64_t seed = 4;
    size_t most_segments = 0;
    for (unsigned round = 0; round < 60; round++) {
        tc_builder input;
        tc_sort_key keys[4];
        random_rows(&seed, test_random_below(&seed, 30000), round % 2 ? 12 : 60, &input);
        const tc_table_definition definition = {
            "t",
            random_schema,
            .order = round % 5 ? random_ordering(&seed, keys) : (tc_ordering){0, NULL},
            .distribution = (uint32_t[]){2, 1},
            .distribution_count = round % 3,
            .shard_count = round % 3 ? 5 : 1,
            .levels = {{0, .step = 20000}, {3, .step = 25}},
            .level_count = round / 3 % 3,
        };
        feed from = {{open_cursor, NULL, &random_schema, .position_limit = UINT32_MAX},
                     &input.batch,
                     .batch_rows = 1 + test_random_below(&seed, 200)};
        from.position_rows = from.batch_rows * (1 + test_random_below(&seed, round % 7 ? 3 : 200));

        tc_context context = tc_context_apart(test_context);
        context.threads = 1 + round % 4;
        REQUIRE_OK(tc_memory_create(test_context->memory,
                                    (size_t)context.threads << (round % 2 ? 21 : 26),
                                    &context.memory, &test_error));
        seen.input = &input.batch;
        seen.count = 0;
        const tc_load_target target = {&definition, TC_BOUNDS_BINARY, take_segment, .self = &seen};
        REQUIRE_OK(tc_load(&context, &from.source, &target, &test_error));
        check_segments(&seen);
        if (definition.shard_count == 1 && definition.level_count == 0)
            most_segments = TC_MAX(most_segments, seen.count);
        tc_memory_destroy(context.memory);
        tc_builder_release(&input);
    }
    CU_ASSERT(most_segments > 5);
}
