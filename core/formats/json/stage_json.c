/* JSON Lines and arrays of objects as delimited text. A key's column is its place among all keys
 * in the order that they first appear, so early rows may be short. */
#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "data/numeric/number.h"
#include "formats/convert/lenient_number.h"
#include "formats/csv/layout.h"
#include "formats/json/geojson.h"
#include "formats/name_list.h"
#include "formats/source/stage.h"

/* Not a line feed, which strings may hold: rows can then be counted as the source's lines. */
#define ROW_END "\x1e"
/* A malformed row, which a scan skips and counts. */
#define BAD_ROW "\"\"?"
/* A row that would have no bytes, and so pass for a blank line. */
#define NULL_ROW " "

typedef struct {
    const json_t *value;
    const char *text, *end; /* as the file has it; NULL if that is not known */
} member;

typedef struct {
    tc_staging_step *stage;
    bool skips_bad_rows, is_array, is_collection, has_features;
    json_t *columns; /* from key to number */
    member *cells;
    uint64_t line;
    bool is_in_row; /* the last one has not been ended */
} converter;

static tc_status fail(const converter *self, tc_status status, const char *cause, tc_error *err)
{
    tc_error_set(err, status, "could not read the JSON: %s", cause);
    tc_error_place(err, "%s, line %" PRIu64, self->stage->name, self->line);
    tc_error_hint(err, "the file must hold one object on each line, one array of objects, or one "
                       "FeatureCollection");
    return status;
}

static void end_row(converter *self)
{
    tc_buffer_add(&self->stage->out, ROW_END);
    self->is_in_row = false;
}

static void consume(converter *self, size_t length)
{
    const char *text = self->stage->in.data + self->stage->used;
    for (size_t i = 0; i < length; i++) {
        self->line += text[i] == '\n';
        if (text[i] == '\n' && !self->is_array)
            end_row(self);
    }
    self->stage->used += length;
}

/* Goes to the next byte that is not blank, or with `to_newline` to the line's end.
 * *next is that byte, or -1 at the end of the input. */
static tc_status advance(converter *self, bool to_newline, int *next, tc_error *err)
{
    tc_staging_step *stage = self->stage;
    while (!tc_staging_is_done(stage)) {
        if (tc_staging_available(stage) == 0) {
            TC_TRY(tc_staging_flush(stage, false, err));
            TC_TRY(tc_staging_fill(stage, err));
        }
        const char byte = stage->in.data[stage->used];
        *next = (unsigned char)byte;
        if (to_newline ? byte == '\n' : !tc_csv_is_blank(byte))
            return TC_OK;
        consume(self, 1);
    }
    *next = -1;
    return TC_OK;
}

/* Appends as the inside of a quoted cell. */
static void add_escaped(const char *bytes, size_t length, tc_buffer *out)
{
    for (size_t i = 0; i < length; i++)
        tc_buffer_append(out, bytes[i] == '"' ? "\"\"" : bytes + i, bytes[i] == '"' ? 2 : 1);
}

/* Past the next of these characters that is in no string and no inner object or array. The text is
 * valid JSON. */
static const char *skip_past(const char *at, char one, char other)
{
    for (size_t depth = 0; depth > 0 || (*at != one && *at != other); at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']') {
            depth--;
        }
    }
    return at + 1;
}

/* Jansson makes a double of each number with a point, which loses digits that a DECIMAL keeps. */
static bool needs_own_text(member cell)
{
    if (!cell.text || !json_is_real(cell.value))
        return false;
    const size_t length = (size_t)(cell.end - cell.text);
    return (length > DBL_DIG || json_real_value(cell.value) == 0) && length < TC_MAX_NUMBER_BYTES;
}

/* The next number that is in no string, or `end`. The text is valid JSON. */
static const char *find_number(const char *at, const char *end, size_t *length)
{
    for (; at < end && *at != '-' && (*at < '0' || *at > '9'); at++)
        if (*at == '"')
            for (at++; *at != '"'; at++)
                at += *at == '\\';
    for (*length = 0; at + *length < end && strchr("+-.0123456789eE", at[*length]);)
        ++*length;
    return at;
}

/* An object or an array as compact JSON, but with the file's own numbers: Jansson prints 0.1 as
 * 0.10000000000000001. Both texts have their numbers in the same order. */
