#include "formats/parquet/metadata/footer.h"

#include "data/types/jsonb.h"

#define LONGEST_TYPE_NAME 64
/* The fields of the union ColumnOrder. */
#define TYPE_ORDER 1
#define IEEE_754_TOTAL_ORDER 2

/* The parts that are read once the schema is known. Each is empty if it is absent. */
typedef struct {
    tc_thrift groups, pairs, orders;
    tc_byte_range writer;
} later_parts;

static tc_status fail_malformed(tc_error *err)
{
    return tc_parquet_fail_damaged("its footer is malformed", err);
}

static tc_status refuse(const char *what, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "Parquet files %s are not supported", what);
    return TC_ERR_DATA;
}

static bool starts_with(tc_byte_range bytes, const char *start)
{
    return tc_range_length(bytes) >= strlen(start) && !memcmp(bytes.at, start, strlen(start));
}

static size_t open_list(tc_thrift *in, tc_thrift_type *element)
{
    *element = TC_THRIFT_STOP;
    return in->bytes.at ? tc_thrift_list(in, TC_THRIFT_LIST, element) : 0;
}

static tc_parquet_row_group read_group(tc_thrift *in, tc_thrift_type type)
{
    tc_parquet_row_group group = {0};
    TC_THRIFT_FIELDS (in, type, field) {
        if (field.id == 1 && field.type == TC_THRIFT_LIST)
            group.chunks = in->bytes.at;
        if (field.id == 3)
            group.rows = tc_thrift_count(in, field.type, INT64_MAX);
        else
            tc_thrift_skip(in, field.type);
    }
    in->failed |= !group.chunks;
    return group;
}

/* The first pass counts them, so that nothing is allocated for a mere claim. */
static tc_status read_groups(tc_thrift in, uint64_t rows, tc_parquet_footer *out, tc_error *err)
{
    tc_thrift_type type;
    uint64_t sum = 0;
    out->group_count = 0;
    for (size_t left = open_list(&in, &type); left > 0 && !in.failed; left--) {
        const tc_parquet_row_group group = read_group(&in, type);
        if (group.rows > TC_PARQUET_MOST_GROUP_ROWS)
            return tc_fail(err, TC_ERR_LIMIT, "a row group has more than %u rows",
                           TC_PARQUET_MOST_GROUP_ROWS);
        sum += group.rows;
        if (group.rows > 0 && out->groups)
            out->groups[out->group_count] = group;
        out->group_count += group.rows > 0;
    }
    if (in.failed)
        return fail_malformed(err);
    /* Some writers left the total at 0. */
    return rows == sum || rows == 0
               ? TC_OK
               : tc_parquet_fail_damaged("its row groups do not add up to its rows", err);
}

static void read_orders(later_parts *parts, tc_parquet_schema *schema)
{
    /* Before it took Arrow's name, this writer ordered the bytes of decimals wrongly. */
    const bool misorders_decimals = starts_with(parts->writer, "parquet-cpp version");
    tc_thrift_type type;
    const size_t count = open_list(&parts->orders, &type);
    for (size_t leaf = 0, i = 0; count == schema->leaf_count && leaf < count; leaf++) {
        const int order = tc_thrift_choice(&parts->orders, type);
        for (; i < schema->count && schema->columns[i].leaf == leaf; i++) {
            tc_parquet_column *column = &schema->columns[i];
            column->has_order =
                (order == TYPE_ORDER || order == IEEE_754_TOTAL_ORDER) &&
                !(misorders_decimals && column->conversion == TC_PARQUET_FROM_BIG_ENDIAN);
        }
    }
}

static void note_type(tc_byte_range name, tc_byte_range value, tc_parquet_schema *schema)
{
    char text[LONGEST_TYPE_NAME] = "";
    tc_error ignored;
    tc_type type;
    if (!value.at || tc_range_length(value) >= sizeof text)
        return;
    memcpy(text, value.at, tc_range_length(value));
    if (tc_type_find(text, &type, &ignored) != TC_OK)
        return;
    for (tc_parquet_column *at = schema->columns; at < schema->columns + schema->count; at++)
        if (!at->unreadable && strlen(at->name) == tc_range_length(name) &&
            starts_with(name, at->name))
            at->noted_type = type;
}

