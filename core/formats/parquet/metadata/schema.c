#include "formats/parquet/metadata/schema.h"

#include "base/text/utf8.h"
#include "formats/name_list.h"

#define MOST_ELEMENTS 100000
#define INT96_BYTES 12
#define ABSENT (-1)

/* The tree is listed depth first, each group before its children. */
typedef struct {
    tc_byte_range name;
    int64_t physical; /* ABSENT for a group */
    uint64_t repetition, length, children;
    tc_parquet_annotation annotation;
} element;

static void read_parameters(tc_thrift *in, tc_thrift_type type, tc_parquet_annotation *out)
{
    const bool is_time = out->kind == TC_LOGICAL_TIME || out->kind == TC_LOGICAL_TIMESTAMP;
    TC_THRIFT_FIELDS (in, type, field) {
        if (out->kind == TC_LOGICAL_DECIMAL && field.id <= 2)
            *(field.id == 1 ? &out->scale : &out->precision) = tc_thrift_integer(in, field.type);
        else if (out->kind == TC_LOGICAL_INTEGER && field.id == 1)
            out->bits = tc_thrift_integer(in, field.type);
        else if (is_time && field.id == 2)
            out->unit = tc_thrift_choice(in, field.type);
        else
            tc_thrift_skip(in, field.type);
        out->is_instant |= is_time && field.id == 1 && field.type == TC_THRIFT_TRUE;
        out->is_unsigned |=
            out->kind == TC_LOGICAL_INTEGER && field.id == 2 && field.type == TC_THRIFT_FALSE;
    }
}

static tc_parquet_annotation annotation_of(int64_t converted)
{
    static const tc_parquet_annotation known[] = {
        [TC_CONVERTED_UTF8] = {.kind = TC_LOGICAL_STRING},
        [TC_CONVERTED_MAP] = {.kind = TC_LOGICAL_MAP},
        [TC_CONVERTED_MAP_KEY_VALUE] = {.kind = TC_LOGICAL_MAP},
        [TC_CONVERTED_LIST] = {.kind = TC_LOGICAL_LIST},
        [TC_CONVERTED_ENUM] = {.kind = TC_LOGICAL_ENUM},
        [TC_CONVERTED_DECIMAL] = {.kind = TC_LOGICAL_DECIMAL},
        [TC_CONVERTED_DATE] = {.kind = TC_LOGICAL_DATE},
        [TC_CONVERTED_TIME_MILLIS] = {TC_LOGICAL_TIME, .unit = TC_PARQUET_MILLIS},
        [TC_CONVERTED_TIME_MICROS] = {TC_LOGICAL_TIME, .unit = TC_PARQUET_MICROS},
        [TC_CONVERTED_TIMESTAMP_MILLIS] = {TC_LOGICAL_TIMESTAMP, TC_PARQUET_MILLIS,
                                           .is_instant = true},
        [TC_CONVERTED_TIMESTAMP_MICROS] = {TC_LOGICAL_TIMESTAMP, TC_PARQUET_MICROS,
                                           .is_instant = true},
        [TC_CONVERTED_JSON] = {.kind = TC_LOGICAL_JSON},
        [TC_CONVERTED_INTERVAL] = {.kind = TC_LOGICAL_INTERVAL},
    };
    if (converted >= TC_CONVERTED_UINT_8 && converted <= TC_CONVERTED_INT_64)
        return (tc_parquet_annotation){TC_LOGICAL_INTEGER,
                                       .is_unsigned = converted < TC_CONVERTED_INT_8,
                                       .bits = 8 << (converted - TC_CONVERTED_UINT_8) % 4};
    return (uint64_t)converted < TC_COUNT(known) ? known[converted] : (tc_parquet_annotation){0};
}

static element read_element(tc_thrift *in, tc_thrift_type type)
{
    element out = {.physical = ABSENT};
    int64_t converted = ABSENT, precision = 0, scale = 0;
    TC_THRIFT_FIELDS (in, type, field) {
        switch (field.id) {
        case 1:
            out.physical =
                (int64_t)tc_thrift_count(in, field.type, TC_PARQUET_FIXED_LEN_BYTE_ARRAY);
            break;
        case 2:
            out.length = (uint64_t)tc_thrift_integer(in, field.type);
            break;
        case 3:
            out.repetition = tc_thrift_count(in, field.type, TC_PARQUET_REPEATED);
            break;
        case 4:
            out.name = tc_thrift_binary(in, field.type);
            break;
        case 5:
            out.children = tc_thrift_count(in, field.type, INT32_MAX);
            break;
        case 6:
            converted = tc_thrift_integer(in, field.type);
            break;
        case 7:
        case 8:
            *(field.id == 7 ? &scale : &precision) = tc_thrift_integer(in, field.type);
            break;
        case 10:
            TC_THRIFT_FIELDS (in, field.type, logical) {
                out.annotation.kind = logical.id;
                read_parameters(in, logical.type, &out.annotation);
            }
            break;
        default:
            tc_thrift_skip(in, field.type);
        }
    }
    if (out.annotation.kind == TC_LOGICAL_NONE) {
        out.annotation = annotation_of(converted);
        out.annotation.precision = precision;
        out.annotation.scale = scale;
    }
    if (out.children > 0)
        out.physical = ABSENT;
    in->failed |= !out.name.at || (out.physical == TC_PARQUET_FIXED_LEN_BYTE_ARRAY &&
                                   (out.length < 1 || out.length > TC_MAX_VALUE_BYTES));
    return out;
}

