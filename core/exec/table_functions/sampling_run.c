#include "exec/table_functions/sampling_run.h"

#include "exec/stored/chunk_reader.h"
#include "sample/prefetch.h"

#define MIN_PICKS (4 * TC_PICKS_STEP)

static tc_status create_participants(tc_sampling_run *run, tc_error *err)
{
    const size_t count = run->sampling->participant_count;
    const size_t affordable = tc_context_work_bytes(run->scratch.context) / count / sizeof(tc_pick);
    const size_t capacity = TC_MAX(TC_MIN(affordable, TC_SAMPLING_CHUNK), MIN_PICKS);
    run->participants = tc_arena_alloc(&run->arena, count, sizeof *run->participants, err);
    if (!run->participants)
        return TC_ERR_MEMORY;
    tc_pick *picks = tc_arena_alloc(&run->arena, count * capacity, sizeof *picks, err);
    if (!picks)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        run->participants[i] =
            (tc_participant){.picks = {picks + i * capacity, 0, capacity}, .pace = MIN_PICKS};
    run->pick_room = capacity;
    return TC_OK;
}

tc_status tc_sampling_run_init(tc_sampling_run *run, tc_context *context, const tc_plan *node,
                               tc_error *err)
{
    run->node = node;
    run->sampling = tc_sampling_of(node);
    run->arena.memory = context->memory;
    run->scratch.context = context;
    run->scratch.kernel = tc_kernel_for(tc_isa_active());
    run->readers = tc_arena_alloc(&run->arena, context->threads, sizeof *run->readers, err);
    if (!run->readers)
        return TC_ERR_MEMORY;
    tc_series **lanes = tc_arena_alloc(&run->arena, context->threads, sizeof *lanes, err);
    if (!lanes)
        return TC_ERR_MEMORY;
    for (unsigned i = 0; i < context->threads; i++)
        lanes[i] = &run->readers[i].series;
    run->scratch.lanes = lanes;
    return create_participants(run, err);
}

void tc_sampling_run_release(tc_sampling_run *run)
{
    tc_sampling_run_finish(run);
    tc_sampler_scratch_release(&run->scratch);
    tc_arena_release(&run->arena);
}

tc_status tc_sampling_check_edges(const tc_plan *node, int64_t time, tc_error *err)
{
    const tc_sampling *sampling = tc_sampling_of(node);
    if (tc_windows_fit(&sampling->windows, time))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                    "a window over \"%s\" has an edge outside the range of %s",
                    node->table_function.call.input->fields[sampling->time_column].name,
                    tc_type_name(sampling->edge_type));
    tc_error_hint(err, "use a smaller SIZE or another ORIGIN, or filter out the extreme times");
    return TC_ERR_DATA;
}

static tc_status check_row(tc_sampling_run *run, uint64_t row, tc_error *err)
{
    int64_t time;
    TC_TRY(tc_series_time(&tc_sampling_run_reader(run, 0)->series, row, &time, err));
    return tc_sampling_check_edges(run->node, time, err);
}

tc_chunk_use tc_sampling_chunk_use(const tc_plan *node)
{
    const tc_sampling *sampling = tc_sampling_of(node);
    const tc_windows *windows = &sampling->windows;
    const tc_field *fields = node->table_function.call.input->fields;
    tc_chunk_use use = {.columns = sampling->participant_count,
                        .uses_sums = sampling->method == &tc_lttb};
    if (windows->cut == TC_CUT_ROWS)
        use.places_per_row = 1 / (double)windows->slide;
    else if (windows->cut == TC_CUT_TIME)
        use.places_per_time = (double)windows->scale / (double)windows->slide;
    else
        use.places = (double)windows->count;
    /* Only numbers have statistics. */
    for (size_t i = 0; i < use.columns; i++)
        if (!tc_type_is_number(fields[node->table_function.binding.payload[1 + i]].type))
            use.places_per_row = 1;
    return use;
}

static tc_status prefetch_edges(tc_sampling_run *run, const tc_prefetcher *prefetcher,
                                tc_error *err)
{
    const tc_sampling *sampling = run->sampling;
    size_t fetched;
    for (size_t i = 0; i < sampling->participant_count && prefetcher->absent > 0; i++) {
        const bool finds_gaps = i == 0 || sampling->layout == TC_LAYOUT_LONG;
        TC_TRY(tc_prefetch_edges(sampling->method, &sampling->windows,
                                 finds_gaps ? (uint64_t)sampling->gap : 0,
                                 &tc_sampling_run_reader(run, i)->series, prefetcher, err));
    }
    return prefetcher->fetch(prefetcher->self, &fetched, err);
}

