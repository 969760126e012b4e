/* Cutting CSV in parallel. A newline inside quotes ends no record, so a thread cannot tell where
 * records begin from its own bytes alone. The text is cut at fixed offsets, and each thread reads
 * one block and computes its transition: for each state in which the parser might enter the block,
 * the state in which it leaves (formats/csv/syntax.h). Then the threads take turns in block order.
 * Each takes the true state from the block before, looks up its own end state, and passes that on.
 * Only this look-up is serial.
 *
 * A block owns the records whose preceding newline lies in it, and reads past its end to finish the
 * last. The first block of a split has no block before it, so it computes transitions over earlier
 * and earlier bytes until all states lead to the same one, or it reaches the file's first row.
 *
 * JSON is cut in the same way (formats/json/syntax.h). JSON Lines needs no state. In an array the
 * state has the depth, which never converges, so a split passes over all that lies before it, and
 * samples are taken near the start.
 *
 * Invariant: each record is in exactly one block, whatever the number of threads and splits. */
#include "formats/source/blocks.h"

#include <pthread.h>

#include "formats/source/read_ahead.h"
#include "formats/source/staging.h"
#include "objects/location.h"

/* Small enough that a block, its index and its columns stay in a core's own cache. */
#define BLOCK_BYTES ((size_t)256 * 1024)
/* Read beyond a cut, in the hope that the last record ends there. */
#define OVERHANG_BYTES 1024

/* Of these, an input uses the member for its format. */
typedef struct {
    tc_csv_state csv;
    tc_json_state json;
} parser_state;

typedef struct {
    tc_csv_transition csv;
    tc_json_transition json;
} parser_transition;

static parser_transition pass(const tc_input *input, const char *text, size_t length)
{
    return tc_input_is_delimited(input)
               ? (parser_transition){.csv = tc_csv_pass(input->layout.dialect, text, length)}
               : (parser_transition){.json = tc_json_pass(input->json_form, text, length)};
}

static parser_state state_after(const parser_transition *transition, parser_state state)
{
    return (parser_state){transition->csv.after[state.csv],
                          tc_json_after(&transition->json, state.json)};
}

static size_t record_end(const tc_input *input, const char *text, size_t length,
                         parser_state *state)
{
    return tc_input_is_delimited(input)
               ? tc_csv_record_end(input->layout.dialect, text, length, &state->csv)
               : tc_json_record_end(input->json_form, text, length, &state->json);
}

static bool has_depth(const tc_input *input)
{
    return !tc_input_is_delimited(input) && input->json_form != TC_JSON_LINES;
}

/* Offsets without a file count the rows' bytes of all inputs, end to end. */
struct tc_text_blocks {
    tc_context *context;
    tc_text_block_plan plan;
    tc_input *inputs; /* the split's own copies */
    size_t input_count;
    tc_staging *staging;
    tc_input_range *spans; /* of the objects that are read in place */
    size_t span_count, span_capacity;
    tc_read_ahead *ahead;
    uint64_t begin, end;
    uint64_t count;

    pthread_mutex_t lock;
    uint64_t claimed; /* blocks */
    uint64_t at;      /* where the last of them ended */
    size_t input;     /* which held it */
    uint64_t input_begin;

    pthread_cond_t turn_changed;
    uint64_t turn; /* the block that begins in `state` */
    parser_state state;
    tc_error failure; /* of a block that could not hand the state on */
};

typedef struct {
    uint64_t begin, end; /* in the input */
    bool must_look_back;
    bool ends_input; /* for this split */
} cut;

size_t tc_text_block_bytes(const tc_context *context)
{
    return TC_MIN(BLOCK_BYTES, tc_context_work_bytes(context));
}

static uint64_t part_of(uint64_t whole, uint64_t index, uint64_t count)
{
    return (uint64_t)((__uint128_t)whole * index / count);
}

static bool is_downloaded(const tc_input *input)
{
    return !input->is_staged && tc_location_is_object(input->path);
}