/* GeoParquet lists its columns of geometries in JSON. If that is malformed, they stay bytes. */
static tc_status note_geometries(tc_byte_range json, tc_arena *arena, tc_parquet_schema *schema,
                                 tc_error *err)
{
    tc_string all, listed, entry;
    const tc_status status = tc_type_parse(TC_TYPE(JSONB), (const char *)json.at,
                                           tc_range_length(json), NULL, arena, &all, err);
    if (status != TC_OK || !tc_jsonb_member(&all, "columns", strlen("columns"), &listed))
        return status == TC_ERR_MEMORY ? status : TC_OK;
    for (tc_parquet_column *at = schema->columns; at < schema->columns + schema->count; at++)
        if (at->type.id == TC_TYPE_BYTEA &&
            tc_jsonb_member(&listed, at->name, strlen(at->name), &entry))
            tc_parquet_column_prefer(at, TC_TYPE(GEOMETRY));
    return TC_OK;
}

static tc_status read_pairs(tc_thrift *in, tc_arena *arena, tc_parquet_schema *schema,
                            tc_error *err)
{
    tc_thrift_type type;
    tc_byte_range geo = {0};
    size_t noted = 0;
    for (size_t left = open_list(in, &type); left > 0 && !in->failed; left--) {
        tc_byte_range key = {0}, value = {0};
        TC_THRIFT_FIELDS (in, type, field) {
            if (field.id == 1 || field.id == 2)
                *(field.id == 1 ? &key : &value) = tc_thrift_binary(in, field.type);
            else
                tc_thrift_skip(in, field.type);
        }
        if (starts_with(key, TC_PARQUET_TYPE_KEY) && noted++ < schema->count)
            note_type((tc_byte_range){key.at + strlen(TC_PARQUET_TYPE_KEY), key.end}, value,
                      schema);
        else if (tc_range_length(key) == 3 && starts_with(key, "geo"))
            geo = value;
    }
    return geo.at ? note_geometries(geo, arena, schema, err) : TC_OK;
}

tc_status tc_parquet_footer_parse(tc_byte_range bytes, uint64_t offset, tc_arena *arena,
                                  tc_parquet_footer *out, tc_error *err)
{
    tc_thrift in = {.bytes = bytes};
    later_parts parts = {0};
    uint64_t rows = 0;
    *out = (tc_parquet_footer){.bytes = bytes, .offset = offset};
    TC_THRIFT_FIELDS (&in, TC_THRIFT_STRUCT, field) {
        if (field.type == TC_THRIFT_LIST && (field.id == 4 || field.id == 5 || field.id == 7))
            *(field.id == 4 ? &parts.groups : field.id == 5 ? &parts.pairs : &parts.orders) = in;
        if (field.id == 2 && !out->schema.columns)
            TC_TRY(tc_parquet_schema_read(&in, field.type, arena, &out->schema, err));
        else if (field.id == 3)
            rows = tc_thrift_count(&in, field.type, INT64_MAX);
        else if (field.id == 6)
            parts.writer = tc_thrift_binary(&in, field.type);
        else
            tc_thrift_skip(&in, field.type);
    }
    if (in.failed || !out->schema.columns)
        return fail_malformed(err);
    read_orders(&parts, &out->schema);
    TC_TRY(read_pairs(&parts.pairs, arena, &out->schema, err));
    TC_TRY(read_groups(parts.groups, rows, out, err));
    if (!(out->groups = tc_arena_alloc(arena, out->group_count, sizeof *out->groups, err)))
        return TC_ERR_MEMORY;
    return read_groups(parts.groups, rows, out, err);
}

