/* The public library, with a hand-made Arrow producer that counts what it is given back. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/db.h"
#include "harness.h"

#define MOST_COLUMNS 8

typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
} column;

/* Gives the same record batch `batches` times. */
typedef struct {
    size_t width;
    struct ArrowSchema *fields[MOST_COLUMNS];
    struct ArrowArray *arrays[MOST_COLUMNS];
    int64_t rows, offset;
    int batches;
    bool fails_at_end;
    int given, on_loan;
} producer;

static tercet_error error;

static void return_schema(struct ArrowSchema *schema)
{
    ((producer *)schema->private_data)->on_loan--;
    schema->release = NULL;
}

static void return_array(struct ArrowArray *array)
{
    ((producer *)array->private_data)->on_loan--;
    array->release = NULL;
}

static void return_stream(struct ArrowArrayStream *stream)
{
    ((producer *)stream->private_data)->on_loan--;
    stream->release = NULL;
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    producer *self = stream->private_data;
    self->on_loan++;
    *out = (struct ArrowSchema){"+s", .n_children = (int64_t)self->width, .children = self->fields,
                                .release = return_schema, .private_data = self};
    return 0;
}

static int give_batch(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_validity[1];
    producer *self = stream->private_data;
    *out = (struct ArrowArray){0};
    if (self->given++ == self->batches)
        return self->fails_at_end ? EIO : 0;
    self->on_loan++;
    *out = (struct ArrowArray){self->rows,           0,           self->offset, 1,
                               (int64_t)self->width, no_validity, self->arrays, NULL,
                               return_array,         self};
    return 0;
}

static const char *give_reason(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the tape tore";
}

static producer produce(column *columns, size_t width, int64_t rows, int batches)
{
    producer self = {width, .rows = rows, .batches = batches};
    for (size_t i = 0; i < width; i++) {
        self.fields[i] = &columns[i].schema;
        self.arrays[i] = &columns[i].array;
    }
    return self;
}

static tercet_status offer(tercet_db *db, const char *name, producer *from)
{
    struct ArrowArrayStream stream = {give_schema, give_batch, give_reason, return_stream, from};
    from->given = 0;
    from->on_loan++;
    const tercet_status status = tercet_register(db, name, &stream, &error);
    REQUIRE(!stream.release);
    return status;
}

/* The arguments after `rows` are its buffers. */
#define COLUMN(name, format, rows, ...)                                             \
    ((column){{format, name, .flags = ARROW_FLAG_NULLABLE},                         \
              {rows, -1, 0, sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), \
               .buffers = (const void *[]){__VA_ARGS__}}})

static tercet_db *open_with(const char *setting)
{
    tercet_db *db;
    REQUIRE(tercet_open(NULL, (const char *[]){"threads=2", setting, NULL}, &db, &error) ==
            TERCET_OK);
    return db;
}

static struct ArrowArrayStream run(tercet_db *db, const char *sql)
{
    struct ArrowArrayStream result;
    if (tercet_query(db, sql, &result, &error) != TERCET_OK)
        test_stop(error.message, __FILE__, __LINE__);
    return result;
}

static struct ArrowArray next(struct ArrowArrayStream *stream)
{
    struct ArrowArray batch;
    REQUIRE(stream->get_next(stream, &batch) == 0);
    return batch;
}

/* The first column is text; its cells are joined by '|'. */
static void expect(tercet_db *db, const char *sql, const char *wanted)
{
    struct ArrowArrayStream result = run(db, sql);
    tc_buffer got = {.memory = test_context->memory};
    for (struct ArrowArray batch; (batch = next(&result)).release; batch.release(&batch)) {
        const struct ArrowArray *text = batch.children[0];
        const uint8_t *validity = text->buffers[0];
        const int32_t *offsets = text->buffers[1];
        for (int64_t i = 0; i < text->length; i++) {
            tc_buffer_add(&got, got.data ? "|" : "");
            if (validity && !(validity[i / 8] >> i % 8 & 1))
                tc_buffer_add(&got, "NULL");
            tc_buffer_append(&got, (const char *)text->buffers[2] + offsets[i],
                             (size_t)(offsets[i + 1] - offsets[i]));
        }
    }
    result.release(&result);
    REQUIRE(got.data);
    if (strcmp(got.data, wanted) != 0)
        printf("\n    %s gave %s\n", sql, got.data);
    CU_ASSERT_STRING_EQUAL(got.data, wanted);
    tc_buffer_release(&got);
}