static bool is_leaf(const element *node)
{
    return node->physical != ABSENT;
}

/* In old files, a repeated group with such a name is itself the element: a struct of one field. */
static bool names_struct(tc_byte_range name)
{
    const size_t length = tc_range_length(name);
    return (length == 5 && !memcmp(name.at, "array", 5)) ||
           (length > 6 && !memcmp(name.end - 6, "_tuple", 6));
}

/* The leaf of a flat column, or of a list in any of its forms: a repeated leaf by itself, in a
 * LIST, or as a leaf in the repeated group of a LIST. Else NULL. Sets the levels. */
static const element *find_leaf(const element *top, tc_parquet_column *out)
{
    out->is_list = top->repetition == TC_PARQUET_REPEATED || !is_leaf(top);
    out->list_level = top->repetition == TC_PARQUET_OPTIONAL;
    out->value_level = (uint8_t)(out->list_level + out->is_list);
    if (is_leaf(top))
        return top;
    if (top->annotation.kind != TC_LOGICAL_LIST || top->repetition == TC_PARQUET_REPEATED ||
        top->children != 1 || top[1].repetition != TC_PARQUET_REPEATED)
        return NULL;
    if (is_leaf(&top[1]))
        return &top[1];
    if (top[1].children != 1 || names_struct(top[1].name) || !is_leaf(&top[2]) ||
        top[2].repetition == TC_PARQUET_REPEATED)
        return NULL;
    out->value_level = (uint8_t)(out->value_level + (top[2].repetition == TC_PARQUET_OPTIONAL));
    return &top[2];
}

static void describe(const element *top, tc_parquet_column *out)
{
    const element *leaf = find_leaf(top, out);
    const int kind = top->annotation.kind;
    if (leaf) {
        out->physical = (tc_parquet_physical_type)leaf->physical;
        out->length = out->physical == TC_PARQUET_INT96                  ? INT96_BYTES
                      : out->physical == TC_PARQUET_FIXED_LEN_BYTE_ARRAY ? (uint32_t)leaf->length
                                                                         : 0;
        out->annotation = leaf->annotation;
        tc_parquet_column_choose_type(out);
    } else {
        out->unreadable = kind == TC_LOGICAL_MAP       ? "a map"
                          : kind == TC_LOGICAL_VARIANT ? "a variant"
                          : kind == TC_LOGICAL_LIST || top->repetition == TC_PARQUET_REPEATED
                              ? "a list of nested values"
                              : "a struct";
    }
    /* A type that no command takes for a time, a number or a label. */
    if (out->unreadable)
        out->type = TC_TYPE(JSONB);
}

static tc_status name_columns(tc_parquet_schema *schema, const char **names, tc_arena *arena,
                              tc_error *err)
{
    TC_TRY(tc_names_make_distinct(names, schema->count, arena, err));
    for (size_t i = 0; i < schema->count; i++)
        schema->columns[i].name = names[i];
    return TC_OK;
}

static tc_status make_columns(const element *elements, size_t count, tc_arena *arena,
                              tc_parquet_schema *out, tc_error *err)
{
    if (count == 0 || elements->children >= count)
        return tc_parquet_fail_damaged("its schema is incomplete", err);
    if (elements->children > TC_MAX_COLUMNS)
        return tc_fail_as(err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_COLUMNS,
                          "the file has more than %d columns", TC_MAX_COLUMNS);
    *out = (tc_parquet_schema){.count = elements->children};
    const char **names = tc_arena_alloc(arena, out->count, sizeof *names, err);
    if (!names || !(out->columns = tc_arena_alloc(arena, out->count, sizeof *out->columns, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0, at = 1; i < out->count; i++) {
        const element *top = &elements[at];
        out->columns[i].leaf = (uint32_t)out->leaf_count;
        for (uint64_t open = 1; open > 0; open += elements[at++].children - 1) {
            if (at == count)
                return tc_parquet_fail_damaged("its schema is incomplete", err);
            out->leaf_count += is_leaf(&elements[at]);
        }
        describe(top, &out->columns[i]);
        const char *name = (const char *)top->name.at;
        if (!tc_utf8_is_valid(name, tc_range_length(top->name)))
            return tc_parquet_fail_damaged("the name of a column is not UTF-8", err);
        if (!(names[i] = tc_arena_string(arena, name, tc_range_length(top->name), err)))
            return TC_ERR_MEMORY;
    }
    return name_columns(out, names, arena, err);
}

tc_status tc_parquet_schema_read(tc_thrift *in, tc_thrift_type type, tc_arena *arena,
                                 tc_parquet_schema *out, tc_error *err)
{
    const size_t count = tc_thrift_list(in, type, &type);
    if (count > MOST_ELEMENTS)
        return tc_fail_as(err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_COLUMNS,
                          "the file's schema has more than %d fields", MOST_ELEMENTS);
    element *elements = NULL;
    size_t capacity = 0;
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK && !in->failed; i++) {
        status = tc_grow(arena->memory, &elements, &capacity, i + 1, sizeof *elements, err);
        if (status == TC_OK)
            elements[i] = read_element(in, type);
    }
    if (status == TC_OK)
        status = in->failed ? tc_parquet_fail_damaged("its schema is malformed", err)
                            : make_columns(elements, count, arena, out, err);
    tc_free(elements);
    return status;
}
