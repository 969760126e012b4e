/* Most lines have the names of the line before. So each name is first compared with the one that
 * stood in its place there, and is scanned only if it differs. Values are scanned eight bytes at a
 * time, and stay where they are unless they have escapes. */
#include "formats/line_protocol/parser.h"

#include <math.h>

#include "base/text/byte_order_mark.h"
#include "base/text/utf8.h"
#include "data/numeric/number.h"
#include "data/time/calendar.h"
#include "formats/convert/fast_number.h"

#define MOST_SHOWN_BYTES 60
/* With TC_PRECISION_AUTO, a timestamp has the coarsest unit in which it is below so many seconds.
 * That is in the year 2128. */
#define MOST_AUTO_SECONDS INT64_C(5000000000)

/* What a backslash escapes. */
#define TABLE_ESCAPES ", "
#define KEY_ESCAPES ", ="
#define STRING_ESCAPES "\"\\"

bool tc_line_precision_find(const char *name, int64_t *nanos)
{
    static const struct {
        const char *names[3];
        int64_t nanos;
    } units[] = {
        {{"ns", "n", "nanosecond"}, 1},    {{"us", "u", "microsecond"}, 1000},
        {{"ms", "millisecond"}, 1000000},  {{"s", "second"}, TC_NANOS_PER_SECOND},
        {{"m"}, 60 * TC_NANOS_PER_SECOND}, {{"h"}, 3600 * TC_NANOS_PER_SECOND},
        {{"auto"}, TC_PRECISION_AUTO},
    };
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        for (size_t j = 0; j < TC_COUNT(units[i].names) && units[i].names[j]; j++) {
            if (strcmp(name, units[i].names[j]) == 0) {
                *nanos = units[i].nanos;
                return true;
            }
        }
    }
    return false;
}

/* The top bit of the first byte below `limit`, and perhaps of later ones. */
TC_INLINE uint64_t bytes_below(uint64_t word, uint8_t limit)
{
    return (word - TC_BYTES(limit)) & ~word & TC_BYTES(0x80);
}

/* The first byte that may end or escape something. Commas, blanks and line ends all lie below the
 * minus sign. */