static bool failed_with(tercet_status status, tercet_status wanted, const char *words)
{
    if (status != wanted || !strstr(error.message, words))
        printf("\n    status %d: %s\n", status, error.message);
    return status == wanted && strstr(error.message, words);
}

static void expect_column(column one, const char *wanted)
{
    tercet_db *db = open_with(NULL);
    producer from = produce(&one, 1, one.array.length, 1);
    REQUIRE(offer(db, "t", &from) == TERCET_OK);
    expect(db, "SELECT c::text FROM t", wanted);
    tercet_close(db);
    CU_ASSERT_EQUAL(from.on_loan, 0);
}

/* Whether it is refused at once or when it is read. */
static void refuse_column(column one, const char *words)
{
    tercet_db *db = open_with(NULL);
    producer from = produce(&one, 1, 2, 1);
    tercet_status status = offer(db, "t", &from);
    if (status == TERCET_OK)
        status = tercet_query(db, "SELECT * FROM t", NULL, &error);
    CU_ASSERT(failed_with(status, TERCET_ERROR_DATA, words));
    tercet_close(db);
    CU_ASSERT_EQUAL(from.on_loan, 0);
}

static column with_items(column list, column *items, void *room[2])
{
    room[0] = &items->schema;
    room[1] = &items->array;
    list.schema.n_children = list.array.n_children = 1;
    list.schema.children = (struct ArrowSchema **)&room[0];
    list.array.children = (struct ArrowArray **)&room[1];
    return list;
}

static column with_dictionary(column indexes, column *entries)
{
    indexes.schema.dictionary = &entries->schema;
    indexes.array.dictionary = &entries->array;
    return indexes;
}

static const uint8_t second_is_null[] = {0xfd};
static const char words[] = "hallthe boiler room";
static const int32_t word_offsets[] = {0, 4, 4, 19};

TEST(reads_each_layout)
{
    const int64_t longs[] = {-1500, INT64_MAX, 86400000};
    expect_column(COLUMN("c", "l", 3, second_is_null, longs), "-1500|NULL|86400000");
    expect_column(COLUMN("c", "L", 1, NULL, longs), "18446744073709550116");
    expect_column(COLUMN("c", "C", 2, NULL, (uint8_t[]){255, 1}), "255|1");
    expect_column(COLUMN("c", "b", 3, second_is_null, (uint8_t[]){3}), "true|NULL|false");
    expect_column(COLUMN("c", "e", 3, NULL, (uint16_t[]){0xc100, 0x7c00, 0}), "-2.5|Infinity|0");
    expect_column(COLUMN("c", "d:9,2,64", 3, second_is_null, longs), "-15.00|NULL|864000.00");
    expect_column(COLUMN("c", "tsm:", 3, second_is_null, longs),
                  "1969-12-31 23:59:58.5|NULL|1970-01-02 00:00:00");
    expect_column(COLUMN("c", "tdm", 1, NULL, longs + 2), "1970-01-02");
    expect_column(COLUMN("c", "tDm", 1, NULL, longs), "-00:00:01.5");
    expect_column(COLUMN("c", "tiM", 1, NULL, (int32_t[]){14}), "1 year 2 mons");
    expect_column(COLUMN("c", "tiD", 1, NULL, (int32_t[]){-2, 500}), "-2 days +00:00:00.5");
    expect_column(COLUMN("c", "n", 2, NULL), "NULL|NULL");

    column text = COLUMN("c", "u", 3, second_is_null, word_offsets, words);
    const uint32_t views[] = {2, 'h' | 'i' << 8, 0, 0, 15, 0, 0, 4};
    void *room[2];
    expect_column(text, "hall|NULL|the boiler room");
    expect_column(COLUMN("c", "vu", 2, NULL, views, words, (int64_t[]){19}), "hi|the boiler room");
    expect_column(with_dictionary(COLUMN("c", "c", 3, NULL, (int8_t[]){2, 1, 0}), &text),
                  "the boiler room|NULL|hall");
    column half_bad = COLUMN("c", "u", 2, NULL, (int32_t[]){0, 1, 2}, "a\xff");
    expect_column(with_dictionary(COLUMN("c", "s", 2, NULL, (int16_t[2]){0}), &half_bad), "a|a");
    expect_column(with_items(COLUMN("c", "+l", 2, NULL, (int32_t[]){0, 0, 3}), &text, room),
                  "{}|{hall,NULL,\"the boiler room\"}");
    expect_column(with_items(COLUMN("c", "+w:1", 2, NULL), &text, room), "{hall}|{NULL}");
}

