/* A point is first placed, which finds or adds its table and a column for each cell, and then
 * written. One that has the names of the point before is not placed again. */
#include "session/ingest/point_tables.h"

#include "base/text/names.h"
#include "plan/bind/ddl/column_value.h"
#include "session/catalog/resolver.h"
#include "session/ingest/exact_cast.h"
#include "session/ingest/ingest.h"

#define FIRST_ROWS 16
#define TIME_COLUMN "time"

/* A name with a NUL after it. */
typedef struct {
    char text[TC_INGEST_LONGEST_NAME + 1];
    uint32_t hash;
} plain_name;

static const char *const role_names[] = {"field", "tag", "time"};

void tc_point_tables_init(tc_point_tables *points, const tc_tables *catalog, tc_type time_type,
                          const tc_buffer *frozen)
{
    *points = (tc_point_tables){.catalog = catalog,
                                .version =
                                    tc_version_retain(tc_snapshot_version(catalog->store.snapshot)),
                                .time_type = time_type,
                                .frozen = frozen,
                                .arena.memory = catalog->context->memory};
}

static void drop_columns(tc_point_table *table, size_t kept)
{
    while (table->count > kept)
        tc_free(table->columns[--table->count].cells.values);
}

static void release_table(tc_point_table *table)
{
    drop_columns(table, 0);
    tc_free(table->columns);
}

static void drop_last_table(tc_point_tables *self)
{
    tc_point_table *table = &self->tables[--self->count];
    self->new_count -= !table->stored;
    self->table = NULL;
    release_table(table);
}

void tc_point_tables_release(tc_point_tables *points)
{
    while (points->count > 0)
        drop_last_table(points);
    tc_free(points->tables);
    tc_free(points->places);
    tc_arena_release(&points->arena);
    tc_version_release(points->version);
}

static tc_status make_plain(const tc_string *name, plain_name *out, tc_error *err)
{
    const size_t length = tc_string_length(name);
    if (length > TC_INGEST_LONGEST_NAME)
        return tc_fail(err, TC_ERR_DATA, "a name is longer than the limit of %d bytes",
                       TC_INGEST_LONGEST_NAME);
    memcpy(out->text, tc_string_bytes(name), length);
    out->text[length] = '\0';
    out->hash = tc_name_hash(out->text);
    return TC_OK;
}

static const char *keep_name(tc_point_tables *self, const char *name, tc_error *err)
{
    return tc_arena_string(&self->arena, name, strlen(name), err);
}

static tc_status refuse_case(const char *given, const char *kind, const char *known, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA,
                   "\"%s\" differs only in case from the %s \"%s\", and SQL cannot tell them apart",
                   given, kind, known);
}

/* Rows that no point has filled are NULL. */
static tc_status resize(tc_memory *memory, tc_vector *cells, size_t rows, size_t capacity,
                        tc_error *err)
{
    const size_t width = tc_type_of(cells->type)->width;
    char *values = tc_alloc(memory, capacity, width + 1, err);
    if (!values)
        return TC_ERR_MEMORY;
    uint8_t *nulls = (uint8_t *)values + capacity * width;
    if (rows > 0) {
        memcpy(values, cells->values, rows * width);
        memcpy(nulls, cells->nulls, rows);
    }
    memset(values + rows * width, 0, (capacity - rows) * width);
    memset(nulls + rows, 1, capacity - rows);
    tc_free(cells->values);
    *cells = (tc_vector){cells->type, values, nulls};
    return TC_OK;
}

/* The column has no room for cells yet. */
static tc_status add_column(tc_point_tables *self, tc_point_table *table, tc_point_column column,
                            tc_error *err)
{
    TC_TRY(tc_grow(self->arena.memory, &table->columns, &table->capacity, table->count + 1,
                   sizeof column, err));
    column.spelling = tc_string_borrow(column.name, strlen(column.name));
    column.hash = tc_name_hash(column.name);
    table->columns[table->count++] = column;
    return TC_OK;
}

/* Without such a key, a batch that is sent again would be stored again. */
static bool is_keyed_by_series(const tc_point_table *table)
{
    const tc_table_definition *definition = &table->stored->shared->definition;
    const tc_unique_key *key = definition->keys;
    bool has_time = false, may_repeat = false;
    for (size_t i = 0; definition->key_count == 1 && i < key->count; i++) {
        has_time |= key->columns[i] == table->time;
        may_repeat |= key->columns[i] != table->time && !key->nulls_not_distinct &&
                      !tc_definition_is_not_null(definition, key->columns[i]);
    }
    return has_time && !may_repeat;
}