/* `begin` and `end` count from the first row. */
static tc_status add_span(tc_text_blocks *blocks, const tc_input *input, uint64_t begin,
                          uint64_t end, tc_error *err)
{
    TC_TRY(tc_grow(blocks->context->memory, &blocks->spans, &blocks->span_capacity,
                   blocks->span_count + 1, sizeof *blocks->spans, err));
    blocks->spans[blocks->span_count++] = (tc_input_range){
        input, input->layout.start + begin, input->layout.start + end, blocks->count};
    return TC_OK;
}

static tc_status choose_inputs(tc_text_blocks *blocks, tc_error *err)
{
    const tc_text_block_plan *plan = &blocks->plan;
    uint64_t total = 0;
    for (size_t i = 0; i < plan->input_count; i++)
        total += tc_input_row_bytes(&plan->inputs[i]);
    blocks->begin = blocks->at = part_of(total, plan->split.index, plan->split.count);
    blocks->end = part_of(total, plan->split.index + UINT64_C(1), plan->split.count);
    blocks->inputs = tc_alloc(blocks->context->memory, plan->input_count, sizeof(tc_input), err);
    if (!blocks->inputs)
        return TC_ERR_MEMORY;
    uint64_t at = 0;
    for (size_t i = 0; i < plan->input_count; i++) {
        const uint64_t next = at + tc_input_row_bytes(&plan->inputs[i]);
        const uint64_t begin = TC_MAX(at, blocks->begin), end = TC_MIN(next, blocks->end);
        if (begin < end) {
            if (blocks->input_count == 0)
                blocks->input_begin = at;
            tc_input *input = &blocks->inputs[blocks->input_count++];
            *input = plan->inputs[i];
            if (!plan->sample_blocks && is_downloaded(input))
                TC_TRY(add_span(blocks, input, begin - at, end - at, err));
            blocks->count += (end - begin - 1) / plan->block_bytes + 1;
        }
        at = next;
    }
    return TC_OK;
}

tc_status tc_text_blocks_open(tc_context *context, const tc_text_block_plan *plan,
                              tc_text_blocks **out, tc_error *err)
{
    tc_text_blocks *blocks = *out = tc_alloc(context->memory, 1, sizeof *blocks, err);
    if (!blocks)
        return TC_ERR_MEMORY;
    *blocks = (tc_text_blocks){.context = context,
                               .plan = *plan,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .turn_changed = PTHREAD_COND_INITIALIZER};
    tc_status status = choose_inputs(blocks, err);
    if (status == TC_OK)
        status = tc_inputs_restage(context, plan->options, blocks->inputs, blocks->input_count,
                                   &blocks->staging, err);
    if (status == TC_OK && blocks->span_count > 0)
        status = tc_read_ahead_start(context, blocks->spans, blocks->span_count, plan->block_bytes,
                                     &blocks->ahead, err);
    if (status != TC_OK) {
        tc_text_blocks_destroy(blocks);
        *out = NULL;
        return status;
    }
    if (plan->sample_blocks &&
        tc_text_blocks_bytes(blocks) > plan->sample_blocks * plan->block_bytes)
        blocks->count = plan->sample_blocks;
    else
        blocks->plan.sample_blocks = 0;
    return TC_OK;
}

void tc_text_blocks_destroy(tc_text_blocks *blocks)
{
    if (!blocks)
        return;
    tc_read_ahead_destroy(blocks->ahead);
    tc_free(blocks->spans);
    pthread_cond_destroy(&blocks->turn_changed);
    pthread_mutex_destroy(&blocks->lock);
    tc_staging_destroy(blocks->staging);
    tc_free(blocks->inputs);
    tc_free(blocks);
}

uint64_t tc_text_blocks_count(const tc_text_blocks *blocks)
{
    return blocks->count;
}

uint64_t tc_text_blocks_bytes(const tc_text_blocks *blocks)
{
    return blocks->end - blocks->begin;
}

void tc_text_block_init(tc_text_block *block, const tc_context *context)
{
    *block = (tc_text_block){.reader = {.context = context, .file = TC_FILE_CLOSED}};
}

void tc_text_block_release(tc_text_block *block)
{
    tc_input_reader_close(&block->reader);
    tc_free(block->text);
    block->text = NULL;
}

void tc_text_block_place(tc_text_block *block, size_t at, const char *column, tc_error *err)
{
    tc_input_place(&block->reader, block->input, block->offset + at - 1, column, err);
}

