/* Partial M4: lets through only the rows that M4 over time windows may pick, so few are shuffled
 * and gathered. Each cursor collects rows in its own panes, and hands out the survivors when
 * those are full or the input ends. */
#include "exec/table_functions/m4_panes.h"
#include "exec/table_functions/sampling.h"

/* Panes start small enough for the cache, and get more room only while they discard few rows. */
#define FIRST_ALLOWANCE ((size_t)1 << 20)
#define MAX_ALLOWANCE ((size_t)32 << 20)
#define GOOD_REDUCTION 16
#define LEAST_REDUCTION 2
#define REST_GROWTH 8

typedef struct {
    tc_source source;
    tc_source *input;
    tc_context *context;
    const tc_plan *node;
    size_t max_allowance; /* of one cursor, in bytes */
    size_t step;          /* rows that are added or handed out at once */
} partial_source;

typedef struct {
    tc_cursor cursor;
    const partial_source *source;
    tc_cursor *input;
    tc_m4_panes *panes;
    size_t allowance;
    const tc_batch *unread; /* the input's batch, while rows from `read` on are left */
    size_t read;
    bool has_ended, is_emptying;
    size_t handed_out;
    uint64_t added;           /* rows, since the panes were empty */
    uint64_t rest, rest_left; /* rows that pass unsifted after sifting did not pay */
    tc_batch view;
    tc_vector columns[];
} partial_cursor;

static tc_status pull(partial_cursor *self, tc_error *err)
{
    self->read = 0;
    TC_TRY(tc_context_check(self->source->context, err));
    const tc_status status = self->input->next(self->input, &self->unread, err);
    self->has_ended = status == TC_OK && !self->unread;
    if (!self->has_ended)
        self->cursor.position = self->input->position;
    return status;
}

static void view_unread(partial_cursor *self, size_t most)
{
    tc_batch_slice(self->unread, self->read, TC_MIN(self->unread->rows - self->read, most),
                   &self->view);
    self->read += self->view.rows;
    if (self->read == self->unread->rows)
        self->unread = NULL;
}

/* Makes room in full panes: by dropping beaten rows, by taking more memory, or by emptying them. */
static tc_status make_room(partial_cursor *self, tc_error *err)
{
    TC_TRY(tc_m4_panes_compact(self->panes, err));
    if (tc_m4_panes_bytes(self->panes) <= self->allowance / 2)
        return TC_OK;
    const uint64_t survivors = tc_m4_panes_rows(self->panes)->rows;
    if (self->added < GOOD_REDUCTION * survivors && self->allowance < self->source->max_allowance) {
        self->allowance = TC_MIN(4 * self->allowance, self->source->max_allowance);
        return TC_OK;
    }
    const bool has_paid = self->added >= LEAST_REDUCTION * survivors;
    self->rest = self->rest_left = has_paid ? 0 : REST_GROWTH * TC_MAX(self->rest, self->added);
    self->is_emptying = true;
    return TC_OK;
}

static tc_status accumulate(partial_cursor *self, tc_error *err)
{
    view_unread(self, self->source->step);
    self->added += self->view.rows;
    TC_TRY(tc_m4_panes_add(self->panes, &self->view, err));
    return tc_m4_panes_bytes(self->panes) > self->allowance ? make_room(self, err) : TC_OK;
}

static bool view_survivors(partial_cursor *self)
{
    const tc_batch *held = tc_m4_panes_rows(self->panes);
    const size_t count = TC_MIN(held->rows - self->handed_out, self->source->step);
    if (count > 0) {
        tc_batch_slice(held, self->handed_out, count, &self->view);
        self->handed_out += count;
        return true;
    }
    tc_m4_panes_clear(self->panes);
    self->is_emptying = false;
    self->handed_out = self->added = 0;
    return false;
}

/* Survivors go out under the position that the cursor has reached. */
static tc_status next(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    partial_cursor *self = (partial_cursor *)cursor;
    *rows = &self->view;
    while (!self->is_emptying || !view_survivors(self)) {
        if (self->has_ended) {
            tc_m4_panes_destroy(self->panes);
            self->panes = NULL;
            *rows = NULL;
            break;
        }
        if (!self->unread)
            TC_TRY(pull(self, err));
        if (!self->unread) {
            TC_TRY(tc_m4_panes_compact(self->panes, err));
            self->is_emptying = true;
        } else if (self->rest_left > 0) {
            view_unread(self, TC_BATCH_ROWS);
            self->rest_left -= TC_MIN(self->rest_left, self->view.rows);
            break;
        } else {
            TC_TRY(accumulate(self, err));
        }
    }
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    partial_cursor *self = (partial_cursor *)cursor;
    tc_m4_panes_destroy(self->panes);
    tc_cursor_destroy(self->input);
    tc_free(self);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    const partial_source *partial = (const partial_source *)source;
    tc_memory *memory = partial->context->memory;
    *out = NULL;
    partial_cursor *self =
        tc_alloc_zeroed(memory, 1, sizeof *self + source->schema->count * sizeof(tc_vector), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->cursor = (tc_cursor){.next = next, .destroy = destroy_cursor};
    self->source = partial;
    self->allowance = TC_MIN(FIRST_ALLOWANCE, partial->max_allowance);
    self->view = (tc_batch){.width = source->schema->count, .columns = self->columns};
    tc_status status = tc_m4_panes_create(memory, partial->node, partial->step, &self->panes, err);
    if (status == TC_OK)
        status = partial->input->open_cursor(partial->input, &self->input, err);
    if (status == TC_OK)
        *out = &self->cursor;
    else
        destroy_cursor(&self->cursor);
    return status;
}

static void destroy_source(tc_source *source)
{
    tc_source_destroy(((partial_source *)source)->input);
    tc_free(source);
}

tc_status tc_m4_open_partial(tc_context *context, const tc_plan *node, tc_source **input,
                             tc_error *err)
{
    partial_source *self = tc_alloc_zeroed(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->source = **input;
    self->source.open_cursor = open_cursor;
    self->source.destroy = destroy_source;
    self->input = *input;
    self->context = context;
    self->node = node;
    /* Growing and compacting can take five times the allowance. */
    self->max_allowance =
        TC_MIN(tc_memory_limit(context->memory) / 32 / context->threads, MAX_ALLOWANCE);
    const size_t affordable = self->max_allowance / 2 / tc_m4_panes_row_bytes(node);
    self->step = TC_MAX(TC_MIN(affordable, TC_BATCH_ROWS), 1);
    *input = &self->source;
    return TC_OK;
}