static tc_status take_stored_columns(tc_point_tables *self, tc_point_table *table, tc_error *err)
{
    const tc_table_definition *definition = &table->stored->shared->definition;
    table->time = TC_NO_TABLE_COLUMN;
    for (uint32_t i = 0; i < definition->schema.count; i++) {
        const tc_field *field = &definition->schema.fields[i];
        const tc_column_info info = tc_definition_column(definition, i);
        const bool has_default =
            info.default_sql && strcmp(info.default_sql, TC_SERIAL_DEFAULT) != 0;
        const tc_point_column column = {
            field->name, .modifier = info.modifier, .has_default = has_default,
            .is_required = !has_default && tc_definition_is_not_null(definition, i),
            .cells.type = field->type};
        TC_TRY(add_column(self, table, column, err));
        if (tc_names_match(field->name, TIME_COLUMN) &&
            tc_type_of(field->type)->family == TC_FAMILY_TIME && field->type.id != TC_TYPE_DATE)
            table->time = i;
    }
    if (!is_keyed_by_series(table)) {
        tc_error_set(err, TC_ERR_DATA,
                     "the table \"%s\" takes no points: its only key must be its tags and the "
                     "timestamp \"" TIME_COLUMN "\"",
                     table->name);
        tc_error_hint(err, "give it UNIQUE NULLS NOT DISTINCT (tag, ..., " TIME_COLUMN ")");
        return TC_ERR_DATA;
    }
    for (size_t i = 0; i < definition->keys->count; i++)
        table->columns[definition->keys->columns[i]].role = TC_POINT_TAG;
    table->columns[table->time].role = TC_POINT_TIME;
    return TC_OK;
}

/* Not even a system table's name is free: a writer must not change what others' queries mean. */
static tc_status check_new_table(const tc_point_tables *self, const char *name, tc_name_kind kind,
                                 tc_error *err)
{
    if (kind != TC_NAME_UNKNOWN)
        return tc_fail(err, TC_ERR_DATA, "\"%s\" takes no points: it is no stored table", name);
    if (self->version->table_count + self->new_count >= TC_INGEST_MOST_TABLES)
        return tc_fail(err, TC_ERR_DATA,
                       "there is no table \"%s\", and points make none beyond the limit of %d",
                       name, TC_INGEST_MOST_TABLES);
    return TC_OK;
}

static tc_status add_table(tc_point_tables *self, const plain_name *name, tc_error *err)
{
    const tc_resolved_name found = tc_resolve_in(self->catalog, self->version, 0, name->text);
    const tc_table_version *stored = found.table;
    if (!stored)
        TC_TRY(check_new_table(self, name->text, found.kind, err));
    const char *own = stored ? stored->shared->definition.name : keep_name(self, name->text, err);
    if (!own)
        return TC_ERR_MEMORY;
    if (strcmp(own, name->text) != 0)
        return refuse_case(name->text, "table", own, err);
    TC_TRY(tc_grow(self->arena.memory, &self->tables, &self->capacity, self->count + 1,
                   sizeof *self->tables, err));
    tc_point_table *table = self->table = &self->tables[self->count++];
    *table =
        (tc_point_table){own, tc_string_borrow(own, strlen(own)), name->hash, .stored = stored};
    self->new_count += !stored;
    const tc_point_column time = {TIME_COLUMN, .role = TC_POINT_TIME,
                                  .cells.type = self->time_type};
    const tc_status status =
        stored ? take_stored_columns(self, table, err) : add_column(self, table, time, err);
    if (status != TC_OK)
        drop_last_table(self);
    return status;
}

/* Sets self->table, which is NULL after a failure. */
static tc_status find_table(tc_point_tables *self, const tc_string *spelling, tc_error *err)
{
    plain_name name;
    if (self->table && tc_string_equal(&self->table->spelling, spelling))
        return TC_OK;
    self->table = NULL;
    TC_TRY(make_plain(spelling, &name, err));
    for (size_t i = 0; i < self->count; i++) {
        tc_point_table *table = &self->tables[i];
        if (table->hash != name.hash)
            continue;
        if (tc_string_equal(&table->spelling, spelling)) {
            self->table = table;
            return TC_OK;
        }
        if (tc_names_match(table->name, name.text))
            return refuse_case(name.text, "table", table->name, err);
    }
    return add_table(self, &name, err);
}