/* With the lock held, and blocks left. */
static cut claim(tc_text_blocks *blocks, tc_text_block *block)
{
    const tc_text_block_plan *plan = &blocks->plan;
    block->position = blocks->claimed++;
    if (plan->sample_blocks > 1)
        blocks->at = blocks->begin + part_of(tc_text_blocks_bytes(blocks) - plan->block_bytes,
                                             block->position, plan->sample_blocks - 1);
    while (blocks->at >= blocks->input_begin + tc_input_row_bytes(&blocks->inputs[blocks->input]))
        blocks->input_begin += tc_input_row_bytes(&blocks->inputs[blocks->input++]);
    block->input = &blocks->inputs[blocks->input];

    if (plan->sample_blocks && has_depth(block->input))
        blocks->at = TC_MIN(blocks->at, blocks->input_begin + block->position * plan->block_bytes);
    const uint64_t begin = block->input->layout.start + (blocks->at - blocks->input_begin);
    const uint64_t left = TC_MIN(block->input->size - begin, blocks->end - blocks->at);
    block->claimed = TC_MIN(left, plan->block_bytes);
    blocks->at += block->claimed;
    return (cut){begin, begin + block->claimed, plan->sample_blocks || block->position == 0,
                 block->claimed == left};
}

/* Reads `length` bytes of the input, from block->offset + at - 1, to text[at]. */
static tc_status read_to(tc_text_blocks *blocks, tc_text_block *block, size_t at, size_t length,
                         tc_error *err)
{
    const size_t usual = blocks->plan.block_bytes + OVERHANG_BYTES + 2;
    TC_TRY(tc_grow(blocks->context->memory, &block->text, &block->capacity,
                   TC_MAX(usual, at + length + 1), 1, err));
    return tc_input_read(&block->reader, block->input, block->offset + at - 1, block->text + at,
                         length, err);
}

static tc_status take_downloaded(tc_text_blocks *blocks, tc_text_block *block, size_t length,
                                 tc_error *err)
{
    TC_TRY(tc_grow(blocks->context->memory, &block->text, &block->capacity, length + 2, 1, err));
    return tc_read_ahead_take(blocks->ahead, block->position, block->text + 1, length, err);
}

/* Finds the parser's state at `from`. It follows every state that an earlier byte might be in, from
 * further and further back, until they agree. A state that makes a record too long is ruled out: if
 * it were the true one, the block that owns the record would fail. */
static tc_status look_back(tc_text_blocks *blocks, tc_text_block *block, uint64_t from,
                           tc_csv_state *state, tc_error *err)
{
    const tc_file_layout *layout = &block->input->layout;
    tc_csv_transition transition = tc_csv_pass(layout->dialect, "", 0);
    size_t step = OVERHANG_BYTES;
    for (block->offset = from; block->offset > layout->start; step = blocks->plan.block_bytes) {
        TC_TRY(tc_context_check(blocks->context, err));
        const size_t length = TC_MIN(step, block->offset - layout->start);
        block->offset -= length;
        TC_TRY(read_to(blocks, block, 1, length, err));
        const tc_csv_transition earlier = tc_csv_pass(layout->dialect, block->text + 1, length);
        transition = tc_csv_join(&earlier, &transition);
        if (tc_csv_converges(&transition, from - block->offset > TC_MAX_RECORD_BYTES, state))
            return TC_OK;
    }
    *state = transition.after[TC_CSV_START];
    return TC_OK;
}

/* Finds the state at `from` by passing over all the rows before it. */
static tc_status follow_from_start(tc_text_blocks *blocks, tc_text_block *block, uint64_t from,
                                   parser_state *state, tc_error *err)
{
    for (block->offset = block->input->layout.start; block->offset < from;) {
        TC_TRY(tc_context_check(blocks->context, err));
        const size_t length = TC_MIN(BLOCK_BYTES, from - block->offset);
        TC_TRY(read_to(blocks, block, 1, length, err));
        const parser_transition transition = pass(block->input, block->text + 1, length);
        *state = state_after(&transition, *state);
        block->offset += length;
    }
    return TC_OK;
}

/* Waits for this block's turn, takes the start state from the block before unless it is known, and
 * passes the end state on. The wait is short, since the block before is already being read. */
