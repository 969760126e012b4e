#include "coordinator/cli/autodetect/row_sample.h"

#include <ctype.h>

#include "coordinator/cli/console.h"
#include "data/batch/key_table.h"
#include "data/batch/schema_copy.h"
#include "data/rows.h"
#include "formats/convert/lenient_number.h"
#include "formats/convert/lenient_time.h"

#define LONGEST_UNIT 8
#define FEWEST_DATE_DIGITS 4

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
    sample->units = tc_arena_alloc(&sample->arena, width, sizeof *sample->units, err);
    if (!schema || !columns || !sample->units)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < width; i++) {
        const char *unit = table->methods->unit_of ? table->methods->unit_of(table, i) : NULL;
        if (unit && !(sample->units[i] = tc_arena_string(&sample->arena, unit, strlen(unit), err)))
            return TC_ERR_MEMORY;
        columns[i] = i;
    }
    sample->table_bytes = table->bytes;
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

static bool has_digits(tc_cell cell)
{
    size_t digits = 0;
    for (size_t i = 0; i < cell.length; i++)
        digits += isdigit((unsigned char)cell.text[i]) != 0;
    return digits >= FEWEST_DATE_DIGITS;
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

bool tc_row_sample_holds_digits(const tc_row_sample *sample, uint32_t column)
{
    return is_mostly(sample, column, has_digits);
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
                           "the cells, name it, as in --separator ':' or --separator blanks");
    for (uint32_t i = 0; i < schema->count && sample->rows.batch.rows == 1; i++)
        if (is_mostly(sample, i, is_list))
            tc_error_hint(err,
                          "the file is one row, and \"%s\" holds a list; JSON must have an object "
                          "for each row, on lines of their own or in one array at the top",
                          schema->fields[i].name);
}

bool tc_column_list_has(tc_column_list list, uint32_t column)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == column)
            return true;
    return false;
}

static tc_status number_keys(const tc_row_sample *sample, tc_column_list columns, tc_arena *scratch,
                             tc_key_table **table, tc_error *err)
{
    tc_schema schema;
    TC_TRY(tc_schema_pick(&sample->schema, columns.items, columns.count, scratch, &schema, err));
    const tc_batch keys = {sample->rows.batch.rows, columns.count,
                           tc_arena_alloc(scratch, columns.count, sizeof(tc_vector), err)};
    uint32_t *ids = tc_arena_alloc(scratch, keys.rows, sizeof *ids, err);
    if (!keys.columns || !ids)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < columns.count; i++)
        keys.columns[i] = sample->rows.batch.columns[columns.items[i]];
    TC_TRY(tc_key_table_create(scratch->memory, &schema, table, err));
    return tc_key_table_add(*table, &keys, ids, err);
}

tc_status tc_row_sample_count_distinct(const tc_row_sample *sample, tc_column_list columns,
                                       size_t *out, tc_error *err)
{
    tc_arena scratch = {.memory = sample->arena.memory};
    tc_key_table *table = NULL;
    const tc_status status = number_keys(sample, columns, &scratch, &table, err);
    *out = status == TC_OK ? tc_key_table_keys(table)->rows : 0;
    tc_key_table_destroy(table);
    tc_arena_release(&scratch);
    return status;
}