static tc_status check_room(const tc_point_tables *self, const char *name, tc_point_role role,
                            tc_error *err)
{
    const tc_point_table *table = self->table;
    size_t tags = 0;
    for (size_t i = 0; role == TC_POINT_TAG && i < table->count; i++)
        tags += table->columns[i].role == TC_POINT_TAG;
    if (tags >= TC_INGEST_MOST_TAGS || table->count >= TC_INGEST_MOST_COLUMNS)
        return tc_fail(err, TC_ERR_DATA,
                       "\"%s\" has no column \"%s\", and points add none beyond the limits of %d "
                       "columns and %d tags",
                       table->name, name, TC_INGEST_MOST_COLUMNS, TC_INGEST_MOST_TAGS);
    const uint64_t *frozen = (const uint64_t *)self->frozen->data;
    for (size_t i = 0; table->stored && i < self->frozen->length / sizeof *frozen; i++)
        if (frozen[i] == table->stored->id)
            return tc_fail(err, TC_ERR_DATA,
                           "\"%s\" has no column \"%s\", and a new column would change a "
                           "continuous view or a transform",
                           table->name, name);
    return TC_OK;
}

/* *place is a guess at first. */
static tc_status find_column(tc_point_tables *self, const tc_point_cell *cell, tc_point_role role,
                             uint32_t *place, tc_error *err)
{
    tc_point_table *table = self->table;
    plain_name name;
    if (*place < table->count && tc_string_equal(&table->columns[*place].spelling, &cell->name))
        return TC_OK;
    TC_TRY(make_plain(&cell->name, &name, err));
    for (*place = 0; *place < table->count; ++*place) {
        const tc_point_column *column = &table->columns[*place];
        if (column->hash == name.hash && tc_string_equal(&column->spelling, &cell->name))
            return TC_OK;
        if (column->hash == name.hash && tc_names_match(column->name, name.text))
            return refuse_case(name.text, "column", column->name, err);
    }
    TC_TRY(check_room(self, name.text, role, err));
    const tc_point_column column = {keep_name(self, name.text, err), .role = role,
                                    .cells.type = cell->value.type};
    return column.name ? add_column(self, table, column, err) : TC_ERR_MEMORY;
}

static tc_status refuse_absence(const tc_point_table *table, const tc_point_column *column,
                                tc_error *err)
{
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NOT_NULL_VIOLATION,
                      "column \"%s\" of \"%s\" is NOT NULL, but the point has no value for it",
                      column->name, table->name);
}

static tc_status place_cells(tc_point_tables *self, const tc_agent_point *point, tc_error *err)
{
    const tc_point_table *table = self->table;
    TC_TRY(tc_grow(self->arena.memory, &self->places, &self->place_capacity, point->count,
                   sizeof *self->places, err));
    table->columns[table->time].placing = ++self->placing;
    for (size_t i = 0; i < point->count; i++) {
        const tc_point_role role = i < point->tag_count ? TC_POINT_TAG : TC_POINT_FIELD;
        self->places[i] = (i > 0 ? self->places[i - 1] : table->time) + 1;
        TC_TRY(find_column(self, &point->cells[i], role, &self->places[i], err));
        tc_point_column *column = &table->columns[self->places[i]];
        if (column->role != role)
            return tc_fail(err, TC_ERR_DATA, "\"%s\" is %s %s of \"%s\", so it cannot be a %s",
                           column->name, column->role == TC_POINT_TIME ? "the" : "a",
                           role_names[column->role], table->name, role_names[role]);
        if (column->placing == self->placing)
            return tc_fail(err, TC_ERR_DATA, "the %s \"%s\" is given twice", role_names[role],
                           column->name);
        column->placing = self->placing;
    }
    for (size_t i = 0; i < table->count; i++)
        if (table->columns[i].is_required && table->columns[i].placing != self->placing)
            return refuse_absence(table, &table->columns[i], err);
    return TC_OK;
}

/* For one more row, and for the columns from `first_new` on. */
static tc_status make_room(tc_point_tables *self, size_t first_new, tc_error *err)
{
    tc_point_table *table = self->table;
    const bool is_full = table->rows == table->row_capacity;
    if (is_full)
        table->row_capacity = TC_MAX(2 * table->row_capacity, FIRST_ROWS);
    for (size_t i = is_full ? 0 : first_new; i < table->count; i++)
        TC_TRY(resize(self->arena.memory, &table->columns[i].cells, i < first_new ? table->rows : 0,
                      table->row_capacity, err));
    return TC_OK;
}