TEST(honours_offsets_and_odd_addresses)
{
    _Alignas(8) char bytes[1 + 4 * sizeof(int64_t)];
    memcpy(bytes + 1, (int64_t[]){10, 20, 30, 40}, 4 * sizeof(int64_t));
    column columns[] = {COLUMN("a", "l", 3, NULL, bytes + 1),
                        COLUMN("b", "u", 3, second_is_null, word_offsets, words)};
    columns[0].array.offset = 1;
    producer from = produce(columns, 2, 2, 2);
    from.offset = 1;
    tercet_db *db = open_with(NULL);
    REQUIRE(offer(db, "t", &from) == TERCET_OK);
    expect(db, "SELECT a::text || coalesce(b, '?') FROM t",
           "30?|40the boiler room|30?|40the boiler room");
    tercet_close(db);
}

TEST(refuses_what_it_cannot_read)
{
    const int64_t longs[] = {1000, INT64_MAX};
    column text = COLUMN("c", "u", 3, NULL, word_offsets, words);
    void *room[2];
    refuse_column(COLUMN("c", "w:2", 2, NULL, words), "binary data of a fixed size");
    refuse_column(COLUMN("c", "d:5,-2", 2, NULL, longs), "t, column c");
    refuse_column(COLUMN("\xff", "l", 2, NULL, longs), "not UTF-8");
    refuse_column(COLUMN("c", "l", 1, NULL, longs), "does not match");
    refuse_column(COLUMN("c", "l", 2, NULL, NULL), "does not match");
    refuse_column(COLUMN("c", "u", 2, NULL, word_offsets), "does not match");
    refuse_column(COLUMN("c", "tss:", 2, NULL, longs), "range of TIMESTAMP\nt, row 2, column c");
    refuse_column(COLUMN("c", "tsn:UTC", 2, NULL, longs), "finer digits");
    refuse_column(COLUMN("c", "d:4,0,64", 2, NULL, longs), "range of DECIMAL(4,0)");
    refuse_column(COLUMN("c", "u", 2, NULL, (int32_t[]){0, 99, 2}, words), "an offset");
    refuse_column(COLUMN("c", "u", 2, NULL, (int32_t[]){0, 1, 2}, "a\xc3"), "not UTF-8");
    refuse_column(COLUMN("c", "vu", 2, NULL, (uint32_t[8]){15, 0, 1}, words, longs), "string view");
    refuse_column(with_dictionary(COLUMN("c", "c", 2, NULL, (int8_t[]){0, 3}), &text), "index");
    column two = COLUMN("c", "l", 2, NULL, longs);
    refuse_column(with_dictionary(COLUMN("c", "c", 2, NULL, (int8_t[]){0, -1}), &two), "row 2");
    refuse_column(with_items(COLUMN("c", "+l", 2, NULL, (int32_t[]){0, 1, 4}), &text, room),
                  "an offset");
    refuse_column(with_items(COLUMN("c", "+w:2", 2, NULL), &text, room), "does not match");
    refuse_column(COLUMN("c", NULL, 2, NULL, longs), "malformed");
    refuse_column(with_dictionary(COLUMN("c", "g", 2, NULL, longs), &text), "not integers");
    void *inner_room[2];
    column list = with_items(COLUMN("c", "+l", 2, NULL, (int32_t[]){0, 1, 2}), &text, inner_room);
    refuse_column(with_items(COLUMN("c", "+l", 2, NULL, (int32_t[]){0, 1, 2}), &list, room),
                  "a list of lists");
}

