/* To and from geohashes. */
#include <inttypes.h>

#include "data/geometry/geohash.h"
#include "data/types/array.h"
#include "functions/spatial/spatial.h"

#define MOST_CELLS 100000

static tc_status refuse_length(int64_t length, int longest, tc_error *err)
{
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                      "a geohash has from 1 to %d letters here, not %" PRId64, longest, length);
}

/* Of the middle of the bounding box. A length below 1 asks for the longest that holds the box. */
static tc_status encode_any(const tc_call *call, size_t row, int64_t length, tc_error *err)
{
    const tc_box box = tc_geometry_box(tc_geometry_argument(call, 0, row));
    call->skip[row] = tc_box_is_empty(box);
    if (call->skip[row])
        return TC_OK;
    TC_TRY(tc_check_on_earth(box.low, err));
    TC_TRY(tc_check_on_earth(box.high, err));
    if (length > TC_LONGEST_GEOHASH)
        return refuse_length(length, TC_LONGEST_GEOHASH, err);
    const size_t used = length > 0 ? (size_t)length : tc_geohash_length_for(box);
    char letters[TC_LONGEST_GEOHASH];
    tc_geohash_write(tc_box_middle(box), used, letters);
    TC_RESULT(call, tc_string, row) = tc_string_borrow(letters, used);
    return tc_strings_keep(tc_cell_result(call, row), 1, call->strings, err);
}

TC_ROWWISE(encode)
{
    const int64_t length = call->variant ? TC_ARGUMENT(call, 1, int64_t, row) : 0;
    tc_position point;
    if (length < 1 || length > TC_STRING_INLINE ||
        !tc_geometry_point(tc_geometry_argument(call, 0, row), &point) ||
        !tc_point_is_on_earth(point))
        return encode_any(call, row, length, err);
    tc_geohash_spell(tc_geohash_number(point, (size_t)length), (size_t)length,
                     &TC_RESULT(call, tc_string, row));
    return TC_OK;
}

enum {
    TO_MIDDLE,
    TO_CELL
};

TC_ROWWISE(decode)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    const int64_t wanted = call->expr->argument_count > 1 ? TC_ARGUMENT(call, 1, int64_t, row) : -1;
    tc_box cell;
    if (!tc_geohash_cell(text.bytes, TC_MIN(text.length, (uint64_t)wanted), &cell))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_TEXT_REPRESENTATION,
                          "'%.*s' is not a geohash: its letters must be among " TC_GEOHASH_LETTERS,
                          tc_string_view_shown(text), text.bytes);
    tc_string *result = &TC_RESULT(call, tc_string, row);
    if (call->variant == TO_CELL)
        return tc_geometry_of_box(cell, call->strings, result, err);
    char room[TC_POINT_BYTES];
    *result = tc_geometry_of_point(tc_box_middle(cell), room);
    return tc_strings_keep(result, 1, call->strings, err);
}

typedef struct {
    tc_position centre;
    double metres;
    size_t length;
    char letters[TC_STRING_INLINE];
    tc_memory *memory;
    tc_string *cells;
    size_t count, capacity;
} circle;

/* Adds what the circle touches of a cell, which has `known` letters. */
static tc_status cover_cell(circle *self, tc_box cell, size_t known, tc_error *err)
{
    if (tc_sphere_distance_to_box(self->centre, cell) > self->metres)
        return TC_OK;
    for (unsigned letter = 0; known < self->length && letter < 32; letter++) {
        self->letters[known] = TC_GEOHASH_LETTERS[letter];
        TC_TRY(cover_cell(self, tc_geohash_narrow(cell, known, letter), known + 1, err));
    }
    if (known < self->length)
        return TC_OK;
    if (self->count == MOST_CELLS) {
        tc_error_set(err, TC_ERR_LIMIT, "the circle touches more than %d cells", MOST_CELLS);
        tc_error_hint(err, "ask for shorter geohashes");
        return TC_ERR_LIMIT;
    }
    TC_TRY(tc_grow(self->memory, &self->cells, &self->capacity, self->count + 1,
                   sizeof *self->cells, err));
    self->cells[self->count++] = tc_string_borrow(self->letters, known);
    return TC_OK;
}

TC_ROWWISE(cover)
{
    const int64_t length = TC_ARGUMENT(call, 2, int64_t, row);
    circle self = {.metres = TC_ARGUMENT(call, 1, double, row),
                   .length = (size_t)length,
                   .memory = call->strings->memory};
    bool is_empty = false;
    TC_TRY(tc_context_check(call->context, err));
    TC_TRY(tc_point_argument(call, 0, row, &self.centre, &is_empty, err));
    TC_TRY(tc_check_on_earth(self.centre, err));
    if (length < 1 || length > TC_STRING_INLINE)
        return refuse_length(length, TC_STRING_INLINE, err);
    if (!(self.metres >= 0))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "a radius must be 0 or more metres");
    tc_status status = is_empty ? TC_OK : cover_cell(&self, TC_WHOLE_EARTH, 0, err);
    if (status == TC_OK)
        status = tc_array_make(&(tc_vector){TC_TYPE(STRING), self.cells, NULL}, self.count,
                               call->strings, tc_cell_result(call, row), err);
    tc_free(self.cells);
    return status;
}

static tc_status cover_type(const tc_expr *const *arguments, tc_type *out, tc_error *err)
{
    (void)arguments;
    (void)err;
    *out = tc_array_type(TC_TYPE(STRING));
    return TC_OK;
}

#define GEOMETRY TC_TYPE_GEOMETRY
#define BIGINT TC_TYPE_INT64
#define TEXT TC_TYPE_STRING
#define DECODER(name, form, ...)                                                        \
    {                                                                                   \
        name, GEOMETRY, {__VA_ARGS__}, TC_CAN_FAIL, .kernel = decode, .variant = (form) \
    }

const tc_function tc_geohash_functions[] = {
    {"st_geohash", TEXT, {GEOMETRY}, TC_CAN_FAIL, .kernel = encode},
    {"st_geohash", TEXT, {GEOMETRY, BIGINT}, TC_CAN_FAIL, .kernel = encode, .variant = true},
    DECODER("st_pointfromgeohash", TO_MIDDLE, TEXT),
    DECODER("st_pointfromgeohash", TO_MIDDLE, TEXT, BIGINT),
    DECODER("st_geomfromgeohash", TO_CELL, TEXT),
    DECODER("st_geomfromgeohash", TO_CELL, TEXT, BIGINT),
    {"geohash_cover", .parameters = {GEOMETRY, TC_TYPE_DOUBLE, BIGINT}, TC_CAN_FAIL,
     .kernel = cover, .result_type = cover_type},
    {0},
};