static tc_status fit_value(tc_point_tables *self, const tc_point_column *column, tc_value *value,
                           tc_error *err)
{
    if (value->is_null)
        return column->is_required ? refuse_absence(self->table, column, err) : TC_OK;
    const tc_status status =
        tc_cast_exactly(value, column->cells.type, column->modifier, &self->arena, err);
    if (status == TC_ERR_DATA)
        tc_error_wrap(err, "column \"%s\" of \"%s\"", column->name, self->table->name);
    return status;
}

static inline tc_status write_cell(tc_point_tables *self, const tc_point_column *column, size_t row,
                                   const tc_value *value, tc_error *err)
{
    const tc_vector *cells = &column->cells;
    tc_value fitted;
    if (value->type.id != cells->type.id || value->is_null ||
        column->modifier.kind != TC_MODIFIER_NONE) {
        fitted = *value;
        value = &fitted;
        TC_TRY(fit_value(self, column, &fitted, err));
        if (fitted.is_null)
            return TC_OK;
    }
    TC_BY_WIDTH(tc_type_of(cells->type)->width,
                memcpy((char *)cells->values + row * WIDTH, &value->as, WIDTH));
    cells->nulls[row] = 0;
    return TC_OK;
}

static tc_status write_row(tc_point_tables *self, const tc_agent_point *point, tc_error *err)
{
    const tc_point_column *columns = self->table->columns;
    const size_t row = self->table->rows;
    const tc_value time = {TC_TYPE(TIMESTAMP_NS),
                           .as.int64 =
                               point->has_time ? point->time : self->catalog->context->now * 1000};
    for (size_t i = 0; i < point->count; i++)
        TC_TRY(write_cell(self, &columns[self->places[i]], row, &point->cells[i].value, err));
    return write_cell(self, &columns[self->table->time], row, &time, err);
}

/* `known` is the number of columns that the table had before the point. A stored table stays even
 * without rows, or each bad point would have all its columns made again. */
static void forget_point(tc_point_tables *self, size_t known)
{
    tc_point_table *table = self->table;
    self->table = NULL;
    if (table->rows == 0 && !table->stored) {
        drop_last_table(self);
        return;
    }
    drop_columns(table, known);
    for (size_t i = 0; table->rows < table->row_capacity && i < table->count; i++) {
        const tc_vector *cells = &table->columns[i].cells;
        memset(tc_vector_at(cells, table->rows), 0, tc_type_of(cells->type)->width);
        cells->nulls[table->rows] = 1;
    }
}

static tc_status add_row(tc_point_tables *self, const tc_agent_point *point, size_t known,
                         tc_error *err)
{
    tc_point_table *table = self->table;
    const size_t cells = self->cells + table->count + table->rows * (table->count - known);
    if (cells > TC_INGEST_MOST_CELLS) {
        tc_error_set(
            err, TC_ERR_LIMIT,
            "the points, times the columns of their tables, are more than the limit of %zu",
            TC_INGEST_MOST_CELLS);
        tc_error_hint(err, "send smaller batches");
        return TC_ERR_LIMIT;
    }
    TC_TRY(make_room(self, known, err));
    TC_TRY(write_row(self, point, err));
    table->rows++;
    self->cells = cells;
    return TC_OK;
}

tc_status tc_point_tables_add(tc_point_tables *points, const tc_agent_point *point, tc_error *err)
{
    const bool is_placed = point->repeats_names && points->table;
    tc_status status = is_placed ? TC_OK : find_table(points, &point->table, err);
    const size_t known = points->table ? points->table->count : 0;
    if (status == TC_OK && !is_placed)
        status = place_cells(points, point, err);
    if (status == TC_OK)
        status = add_row(points, point, known, err);
    if (status == TC_ERR_DATA && points->table)
        forget_point(points, known);
    return status;
}

void tc_point_tables_finish(tc_point_tables *points)
{
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        if (points->tables[i].rows > 0)
            points->tables[kept++] = points->tables[i];
        else
            release_table(&points->tables[i]);
    }
    points->count = kept;
    points->table = NULL;
}

bool tc_point_table_must_grow(const tc_point_table *table)
{
    return !table->stored || table->count > table->stored->shared->definition.schema.count;
}

bool tc_point_tables_must_grow(const tc_point_tables *points)
{
    for (size_t i = 0; i < points->count; i++)
        if (tc_point_table_must_grow(&points->tables[i]))
            return true;
    return false;
}