TEST(refuses_a_stream_without_columns_or_a_released_one)
{
    tercet_db *db = open_with(NULL);
    producer none = produce(NULL, 0, 0, 0);
    CU_ASSERT(offer(db, "t", &none) != TERCET_OK && strstr(error.message, "columns, not 0"));
    CU_ASSERT_EQUAL(none.on_loan, 0);
    struct ArrowArrayStream released = {0};
    CU_ASSERT(
        failed_with(tercet_register(db, "t", &released, &error), TERCET_ERROR_USAGE, "released"));
    tercet_close(db);
}

TEST(gives_arrays_back_when_their_name_ends)
{
    column one = COLUMN("c", "l", 2, NULL, (int64_t[]){1, 2});
    producer first = produce(&one, 1, 2, 3), second = produce(&one, 1, 2, 1);
    tercet_db *db = open_with(NULL);
    REQUIRE(offer(db, "t", &first) == TERCET_OK && first.on_loan == 3);
    CU_ASSERT(failed_with(tercet_query(db, "INSERT INTO t VALUES (1)", NULL, &error),
                          TERCET_ERROR_QUERY, "registered rows"));

    second.fails_at_end = true;
    CU_ASSERT(failed_with(offer(db, "t", &second), TERCET_ERROR_IO, "the tape tore"));
    CU_ASSERT(second.on_loan == 0 && first.on_loan == 3);
    expect(db, "SELECT sum(c)::text FROM t", "9");

    second.fails_at_end = false;
    CU_ASSERT(offer(db, "T", &second) == TERCET_OK && first.on_loan == 0);
    expect(db, "SHOW TABLES", "T");
    expect(db, "CREATE TABLE kept AS SELECT * FROM t; DROP TABLE t; SHOW TABLES", "kept");
    CU_ASSERT_EQUAL(second.on_loan, 0);

    REQUIRE(offer(db, "kept", &first) == TERCET_OK);
    expect(db, "SELECT count(*)::text FROM kept", "6");
    for (int twice = 0; twice < 2; twice++)
        CU_ASSERT(tercet_register(db, "kept", NULL, &error) == TERCET_OK && first.on_loan == 0);
    expect(db, "SELECT count(*)::text FROM kept", "2");
    CU_ASSERT(failed_with(offer(db, NULL, &first), TERCET_ERROR_USAGE, "`name`"));
    CU_ASSERT_EQUAL(first.on_loan, 0);
    tercet_close(db);
}

TEST(each_part_of_a_result_outlives_the_rest)
{
    tercet_db *db = open_with(NULL);
    struct ArrowArrayStream result = run(db, "SELECT 1; SELECT 2.5 AS x, ARRAY[7, 8] AS a"), again;
    tercet_close(db);
    struct ArrowSchema schema;
    REQUIRE(result.get_schema(&result, &schema) == 0 && schema.n_children == 2);
    struct ArrowArray batch = next(&result);
    CU_ASSERT(!next(&result).release && !result.get_last_error(&result));

    REQUIRE(tercet_reread(&result, &again, &error) == TERCET_OK);
    result.release(&result);
    struct ArrowArray same = next(&again);
    CU_ASSERT_PTR_EQUAL(same.children[0]->buffers[1], batch.children[0]->buffers[1]);
    same.release(&same);
    again.release(&again);
    CU_ASSERT(failed_with(tercet_reread(&result, &again, &error), TERCET_ERROR_USAGE, "released"));

    struct ArrowArray x = *batch.children[0], items = *batch.children[1]->children[0];
    struct ArrowSchema field = *schema.children[1];
    batch.children[0]->release = batch.children[1]->children[0]->release = NULL;
    schema.children[1]->release = NULL;
    batch.release(&batch);
    schema.release(&schema);
    CU_ASSERT(!batch.release && !schema.release);
    CU_ASSERT(*(const double *)x.buffers[1] == 2.5);
    x.release(&x);
    CU_ASSERT(items.length == 2 && ((const int32_t *)items.buffers[1])[1] == 8);
    items.release(&items);
    CU_ASSERT(!strcmp(field.name, "a") && !strcmp(field.children[0]->format, "i"));
    field.release(&field);
}

