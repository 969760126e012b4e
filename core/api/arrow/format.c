/* Which of our types an Arrow type is read as. */
#include <stdlib.h>

#include "api/arrow/layout.h"
#include "data/numeric/decimal.h"
#include "data/types/array.h"

/* A dictionary of lists of dictionary entries; it also ends a schema that refers to itself. */
#define MAX_DEPTH 4

/* A format that ends in '*' stands for those with more after the rest. */
static const struct {
    const char *format;
    tc_arrow_layout layout;
    tc_type_id type;
    size_t width;
    int64_t factor;
} formats[] = {
    {"n", TC_ARROW_NULL, TC_TYPE_NULL, 0, 0},
    {"b", TC_ARROW_BOOLEAN, TC_TYPE_BOOLEAN, 0, 0},
    {"c", TC_ARROW_PLAIN, TC_TYPE_INT8, 1, 0},
    {"s", TC_ARROW_PLAIN, TC_TYPE_INT16, 2, 0},
    {"i", TC_ARROW_PLAIN, TC_TYPE_INT32, 4, 0},
    {"l", TC_ARROW_PLAIN, TC_TYPE_INT64, 8, 0},
    {"C", TC_ARROW_UNSIGNED, TC_TYPE_INT16, 1, 0},
    {"S", TC_ARROW_UNSIGNED, TC_TYPE_INT32, 2, 0},
    {"I", TC_ARROW_UNSIGNED, TC_TYPE_INT64, 4, 0},
    {"L", TC_ARROW_UNSIGNED, TC_TYPE_INT128, 8, 0},
    {"e", TC_ARROW_HALF, TC_TYPE_REAL, 2, 0},
    {"f", TC_ARROW_PLAIN, TC_TYPE_REAL, 4, 0},
    {"g", TC_ARROW_PLAIN, TC_TYPE_DOUBLE, 8, 0},
    {"d:*", TC_ARROW_DECIMAL, TC_TYPE_DECIMAL128, 16, 0},
    {"u", TC_ARROW_STRING, TC_TYPE_STRING, 4, 0},
    {"U", TC_ARROW_STRING, TC_TYPE_STRING, 8, 0},
    {"vu", TC_ARROW_STRING_VIEW, TC_TYPE_STRING, 16, 0},
    {"z", TC_ARROW_STRING, TC_TYPE_BYTEA, 4, 0},
    {"Z", TC_ARROW_STRING, TC_TYPE_BYTEA, 8, 0},
    {"vz", TC_ARROW_STRING_VIEW, TC_TYPE_BYTEA, 16, 0},
    {"tdD", TC_ARROW_PLAIN, TC_TYPE_DATE, 4, 0},
    {"tdm", TC_ARROW_FINE_TIME, TC_TYPE_DATE, 8, 86400000},
    {"tss:", TC_ARROW_COARSE_TIME, TC_TYPE_TIMESTAMP, 8, 1000000},
    {"tsm:", TC_ARROW_COARSE_TIME, TC_TYPE_TIMESTAMP, 8, 1000},
    {"tsu:", TC_ARROW_PLAIN, TC_TYPE_TIMESTAMP, 8, 0},
    {"tsn:", TC_ARROW_PLAIN, TC_TYPE_TIMESTAMP_NS, 8, 0},
    {"tss:*", TC_ARROW_COARSE_TIME, TC_TYPE_TIMESTAMPTZ, 8, 1000000},
    {"tsm:*", TC_ARROW_COARSE_TIME, TC_TYPE_TIMESTAMPTZ, 8, 1000},
    {"tsu:*", TC_ARROW_PLAIN, TC_TYPE_TIMESTAMPTZ, 8, 0},
    {"tsn:*", TC_ARROW_FINE_TIME, TC_TYPE_TIMESTAMPTZ, 8, 1000},
    {"tts", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 4, 1000000000},
    {"ttm", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 4, 1000000},
    {"ttu", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1000},
    {"ttn", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1},
    {"tDs", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1000000000},
    {"tDm", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1000000},
    {"tDu", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1000},
    {"tDn", TC_ARROW_DURATION, TC_TYPE_INTERVAL, 8, 1},
    {"tiM", TC_ARROW_MONTHS, TC_TYPE_INTERVAL, 4, 0},
    {"tiD", TC_ARROW_DAY_TIME, TC_TYPE_INTERVAL, 8, 0},
    {"tin", TC_ARROW_PLAIN, TC_TYPE_INTERVAL, 16, 0},
    {"+l", TC_ARROW_LIST, TC_TYPE_ARRAY, 4, 0},
    {"+L", TC_ARROW_LIST, TC_TYPE_ARRAY, 8, 0},
    {"+w:*", TC_ARROW_FIXED_LIST, TC_TYPE_ARRAY, 0, 0},
};