static void add_nested(member cell, tc_buffer *out)
{
    char *compact = json_dumps(cell.value, JSON_COMPACT);
    if (!compact) {
        out->failed = true;
        return;
    }
    const char *at = compact, *const end = compact + strlen(compact);
    tc_buffer_add(out, "\"");
    while (at < end) {
        size_t length = 0, own_length;
        const char *number = cell.text ? find_number(at, end, &length) : end;
        add_escaped(at, (size_t)(number - at), out);
        at = number + length;
        if (length > 0) {
            const char *own = find_number(cell.text, cell.end, &own_length);
            tc_buffer_append(out, own, own_length);
            cell.text = own + own_length;
        }
    }
    tc_buffer_add(out, "\"");
    free(compact);
}

static void add_cell(member cell, tc_buffer *out)
{
    const json_t *value = cell.value;
    char number[TC_PRINT_MAX] = "";
    if (needs_own_text(cell)) {
        for (const char *at = cell.text; at < cell.end; at++)
            tc_buffer_append(out, at, *at > ' ');
    } else if (json_is_string(value)) {
        tc_buffer_add_quoted(out, json_string_value(value), json_string_length(value), '"');
    } else if (json_is_integer(value)) {
        tc_buffer_append(out, number, tc_print_int64(json_integer_value(value), number));
    } else if (json_is_real(value)) {
        tc_buffer_append(out, number, tc_print_double(json_real_value(value), number));
        tc_buffer_add(out, strpbrk(number, ".e") ? "" : ".0");
    } else if (json_is_boolean(value)) {
        tc_buffer_add(out, json_is_true(value) ? "true" : "false");
    } else if (value && !json_is_null(value)) {
        add_nested(cell, out);
    }
}

/* Finds the text of the cells that are members of the object. `text` follows its opening brace. */
static void locate_cells(converter *self, json_t *object, const char *text, bool is_feature)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const char *start = skip_past(text, ':', ':');
        text = skip_past(start, ',', '}');
        const json_t *column = json_object_get(self->columns, key);
        if (column && self->cells[json_integer_value(column)].value == value)
            self->cells[json_integer_value(column)] = (member){value, start, text - 1};
        else if (is_feature && json_is_object(value) && strcmp(key, "properties") == 0)
            locate_cells(self, value, skip_past(start, '{', '{'), false);
    }
}

/* `source` is the object that was just read: the row itself, or the feature it was made of. */
static tc_status add_row(converter *self, json_t *object, json_t *source, tc_error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const json_t *known = json_object_get(self->columns, key);
        const size_t column =
            known ? (size_t)json_integer_value(known) : json_object_size(self->columns);
        if (column == TC_MAX_COLUMNS)
            return tc_fail_many_columns(self->stage->name, err);
        if (!known && json_object_set_new(self->columns, key, json_integer((json_int_t)column)))
            return tc_fail(err, TC_ERR_MEMORY, "out of memory");
        self->cells[column] = (member){.value = value};
    }
    locate_cells(self, source, self->stage->in.data + self->stage->used + 1, source != object);
    const size_t start = self->stage->out.length;
    for (size_t column = 0; column < json_object_size(self->columns); column++) {
        tc_buffer_append(&self->stage->out, ",", column > 0);
        add_cell(self->cells[column], &self->stage->out);
        self->cells[column] = (member){0};
    }
    if (self->stage->out.length == start)
        tc_buffer_add(&self->stage->out, NULL_ROW);
    return tc_staging_flush(self->stage, false, err);
}

static tc_status add_feature(converter *self, json_t *feature, tc_error *err)
{
    json_t *row = tc_feature_flatten(feature);
    const tc_status status =
        row ? add_row(self, row, feature, err) : tc_fail(err, TC_ERR_MEMORY, "out of memory");
    json_decref(row);
    self->has_features = true;
    return status;
}

/* *out is NULL for malformed text. problem->position is the number of bytes read. */
static tc_status parse(converter *self, json_t **out, json_error_t *problem, tc_error *err)
{
    const size_t longest_escape = 12;
    tc_staging_step *stage = self->stage;
    for (;;) {
        const size_t length = TC_MIN(tc_staging_available(stage), TC_MAX_RECORD_BYTES);
        *out =
            json_loadb(stage->in.data + stage->used, length,
                       JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, problem);
        if (*out || (size_t)problem->position + longest_escape < length)
            return TC_OK;
        if (length == TC_MAX_RECORD_BYTES)
            return fail(self, TC_ERR_LIMIT, "an object is longer than the limit for a row", err);
        if (stage->at == stage->end)
            return TC_OK;
        TC_TRY(tc_staging_fill(stage, err));
    }
}