TEST(streams_a_result_larger_than_the_memory_limit)
{
    enum {
        ROWS = 20000,
        BATCHES = 60
    };
    static int64_t numbers[ROWS];
    for (int i = 0; i < ROWS; i++)
        numbers[i] = i;
    column one = COLUMN("c", "l", ROWS, NULL, numbers);
    producer from = produce(&one, 1, ROWS, BATCHES);
    tercet_db *db = open_with("memory-limit=8MiB");
    REQUIRE(offer(db, "t", &from) == TERCET_OK);
    struct ArrowArrayStream result = run(db, "SELECT c FROM t");
    CU_ASSERT(tc_session_counters(db->session)->bytes_spilled > 0);
    tercet_close(db);

    /* Each batch is looked at only once the next has been read. */
    int64_t seen = 0, wrong = 0;
    for (struct ArrowArray batch = next(&result), later; batch.release; batch = later) {
        later = next(&result);
        for (int64_t i = 0; i < batch.length; i++)
            wrong += ((const int64_t *)batch.children[0]->buffers[1])[i] != seen++ % ROWS;
        batch.release(&batch);
    }
    result.release(&result);
    CU_ASSERT(seen == ROWS * BATCHES && wrong == 0);
}

TEST(a_failure_gives_no_rows_and_does_not_look_like_the_end)
{
    tercet_db *db = open_with(NULL);
    struct ArrowArrayStream result;
    CU_ASSERT(failed_with(tercet_query(db, "SELECT 1; SELECT nope", &result, &error),
                          TERCET_ERROR_QUERY, "nope"));
    CU_ASSERT(!result.release);
    CU_ASSERT(tercet_query(db, "SELECT 1 / 0", &result, NULL) == TERCET_ERROR_DATA);
    CU_ASSERT(failed_with(tercet_query(db, NULL, NULL, &error), TERCET_ERROR_USAGE, "`sql`"));

    result = run(db, "SELECT '100000000000000000000000000000000000000'::largeint AS big");
    struct ArrowArray batch;
    for (int twice = 0; twice < 2; twice++)
        CU_ASSERT(result.get_next(&result, &batch) == EINVAL && !batch.release);
    CU_ASSERT(strstr(result.get_last_error(&result), "column big") != NULL);
    result.release(&result);

    struct ArrowSchema schema;
    result = run(db, "SET TIME ZONE 'UTC'");
    REQUIRE(result.get_schema(&result, &schema) == 0);
    CU_ASSERT(schema.n_children == 0 && !next(&result).release);
    schema.release(&schema);
    result.release(&result);
    tercet_close(db);
}

TEST(takes_parameters)
{
    tercet_db *db = open_with("intervals=duration");
    struct ArrowArrayStream result;
    tercet_parameter given[] = {{"INTERVAL", "1 day"}, {NULL, "2"}};
    REQUIRE(tercet_query_parameters(db, "SELECT $1 * $2::int", given, 2, &result, &error) ==
            TERCET_OK);
    struct ArrowArray batch = next(&result);
    CU_ASSERT(*(const int64_t *)batch.children[0]->buffers[1] == INT64_C(172800000000));
    batch.release(&batch);
    result.release(&result);

    given[1].text = "\xff";
    CU_ASSERT(tercet_query_parameters(db, "SELECT $2", given, 2, NULL, &error) ==
              TERCET_ERROR_USAGE);
    CU_ASSERT(strstr(error.message, "parameter $2") != NULL);
    given[0].type = "INTERVL";
    CU_ASSERT(tercet_query_parameters(db, "SELECT $1", given, 1, NULL, &error) != TERCET_OK);
    CU_ASSERT(tercet_query_parameters(db, "SELECT $1", NULL, 1, NULL, &error) ==
              TERCET_ERROR_USAGE);
    tercet_close(db);
}

