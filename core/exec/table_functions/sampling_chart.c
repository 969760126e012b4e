/* The layouts for charts. Both write "lines": the rows that some participants picked, each once and
 * in order, with breaks at the gaps. 'long' has a line for each participant, 'rows' one for all. */
#include "exec/table_functions/sampling_run.h"

/* Two neighbouring rows with values that are more than GAP apart. */
typedef struct {
    uint64_t before, after; /* TC_NO_ROW if there is no more gap */
    int64_t break_time;
} gap;

typedef struct {
    tc_sampling_run run;
    size_t first, end; /* the participants of this line */
    /* Picks wait here until no sampler can give an earlier one. A binary heap, least row first. */
    uint64_t *waiting;
    size_t waiting_count, waiting_capacity;
    uint64_t last_row; /* the last that was written */
    gap next_gap;
    /* The rows being written; a break is TC_NO_ROW, with a time. */
    uint64_t rows[TC_SAMPLING_CHUNK];
    int64_t break_times[TC_SAMPLING_CHUNK];
} chart_runner;

static tc_status reserve_waiting(chart_runner *self, size_t more, tc_error *err)
{
    return tc_grow(self->run.arena.memory, &self->waiting, &self->waiting_capacity,
                   self->waiting_count + more, sizeof *self->waiting, err);
}

static void push(chart_runner *self, uint64_t row)
{
    size_t at = self->waiting_count++;
    for (; at > 0 && self->waiting[(at - 1) / 2] > row; at = (at - 1) / 2)
        self->waiting[at] = self->waiting[(at - 1) / 2];
    self->waiting[at] = row;
}

static uint64_t pop(chart_runner *self)
{
    uint64_t *heap = self->waiting;
    const size_t count = --self->waiting_count;
    const uint64_t least = heap[0], moved = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += heap[child + 1] < heap[child];
        if (heap[child] >= moved)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
    return least;
}

/* The reader, with all that the line writes in view. */
static tc_partition_reader *line_reader(chart_runner *self)
{
    tc_sampling_run *run = &self->run;
    if (run->sampling->layout == TC_LAYOUT_LONG)
        return tc_sampling_run_reader(run, self->first);
    tc_partition_reader_focus(run->readers, 1,
                              (uint32_t)run->node->table_function.binding.payload_count);
    return run->readers;
}

static bool has_value(const chart_runner *self, const tc_partition_reader *reader, size_t offset)
{
    if (!tc_vector_is_null(&reader->series.span.values, offset))
        return true;
    for (size_t i = self->first + 1; i < self->end; i++) {
        const tc_vector values = tc_partition_reader_column(reader, (uint32_t)i + 1);
        if (!tc_vector_is_null(&values, offset))
            return true;
    }
    return false;
}

/* Moves *row over the chunks that are known to end no gap, and keeps the last row with a value. */
static tc_status pass_chunks(const chart_runner *self, tc_series *series, uint64_t *row,
                             uint64_t *before, int64_t *before_time, tc_error *err)
{
    const uint64_t limit = (uint64_t)self->run.sampling->gap;
    for (tc_chunk_view view; *row < series->rows; *row = view.end) {
        TC_TRY(tc_series_peek(series, *row, series->rows, &view, err));
        if (view.stats && view.stats->points == 0 && self->end == self->first + 1)
            continue;
        if (!view.stats || view.stats->points < view.chunk->rows ||
            view.chunk->largest_step > limit ||
            (*before != TC_NO_ROW &&
             (uint64_t)view.chunk->first_time - (uint64_t)*before_time > limit))
            break;
        *before = view.end - 1;
        *before_time = view.chunk->last_time;
    }
    return TC_OK;
}

/* Finds the first gap from `row` on, and adds the rows at its sides to the picks. */
static tc_status find_gap(chart_runner *self, uint64_t row, tc_error *err)
{
    const int64_t limit = self->run.sampling->gap;
    self->next_gap.before = self->next_gap.after = TC_NO_ROW;
    if (limit == 0)
        return TC_OK;
    tc_partition_reader *reader = line_reader(self);
    const tc_series_span *span = &reader->series.span;
    uint64_t before = TC_NO_ROW;
    int64_t before_time = 0;
    for (; row < reader->series.rows; row++) {
        if (row >= span->end || row < span->first)
            TC_TRY(pass_chunks(self, &reader->series, &row, &before, &before_time, err));
        if (row == reader->series.rows)
            break;
        TC_TRY(tc_series_seek(&reader->series, row, err));
        if (!has_value(self, reader, row - span->first))
            continue;
        const int64_t time = tc_integer_at(&span->times, row - span->first);
        if (before != TC_NO_ROW && (uint64_t)time - (uint64_t)before_time > (uint64_t)limit) {
            self->next_gap = (gap){before, row, before_time + limit};
            TC_TRY(reserve_waiting(self, 2, err));
            push(self, before);
            push(self, row);
            break;
        }
        before = row;
        before_time = time;
    }
    return TC_OK;
}

static tc_status start_line(chart_runner *self, size_t first, tc_error *err)
{
    const tc_sampling *sampling = self->run.sampling;
    self->first = first;
    self->end = sampling->layout == TC_LAYOUT_LONG ? first + 1 : sampling->participant_count;
    self->waiting_count = 0;
    self->last_row = TC_NO_ROW;
    return find_gap(self, 0, err);
}