TC_INLINE const char *find_special(const char *at)
{
    for (;; at += sizeof(uint64_t)) {
        const uint64_t word = tc_load_word(at);
        const uint64_t found = bytes_below(word, '-') | bytes_below(word ^ TC_BYTES('='), 1) |
                               bytes_below(word ^ TC_BYTES('\\'), 1);
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

TC_INLINE bool ends_line(const char *at)
{
    return *at == '\n' || *at == '\0' || (*at == '\r' && (at[1] == '\n' || at[1] == '\0'));
}

static bool is_escape(const char *at, const char *escapes)
{
    return at[0] == '\\' && at[1] != '\0' && strchr(escapes, at[1]);
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static int shown(const char *text, size_t length)
{
    return (int)tc_utf8_prefix(text, length, MOST_SHOWN_BYTES);
}

static tc_status unescape(tc_line_parser *self, const char *at, const char *end,
                          const char *escapes, tc_string *out, tc_error *err)
{
    char *copy = tc_arena_take(&self->unescaped, (size_t)(end - at), 1, err), *to = copy;
    if (!copy)
        return TC_ERR_MEMORY;
    for (; at < end; at++) {
        at += is_escape(at, escapes);
        *to++ = *at;
    }
    *out = tc_string_borrow(copy, (size_t)(to - copy));
    return TC_OK;
}

/* As tc_string_borrow, but without a branch on the length of a short one. */
TC_INLINE tc_string borrow_padded(const char *text, size_t length)
{
    const uint64_t head = tc_load_word(text) & tc_first_bytes(TC_MIN(length, 4));
    const uint64_t tail = tc_load_word(text + 4) & tc_first_bytes(TC_MAX(length, 4) - 4);
    tc_string string = {.words = {length | head << 32, tail}};
    if (length > TC_STRING_INLINE)
        string.large.bytes = text;
    return string;
}

/* Reads up to the end of the line, or to one of `escapes` that is not escaped. */
TC_INLINE tc_status read_word(tc_line_parser *self, const char **next, const char *escapes,
                              tc_string *out, tc_error *err)
{
    const char *start = *next, *at = find_special(start);
    bool has_escapes = false;
    while (*at != ',' && *at != ' ' && !(*at == '=' && strchr(escapes, '=')) && !ends_line(at)) {
        const bool escapes_next = is_escape(at, escapes);
        has_escapes |= escapes_next;
        at = find_special(at + 1 + escapes_next);
    }
    *next = at;
    if (has_escapes)
        return unescape(self, start, at, escapes, out, err);
    *out = borrow_padded(start, (size_t)(at - start));
    return TC_OK;
}

TC_INLINE bool is_spelled(const tc_line_parser *self, const char *at, tc_line_spelling known)
{
    if (known.length > (size_t)(self->end - at))
        return false;
    size_t same = 0;
    for (; known.length - same > sizeof(uint64_t); same += sizeof(uint64_t))
        if (tc_load_word(at + same) != tc_load_word(known.text + same))
            return false;
    return !((tc_load_word(at + same) ^ tc_load_word(known.text + same)) &
             tc_first_bytes(known.length - same));
}

static tc_status read_table(tc_line_parser *self, const char **next, tc_error *err)
{
    const char *start = *next;
    if (self->known > 0 && is_spelled(self, start, self->table_spelling)) {
        *next += self->table_spelling.length - 1;
        return TC_OK;
    }
    self->point.repeats_names = false;
    TC_TRY(read_word(self, next, TABLE_ESCAPES, &self->point.table, err));
    self->table_spelling = (tc_line_spelling){start, (size_t)(*next + 1 - start)};
    return *next > start ? TC_OK : tc_fail(err, TC_ERR_DATA, "the line has no table's name");
}

static tc_status read_new_key(tc_line_parser *self, const char **next, size_t index,
                              const char *kind, tc_error *err)
{
    tc_memory *memory = self->unescaped.memory;
    const char *start = *next;
    if (index == TC_MAX_COLUMNS)
        return tc_fail(err, TC_ERR_DATA, "the line has more than %d tags and fields",
                       TC_MAX_COLUMNS);
    TC_TRY(
        tc_grow(memory, &self->cells, &self->cell_capacity, index + 1, sizeof *self->cells, err));
    TC_TRY(tc_grow(memory, &self->spellings, &self->spelling_capacity, index + 1,
                   sizeof *self->spellings, err));
    self->point.repeats_names = false;
    TC_TRY(read_word(self, next, KEY_ESCAPES, &self->cells[index].name, err));
    const size_t length = (size_t)(*next - start);
    if (length == 0)
        return tc_fail(err, TC_ERR_DATA, "expected the name of a %s", kind);
    if (**next != '=')
        return tc_fail(err, TC_ERR_DATA, "expected a %s as name=value, but found \"%.*s\"", kind,
                       shown(start, length), start);
    self->spellings[index] = (tc_line_spelling){start, length + 1};
    ++*next;
    return TC_OK;
}

/* With its equals sign. */
TC_INLINE tc_status read_key(tc_line_parser *self, const char **next, size_t index,
                             const char *kind, tc_error *err)
{
    if (index >= self->known || !is_spelled(self, *next, self->spellings[index]))
        return read_new_key(self, next, index, kind, err);
    *next += self->spellings[index].length;
    return TC_OK;
}

static tc_status refuse_cell(const tc_point_cell *cell, const char *kind, const char *why,
                             tc_error *err)
{
    const char *name = tc_string_bytes(&cell->name);
    return tc_fail(err, TC_ERR_DATA, "the %s \"%.*s\" %s", kind,
                   shown(name, tc_string_length(&cell->name)), name, why);
}

TC_INLINE tc_status read_tag(tc_line_parser *self, const char **next, tc_point_cell *cell,
                             tc_error *err)
{
    const char *start = *next;
    cell->value.type = TC_TYPE(STRING);
    cell->value.is_null = false;
    TC_TRY(read_word(self, next, KEY_ESCAPES, &cell->value.as.string, err));
    if (**next == '=')
        return refuse_cell(cell, "tag", "has an equals sign that needs a backslash", err);
    return *next > start ? TC_OK : refuse_cell(cell, "tag", "has no value", err);
}

/* NULL if there is none. */
static const char *find_closing_quote(const char *at, const char *end)
{
    for (; at < end && *at != '"'; at++)
        at += is_escape(at, STRING_ESCAPES);
    return at < end ? at : NULL;
}

static tc_status read_string(tc_line_parser *self, const char **next, tc_point_cell *cell,
                             tc_error *err)
{
    const char *start = *next + 1, *end = find_closing_quote(start, self->end);
    if (!end)
        return refuse_cell(cell, "field", "has a quote that is never closed", err);
    *next = end + 1;
    if (**next != ',' && **next != ' ' && !ends_line(*next))
        return refuse_cell(cell, "field", "goes on after its closing quote", err);
    cell->value.type = TC_TYPE(STRING);
    cell->value.as.string = tc_string_borrow(start, (size_t)(end - start));
    return memchr(start, '\\', (size_t)(end - start))
               ? unescape(self, start, end, STRING_ESCAPES, &cell->value.as.string, err)
               : TC_OK;
}

static bool parse_boolean(const char *text, size_t length, uint8_t *out)
{
    static const char *const words[] = {"f",    "t",     "F",    "T",     "false",
                                        "true", "False", "True", "FALSE", "TRUE"};
    for (size_t i = 0; i < TC_COUNT(words); i++) {
        *out = i % 2;
        if (strlen(words[i]) == length && memcmp(words[i], text, length) == 0)
            return true;
    }
    return false;
}

static bool parse_unsigned(const char *text, size_t length, tc_value *out)
{
    __uint128_t number = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9' ||
            (number = number * 10 + (unsigned)(text[i] - '0')) > UINT64_MAX)
            return false;
    }
    memcpy(out->as.bytes, &number, sizeof number);
    return length > 0;
}

TC_INLINE bool parse_integer(const char *text, size_t length, int64_t *out)
{
    return tc_fast_integer(text, length, out) || tc_parse_int64(text, length, out);
}

TC_INLINE bool parse_value(const char *text, size_t length, tc_value *out)
{
    if (text[length - 1] == 'i') {
        out->type = TC_TYPE(INT64);
        return parse_integer(text, length - 1, &out->as.int64);
    }
    if (text[length - 1] == 'u') {
        out->type = TC_TYPE(INT128);
        return parse_unsigned(text, length - 1, out);
    }
    if (text[0] > '9') {
        out->type = TC_TYPE(BOOLEAN);
        return parse_boolean(text, length, &out->as.boolean);
    }
    out->type = TC_TYPE(DOUBLE);
    return tc_fast_double(text, length, '.', &out->as.float64) ||
           (tc_parse_double(text, length, &out->as.float64) && isfinite(out->as.float64));
}

/* Of a value without quotes, or of a timestamp. */
TC_INLINE const char *find_value_end(const char *at)
{
    at = find_special(at);
    while (*at != ',' && *at != ' ' && *at != '\t' && !ends_line(at))
        at = find_special(at + 1);
    return at;
}

static tc_status refuse_value(const tc_point_cell *cell, const char *text, size_t length,
                              tc_error *err)
{
    const char *name = tc_string_bytes(&cell->name);
    tc_error_set(err, TC_ERR_DATA, "the value %.*s of the field \"%.*s\" is malformed or too large",
                 shown(text, length), text, shown(name, tc_string_length(&cell->name)), name);
    tc_error_hint(err, "values look like 1.5, -12i, 12u, true or \"text\"");
    return TC_ERR_DATA;
}

TC_INLINE tc_status read_field(tc_line_parser *self, const char **next, tc_point_cell *cell,
                               tc_error *err)
{
    const char *start = *next;
    cell->value.is_null = false;
    if (*start == '"')
        return read_string(self, next, cell, err);
    const size_t length = (size_t)((*next = find_value_end(start)) - start);
    if (length == 0)
        return refuse_cell(cell, "field", "has no value", err);
    return parse_value(start, length, &cell->value) ? TC_OK
                                                    : refuse_value(cell, start, length, err);
}

static int64_t guess_precision(int64_t time)
{
    int64_t nanos = TC_NANOS_PER_SECOND;
    for (; nanos > 1 && time / MOST_AUTO_SECONDS != 0; nanos /= 1000)
        time /= 1000;
    return nanos;
}

static tc_status read_time(tc_line_parser *self, const char **next, tc_error *err)
{
    const char *start = *next;
    const size_t length = (size_t)((*next = find_value_end(start)) - start);
    int64_t time;
    if (!parse_integer(start, length, &time))
        return tc_fail(err, TC_ERR_DATA, "the timestamp \"%.*s\" is not a 64-bit integer",
                       shown(start, length), start);
    const int64_t nanos =
        self->precision == TC_PRECISION_AUTO ? guess_precision(time) : self->precision;
    if (!__builtin_mul_overflow(time, nanos, &self->point.time))
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "the timestamp %.*s is not within the years 1677 to 2262",
                 shown(start, length), start);
    tc_error_hint(err, "check the precision");
    return TC_ERR_DATA;
}