TEST(checks_its_settings)
{
    static const char *const bad[] = {"threads=0",          "threads=2x",     "threads",
                                      "colour=red",         "memory-limit=0", "memory-limit=lot",
                                      "spill-dir=/dev/null"};
    tercet_db *db;
    for (size_t i = 0; i < TC_COUNT(bad); i++)
        CU_ASSERT(tercet_open(NULL, (const char *[]){bad[i], NULL}, &db, &error) ==
                      TERCET_ERROR_USAGE &&
                  !db);
    CU_ASSERT(tercet_open("/dev/null/db", NULL, &db, &error) != TERCET_OK && !db);
    tercet_close(NULL);
}

typedef struct {
    tercet_db *db;
    atomic_bool is_over;
} interruption;

static void *interrupt_until_over(void *argument)
{
    interruption *self = argument;
    while (!self->is_over) {
        tercet_interrupt(self->db);
        sched_yield();
    }
    return NULL;
}

TEST(another_thread_interrupts_a_query)
{
    interruption shared = {open_with(NULL), false};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, interrupt_until_over, &shared) == 0);
    CU_ASSERT(tercet_query(shared.db, "SELECT sum(i) FROM generate_series(1, 100000000000) AS g(i)",
                           NULL, &error) == TERCET_ERROR_INTERRUPTED);
    shared.is_over = true;
    pthread_join(thread, NULL);
    expect(shared.db, "SELECT 'again'", "again");
    tercet_close(shared.db);
}

