#include "coordinator/cli/autodetect/row_sample.h"

#include <ctype.h>
#include <math.h>

#include "coordinator/cli/console.h"
#include "data/batch/key_table.h"
#include "data/batch/schema_copy.h"
#include "data/rows.h"
#include "formats/convert/lenient_number.h"
#include "formats/convert/lenient_time.h"

#define LONGEST_UNIT 8

static tc_status keep_batch(void *self, const tc_batch *batch, tc_error *err)
{
    tc_builder *rows = self;
    const size_t count = TC_MIN(batch->rows, TC_BATCH_ROWS - rows->batch.rows);
    return tc_builder_append(rows, batch, 0, count, err);
}

typedef struct {
    tc_context *context;
    const tc_table *table;
    tc_scan_request request;
} probe;

static tc_status open_probe(void *self, tc_source **out, tc_error *err)
{
    const probe *job = self;
    return job->table->methods->scan(job->table, job->context, &job->request, out, err);
}

static tc_status read_sample(void *self, tc_context *context, const tc_table *table, tc_error *err)
{
    tc_row_sample *sample = self;
    tc_row_sample_release(sample);
    *sample = (tc_row_sample){.arena.memory = context->memory};
    const size_t width = table->schema.count;
    const tc_schema *schema = tc_schema_copy(&table->schema, &sample->arena, err);
    uint32_t *columns = tc_arena_alloc(&sample->arena, width, sizeof *columns, err);
    if (!schema || !columns)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < width; i++)
        columns[i] = i;
    sample->schema = *schema;
    TC_TRY(tc_builder_init(&sample->rows, context->memory, &sample->schema, err));
    probe job = {context, table, {columns, width, &sample->schema, {0, 1}, .is_probe = true}};
    const tc_rows rows = {&sample->schema, open_probe, &job};
    return tc_rows_visit(context, &rows, keep_batch, &sample->rows, err);
}

tc_status tc_row_sample_take(tc_row_sample *sample, tc_session *session, const char *name,
                             tc_probe_types types, bool keeps_open, tc_error *err)
{
    const tc_table_probe request = {name, types, keeps_open, read_sample, sample};
    tc_console_start_progress(tc_session_counters(session));
    const tc_status status = tc_session_probe(session, &request, err);
    tc_console_stop_progress();
    return status;
}

void tc_row_sample_release(tc_row_sample *sample)
{
    tc_builder_release(&sample->rows);
    tc_arena_release(&sample->arena);
}

void tc_row_sample_list_columns(const tc_row_sample *sample, tc_error *err)
{
    tc_error_place(err, "the columns are");
    for (size_t i = 0; i < sample->schema.count; i++) {
        const tc_field *field = &sample->schema.fields[i];
        tc_error_place(err, "%s%s \"%s\" (%s)", err->place, i ? "," : "", field->name,
                       tc_type_name(field->type));
    }
}

static bool is_mostly(const tc_row_sample *sample, uint32_t column, bool (*fits)(tc_cell))
{
    const tc_vector *values = &sample->rows.batch.columns[column];
    size_t count = 0, fitting = 0;
    for (size_t row = 0; values->type.id == TC_TYPE_STRING && row < sample->rows.batch.rows;
         row++) {
        const tc_string *text = tc_vector_at(values, row);
        if (tc_vector_is_null(values, row) || tc_string_length(text) == 0)
            continue;
        count++;
        fitting += fits((tc_cell){tc_string_bytes(text), tc_string_length(text), false});
    }
    return 2 * fitting > count;
}

static bool is_clock(tc_cell cell)
{
    tc_lenient_time time;
    return tc_lenient_clock_parse(cell, &time);
}

/* Letters in front make a name, such as A12. */
static bool is_amount(tc_cell cell)
{
    size_t first = 0, end = cell.length;
    while (first < end && !isalnum((unsigned char)cell.text[first]))
        first++;
    while (end > first && !isdigit((unsigned char)cell.text[end - 1]))
        end--;
    const size_t unit = cell.length - (end - first);
    return end > first && unit > 0 && unit <= LONGEST_UNIT && !strchr("[{#", cell.text[0]) &&
           tc_number_kind((tc_cell){cell.text + first, end - first, false}) != TC_CELL_WORD;
}

static bool is_list(tc_cell cell)
{
    return cell.text[0] == '[' && cell.text[cell.length - 1] == ']';
}

bool tc_row_sample_holds_clocks(const tc_row_sample *sample, uint32_t column)
{
    return is_mostly(sample, column, is_clock);
}

bool tc_row_sample_holds_amounts(const tc_row_sample *sample, uint32_t column)
{
    return is_mostly(sample, column, is_amount);
}

