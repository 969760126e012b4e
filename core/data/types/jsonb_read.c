/* JSON text to JSONB. jansson would round numbers to doubles, so it is given a copy of the text in
 * which each number is replaced by its place in the original. */
#include <jansson.h>
#include <stdlib.h>

#include "data/numeric/decimal.h"
#include "data/numeric/number.h"
#include "data/types/jsonb.h"

/* Bounds how much a number grows when it is written out. */
#define MOST_PLACES 1000
/* What jansson allocates at most for one value or key, beside the characters. */
#define NODE_BYTES 256

typedef struct {
    const char *text, *end;
    tc_buffer out;
} reader;

static bool is_digit(const char *at, const char *end)
{
    return at < end && *at >= '0' && *at <= '9';
}

static const char *skip_digits(const char *at, const char *end)
{
    while (is_digit(at, end))
        at++;
    return at;
}

/* The length of the longest JSON number at `start`; 0 for none. */
static size_t number_length(const char *start, const char *end)
{
    const char *at = start + (*start == '-');
    if (!is_digit(at, end))
        return 0;
    at = *at == '0' ? at + 1 : skip_digits(at, end);
    if (at < end && *at == '.' && is_digit(at + 1, end))
        at = skip_digits(at + 1, end);
    if (end - at >= 2 && (*at == 'e' || *at == 'E')) {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        at = is_digit(digits, end) ? skip_digits(digits, end) : at;
    }
    return (size_t)(at - start);
}

/* Spaces surround each place, so that what follows a number cannot join it. Returns a bound on the
 * number of values and keys. */
static size_t replace_numbers(reader *self)
{
    const char *copied = self->text;
    size_t nodes = 1;
    bool in_string = false;
    for (const char *at = self->text; at < self->end; at++) {
        const size_t length = in_string ? 0 : number_length(at, self->end);
        if (length > 0) {
            char place[TC_PRINT_MAX] = " ";
            const size_t digits = tc_print_int64(at - self->text, place + 1);
            place[digits + 1] = ' ';
            tc_buffer_append(&self->out, copied, (size_t)(at - copied));
            tc_buffer_append(&self->out, place, digits + 2);
            copied = at + length;
            at = copied - 1;
        } else if (*at == '\\' && at + 1 < self->end) {
            at++;
        } else {
            in_string ^= *at == '"';
            nodes += !in_string && (*at == ',' || *at == ':' || *at == '[' || *at == '{');
        }
    }
    tc_buffer_append(&self->out, copied, (size_t)(self->end - copied));
    return nodes;
}

static tc_status refuse(const reader *self, const char *why, tc_error *err)
{
    return tc_fail_spelling(TC_TYPE(JSONB), self->text, (size_t)(self->end - self->text), why, err);
}

static tc_status write_number(reader *self, const char *start, tc_error *err)
{
    tc_numeral numeral;
    if (!tc_numeral_read(start, number_length(start, self->end), &numeral) ||
        numeral.whole_digits > MOST_PLACES || numeral.scale > MOST_PLACES)
        return refuse(self, "a number has more than 1000 digits before or after its point", err);
    char text[2 * MOST_PLACES + 3];
    size_t length = 0;
    if (numeral.is_negative && numeral.digits < numeral.end)
        text[length++] = '-';
    for (int64_t place = TC_MAX(numeral.whole_digits, 1); place > -numeral.scale; place--) {
        if (place == 0)
            text[length++] = '.';
        text[length++] =
            (char)('0' + (place > numeral.whole_digits ? 0 : tc_numeral_take(&numeral)));
    }
    tc_buffer_append(&self->out, text, length);
    return TC_OK;
}

static void write_string(const char *text, size_t length, tc_buffer *out)
{
    static const char letters[UINT8_MAX + 1] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r',
        ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\'};
    size_t written = 0;
    tc_buffer_add(out, "\"");
    for (size_t i = 0; i < length; i++) {
        const uint8_t byte = (uint8_t)text[i];
        if (byte >= ' ' && !letters[byte])
            continue;
        tc_buffer_append(out, text + written, i - written);
        written = i + 1;
        if (letters[byte])
            tc_buffer_printf(out, "\\%c", letters[byte]);
        else
            tc_buffer_printf(out, "\\u%04x", byte);
    }
    tc_buffer_append(out, text + written, length - written);
    tc_buffer_add(out, "\"");
}

