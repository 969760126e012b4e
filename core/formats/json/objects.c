/* A block is tokenized at once. Each object is then checked, its keys are looked up, and the places
 * of its values are noted in the grid. Values stay where they are, and are converted as CSV's cells
 * are; only escapes and the blanks in nested values are rewritten, in place.
 *
 * At the first flaw, the rest of the block is read again one record at a time. Only then is a flaw
 * reported or skipped, so neither depends on where the blocks were cut. */
#include "formats/json/objects.h"

#include "base/text/utf8.h"
#include "formats/convert/swar.h"
#include "formats/csv/layout.h"
#include "formats/json/geojson.h"

/* A feature adds its id and its geometry to its properties. */
#define MOST_MEMBERS (TC_MAX_COLUMNS + 2)

struct tc_json_objects {
    bool discovers, has_features;
    tc_json_keys keys;
    const char *const *layout_keys; /* that `keys` was filled from */
    tc_buffer unescaped;

    const tc_input *input;
    uint64_t position; /* of the block */
    bool is_careful;   /* reads it a record at a time */
    /* The text that has tokens: the rest of the block, or one record. */
    tc_json_tokens tokens;
    size_t begin, end; /* in the block. The byte at `end` follows it */
    char separator;    /* that byte, which is a line feed meanwhile */
    bool is_open;
    uint32_t next;   /* token */
    size_t line_end; /* in the block, of the last object's line */

    size_t member_count;
    tc_json_member members[MOST_MEMBERS];
    uint32_t cells[MOST_MEMBERS]; /* of the members. Those of the object before are tried first */
    uint64_t serial, seen_in[TC_MAX_COLUMNS]; /* the last object that had each key */

    size_t flaw_at; /* in the block */
    bool may_skip_flaw;
};

