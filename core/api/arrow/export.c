#include "api/arrow/export.h"

#include <stdio.h>

#include "data/numeric/decimal.h"
#include "data/time/time_zone.h"
#include "data/types/array.h"

#define WIDEST_COMMON_PRECISION 38

/* All that one schema or one record batch is made of. Arrow lets a child be moved away and outlive
 * its parent, so each node holds the bundle. */
typedef struct {
    tc_refcount refcount;
    tc_export how;
    tc_arena arena;
    tc_interval_layout intervals; /* of the column that is being added */
} bundle;

static void destroy_bundle(tc_refcount *refcount)
{
    bundle *self = (bundle *)refcount;
    const tc_export how = self->how;
    tc_arena_release(&self->arena);
    tc_free(self);
    if (how.lender)
        tc_refcount_drop(how.lender);
    tc_refcount_drop(&how.budgets->refcount);
}

static bundle *create_bundle(tc_export how, tc_error *err)
{
    bundle *self = tc_alloc(how.budgets->handed_out, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (bundle){
        .refcount = {1, destroy_bundle}, .how = how, .arena.memory = how.budgets->handed_out};
    tc_refcount_hold(&how.budgets->refcount);
    if (how.lender)
        tc_refcount_hold(how.lender);
    return self;
}

/* The types whose values Arrow lays out as we do. */
static const char *const plain_formats[TC_TYPE_COUNT] = {
    [TC_TYPE_INT8] = "c",
    [TC_TYPE_INT16] = "s",
    [TC_TYPE_INT32] = "i",
    [TC_TYPE_INT64] = "l",
    [TC_TYPE_REAL] = "f",
    [TC_TYPE_DOUBLE] = "g",
    [TC_TYPE_DATE] = "tdD",
    [TC_TYPE_TIMESTAMP] = "tsu:",
    [TC_TYPE_TIMESTAMP_NS] = "tsn:",
    [TC_TYPE_TIME] = "ttu",
    [TC_TYPE_TIMESTAMPTZ] = "tsu:UTC",
};

static void write_format(tc_type type, const tc_zone *zone, tc_interval_layout intervals, char *out,
                         size_t room)
{
    static const char *const interval_formats[] = {"tDu", "tDn", "tin"};
    static const char *const others[TC_TYPE_COUNT] = {
        [TC_TYPE_NULL] = "n",   [TC_TYPE_BOOLEAN] = "b", [TC_TYPE_INT128] = "d:38,0",
        [TC_TYPE_ARRAY] = "+l", [TC_TYPE_BYTEA] = "z",
    };
    const char *fixed = plain_formats[type.id] ? plain_formats[type.id] : others[type.id];
    /* Readers agree only on the zones that are named after places. */
    if (type.id == TC_TYPE_TIMESTAMPTZ && strchr(tc_zone_name(zone), '/'))
        snprintf(out, room, "tsu:%s", tc_zone_name(zone));
    else if (type.id == TC_TYPE_INTERVAL)
        snprintf(out, room, "%s", interval_formats[intervals]);
    else if (tc_type_is_decimal(type))
        snprintf(out, room, "d:%u,%u%s", type.precision, type.scale,
                 type.id == TC_TYPE_DECIMAL256 ? ",256" : "");
    else
        snprintf(out, room, "%s", fixed ? fixed : "u");
}

static void release_schema(struct ArrowSchema *schema)
{
    tc_refcount *refcount = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    tc_refcount_drop(refcount);
}

static struct ArrowSchema schema_node(bundle *self, const char *format, const char *name,
                                      int64_t flags)
{
    return (struct ArrowSchema){format, name, .flags = flags, .release = release_schema,
                                .private_data = tc_refcount_hold(&self->refcount)};
}

static tc_status add_fields(bundle *self, const tc_schema *schema,
                            const tc_interval_layout *intervals, struct ArrowSchema *parent,
                            tc_error *err)
{
    struct {
        struct ArrowSchema node;
        char format[80];
    } *children = tc_arena_alloc(&self->arena, schema->count, sizeof *children, err);
    parent->children = tc_arena_alloc(&self->arena, schema->count, sizeof *parent->children, err);
    if (!children || !parent->children)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        const tc_field *field = &schema->fields[i];
        const char *name = tc_arena_string(&self->arena, field->name, strlen(field->name), err);
        if (!name)
            return TC_ERR_MEMORY;
        write_format(field->type, self->how.zone, intervals[i], children[i].format,
                     sizeof children[i].format);
        children[i].node = schema_node(self, children[i].format, name, ARROW_FLAG_NULLABLE);
        parent->children[parent->n_children++] = &children[i].node;
        if (field->type.id == TC_TYPE_ARRAY) {
            const tc_field item = {"item", tc_element_type(field->type)};
            TC_TRY(add_fields(self, &(tc_schema){1, &item}, &intervals[i], &children[i].node, err));
        }
    }
    return TC_OK;
}