/* On success *next is at the line's end. */
static tc_status read_point(tc_line_parser *self, const char **next, tc_error *err)
{
    tc_agent_point *point = &self->point;
    const char *at = *next;
    size_t count = 0;
    point->repeats_names = true;
    TC_TRY(read_table(self, &at, err));
    for (; *at == ','; count++) {
        at++;
        TC_TRY(read_key(self, &at, count, "tag", err));
        TC_TRY(read_tag(self, &at, &self->cells[count], err));
    }
    point->repeats_names &= count == point->tag_count;
    point->tag_count = count;
    if (ends_line(at = skip_blanks(at)))
        return tc_fail(err, TC_ERR_DATA, "the line has no fields");
    for (;; at++) {
        TC_TRY(read_key(self, &at, count, "field", err));
        TC_TRY(read_field(self, &at, &self->cells[count++], err));
        if (*at != ',')
            break;
    }
    point->repeats_names &= count == self->known;
    point->cells = self->cells;
    point->count = count;
    if ((point->has_time = !ends_line(at = skip_blanks(at))))
        TC_TRY(read_time(self, &at, err));
    *next = skip_blanks(at);
    return ends_line(*next) ? TC_OK : tc_fail(err, TC_ERR_DATA, "text follows the timestamp");
}

static const char *after_line_feed(const char *at, const char *end)
{
    const char *feed = memchr(at, '\n', (size_t)(end - at));
    return feed ? feed + 1 : end;
}