static tc_status convert_object(converter *self, int next, tc_error *err)
{
    json_t *object = NULL;
    json_error_t problem = {.text = "expected an object"};
    if (next == '{')
        TC_TRY(parse(self, &object, &problem, err));
    if (self->is_in_row)
        end_row(self);
    self->is_in_row = true;
    if (object) {
        const tc_status status = tc_json_is_feature(object) ? add_feature(self, object, err)
                                                            : add_row(self, object, object, err);
        json_decref(object);
        consume(self, (size_t)problem.position);
        return status;
    }
    if (json_error_code(&problem) == json_error_invalid_utf8) {
        const tc_status status = tc_fail_encoding(err);
        tc_error_place(err, "%s, line %" PRIu64, self->stage->name, self->line);
        return status;
    }
    if (self->is_array || !self->skips_bad_rows)
        return fail(self, TC_ERR_DATA, problem.text, err);
    tc_buffer_add(&self->stage->out, BAD_ROW);
    return advance(self, true, &next, err);
}

static tc_status end_collection(converter *self, tc_error *err)
{
    tc_staging_step *stage = self->stage;
    TC_TRY(tc_staging_fill(stage, err));
    return stage->at == stage->end && tc_features_may_end_with(stage->in.data, stage->in.length)
               ? TC_OK
               : fail(self, TC_ERR_DATA, "expected the end of the FeatureCollection", err);
}

static tc_status convert_array(converter *self, tc_error *err)
{
    int next;
    consume(self, 1);
    TC_TRY(advance(self, false, &next, err));
    for (bool has_more = next != ']'; has_more;) {
        TC_TRY(convert_object(self, next, err));
        TC_TRY(advance(self, false, &next, err));
        if ((has_more = next == ',')) {
            consume(self, 1);
            TC_TRY(advance(self, false, &next, err));
        }
    }
    if (next != ']')
        return fail(self, TC_ERR_DATA, "expected a comma or the end of the array", err);
    consume(self, 1);
    if (self->is_collection)
        return end_collection(self, err);
    TC_TRY(advance(self, false, &next, err));
    return next < 0 ? TC_OK : fail(self, TC_ERR_DATA, "text follows the array", err);
}

static tc_status convert_all(converter *self, tc_error *err)
{
    int next;
    TC_TRY(tc_staging_fill(self->stage, err));
    self->stage->used = tc_byte_order_mark(self->stage->in.data, self->stage->in.length);
    TC_TRY(advance(self, false, &next, err));
    const size_t features = tc_features_offset(self->stage->in.data + self->stage->used,
                                               tc_staging_available(self->stage));
    self->is_collection = features > 0;
    if ((self->is_array = next == '[' || self->is_collection)) {
        consume(self, features);
        tc_buffer_clear(&self->stage->out);
        return convert_array(self, err);
    }
    while (next >= 0) {
        TC_TRY(convert_object(self, next, err));
        TC_TRY(advance(self, false, &next, err));
    }
    return TC_OK;
}

static tc_status describe(const converter *self, tc_arena *arena, tc_file_layout *layout,
                          tc_error *err)
{
    const uint32_t width = (uint32_t)json_object_size(self->columns);
    const char **names = tc_arena_alloc(arena, width, sizeof *names, err);
    if (!names)
        return TC_ERR_MEMORY;
    const char *key;
    json_t *number;
    json_object_foreach(self->columns, key, number)
    {
        if (!(names[json_integer_value(number)] = tc_arena_string(arena, key, strlen(key), err)))
            return TC_ERR_MEMORY;
    }
    *layout = (tc_file_layout){
        .dialect = {',', ROW_END[0]}, .width = width, .stride = width, .names = names};
    return tc_names_make_distinct(names, width, arena, err);
}

bool tc_starts_as_json(const char *start)
{
    start += strspn(start, "[ \t\r\n");
    return start[0] == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"';
}

tc_status tc_staging_json(tc_staging_step *stage, const tc_read_options *options, tc_arena *arena,
                          tc_input *input, tc_error *err)
{
    converter self = {.stage = stage, .skips_bad_rows = options->skip_bad_rows, .line = 1};
    self.cells = tc_alloc_zeroed(stage->context->memory, TC_MAX_COLUMNS, sizeof *self.cells, err);
    if (!self.cells)
        return TC_ERR_MEMORY;
    self.columns = json_object();
    tc_status status = TC_ERR_MEMORY;
    if (self.columns)
        status = convert_all(&self, err);
    else
        tc_error_set(err, status, "out of memory");
    if (status == TC_OK)
        status = describe(&self, arena, &input->layout, err);
    input->is_json_array = self.is_array;
    input->has_features = self.has_features;
    json_decref(self.columns);
    tc_free(self.cells);
    return status;
}
