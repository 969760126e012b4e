#include "formats/json/layout.h"

#include "base/parallel.h"
#include "base/text/byte_order_mark.h"
#include "formats/csv/footer.h"
#include "formats/csv/layout.h"
#include "formats/json/geojson.h"
#include "formats/json/objects.h"
#include "formats/name_list.h"

#define START_BYTES ((size_t)128 * 1024)

bool tc_starts_as_json(const char *start)
{
    start += strspn(start, "[ \t\r\n");
    return start[0] == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"';
}

/* Whether the text begins with a valid object that has several lines. If it is not valid, it is
 * taken for a broken line, which can be skipped. */
static tc_status is_indented(tc_memory *memory, char *text, size_t length, bool *out, tc_error *err)
{
    length = tc_json_record_end(TC_JSON_SEQUENCE, text, length, &(tc_json_state){0});
    *out = false;
    if (!memchr(text, '\n', length))
        return TC_OK;
    text[length] = '\n';
    tc_json_tokens tokens = {.memory = memory};
    const tc_status status = tc_json_tokenize(&tokens, text, length, err);
    *out = status == TC_OK &&
           tc_json_skip_value(&(tc_json_walk){.tokens = &tokens, .takes_nan = true});
    tc_json_tokens_release(&tokens);
    return status == TC_ERR_DATA ? TC_OK : status;
}

/* Reads the start of the text, with as much of the first record as a row may have. *first is the
 * offset of its first token. */
static tc_status read_start(tc_input_reader *reader, const tc_input *input, tc_buffer *text,
                            size_t *first, tc_error *err)
{
    for (size_t size = START_BYTES;; size *= 4) {
        const size_t length = TC_MIN(size, input->size);
        tc_buffer_clear(text);
        char *room = tc_buffer_reserve(text, length);
        TC_TRY(tc_buffer_check(text, err));
        TC_TRY(tc_input_read(reader, input, 0, room, length, err));
        tc_buffer_commit(text, length);
        *first = tc_byte_order_mark(room, length);
        *first += strspn(room + *first, " \t\r\n");
        const size_t left = length - *first;
        if (length == input->size || size >= TC_MAX_RECORD_BYTES || room[*first] == '[' ||
            tc_json_record_end(TC_JSON_SEQUENCE, room + *first, left, &(tc_json_state){0}) < left)
            return TC_OK;
    }
}

static tc_status find_form(tc_input_reader *reader, tc_input *input, tc_buffer *text, tc_error *err)
{
    size_t first, features;
    bool has_lines_inside;
    TC_TRY(read_start(reader, input, text, &first, err));
    char *start = text->data + first;
    const size_t length = text->length - first;
    TC_TRY(tc_features_find_start(text->memory, start, length, &features, err));
    input->layout = (tc_file_layout){.dialect = {',', '\n'}, .start = first};
    if (*start == '[' || features > 0) {
        input->json_form = features > 0 ? TC_JSON_COLLECTION : TC_JSON_ONE_ARRAY;
        input->layout.start += features + 1;
        return input->layout.start < input->size
                   ? TC_OK
                   : tc_fail(err, TC_ERR_DATA, "expected an object at the end");
    }
    TC_TRY(is_indented(text->memory, start, length, &has_lines_inside, err));
    input->json_form = has_lines_inside ? TC_JSON_SEQUENCE : TC_JSON_LINES;
    return TC_OK;
}

typedef struct {
    tc_records records;
    tc_error failure;
    size_t merged; /* of its keys */
} lane;

static tc_status run_lane(void *lanes, unsigned index, tc_error *err)
{
    lane *self = (lane *)lanes + index;
    tc_grid none;
    TC_TRY(tc_json_objects_create(self->records.context->memory, true, &self->records.json, err));
    self->failure.status = tc_records_next(&self->records, &none, &self->failure);
    return TC_OK;
}

/* A block is read by one lane, and a lane reads its blocks in order. So the keys of all lanes, by
 * their blocks, are in the order of the file. */
static const tc_json_key *take_earliest_key(lane *lanes, size_t count)
{
    const tc_json_key *earliest = NULL;
    lane *owner = NULL;
    for (lane *each = lanes; each < lanes + count; each++) {
        const tc_json_keys *keys = tc_json_objects_keys(each->records.json);
        if (each->merged < keys->count &&
            (!earliest || keys->items[each->merged].block < earliest->block)) {
            earliest = &keys->items[each->merged];
            owner = each;
        }
    }
    if (owner)
        owner->merged++;
    return earliest;
}