/* Where the line after a bad one begins, or NULL if a string is never closed. Strings are passed
 * over whole, so that their text never becomes a point. */
static const char *after_bad_line(const char *at, const char *end)
{
    for (bool has_fields = false; at < end && *at != '\n'; at++) {
        has_fields |= *at == ' ';
        if (is_escape(at, KEY_ESCAPES))
            at++;
        else if (has_fields && at[0] == '=' && at[1] == '"' &&
                 !(at = find_closing_quote(at + 2, end)))
            return NULL;
    }
    return after_line_feed(at, end);
}

static tc_status check_text(const char *text, size_t length, tc_error *err)
{
    if (!tc_utf8_is_valid(text, length))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                          "the line is not UTF-8");
    return memchr(text, 0, length) ? tc_fail(err, TC_ERR_DATA, "the line has a NUL byte") : TC_OK;
}

static bool has_lone_return(const char *line, const char *end)
{
    const char *found = memchr(line, '\r', (size_t)(end - line));
    return found && !ends_line(found);
}

static bool skip_comments(tc_line_parser *self)
{
    while (self->rest < self->end && (self->rest = skip_blanks(self->rest)) < self->end) {
        if (*self->rest != '#' && *self->rest != '\n' &&
            !(*self->rest == '\r' && ends_line(self->rest)))
            return true;
        self->rest = after_line_feed(self->rest, self->end);
    }
    return false;
}

static tc_status next(tc_point_reader *reader, const tc_agent_point **out, tc_error *err)
{
    tc_line_parser *self = (tc_line_parser *)reader;
    *out = NULL;
    if (!skip_comments(self))
        return TC_OK;
    const char *at = self->line = self->rest;
    const tc_status status = read_point(self, &at, err);
    const bool is_usual = status == TC_OK && *at == '\n';
    const char *unread = status == TC_OK ? at : self->line;
    const char *after = is_usual ? at + 1 : after_bad_line(unread, self->end);
    self->known = 0;
    if (!after && self->is_partial)
        return TC_OK;
    self->rest = after ? after : after_line_feed(unread, self->end);
    if (!self->is_clean)
        TC_TRY(check_text(self->line, (size_t)(self->rest - self->line), err));
    if (status == TC_ERR_DATA && has_lone_return(self->line, self->rest))
        tc_error_hint(err, "a line must end with a line feed, not with a carriage return alone");
    TC_TRY(status);
    self->known = self->point.count;
    *out = &self->point;
    return TC_OK;
}

static void rewind_text(tc_point_reader *reader)
{
    tc_line_parser *self = (tc_line_parser *)reader;
    self->line = self->rest = self->text + tc_byte_order_mark(self->text, reader->bytes);
    self->known = 0;
    tc_arena_clear(&self->unescaped);
}

static uint64_t locate(const tc_point_reader *reader)
{
    const tc_line_parser *self = (const tc_line_parser *)reader;
    uint64_t line = 1;
    for (const char *at = self->text; at < self->line; at++)
        line += *at == '\n';
    return line;
}

void tc_line_parser_init(tc_line_parser *parser, tc_memory *memory, const char *text, size_t length,
                         int64_t precision)
{
    *parser = (tc_line_parser){
        .reader = {next, rewind_text, locate, "line", TC_TYPE(TIMESTAMP_NS), length},
        .text = text,
        .end = text + length,
        .precision = precision,
        .is_clean = check_text(text, length, &(tc_error){0}) == TC_OK,
        .unescaped.memory = memory};
    rewind_text(&parser->reader);
}

void tc_line_parser_release(tc_line_parser *parser)
{
    tc_free(parser->cells);
    tc_free(parser->spellings);
    tc_arena_release(&parser->unescaped);
}