/* What follows the part that a pattern spells out; NULL if it does not match. */
static const char *match(const char *pattern, const char *format)
{
    const size_t length = strcspn(pattern, "*");
    return strncmp(pattern, format, length) == 0 && !pattern[length] == !format[length]
               ? format + length
               : NULL;
}

static tc_status refuse(const char *format, tc_error *err)
{
    const char *kind = !strcmp(format, "+s")   ? "a struct"
                       : !strcmp(format, "+m") ? "a map"
                       : *format == 'w'        ? "binary data of a fixed size"
                                               : "this type";
    tc_error_set(err, TC_ERR_DATA, "cannot read %s (Arrow format '%s')", kind, format);
    tc_error_hint(err, "leave the column out, or cast it first");
    return TC_ERR_DATA;
}

/* "precision,scale" with an optional ",bits". */
static bool parse_decimal(const char *text, tc_arrow_column *out)
{
    char *end;
    const long precision = strtol(text, &end, 10);
    const long scale = *end == ',' ? strtol(end + 1, &end, 10) : -1;
    const long bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (*end || precision < 1 || precision > TC_MAX_PRECISION || scale < 0 || scale > precision ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return false;
    out->type = tc_decimal_type((unsigned)precision, (unsigned)scale);
    out->width = (size_t)bits / 8;
    return true;
}

static bool parse_format(const char *format, tc_arrow_column *out)
{
    for (size_t i = 0; i < TC_COUNT(formats); i++) {
        const char *rest = match(formats[i].format, format);
        if (!rest)
            continue;
        *out = (tc_arrow_column){formats[i].layout,
                                 {.id = formats[i].type},
                                 formats[i].width,
                                 .factor = formats[i].factor};
        if (out->layout == TC_ARROW_DECIMAL)
            return parse_decimal(rest, out);
        if (out->layout != TC_ARROW_FIXED_LIST)
            return true;
        char *end;
        out->factor = strtol(rest, &end, 10);
        return !*end && out->factor >= 0 && out->factor <= INT32_MAX;
    }
    return false;
}

static tc_status create(const struct ArrowSchema *schema, unsigned depth, tc_arena *arena,
                        const tc_arrow_column **out, tc_error *err)
{
    if (!schema || !schema->format)
        return tc_fail(err, TC_ERR_DATA, "the Arrow schema is malformed");
    tc_arrow_column *column = tc_arena_alloc(arena, 1, sizeof *column, err);
    if (!(*out = column))
        return TC_ERR_MEMORY;
    if (depth == MAX_DEPTH || !parse_format(schema->format, column))
        return refuse(schema->format, err);

    if (schema->dictionary) {
        column->has_unsigned_indexes = column->layout == TC_ARROW_UNSIGNED;
        if (!column->has_unsigned_indexes && tc_type_of(column->type)->family != TC_FAMILY_INTEGER)
            return tc_fail(err, TC_ERR_DATA, "the indexes of a dictionary are not integers");
        TC_TRY(create(schema->dictionary, depth + 1, arena, &column->inner, err));
        column->layout = TC_ARROW_DICTIONARY;
        column->type = column->inner->type;
    } else if (column->type.id == TC_TYPE_ARRAY) {
        const bool has_items = schema->n_children == 1 && schema->children;
        TC_TRY(
            create(has_items ? schema->children[0] : NULL, depth + 1, arena, &column->inner, err));
        const tc_type item = column->inner->type;
        if (item.id == TC_TYPE_ARRAY) {
            tc_error_set(err, TC_ERR_DATA, "cannot read a list of lists");
            tc_error_hint(err, "leave the column out, or flatten it first");
            return TC_ERR_DATA;
        }
        column->type = tc_array_type(item.id == TC_TYPE_NULL ? TC_TYPE(STRING) : item);
    }
    return TC_OK;
}

tc_status tc_arrow_column_create(const struct ArrowSchema *schema, tc_arena *arena,
                                 const tc_arrow_column **out, tc_error *err)
{
    return create(schema, 0, arena, out, err);
}

tc_type tc_arrow_column_type(const tc_arrow_column *column)
{
    return column->type;
}