tc_status tc_sampling_run_start(tc_sampling_run *run, const tc_partition *partition, tc_error *err)
{
    const tc_sampling *sampling = run->sampling;
    const tc_context *context = run->scratch.context;
    tc_sampling_run_finish(run);
    run->partition = partition;
    run->scratch.lane_count = TC_MAX(TC_MIN(partition->threads, context->threads), 1);
    for (unsigned i = 0; i < run->scratch.lane_count; i++)
        tc_partition_reader_open(&run->readers[i], context, partition);
    const tc_prefetcher *prefetcher = partition->spans ? partition->spans->prefetcher : NULL;
    if (prefetcher)
        TC_TRY(prefetch_edges(run, prefetcher, err));
    if (sampling->windows.cut == TC_CUT_TIME) {
        TC_TRY(check_row(run, partition->rows - 1, err));
        TC_TRY(check_row(run, 0, err));
    }
    for (size_t i = 0; i < sampling->participant_count; i++) {
        tc_participant *participant = &run->participants[i];
        participant->picks.count = participant->taken = 0;
        TC_TRY(sampling->method->start(&participant->sampler, &sampling->windows,
                                       &tc_sampling_run_reader(run, i)->series, err));
        if (prefetcher && sampling->method == &tc_lttb)
            TC_TRY(tc_prefetch_lttb_picks(&participant->sampler, &run->scratch, prefetcher, err));
    }
    return TC_OK;
}

void tc_sampling_run_finish(tc_sampling_run *run)
{
    for (unsigned i = 0; i < run->scratch.lane_count; i++)
        tc_partition_reader_close(&run->readers[i]);
    run->scratch.lane_count = 0;
}

/* Picks so few at once that their chunks are still at hand when they are written. */
static tc_status resume_paced(tc_sampling_run *run, tc_participant *participant, tc_error *err)
{
    const tc_chunk_reader *chunks = run->partition->chunks;
    tc_picks *picks = &participant->picks;
    const uint64_t before = tc_chunk_reader_loads(chunks);
    picks->capacity = TC_MAX(participant->pace, 2 * picks->count);
    TC_TRY(run->sampling->method->resume(&participant->sampler, &run->scratch, picks, err));
    const uint64_t used =
        (tc_chunk_reader_loads(chunks) - before) * run->sampling->participant_count;
    if (used > tc_chunk_reader_capacity(chunks) / 2)
        participant->pace = TC_MAX(participant->pace / 2, MIN_PICKS);
    else if (used < tc_chunk_reader_capacity(chunks) / 4 && !participant->sampler.is_done)
        participant->pace = TC_MIN(participant->pace * 2, run->pick_room);
    return TC_OK;
}

tc_status tc_sampling_run_refill(tc_sampling_run *run, size_t index, tc_error *err)
{
    tc_participant *participant = &run->participants[index];
    tc_picks *picks = &participant->picks;
    const size_t left = picks->count - participant->taken;
    if (participant->sampler.is_done || left > picks->capacity / 2)
        return TC_OK;
    if (participant->taken > 0) {
        TC_TRY(tc_context_check(run->scratch.context, err));
        memmove(picks->items, picks->items + participant->taken, left * sizeof *picks->items);
        picks->count = left;
        participant->taken = 0;
    }
    for (unsigned i = 0; i < run->scratch.lane_count; i++)
        tc_partition_reader_focus(&run->readers[i], (uint32_t)index + 1, (uint32_t)index + 2);
    if (run->partition->chunks)
        return resume_paced(run, participant, err);
    return run->sampling->method->resume(&participant->sampler, &run->scratch, picks, err);
}

tc_status tc_sampling_run_commit(const tc_sampling_run *run, size_t count, tc_builder *out,
                                 tc_error *err)
{
    const tc_partition *partition = run->partition;
    for (size_t i = 0; i < run->node->table_function.call.key_count; i++)
        TC_TRY(tc_builder_fill(out, run->node->table_function.binding.key_outputs[i],
                               out->batch.rows, &partition->keys->columns[i], partition->key_row,
                               count, err));
    out->batch.rows += count;
    return TC_OK;
}