typedef struct {
    const char *key;
    size_t length;
    json_t *value;
} member;

static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    return a->length == b->length  ? memcmp(a->key, b->key, a->length)
           : a->length < b->length ? -1
                                   : 1;
}

static tc_status write_value(reader *self, json_t *value, tc_error *err);

static tc_status write_object(reader *self, json_t *object, tc_error *err)
{
    member *members = tc_alloc(self->out.memory, json_object_size(object), sizeof *members, err);
    if (!members)
        return TC_ERR_MEMORY;
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        members[count++] = (member){json_object_iter_key(at), json_object_iter_key_len(at),
                                    json_object_iter_value(at)};
    qsort(members, count, sizeof *members, compare_members);
    tc_status status = TC_OK;
    tc_buffer_add(&self->out, "{");
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_buffer_add(&self->out, i > 0 ? ", " : "");
        write_string(members[i].key, members[i].length, &self->out);
        tc_buffer_add(&self->out, ": ");
        status = write_value(self, members[i].value, err);
    }
    tc_buffer_add(&self->out, "}");
    tc_free(members);
    return status;
}

static tc_status write_array(reader *self, json_t *array, tc_error *err)
{
    tc_buffer_add(&self->out, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        tc_buffer_add(&self->out, i > 0 ? ", " : "");
        TC_TRY(write_value(self, json_array_get(array, i), err));
    }
    tc_buffer_add(&self->out, "]");
    return TC_OK;
}

/* jansson limits the depth. */
static tc_status write_value(reader *self, json_t *value, tc_error *err)
{
    if (json_is_object(value))
        return write_object(self, value, err);
    if (json_is_array(value))
        return write_array(self, value, err);
    if (json_is_integer(value))
        return write_number(self, self->text + json_integer_value(value), err);
    if (json_is_string(value))
        write_string(json_string_value(value), json_string_length(value), &self->out);
    else
        tc_buffer_add(&self->out, json_is_null(value)   ? "null"
                                  : json_is_true(value) ? "true"
                                                        : "false");
    return TC_OK;
}

/* Asks about the original, so that the message quotes what the user wrote. */
static tc_status explain_failure(const reader *self, json_error_t *problem, tc_error *err)
{
    if (json_error_code(problem) == json_error_out_of_memory || !problem->text[0])
        return tc_fail(err, TC_ERR_MEMORY, "out of memory while reading JSON");
    json_decref(json_loadb(self->text, (size_t)(self->end - self->text),
                           JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, problem));
    const bool has_nul = json_error_code(problem) == json_error_null_character;
    return refuse(self, has_nul ? "text cannot hold \\u0000" : problem->text, err);
}

static tc_status normalize(reader *self, tc_error *err)
{
    const size_t nodes = replace_numbers(self);
    TC_TRY(tc_buffer_check(&self->out, err));
    const size_t charged = nodes * NODE_BYTES + 3 * self->out.length;
    TC_TRY(tc_memory_charge(self->out.memory, charged, err));
    json_error_t problem;
    json_t *tree = json_loadb(self->out.data ? self->out.data : "", self->out.length,
                              JSON_DECODE_ANY, &problem);
    tc_buffer_clear(&self->out);
    const tc_status status =
        tree ? write_value(self, tree, err) : explain_failure(self, &problem, err);
    json_decref(tree);
    tc_memory_refund(self->out.memory, charged);
    TC_TRY(status);
    return tc_buffer_check(&self->out, err);
}

tc_status tc_jsonb_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    reader self = {text, text + length, {.memory = arena->memory}};
    tc_status status = normalize(&self, err);
    if (status == TC_OK)
        status = tc_type_keep(type, &self.out, arena, out, err);
    tc_buffer_release(&self.out);
    return status;
}
