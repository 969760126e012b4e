/* Writes a group table's groups as rows: their keys, then their states or their results. */
#include "functions/aggregate/groups/group_table_state.h"

typedef struct {
    const tc_group_table *table;
    const uint32_t *groups;
    size_t count;
    tc_builder *out;
    tc_buffer form;
    tc_pool scratch;
    size_t piece; /* a number, WHOLE or ALL_BUT_ROWS */
} writer;

#define WHOLE SIZE_MAX
#define ALL_BUT_ROWS (SIZE_MAX - 1)

static const void *state_of(const writer *self, size_t call, size_t row)
{
    const tc_group_table *table = self->table;
    return table->states + self->groups[row] * table->stride + table->places[call].offset;
}

static void save_state(writer *self, size_t number, size_t row)
{
    const tc_state_place *own = &self->table->places[number];
    const void *state = state_of(self, number, row);
    if (own->kind->tag != TC_STATE_ROWS) {
        own->kind->save(&self->table->aggregation->calls[number],
                        self->piece >= ALL_BUT_ROWS || self->piece == 0 ? state
                                                                        : self->table->empty_state,
                        &self->form);
    } else if (self->piece == WHOLE) {
        own->kind->save(&self->table->aggregation->calls[number], state, &self->form);
    } else {
        const tc_row_block block = tc_row_state_piece(state, self->piece);
        if (block.length > 0)
            tc_buffer_append(&self->form, block.bytes, block.length);
    }
}

static tc_status write_states(writer *self, size_t number, tc_error *err)
{
    const tc_state_kind *kind = self->table->places[number].kind;
    const tc_vector *column = &self->out->batch.columns[self->table->row_keys.width + number];
    tc_string *forms = tc_vector_at(column, self->out->batch.rows);
    for (size_t row = 0; row < self->count; row++) {
        tc_buffer_clear(&self->form);
        tc_state_put_number(&self->form, kind->tag);
        save_state(self, number, row);
        TC_TRY(tc_type_keep(TC_STATE_TYPE, &self->form, &self->out->strings, &forms[row], err));
    }
    return TC_OK;
}

static tc_status write_results(writer *self, size_t number, tc_error *err)
{
    const tc_aggregate_call *call = &self->table->aggregation->calls[number];
    for (size_t row = 0; row < self->count; row++) {
        tc_value value = {call->result, true, .as.bytes = {0}};
        TC_TRY((call->is_distinct ? tc_set_state_finish : call->function->finish)(
            call, state_of(self, number, row), &self->scratch, &value, err));
        const tc_vector result = tc_value_vector(&value);
        TC_TRY(tc_builder_put(self->out, self->table->row_keys.width + number,
                              self->out->batch.rows + row, &result, NULL, 1, err));
        tc_pool_clear(&self->scratch);
    }
    return TC_OK;
}

static tc_status write_groups(const tc_group_table *table, const uint32_t *groups, size_t count,
                              bool as_states, size_t piece, tc_builder *out, tc_error *err)
{
    const tc_batch *keys = tc_group_table_keys(table);
    TC_TRY(tc_builder_reserve(out, out->batch.rows + count, err));
    for (size_t i = 0; i < keys->width; i++)
        TC_TRY(tc_builder_put(out, i, out->batch.rows, &keys->columns[i], groups, count, err));

    tc_group_table_prefetch(table, groups, count);
    tc_memory *memory = table->arena.memory;
    writer self = {table, groups, count, out, {.memory = memory}, {.arena.memory = memory}, piece};
    tc_status status = TC_OK;
    for (size_t i = 0; i < table->aggregation->call_count && status == TC_OK; i++)
        status = as_states ? write_states(&self, i, err) : write_results(&self, i, err);
    tc_buffer_release(&self.form);
    tc_arena_release(&self.scratch.arena);
    if (status == TC_OK)
        out->batch.rows += count;
    return status;
}

tc_status tc_group_table_write(const tc_group_table *table, const uint32_t *groups, size_t count,
                               bool as_states, tc_builder *out, tc_error *err)
{
    return write_groups(table, groups, count, as_states, WHOLE, out, err);
}

tc_status tc_group_table_write_piece(const tc_group_table *table, uint32_t group, size_t piece,
                                     tc_builder *out, tc_error *err)
{
    return write_groups(table, &group, 1, true, piece, out, err);
}

tc_status tc_group_table_write_without_rows(const tc_group_table *table, const uint32_t *groups,
                                            size_t count, tc_builder *out, tc_error *err)
{
    return write_groups(table, groups, count, true, ALL_BUT_ROWS, out, err);
}