/* Runs the hindmost samplers until the first waiting row is safe to write, or all are done. No
 * later pick lies before *frontier. */
static tc_status advance(chart_runner *self, uint64_t *frontier, tc_error *err)
{
    for (;;) {
        size_t hindmost = self->first;
        *frontier = TC_NO_ROW;
        for (size_t i = self->first; i < self->end; i++) {
            const tc_sampler *sampler = &self->run.participants[i].sampler;
            if (!sampler->is_done && sampler->lowest_row < *frontier) {
                *frontier = sampler->lowest_row;
                hindmost = i;
            }
        }
        if (*frontier == TC_NO_ROW || (self->waiting_count > 0 && self->waiting[0] < *frontier))
            return TC_OK;
        tc_participant *participant = &self->run.participants[hindmost];
        TC_TRY(tc_sampling_run_refill(&self->run, hindmost, err));
        TC_TRY(reserve_waiting(self, participant->picks.count, err));
        while (participant->taken < participant->picks.count)
            push(self, participant->picks.items[participant->taken++].row);
    }
}

static tc_status choose_rows(chart_runner *self, uint64_t frontier, size_t room, size_t *count,
                             tc_error *err)
{
    *count = 0;
    while (*count < room && self->waiting_count > 0) {
        if (self->last_row == self->next_gap.before && self->last_row != TC_NO_ROW) {
            self->break_times[*count] = self->next_gap.break_time;
            self->rows[(*count)++] = TC_NO_ROW;
            TC_TRY(find_gap(self, self->next_gap.after, err));
            continue;
        }
        if (self->waiting[0] >= frontier)
            break;
        const uint64_t row = pop(self);
        if (row != self->last_row)
            self->rows[(*count)++] = self->last_row = row;
    }
    return TC_OK;
}

static tc_status put_series_name(const chart_runner *self, uint32_t target, size_t count,
                                 tc_builder *out, tc_error *err)
{
    const tc_plan *node = self->run.node;
    const char *name = node->table_function.call.input
                           ->fields[node->table_function.binding.payload[1 + self->first]]
                           .name;
    tc_string string = tc_string_borrow(name, strlen(name));
    const tc_vector vector = {.type = TC_TYPE(STRING), .values = &string};
    return tc_builder_fill(out, target, out->batch.rows, &vector, 0, count, err);
}

static tc_status put_rows(chart_runner *self, size_t count, tc_builder *out, tc_error *err)
{
    const uint32_t width = (uint32_t)out->batch.width;
    const uint32_t last_two[] = {width - 2, width - 1};
    const bool is_long = self->run.sampling->layout == TC_LAYOUT_LONG;
    const uint32_t *targets = is_long ? last_two : self->run.node->table_function.binding.payload;
    TC_TRY(tc_builder_reserve(out, out->batch.rows + count, err));
    TC_TRY(tc_partition_reader_copy(line_reader(self), self->rows, count, targets, out, err));
    for (size_t i = 0; i < count; i++) {
        if (self->rows[i] != TC_NO_ROW)
            continue;
        const tc_vector time = {self->run.sampling->time_type, &self->break_times[i], NULL};
        TC_TRY(tc_builder_put(out, targets[0], out->batch.rows + i, &time, NULL, 1, err));
    }
    if (is_long)
        TC_TRY(put_series_name(self, width - 3, count, out, err));
    return tc_sampling_run_commit(&self->run, count, out, err);
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    chart_runner *self = (chart_runner *)runner;
    *done = false;
    while (!*done && out->batch.rows < max_rows) {
        const size_t room = TC_MIN(max_rows - out->batch.rows, TC_SAMPLING_CHUNK);
        uint64_t frontier;
        size_t count;
        TC_TRY(advance(self, &frontier, err));
        TC_TRY(choose_rows(self, frontier, room, &count, err));
        TC_TRY(put_rows(self, count, out, err));
        if (frontier != TC_NO_ROW || self->waiting_count > 0)
            continue;
        *done = self->end == self->run.sampling->participant_count;
        if (!*done)
            TC_TRY(start_line(self, self->end, err));
    }
    if (*done)
        tc_sampling_run_finish(&self->run);
    return TC_OK;
}

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    chart_runner *self = (chart_runner *)runner;
    TC_TRY(tc_sampling_run_start(&self->run, partition, err));
    return start_line(self, 0, err);
}

static void destroy(tc_partition_runner *runner)
{
    chart_runner *self = (chart_runner *)runner;
    tc_sampling_run_release(&self->run);
    tc_free(self->waiting);
    tc_free(self);
}

tc_status tc_chart_runner_create(tc_context *context, const tc_plan *node,
                                 tc_partition_runner **out, tc_error *err)
{
    *out = NULL;
    chart_runner *self = tc_alloc_zeroed(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->run.runner = (tc_partition_runner){start, fill, destroy};
    const tc_status status = tc_sampling_run_init(&self->run, context, node, err);
    if (status == TC_OK)
        *out = &self->run.runner;
    else
        destroy(&self->run.runner);
    return status;
}
