#include "coordinator/cli/autodetect/time_order.h"

#include <inttypes.h>
#include <math.h>

#include "coordinator/cli/console.h"
#include "data/batch/key_table.h"
#include "data/batch/schema_copy.h"

/* As far as clocks go back when summer time ends. */
#define LONGEST_CLOCK_CHANGE 3600
#define SMALL_TABLE_BYTES ((uint64_t)16 << 20)

typedef struct {
    const tc_query_builder *builder;
    bool seeks_midnights; /* else it stops at any step back */
    tc_arena arena;
    const tc_table *table;
    tc_column_list columns; /* that are scanned: the keys come last */
    tc_batch view;          /* a batch's vectors at their places in the table */
    tc_key_table *series;
    uint32_t *ids;
    long double *latest; /* for each series */
    size_t known_series, capacity;
    uint64_t rows;

    bool passes_midnight, has_step;
    tc_error step; /* only its place */
} walk;

static tc_status number_series(walk *self, const tc_batch *batch, tc_error *err)
{
    const size_t keys = self->builder->keys.count;
    const tc_batch labels = {batch->rows, keys, batch->columns + batch->width - keys};
    TC_TRY(tc_key_table_add(self->series, &labels, self->ids, err));
    const size_t count = TC_MAX(tc_key_table_keys(self->series)->rows, 1);
    TC_TRY(tc_grow(self->arena.memory, &self->latest, &self->capacity, count, sizeof *self->latest,
                   err));
    while (self->known_series < count)
        self->latest[self->known_series++] = NAN;
    return TC_OK;
}

static tc_status follow_batch(walk *self, tc_cursor *cursor, const tc_batch *batch, tc_error *err)
{
    const tc_time_column *time = &self->builder->time;
    const bool lets_clock_change =
        self->seeks_midnights && !tc_time_notation_lacks_hours(time->notation);
    TC_TRY(number_series(self, batch, err));
    for (size_t i = 0; i < self->columns.count; i++)
        self->view.columns[self->columns.items[i]] = batch->columns[i];
    for (size_t row = 0; row < batch->rows && !self->has_step; row++) {
        const long double position = tc_time_column_position(time, &self->view, row);
        if (isnan(position))
            continue;
        const long double step = (position - self->latest[self->ids[row]]) * (time->falls ? -1 : 1);
        self->latest[self->ids[row]] = position;
        if (tc_time_column_is_clock(time) && tc_step_passes_midnight(step)) {
            self->passes_midnight = true;
        } else if (step < (lets_clock_change ? -LONGEST_CLOCK_CHANGE : 0)) {
            self->has_step = true;
            tc_error_place(&self->step, "%s, row %" PRIu64, self->table->name,
                           self->rows + row + 1);
            if (self->table->methods->place_row)
                self->table->methods->place_row(cursor, row, &self->step);
        }
    }
    self->rows += batch->rows;
    return TC_OK;
}

static tc_status follow_source(walk *self, const tc_context *context, tc_source *source,
                               tc_error *err)
{
    tc_cursor *cursor;
    TC_TRY(source->open_cursor(source, &cursor, err));
    tc_status status = TC_OK;
    while (status == TC_OK && !self->has_step) {
        const tc_batch *batch = NULL;
        status = tc_context_check(context, err);
        if (status == TC_OK)
            status = cursor->next(cursor, &batch, err);
        if (status != TC_OK || !batch)
            break;
        status = follow_batch(self, cursor, batch, err);
    }
    tc_cursor_destroy(cursor);
    return status;
}

static tc_status scan(walk *self, tc_context *context, tc_error *err)
{
    const tc_column_list keys = self->builder->keys;
    const tc_schema *all = &self->table->schema;
    tc_schema schema, key_schema;
    TC_TRY(tc_time_column_list_sources(&self->builder->time, keys, 0, &self->arena, &self->columns,
                                       err));
    TC_TRY(
        tc_schema_pick(all, self->columns.items, self->columns.count, &self->arena, &schema, err));
    TC_TRY(tc_schema_pick(all, keys.items, keys.count, &self->arena, &key_schema, err));
    TC_TRY(tc_key_table_create(context->memory, &key_schema, &self->series, err));
    self->view.columns = tc_arena_alloc(&self->arena, all->count, sizeof(tc_vector), err);
    self->ids = tc_arena_alloc(&self->arena, TC_BATCH_ROWS, sizeof *self->ids, err);
    if (!self->view.columns || !self->ids)
        return TC_ERR_MEMORY;
    const tc_scan_request request = {self->columns.items, self->columns.count, &schema,
                                     .split = {0, 1}};
    tc_source *source;
    TC_TRY(self->table->methods->scan(self->table, context, &request, &source, err));
    const tc_status status = follow_source(self, context, source, err);
    tc_source_destroy(source);
    return status;
}

static tc_status visit(void *argument, tc_context *context, const tc_table *table, tc_error *err)
{
    walk *self = argument;
    tc_context apart = tc_context_apart(context);
    self->table = table;
    self->arena.memory = context->memory;
    const tc_status status = scan(self, &apart, err);
    tc_key_table_destroy(self->series);
    tc_free(self->latest);
    tc_arena_release(&self->arena);
    return status;
}

static tc_status follow(walk *self, tc_session *session, tc_probe_types types, tc_error *err)
{
    const tc_table_probe probe = {self->builder->input, types, true, visit, self};
    return tc_session_probe(session, &probe, err);
}

tc_status tc_time_order_find_midnights(tc_query_builder *builder, tc_session *session,
                                       tc_probe_types types, tc_error *err)
{
    walk self = {.builder = builder, .seeks_midnights = true};
    builder->passes_midnight = false;
    if (!tc_time_column_is_clock(&builder->time))
        return TC_OK;
    /* The query meets the same fault and reports it, or else gets past it and must be right. */
    builder->passes_midnight = follow(&self, session, types, err) != TC_OK || self.passes_midnight;
    if (!self.has_step)
        return TC_OK;
    const bool lacks_hours = tc_time_notation_lacks_hours(builder->time.notation);
    tc_error_set(err, TC_ERR_DATA,
                 "the time%s in \"%s\" steps %s, and nothing shows whether a new %s begins",
                 lacks_hours ? "" : " of day", builder->time.name,
                 builder->time.falls ? "forward" : "back", lacks_hours ? "hour" : "day");
    tc_error_place(err, "%s", self.step.place);
    tc_error_hint(err,
                  "%s; or, if another series begins there, name "
                  "the column that tells them apart with --by",
                  lacks_hours ? "save the file with the column formatted as yyyy-mm-dd hh:mm:ss.000"
                              : "give the file a column of dates");
    return TC_ERR_DATA;
}

void tc_time_order_announce_step(const tc_query_builder *builder, tc_session *session,
                                 tc_probe_types types)
{
    walk self = {.builder = builder};
    tc_error ignored;
    if (follow(&self, session, types, &ignored) == TC_OK && self.has_step)
        tc_console_say("%s: time steps %s; the rows are put in order of time", self.step.place,
                       builder->time.falls ? "forward here, where it mostly runs back"
                                           : "back here");
}

bool tc_time_order_is_worth_a_scan(const tc_query_builder *builder, const tc_row_sample *sample)
{
    return sample->table_bytes <= SMALL_TABLE_BYTES ||
           (builder->time.turns && builder->keys.count == 0);
}