tc_status tc_export_schema(tc_export how, struct ArrowSchema *out, tc_error *err)
{
    bundle *self = create_bundle(how, err);
    if (!self)
        return TC_ERR_MEMORY;
    struct ArrowSchema top = schema_node(self, "+s", "", 0);
    const tc_status status = add_fields(self, how.schema, how.interval_layouts, &top, err);
    if (status == TC_OK)
        *out = top;
    else
        top.release(&top);
    tc_refcount_drop(&self->refcount);
    return status;
}

static void release_array(struct ArrowArray *array)
{
    tc_refcount *refcount = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    tc_refcount_drop(refcount);
}

/* With room for three buffers, which are NULL. */
static struct ArrowArray *create_array(bundle *self, size_t count, size_t child_room, tc_error *err)
{
    struct {
        struct ArrowArray node;
        const void *buffers[3];
        struct ArrowArray *children[];
    } *made = tc_arena_alloc(&self->arena, 1, sizeof *made + child_room * sizeof(void *), err);
    if (!made)
        return NULL;
    made->node = (struct ArrowArray){.length = (int64_t)count,
                                     .n_buffers = 1,
                                     .buffers = made->buffers,
                                     .children = made->children,
                                     .release = release_array,
                                     .private_data = tc_refcount_hold(&self->refcount)};
    return &made->node;
}

static void *add_buffer(bundle *self, size_t bytes, struct ArrowArray *out, tc_error *err)
{
    /* Never empty, since some readers refuse a NULL buffer. */
    void *buffer = tc_arena_take(&self->arena, TC_MAX(bytes, 1), 16, err);
    out->buffers[out->n_buffers++] = buffer;
    return buffer;
}

/* Bit i is flags[i] ^ flip. Returns how many flags are set. */
static int64_t pack_bits(const uint8_t *flags, size_t count, uint8_t flip, uint8_t *out)
{
    int64_t set = 0;
    for (size_t first = 0; first < count; first += 8) {
        unsigned byte = 0;
        for (size_t i = first; i < TC_MIN(first + 8, count); i++) {
            byte |= (unsigned)(flags[i] ^ flip) << (i - first);
            set += flags[i];
        }
        out[first / 8] = (uint8_t)byte;
    }
    return set;
}

static tc_status put_plain(bundle *self, const tc_vector *column, size_t count, bool may_lend,
                           struct ArrowArray *out, tc_error *err)
{
    if (may_lend) {
        out->buffers[out->n_buffers++] = column->values;
        return TC_OK;
    }
    const size_t bytes = count * tc_type_of(column->type)->width;
    void *values = add_buffer(self, bytes, out, err);
    if (!values)
        return TC_ERR_MEMORY;
    memcpy(values, column->values, bytes);
    return TC_OK;
}

static tc_status put_booleans(bundle *self, const tc_vector *column, size_t count,
                              struct ArrowArray *out, tc_error *err)
{
    uint8_t *bits = add_buffer(self, (count + 7) / 8, out, err);
    if (!bits)
        return TC_ERR_MEMORY;
    pack_bits(column->values, count, 0, bits);
    return TC_OK;
}

/* As 128 bits, since few readers know Arrow's narrower decimals. */
static tc_status put_widened(bundle *self, const tc_vector *column, size_t count,
                             struct ArrowArray *out, tc_error *err)
{
    const __int128_t bound = tc_wide_tens[WIDEST_COMMON_PRECISION];
    const size_t width = tc_type_of(column->type)->width;
    __int128_t *values = add_buffer(self, count * sizeof *values, out, err);
    if (!values)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        values[i] = tc_int128_load(tc_vector_at(column, i), width);
        if (values[i] <= -bound || values[i] >= bound) {
            tc_error_set(err, TC_ERR_DATA, "a LARGEINT of 39 digits does not fit Arrow's decimal");
            tc_error_hint(err, "cast it to DECIMAL(39) or to TEXT");
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

static tc_status put_durations(bundle *self, const tc_vector *column, size_t count,
                               struct ArrowArray *out, tc_error *err)
{
    const tc_interval *intervals = column->values;
    int64_t *values = add_buffer(self, count * sizeof *values, out, err);
    if (!values)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        values[i] = tc_interval_duration(intervals[i], self->intervals);
    return TC_OK;
}

static tc_status fail_offsets(tc_error *err)
{
    return tc_fail(err, TC_ERR_LIMIT, "neighbouring values take more than 2 GiB together");
}

static tc_status put_strings(bundle *self, const tc_string *strings, size_t count,
                             struct ArrowArray *out, tc_error *err)
{
    int32_t *offsets = add_buffer(self, (count + 1) * sizeof *offsets, out, err);
    if (!offsets)
        return TC_ERR_MEMORY;
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(offsets[i], tc_string_length(&strings[i]), &offsets[i + 1]))
            return fail_offsets(err);
    char *bytes = add_buffer(self, (size_t)offsets[count], out, err);
    if (!bytes)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + offsets[i], tc_string_bytes(&strings[i]), tc_string_length(&strings[i]));
    return TC_OK;
}