tc_status tc_json_objects_create(tc_memory *memory, bool discovers, tc_json_objects **out,
                                 tc_error *err)
{
    tc_json_objects *self = *out = tc_alloc_zeroed(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->discovers = discovers;
    self->keys.arena.memory = self->unescaped.memory = self->tokens.memory = memory;
    return TC_OK;
}

void tc_json_objects_destroy(tc_json_objects *objects)
{
    if (!objects)
        return;
    tc_json_keys_release(&objects->keys);
    tc_buffer_release(&objects->unescaped);
    tc_json_tokens_release(&objects->tokens);
    tc_free(objects);
}

const tc_json_keys *tc_json_objects_keys(const tc_json_objects *objects)
{
    return &objects->keys;
}

bool tc_json_objects_has_features(const tc_json_objects *objects)
{
    return objects->has_features;
}

void tc_json_blame_file(tc_error *err)
{
    if (err->status != TC_ERR_DATA || err->hint[0])
        return;
    err->sqlstate = TC_SQLSTATE_BAD_COPY_FILE_FORMAT;
    tc_error_wrap(err, "could not read the JSON");
    tc_error_hint(err, "the file must hold one object on each line, one array of objects, or one "
                       "FeatureCollection");
}

static tc_status fail_at(tc_json_objects *self, uint32_t token, const char *flaw, tc_error *err)
{
    self->flaw_at = self->begin + self->tokens.starts[token];
    return tc_json_fail(&(tc_json_walk){.tokens = &self->tokens, .at = token, .flaw = flaw}, err);
}

static tc_status fail_unknown_key(const tc_records *records, tc_error *err)
{
    const tc_input *input = records->block.input;
    if (records->bad_rows == TC_BAD_ROWS_IGNORE || input->ignores_keys)
        return TC_OK;
    return input->lacks_keys ? tc_retry_types(err) : tc_input_fail_changed(input, err);
}

/* `name` replaces the member's key, unless it is NULL. */
static tc_status look_up(tc_records *records, uint32_t token, const char *name, uint32_t *cell,
                         tc_error *err)
{
    tc_json_objects *self = records->json;
    const tc_json_tokens *tokens = &self->tokens;
    tc_json_key key = {tokens->text + tokens->starts[token] + 1,
                       tc_json_token_end(tokens, token) - tokens->starts[token] - 2,
                       self->position};
    if (name) {
        key.text = name;
        key.length = strlen(name);
    } else if (tokens->has_escapes && memchr(key.text, '\\', key.length)) {
        char *room = tc_buffer_reserve(&self->unescaped, key.length);
        TC_TRY(tc_buffer_check(&self->unescaped, err));
        key.length = tc_json_unescape(key.text, key.length, TC_JSON_ESCAPE_NOTHING, room);
        key.text = room;
        if (memchr(room, 0, key.length))
            return fail_at(self, token, "a key cannot hold \\u0000", err);
    }
    if ((*cell = tc_json_keys_find(&self->keys, key.text, key.length)) != TC_NO_CELL)
        return TC_OK;
    if (!self->discovers)
        return fail_unknown_key(records, err);
    *cell = (uint32_t)self->keys.count;
    return tc_json_keys_add(&self->keys, key, self->input->path, err);
}

/* Whether the key is spelled as the one with that number is. Both are followed by padding. */
static inline bool is_key(const tc_json_objects *self, uint32_t token, uint32_t cell)
{
    if (cell >= self->keys.count)
        return false;
    const tc_json_key *key = &self->keys.items[cell];
    const uint32_t start = self->tokens.starts[token] + 1;
    const char *text = self->tokens.text + start;
    if (self->tokens.starts[token + 1] - start != key->length + 1 || text[key->length] != '"' ||
        (self->tokens.has_escapes && memchr(text, '\\', key->length)))
        return false;
    if (key->length > 2 * sizeof(uint64_t))
        return !memcmp(text, key->text, key->length);
    if (key->length < sizeof(uint64_t))
        return !((tc_load_word(text) ^ tc_load_word(key->text)) & tc_first_bytes(key->length));
    const size_t last = key->length - sizeof(uint64_t);
    return tc_load_word(text) == tc_load_word(key->text) &&
           tc_load_word(text + last) == tc_load_word(key->text + last);
}

/* `feature` is NULL for other objects. */
static tc_status find_cells(tc_records *records, const tc_feature *feature, tc_error *err)
{
    tc_json_objects *self = records->json;
    self->serial++;
    for (size_t i = 0; i < self->member_count; i++) {
        const uint32_t key = self->members[i].key;
        const char *name = feature ? tc_feature_rename(&self->tokens, feature, key) : NULL;
        if (name || !is_key(self, key, self->cells[i]))
            TC_TRY(look_up(records, key, name, &self->cells[i], err));
        if (self->cells[i] == TC_NO_CELL)
            continue;
        if (self->seen_in[self->cells[i]] == self->serial)
            return fail_at(self, key, "duplicate object key", err);
        self->seen_in[self->cells[i]] = self->serial;
    }
    return TC_OK;
}

static tc_status flatten(tc_records *records, const tc_feature *feature, tc_error *err)
{
    tc_json_objects *self = records->json;
    if (feature->crs.key) {
        self->may_skip_flaw = false;
        TC_TRY(tc_feature_check_crs(&self->tokens, feature->crs, err));
        self->may_skip_flaw = true;
    }
    self->has_features = true;
    self->member_count = tc_feature_flatten(&self->tokens, feature, self->members, TC_MAX_COLUMNS);
    return self->discovers || self->input->has_features ? TC_OK : fail_unknown_key(records, err);
}

/* Checks the array's ] at the token, and all that follows it. */
static tc_status end_array(tc_json_objects *self, uint32_t token, tc_error *err)
{
    tc_json_walk walk = {.tokens = &self->tokens, .at = token + 1, .takes_nan = true};
    self->flaw_at = self->begin + self->tokens.starts[token];
    self->is_open = false;
    if (self->input->json_form == TC_JSON_COLLECTION)
        return tc_features_check_end(&walk, err);
    return walk.at == self->tokens.count ? TC_OK
                                         : fail_at(self, walk.at, "text follows the array", err);
}

/* Moves past what follows an object, whose last token is before `token`. */
static tc_status end_object(tc_records *records, uint32_t token, tc_error *err)
{
    tc_json_objects *self = records->json;
    const tc_json_tokens *tokens = &self->tokens;
    const tc_json_form form = self->input->json_form;
    const size_t first = self->begin + tokens->starts[self->next];
    self->next = token;
    self->is_open = token < tokens->count;
    if (form == TC_JSON_LINES) {
        const char *text = records->block.text;
        if (first > self->line_end)
            self->line_end = (size_t)((const char *)rawmemchr(text + first, '\n') - text);
        return self->begin + tokens->starts[token - 1] < self->line_end
                   ? TC_OK
                   : fail_at(self, token - 1, "the object goes on past its line", err);
    }
    const bool ends_file = records->block.offset + self->end > self->input->size;
    if (form == TC_JSON_SEQUENCE || (!self->is_open && !ends_file))
        return TC_OK;
    if (tc_json_sign(tokens, token) == ']')
        return end_array(self, token, err);
    self->flaw_at = self->begin + tokens->starts[self->next++];
    return tc_json_sign(tokens, token) == ','
               ? TC_OK
               : tc_fail(err, TC_ERR_DATA, "expected a comma or the end of the array");
}

/* Lists the next object's members and their cells, and changes no text. */
static tc_status read_object(tc_records *records, tc_error *err)
{
    tc_json_objects *self = records->json;
    tc_json_walk walk = {.tokens = &self->tokens, .at = self->next, .takes_nan = true};
    if (!tc_json_list_members(&walk, self->members, TC_MAX_COLUMNS, &self->member_count))
        return fail_at(self, walk.at, walk.flaw, err);
    TC_TRY(end_object(records, walk.at, err));
    tc_feature feature;
    const bool is_feature =
        self->member_count <= TC_MAX_COLUMNS &&
        tc_feature_find(&self->tokens, self->members, self->member_count, &feature);
    if (is_feature)
        TC_TRY(flatten(records, &feature, err));
    if (self->member_count > TC_MAX_COLUMNS)
        return tc_fail_many_columns(self->input->path, err);
    return find_cells(records, is_feature ? &feature : NULL, err);
}

/* Writes a nested value without blanks over itself, and returns its new end. */
static uint32_t compact(const tc_json_tokens *tokens, char *text, uint32_t first, uint32_t end)
{
    size_t to = tokens->starts[first];
    for (uint32_t token = first; token < end; token++) {
        const char *from = text + tokens->starts[token];
        const size_t length = tc_json_token_end(tokens, token) - tokens->starts[token];
        if (tokens->has_escapes)
            to += tc_json_unescape(from, length, TC_JSON_ESCAPE_NEEDED, text + to);
        else
            for (size_t i = 0; i < length; i++)
                text[to++] = from[i];
    }
    return (uint32_t)to;
}

static void add_row(tc_records *records, tc_grid *grid)
{
    const tc_json_objects *self = records->json;
    const tc_json_tokens tokens = self->tokens;
    char *text = records->block.text + self->begin;
    uint32_t *row = records->marks + grid->rows++ * grid->stride;
    for (size_t i = 0; i < grid->stride; i++)
        row[i] = i % 2; /* empty cells */
    for (size_t i = 0; i < self->member_count; i++) {
        const uint32_t value = self->members[i].key + 2, start = tokens.starts[value];
        const char sign = text[start];
        if (self->cells[i] == TC_NO_CELL || sign == 'n')
            continue;
        uint32_t end = sign == '{' || sign == '['
                           ? compact(&tokens, text, value, self->members[i].end)
                           : tc_json_token_end(&tokens, value);
        if (tokens.has_escapes && sign == '"' && memchr(text + start, '\\', end - start)) {
            end = start + (uint32_t)tc_json_unescape(text + start, end - start,
                                                     TC_JSON_DOUBLE_QUOTES, text + start);
            grid->has_doubled_quotes = true;
        }
        uint32_t *marks = row + (size_t)TC_JSON_CELL_MARKS * self->cells[i];
        marks[0] = (uint32_t)self->begin + start - 1;
        marks[1] = (uint32_t)self->begin + end;
    }
}

static tc_status tokenize(tc_records *records, tc_error *err)
{
    tc_json_objects *self = records->json;
    tc_text_block *block = &records->block;
    const tc_json_form form = self->input->json_form;
    const char *text = block->text + block->begin;
    size_t length = block->end - 1 - block->begin;
    if (self->is_careful)
        length = tc_json_record_end(form, text, length, &(tc_json_state){0});
    self->begin = self->flaw_at = block->begin;
    self->end = block->begin + length;
    self->next = 0;
    self->line_end = 0;
    self->separator = block->text[self->end];
    block->text[self->end] = '\n';
    if (length > TC_MAX_RECORD_BYTES) {
        const tc_status status = tc_fail_long_record(err);
        tc_error_hint(err, "look for a bracket or a quote that is never closed");
        return status;
    }
    const tc_status status = tc_json_tokenize(&self->tokens, text, length, err);
    if (status == TC_ERR_DATA && !tc_utf8_is_valid(text, length)) {
        self->flaw_at += tc_utf8_valid_length(text, length);
        self->may_skip_flaw = false;
        return tc_fail_encoding(err);
    }
    if (status == TC_ERR_DATA)
        self->flaw_at += strspn(text, " \t\r\n");
    TC_TRY(status);
    self->is_open = self->tokens.count > 0 || tc_json_form_is_array(form);
    const bool is_empty_array = tc_json_form_is_array(form) &&
                                tc_json_sign(&self->tokens, 0) == ']' &&
                                block->offset + block->begin - 1 == self->input->layout.start;
    return is_empty_array ? end_array(self, 0, err) : TC_OK;
}

/* Decides what becomes of the record at block->begin, which has a flaw. */
static tc_status reject_record(tc_records *records, tc_status status, tc_error *err)
{
    tc_json_objects *self = records->json;
    const bool may_skip =
        status == TC_ERR_DATA && self->may_skip_flaw && self->input->json_form == TC_JSON_LINES;
    if (records->bad_rows >= (may_skip ? TC_BAD_ROWS_SKIP : TC_BAD_ROWS_IGNORE)) {
        records->rows_skipped++;
        records->block.begin = self->end + 1;
        return TC_OK;
    }
    tc_json_blame_file(err);
    tc_text_block_place(&records->block, self->flaw_at, NULL, err);
    return status;
}

static tc_status enter_block(tc_records *records, tc_error *err)
{
    tc_json_objects *self = records->json;
    const tc_input *input = self->input = records->block.input;
    self->position = records->block.position;
    self->is_careful = self->is_open = false;
    if (self->discovers || self->layout_keys == input->layout.keys)
        return TC_OK;
    tc_json_keys_release(&self->keys);
    self->layout_keys = input->layout.keys;
    for (size_t i = 0; i < input->layout.width; i++) {
        const char *key = input->layout.keys[i];
        TC_TRY(tc_json_keys_add(&self->keys, (tc_json_key){key, strlen(key), 0}, input->path, err));
    }
    return TC_OK;
}

/* Takes an object, or finds the tokens for some. On failure, block->begin is where it was. */
static tc_status step(tc_records *records, tc_grid *grid, tc_error *err)
{
    tc_json_objects *self = records->json;
    self->may_skip_flaw = true;
    if (self->is_open) {
        self->flaw_at = records->block.begin;
        TC_TRY(read_object(records, err));
        if (!self->discovers)
            add_row(records, grid);
    } else {
        TC_TRY(tokenize(records, err));
    }
    if (!self->is_open)
        records->block.begin = self->end + 1;
    else if (self->next > 0)
        records->block.begin = self->begin + self->tokens.starts[self->next];
    return TC_OK;
}

tc_status tc_json_objects_take(tc_records *records, tc_grid *grid, tc_error *err)
{
    tc_text_block *block = &records->block;
    tc_memory *memory = records->context->memory;
    if (!records->json)
        TC_TRY(tc_json_objects_create(memory, false, &records->json, err));
    tc_json_objects *self = records->json;
    if (self->input != block->input || self->position != block->position)
        TC_TRY(enter_block(records, err));
    const size_t stride = TC_JSON_CELL_MARKS * (size_t)TC_MAX(block->input->layout.width, 1);
    const size_t most_rows =
        TC_MIN(records->most_rows, tc_text_block_bytes(records->context) / 4 / stride + 1);
    TC_TRY(tc_grow(memory, &records->marks, &records->mark_capacity, most_rows * stride,
                   sizeof(uint32_t), err));
    *grid = (tc_grid){.input = block->input,
                      .text = block->text,
                      .marks = records->marks,
                      .stride = stride,
                      .has_quotes = true,
                      .is_ascii = true};
    while (block->begin < block->end && grid->rows < most_rows) {
        const tc_status status = step(records, grid, err);
        if (status == TC_OK)
            continue;
        self->is_open = false;
        block->text[self->end] = self->separator;
        if (status != TC_ERR_DATA && status != TC_ERR_LIMIT)
            return status;
        if (self->is_careful && grid->rows > 0)
            break;
        if (self->is_careful)
            TC_TRY(reject_record(records, status, err));
        self->is_careful = true;
    }
    return TC_OK;
}