TEST(ignores_and_keeps_the_rounding_of_the_host)
{
    tercet_db *db = open_with(NULL);
    fesetround(FE_DOWNWARD);
    expect(db, "SELECT (1::double / 10)::text", "0.1");
    CU_ASSERT_EQUAL(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    tercet_close(db);
}

/* False if a call fails, which must be for lack of memory. */
static bool go_round(tercet_db *db, producer *from)
{
    struct ArrowArrayStream result, again;
    tercet_status status = offer(db, "t", from);
    if (status == TERCET_OK)
        status = tercet_query(db, "SELECT *, n > 0, n::decimal(9,1), NULL, '10.0.0.1'::ipv4 FROM t",
                              &result, &error);
    if (status == TERCET_OK) {
        status = tercet_reread(&result, &again, &error);
        result.release(&result);
    }
    REQUIRE(status == TERCET_OK || status == TERCET_ERROR_MEMORY);
    if (status != TERCET_OK)
        return false;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    int code = again.get_schema(&again, &schema);
    if (code == 0)
        schema.release(&schema);
    while (code == 0 && (code = again.get_next(&again, &batch)) == 0 && batch.release)
        batch.release(&batch);
    REQUIRE(code == 0 || (code == ENOMEM && again.get_last_error(&again)));
    again.release(&again);
    return code == 0;
}

/* Closing asserts that both budgets are empty. */
TEST(fails_each_allocation_in_turn)
{
    enum {
        ROWS = 3000
    };
    static int32_t counting[ROWS + 1];
    static int8_t zeros[ROWS];
    for (int i = 0; i <= ROWS; i++)
        counting[i] = i;
    void *room[2];
    column text = COLUMN("item", "u", 3, NULL, word_offsets, words);
    column entries = with_dictionary(COLUMN("s", "c", ROWS, NULL, zeros), &text);
    column columns[] = {COLUMN("n", "i", ROWS, NULL, counting), entries,
                        with_items(COLUMN("a", "+l", ROWS, NULL, counting), &entries, room)};
    producer from = produce(columns, TC_COUNT(columns), ROWS, 1);

    for (int budget = 0; budget < 2; budget++) {
        int64_t allowed = 0;
        for (bool has_failed = true; has_failed; allowed++) {
            tercet_db *db = open_with("threads=1");
            tc_memory *memory = budget ? db->budgets->handed_out : db->budgets->memory;
            tc_memory_fail_after(memory, allowed);
            const bool is_whole = go_round(db, &from);
            has_failed = !tc_memory_fail_after(memory, -1);
            REQUIRE(is_whole != has_failed);
            tercet_close(db);
            REQUIRE(from.on_loan == 0);
        }
        CU_ASSERT(allowed > 10);
    }
}

static void compare_with_sql(tercet_db *db, const int64_t *times, const double *values,
                             size_t count, bool is_lttb, size_t target)
{
    const size_t room = TC_MIN(is_lttb ? target : 4 * target, count);
    size_t *picks = malloc(room * sizeof *picks), pick_count, seen = 0;
    REQUIRE(picks);
    REQUIRE((is_lttb ? tercet_lttb : tercet_m4)(times, values, count, target, picks, &pick_count,
                                                &error) == TERCET_OK);
    char sql[200];
    snprintf(sql, sizeof sql, "SELECT time FROM %s => %zu, DATA => t, TIMECOL => 'time', %s)",
             is_lttb ? "LTTB(N" : "M4(WIDTH", target, "LAYOUT => 'rows'");
    struct ArrowArrayStream result = run(db, sql);
    for (struct ArrowArray batch; (batch = next(&result)).release; batch.release(&batch))
        for (int64_t i = 0; i < batch.length; i++, seen++)
            REQUIRE(seen < pick_count &&
                    times[picks[seen]] == ((const int64_t *)batch.children[0]->buffers[1])[i]);
    CU_ASSERT_EQUAL(seen, pick_count);
    result.release(&result);
    free(picks);
}

TEST(a_fault_in_an_array_hides_no_peak)
{
    const int64_t times[] = {0, 1, 2, 3, 4};
    const double values[] = {1, NAN, 9, -5, 2};
    size_t picks[4], count;
    REQUIRE(tercet_m4(times, values, 5, 1, picks, &count, NULL) == TERCET_OK && count == 4);
    CU_ASSERT(picks[0] == 0 && picks[1] == 2 && picks[2] == 3 && picks[3] == 4);
}

/* The arrays have no room to spare, so a sanitizer sees any read past their ends. */
TEST(arrays_give_the_points_that_sql_does)
{
    static const size_t counts[] = {1, 2, 5, 517, 6001}, targets[] = {3, 10, 2500};
    uint64_t seed = 8;
    tercet_db *db = open_with(NULL);
    for (size_t c = 0; c < TC_COUNT(counts); c++) {
        const size_t count = counts[c];
        int64_t *times = malloc(count * sizeof *times);
        double *values = malloc(count * sizeof *values);
        REQUIRE(times && values);
        for (size_t i = 0; i < count; i++) {
            times[i] = (i ? times[i - 1] : -999) + 1 + (int64_t)test_random_below(&seed, 50);
            values[i] = i % 97 == 96 ? NAN : (double)test_random_below(&seed, 1000) / 10;
        }
        column columns[] = {COLUMN("time", "l", (int64_t)count, NULL, times),
                            COLUMN("v", "g", (int64_t)count, NULL, values)};
        producer from = produce(columns, 2, (int64_t)count, 1);
        REQUIRE(offer(db, "t", &from) == TERCET_OK);
        for (size_t i = 0; i < 2 * TC_COUNT(targets); i++)
            compare_with_sql(db, times, values, count, i % 2, targets[i / 2]);
        REQUIRE(tercet_register(db, "t", NULL, &error) == TERCET_OK);
        free(times);
        free(values);
    }
    tercet_close(db);
}

TEST(arrays_are_checked)
{
    const int64_t times[] = {INT64_MIN, 0, INT64_MAX, 5};
    const double values[] = {1, 2, 3, 4};
    size_t picks[4], count = 9;
    CU_ASSERT(tercet_lttb(NULL, NULL, 0, 3, NULL, &count, &error) == TERCET_OK && count == 0);
    CU_ASSERT(tercet_m4(times, values, 3, INT64_MAX, picks, &count, NULL) == TERCET_OK &&
              count == 3);
    CU_ASSERT(failed_with(tercet_lttb(times, values, 4, 3, picks, &count, &error),
                          TERCET_ERROR_DATA, "index 3"));
    CU_ASSERT_EQUAL(count, 0);
    CU_ASSERT(failed_with(tercet_lttb(times, values, 3, 2, picks, &count, &error),
                          TERCET_ERROR_USAGE, "at least 3"));
    CU_ASSERT(failed_with(tercet_m4(times, values, 3, SIZE_MAX, picks, &count, &error),
                          TERCET_ERROR_USAGE, "width"));
    CU_ASSERT(failed_with(tercet_m4(times, NULL, 3, 1, picks, &count, &error), TERCET_ERROR_USAGE,
                          "`values`"));
}