void tc_row_sample_hint_shape(const tc_row_sample *sample, tc_error *err)
{
    const tc_schema *schema = &sample->schema;
    if (schema->count == 1 && schema->fields[0].type.id == TC_TYPE_STRING)
        tc_error_hint(err, "if a character other than comma, semicolon, tab or bar lies between "
                           "the cells, name it, as in --separator ' '");
    for (uint32_t i = 0; i < schema->count && sample->rows.batch.rows == 1; i++)
        if (is_mostly(sample, i, is_list))
            tc_error_hint(err,
                          "the file is one row, and \"%s\" holds a list; JSON must have an object "
                          "for each row, on lines of their own or in one array at the top",
                          schema->fields[i].name);
}

/* Of one column, or of two together. */
static tc_status count_distinct(const tc_row_sample *sample, const uint32_t *columns, size_t count,
                                size_t *out, tc_error *err)
{
    tc_field fields[2];
    tc_vector vectors[2];
    for (size_t i = 0; i < count; i++) {
        fields[i] = sample->schema.fields[columns[i]];
        vectors[i] = sample->rows.batch.columns[columns[i]];
    }
    const tc_schema schema = {count, fields};
    const tc_batch keys = {sample->rows.batch.rows, count, vectors};
    tc_key_table *table = NULL;
    uint32_t *ids = tc_alloc(sample->arena.memory, keys.rows, sizeof *ids, err);
    tc_status status =
        ids ? tc_key_table_create(sample->arena.memory, &schema, &table, err) : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = tc_key_table_add(table, &keys, ids, err);
    *out = status == TC_OK ? tc_key_table_keys(table)->rows : 0;
    tc_key_table_destroy(table);
    tc_free(ids);
    return status;
}

static long double span_of(const tc_vector *times, size_t first, size_t end)
{
    long double low = INFINITY, high = -INFINITY;
    for (size_t row = first; row < end; row++) {
        if (!tc_vector_is_null(times, row)) {
            low = fminl(low, tc_number_at(times, row));
            high = fmaxl(high, tc_number_at(times, row));
        }
    }
    return fmaxl(high - low, 0);
}

/* Where series follow one another, scattered rows seldom share a time. But then each value has
 * one run of rows, and the runs cover the same period. */
static bool runs_overlap(const tc_batch *rows, uint32_t time, uint32_t column, size_t values)
{
    const tc_vector *times = &rows->columns[time], *labels = &rows->columns[column];
    long double covered = 0;
    size_t runs = 0;
    for (size_t first = 0, end = 1; end <= rows->rows; end++) {
        if (end == rows->rows || tc_vector_compare(labels, first, labels, end) != 0) {
            covered += span_of(times, first, end);
            runs++;
            first = end;
        }
    }
    return runs == values && covered > 1.5L * span_of(times, 0, rows->rows);
}

static tc_status tells_apart(const tc_row_sample *sample, uint32_t time, size_t times,
                             uint32_t column, bool *out, tc_error *err)
{
    const size_t rows = sample->rows.batch.rows, repeats = rows - times;
    size_t values, pairs;
    TC_TRY(count_distinct(sample, &column, 1, &values, err));
    TC_TRY(count_distinct(sample, (uint32_t[]){time, column}, 2, &pairs, err));
    /* Readings differ at one time too, but there are far more of them than of series. */
    const bool is_text = sample->schema.fields[column].type.id == TC_TYPE_STRING;
    const bool is_label = values <= (is_text ? rows / 2 : rows / times + 1);
    const bool explains_repeats = repeats >= (rows + 9) / 10 && rows - pairs <= repeats / 10;
    *out =
        (is_label && explains_repeats) || runs_overlap(&sample->rows.batch, time, column, values);
    return TC_OK;
}

tc_status tc_row_sample_find_series(const tc_row_sample *sample, uint32_t time, const char **out,
                                    tc_error *err)
{
    static const tc_family preferred[] = {TC_FAMILY_STRING, TC_FAMILY_INTEGER};
    *out = NULL;
    if (sample->rows.batch.rows == 0)
        return TC_OK;
    size_t times;
    TC_TRY(count_distinct(sample, &time, 1, &times, err));
    for (size_t round = 0; round < TC_COUNT(preferred); round++) {
        for (uint32_t i = 0; i < sample->schema.count && !*out; i++) {
            const tc_field *field = &sample->schema.fields[i];
            bool is_found = false;
            if (i != time && tc_type_of(field->type)->family == preferred[round])
                TC_TRY(tells_apart(sample, time, times, i, &is_found, err));
            *out = is_found ? field->name : NULL;
        }
    }
    return TC_OK;
}