static tc_status print_all(const bundle *self, const tc_vector *column, size_t count,
                           tc_arena *scratch, tc_string *out, tc_error *err)
{
    tc_buffer text = {.memory = scratch->memory};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (tc_vector_is_null(column, i))
            continue;
        tc_buffer_clear(&text);
        tc_type_print(column->type, tc_vector_at(column, i), self->how.zone, &text);
        status = tc_type_keep(TC_TYPE(STRING), &text, scratch, &out[i], err);
    }
    tc_buffer_release(&text);
    return status;
}

static tc_status put_printed(bundle *self, const tc_vector *column, size_t count,
                             struct ArrowArray *out, tc_error *err)
{
    tc_arena scratch = {.memory = self->arena.memory};
    tc_string *strings = tc_arena_alloc(&scratch, count, sizeof *strings, err);
    tc_status status =
        strings ? print_all(self, column, count, &scratch, strings, err) : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = put_strings(self, strings, count, out, err);
    tc_arena_release(&scratch);
    return status;
}

static tc_status add_column(bundle *self, const tc_vector *column, size_t count, bool may_lend,
                            struct ArrowArray *parent, tc_error *err);

static tc_status put_lists(bundle *self, const tc_vector *column, size_t count,
                           struct ArrowArray *out, tc_error *err)
{
    const tc_string *cells = column->values;
    int32_t *offsets = add_buffer(self, (count + 1) * sizeof *offsets, out, err);
    if (!offsets)
        return TC_ERR_MEMORY;
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(offsets[i], tc_array_open(column->type, &cells[i]).count,
                                   &offsets[i + 1]))
            return fail_offsets(err);

    const size_t total = (size_t)offsets[count], room = TC_MAX(total, 1);
    const tc_type type = tc_element_type(column->type);
    const tc_vector items = {type, tc_arena_alloc(&self->arena, room, tc_type_of(type)->width, err),
                             tc_arena_alloc(&self->arena, room, 1, err)};
    if (!items.values || !items.nulls)
        return TC_ERR_MEMORY;
    for (size_t i = 0, at = 0; i < count; i++) {
        const tc_array array = tc_array_open(column->type, &cells[i]);
        for (size_t j = 0; j < array.count; j++, at++)
            items.nulls[at] = !tc_array_get(&array, j, tc_vector_at(&items, at));
    }
    return add_column(self, &items, total, true, out, err);
}

static tc_status put_values(bundle *self, const tc_vector *column, size_t count, bool may_lend,
                            struct ArrowArray *out, tc_error *err)
{
    switch (column->type.id) {
    case TC_TYPE_BOOLEAN:
        return put_booleans(self, column, count, out, err);
    case TC_TYPE_STRING:
    case TC_TYPE_BYTEA:
        return put_strings(self, column->values, count, out, err);
    case TC_TYPE_ARRAY:
        return put_lists(self, column, count, out, err);
    case TC_TYPE_INTERVAL:
        return self->intervals == TC_INTERVALS_MONTH_DAY_NANO
                   ? put_plain(self, column, count, may_lend, out, err)
                   : put_durations(self, column, count, out, err);
    case TC_TYPE_INT128:
    case TC_TYPE_DECIMAL32:
    case TC_TYPE_DECIMAL64:
        return put_widened(self, column, count, out, err);
    default:
        return plain_formats[column->type.id] || tc_type_is_decimal(column->type)
                   ? put_plain(self, column, count, may_lend, out, err)
                   : put_printed(self, column, count, out, err);
    }
}

static tc_status add_column(bundle *self, const tc_vector *column, size_t count, bool may_lend,
                            struct ArrowArray *parent, tc_error *err)
{
    struct ArrowArray *out = create_array(self, count, 1, err);
    if (!out)
        return TC_ERR_MEMORY;
    parent->children[parent->n_children++] = out;
    if (column->type.id == TC_TYPE_NULL) {
        out->n_buffers = 0;
        out->null_count = out->length;
        return TC_OK;
    }
    if (column->nulls && memchr(column->nulls, 1, count)) {
        uint8_t *validity = tc_arena_take(&self->arena, (count + 7) / 8, 16, err);
        if (!validity)
            return TC_ERR_MEMORY;
        out->null_count = pack_bits(column->nulls, count, 1, validity);
        out->buffers[0] = validity;
    }
    return put_values(self, column, count, may_lend, out, err);
}

tc_status tc_export_batch(tc_export how, const tc_batch *rows, struct ArrowArray *out,
                          tc_error *err)
{
    bundle *self = create_bundle(how, err);
    if (!self)
        return TC_ERR_MEMORY;
    struct ArrowArray *top = create_array(self, rows->rows, rows->width, err);
    tc_status status = top ? TC_OK : TC_ERR_MEMORY;
    for (size_t i = 0; i < rows->width && status == TC_OK; i++) {
        self->intervals = how.interval_layouts[i];
        status = add_column(self, &rows->columns[i], rows->rows, how.lender != NULL, top, err);
        if (status != TC_OK)
            tc_error_place(err, "column %s", how.schema->fields[i].name);
    }
    if (status == TC_OK)
        *out = *top;
    else if (top)
        top->release(top);
    tc_refcount_drop(&self->refcount);
    return status;
}