static void read_statistics(tc_thrift *in, tc_thrift_type type, tc_parquet_statistics *out)
{
    tc_byte_range old_min = {0}, old_max = {0};
    TC_THRIFT_FIELDS (in, type, field) {
        if (field.id == 1 || field.id == 2)
            *(field.id == 1 ? &old_max : &old_min) = tc_thrift_binary(in, field.type);
        else if (field.id == 5 || field.id == 6)
            *(field.id == 5 ? &out->max : &out->min) = tc_thrift_binary(in, field.type);
        else if (field.id == 3)
            out->null_count = tc_thrift_integer(in, field.type);
        else if (field.id == 9 && field.type == TC_THRIFT_I64)
            out->nan_count = tc_thrift_integer(in, field.type);
        else
            tc_thrift_skip(in, field.type);
    }
    if (!out->min.at || !out->max.at) {
        out->min = old_min;
        out->max = old_max;
        out->is_signed_order = true;
    }
}

static void read_chunk_metadata(tc_thrift *in, tc_thrift_type type, tc_parquet_chunk *out)
{
    uint64_t dictionary = 0;
    TC_THRIFT_FIELDS (in, type, field) {
        uint64_t *count = field.id == 5    ? &out->values
                          : field.id == 6  ? &out->uncompressed_bytes
                          : field.id == 7  ? &out->pages.length
                          : field.id == 9  ? &out->pages.offset
                          : field.id == 11 ? &dictionary
                                           : NULL;
        if (count)
            *count = (uint64_t)tc_thrift_integer(in, field.type);
        else if (field.id == 4)
            out->codec = tc_thrift_integer(in, field.type);
        else if (field.id == 12)
            read_statistics(in, field.type, &out->statistics);
        else
            tc_thrift_skip(in, field.type);
    }
    /* Some writers give 0 for a dictionary that is not there. */
    if (dictionary >= TC_PARQUET_MAGIC_BYTES && dictionary < out->pages.offset)
        out->pages.offset = dictionary;
}

static bool lies_before(tc_parquet_extent extent, uint64_t end)
{
    return extent.offset <= end && extent.length <= end - extent.offset;
}

static tc_status read_chunk(tc_thrift *in, tc_thrift_type type, uint64_t end, tc_parquet_chunk *out,
                            tc_error *err)
{
    *out = (tc_parquet_chunk){.statistics = {.null_count = -1, .nan_count = -1}};
    uint64_t *const places[] = {&out->offset_index.offset, &out->offset_index.length,
                                &out->column_index.offset, &out->column_index.length};
    TC_THRIFT_FIELDS (in, type, field) {
        if (field.id == 8)
            return refuse("with encrypted columns", err);
        if (field.id == 3)
            read_chunk_metadata(in, field.type, out);
        else if (field.id >= 4 && field.id <= 7)
            *places[field.id - 4] = (uint64_t)tc_thrift_integer(in, field.type);
        else
            tc_thrift_skip(in, field.type);
    }
    if (in->failed)
        return fail_malformed(err);
    if (!lies_before(out->pages, end) || !lies_before(out->offset_index, end) ||
        !lies_before(out->column_index, end))
        return tc_parquet_fail_damaged("a column chunk lies outside the file", err);
    return TC_OK;
}

tc_status tc_parquet_footer_chunks(const tc_parquet_footer *footer, size_t group,
                                   tc_parquet_chunk *out, tc_error *err)
{
    const tc_parquet_schema *schema = &footer->schema;
    const uint64_t rows = footer->groups[group].rows;
    tc_thrift in = {.bytes = {footer->groups[group].chunks, footer->bytes.end}};
    tc_thrift_type type;
    if (open_list(&in, &type) != schema->leaf_count)
        return tc_parquet_fail_damaged("a row group does not have the schema's columns", err);
    for (size_t i = 0; i < schema->leaf_count; i++)
        TC_TRY(read_chunk(&in, type, footer->offset, &out[i], err));
    for (const tc_parquet_column *at = schema->columns; at < schema->columns + schema->count; at++)
        if (!at->unreadable &&
            (at->is_list ? out[at->leaf].values < rows : out[at->leaf].values != rows))
            return tc_parquet_fail_damaged("a column does not have its row group's rows", err);
    return TC_OK;
}