static tc_status merge_lanes(lane *lanes, size_t count, tc_input *input, tc_json_keys *keys,
                             tc_error *err)
{
    const lane *failed = NULL;
    for (const lane *each = lanes; each < lanes + count; each++) {
        input->has_features |= tc_json_objects_has_features(each->records.json);
        if (each->failure.status != TC_OK &&
            (!failed || each->records.block.position < failed->records.block.position))
            failed = each;
    }
    if (failed) {
        *err = failed->failure;
        return err->status;
    }
    for (const tc_json_key *key; (key = take_earliest_key(lanes, count));)
        if (tc_json_keys_find(keys, key->text, key->length) == TC_NO_CELL)
            TC_TRY(tc_json_keys_add(keys, *key, input->path, err));
    return TC_OK;
}

static tc_status name_columns(const tc_json_keys *keys, tc_arena *arena, tc_file_layout *layout,
                              tc_error *err)
{
    const char **texts = tc_arena_alloc(arena, 2 * keys->count, sizeof *texts, err);
    if (!texts)
        return TC_ERR_MEMORY;
    const char **names = texts + keys->count;
    for (size_t i = 0; i < keys->count; i++)
        if (!(names[i] = texts[i] =
                  tc_arena_string(arena, keys->items[i].text, keys->items[i].length, err)))
            return TC_ERR_MEMORY;
    layout->width = layout->stride = (uint32_t)keys->count;
    layout->keys = texts;
    layout->names = names;
    return tc_names_make_distinct(names, keys->count, arena, err);
}

static tc_status find_keys(tc_context *context, const tc_text_block_plan *plan, unsigned threads,
                           tc_arena *arena, tc_input *input, tc_error *err)
{
    tc_text_blocks *blocks;
    TC_TRY(tc_text_blocks_open(context, plan, &blocks, err));
    const unsigned count = (unsigned)TC_MAX(TC_MIN(threads, tc_text_blocks_count(blocks)), 1);
    lane *lanes = tc_alloc_zeroed(context->memory, count, sizeof *lanes, err);
    for (size_t i = 0; lanes && i < count; i++)
        tc_records_init(&lanes[i].records, context, blocks, plan->options, 1);
    tc_json_keys keys = {.arena.memory = context->memory};
    tc_status status =
        lanes ? tc_parallel(context->memory, count, run_lane, lanes, err) : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = merge_lanes(lanes, count, input, &keys, err);
    if (status == TC_OK)
        status = name_columns(&keys, arena, &input->layout, err);
    if (status == TC_OK)
        input->lacks_keys = plan->sample_blocks && tc_input_row_bytes(input) > plan->block_bytes;
    for (size_t i = 0; lanes && i < count; i++)
        tc_records_release(&lanes[i].records);
    tc_json_keys_release(&keys);
    tc_free(lanes);
    tc_text_blocks_destroy(blocks);
    return status;
}

static tc_text_block_plan plan_for(const tc_context *context, const tc_read_options *options,
                                   const tc_input *input)
{
    return (tc_text_block_plan){.inputs = input,
                                .input_count = 1,
                                .options = options,
                                .split = {0, 1},
                                .block_bytes = tc_text_block_bytes(context)};
}

tc_status tc_json_layout_find(tc_context *context, const tc_read_options *options, tc_arena *arena,
                              tc_input *input, tc_error *err)
{
    tc_input_reader reader = {.context = context, .file = TC_FILE_CLOSED};
    tc_buffer text = {.memory = context->memory};
    tc_status status = find_form(&reader, input, &text, err);
    if (status == TC_OK && options->skip_footer && input->json_form == TC_JSON_LINES)
        status = tc_footer_cut_json_line(&reader, input, err);
    tc_input_reader_close(&reader);
    tc_buffer_release(&text);
    if (status == TC_ERR_DATA) {
        tc_json_blame_file(err);
        tc_error_place(err, "%s", input->path);
    }
    TC_TRY(status);
    const tc_text_block_plan whole = plan_for(context, options, input);
    tc_text_block_plan start = whole;
    start.block_bytes = START_BYTES / 2;
    start.sample_blocks = 1;
    TC_TRY(find_keys(context, &start, 1, arena, input, err));
    return input->lacks_keys && input->layout.width == 0
               ? find_keys(context, &whole, 1, arena, input, err)
               : TC_OK;
}

tc_status tc_json_layout_complete(tc_context *context, const tc_read_options *options,
                                  tc_arena *arena, tc_input *input, tc_error *err)
{
    const tc_text_block_plan whole = plan_for(context, options, input);
    return find_keys(context, &whole, context->threads, arena, input, err);
}