static tc_status hand_on(tc_text_blocks *blocks, const tc_text_block *block, tc_status status,
                         const parser_transition *transition, bool is_known, parser_state *state,
                         tc_error *err)
{
    pthread_mutex_lock(&blocks->lock);
    while (blocks->turn != block->position)
        pthread_cond_wait(&blocks->turn_changed, &blocks->lock);
    if (blocks->failure.status != TC_OK) {
        *err = blocks->failure;
        status = err->status;
    } else if (status != TC_OK) {
        blocks->failure = *err;
    } else {
        if (!is_known)
            *state = blocks->state;
        blocks->state = state_after(transition, *state);
    }
    blocks->turn++;
    pthread_cond_broadcast(&blocks->turn_changed);
    pthread_mutex_unlock(&blocks->lock);
    return status;
}

/* Reads on from the cut at text[at], where `loaded` ends what has been read, to a newline. */
static tc_status finish_record(tc_text_blocks *blocks, tc_text_block *block, size_t at,
                               size_t loaded, parser_state state, tc_error *err)
{
    const tc_dialect dialect = block->input->layout.dialect;
    const uint64_t limit =
        TC_MIN(block->input->size - block->offset + 1, at + TC_MAX_RECORD_BYTES + 1);
    for (;;) {
        at += record_end(block->input, block->text + at, loaded - at, &state);
        if (at < loaded || loaded == limit)
            break;
        const size_t more = TC_MIN(limit - loaded, 16 * OVERHANG_BYTES);
        TC_TRY(read_to(blocks, block, loaded, more, err));
        loaded += more;
    }
    block->text[at] = dialect.newline;
    block->end = at + 1;
    return TC_OK;
}

static tc_status load(tc_text_blocks *blocks, tc_text_block *block, cut part, tc_error *err)
{
    const tc_file_layout *layout = &block->input->layout;
    const bool is_first = part.begin == layout->start;
    const bool is_ahead = blocks->ahead && is_downloaded(block->input);
    const size_t overhang = is_ahead ? TC_READ_AHEAD_OVERHANG : OVERHANG_BYTES;
    const size_t length = TC_MIN(block->claimed + overhang, block->input->size - part.begin);
    parser_state state = {0};
    parser_transition transition = {0};
    tc_status status = TC_OK;
    if (part.must_look_back && has_depth(block->input))
        status = follow_from_start(blocks, block, part.begin, &state, err);
    else if (part.must_look_back && !blocks->plan.is_rough && tc_input_is_delimited(block->input))
        status = look_back(blocks, block, part.begin, &state.csv, err);
    if (part.ends_input) /* open it again, to see whether another file has taken its path */
        tc_input_reader_close(&block->reader);
    block->offset = part.begin;
    if (status == TC_OK)
        status = is_ahead ? take_downloaded(blocks, block, length, err)
                          : read_to(blocks, block, 1, length, err);
    if (status != TC_OK && blocks->ahead)
        tc_read_ahead_abandon(blocks->ahead, err);
    if (status == TC_OK)
        transition = pass(block->input, block->text + 1, block->claimed);
    TC_TRY(
        hand_on(blocks, block, status, &transition, is_first || part.must_look_back, &state, err));

    const parser_state at_cut = state_after(&transition, state);
    block->text[0] = layout->dialect.newline;
    block->begin = block->end = 1;
    if (!is_first) {
        const size_t rest = record_end(block->input, block->text + 1, block->claimed, &state);
        if (rest == block->claimed)
            return TC_OK;
        block->begin += rest + 1;
    }
    return finish_record(blocks, block, 1 + block->claimed, 1 + length, at_cut, err);
}

tc_status tc_text_blocks_next(tc_text_blocks *blocks, tc_text_block *block, tc_error *err)
{
    cut part = {0};
    block->input = NULL;
    block->begin = block->end = block->claimed = 0;
    pthread_mutex_lock(&blocks->lock);
    if (blocks->claimed < blocks->count)
        part = claim(blocks, block);
    pthread_mutex_unlock(&blocks->lock);
    if (block->input)
        return load(blocks, block, part, err);
    tc_input_reader_close(&block->reader);
    return TC_OK;
}
