#include "store/table/definition.h"

#include "base/message.h"
#include "data/types/value_codec.h"
#include "store/table/partitioning.h"

#define LEVEL_OF_EQUAL_STEPS 1
#define LEVEL_OF_RANGES 2
#define LEVEL_OF_CELLS 3
#define HASH_CHAINED_XXH3 1

/* A reader that passed over one of these would misread the table, or break its rules. */
enum {
    FEATURE_COLUMN_INFO = 1,
    FEATURE_KEYS = 2,
    FEATURE_TTL = 4,
    KNOWN_FEATURES = 7,
};

tc_column_info tc_definition_column(const tc_table_definition *definition, size_t column)
{
    return definition->columns ? definition->columns[column]
                               : (tc_column_info){.id = (uint32_t)column + 1};
}

uint32_t tc_definition_next_id(const tc_table_definition *definition)
{
    return definition->columns ? definition->next_column_id
                               : (uint32_t)definition->schema.count + 1;
}

uint32_t tc_definition_find_id(const tc_table_definition *definition, uint32_t id)
{
    for (uint32_t i = 0; i < definition->schema.count; i++)
        if (tc_definition_column(definition, i).id == id)
            return i;
    return TC_NO_TABLE_COLUMN;
}

bool tc_definitions_share_columns(const tc_table_definition *a, const tc_table_definition *b)
{
    bool share = a->schema.count == b->schema.count;
    for (size_t i = 0; share && i < a->schema.count; i++)
        share = tc_definition_column(a, i).id == tc_definition_column(b, i).id &&
                tc_type_equal(a->schema.fields[i].type, b->schema.fields[i].type);
    return share;
}

bool tc_definition_is_not_null(const tc_table_definition *definition, uint32_t column)
{
    for (size_t i = 0; i < definition->not_null_count; i++)
        if (definition->not_null[i] == column)
            return true;
    return false;
}

bool tc_definition_can_expire(const tc_table_definition *definition)
{
    return definition->level_count > 0 &&
           tc_type_of(definition->schema.fields[definition->levels->column].type)->family ==
               TC_FAMILY_TIME;
}

bool tc_type_can_partition(tc_type type)
{
    const tc_family family = tc_type_of(type)->family;
    return family == TC_FAMILY_TIME || family == TC_FAMILY_INTEGER;
}

tc_status tc_ordering_to_message(tc_ordering order, tc_arena *arena, Tercet__SortColumn ***out,
                                 tc_error *err)
{
    Tercet__SortColumn *columns = tc_arena_alloc(arena, order.count, sizeof *columns, err);
    if (!columns || !(*out = tc_arena_alloc(arena, order.count, sizeof **out, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < order.count; i++) {
        tercet__sort_column__init(&columns[i]);
        columns[i].column = order.keys[i].column;
        columns[i].has_descending = columns[i].descending = order.keys[i].descending;
        columns[i].has_nulls_first = columns[i].nulls_first = order.keys[i].nulls_first;
        (*out)[i] = &columns[i];
    }
    return TC_OK;
}

static tc_status check_columns(const uint32_t *columns, size_t count, const tc_schema *schema,
                               tc_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i] >= schema->count)
            return tc_fail(err, TC_ERR_DATA, "the table has no column %u", columns[i]);
    return TC_OK;
}

tc_status tc_ordering_from_message(Tercet__SortColumn *const *columns, size_t count,
                                   const tc_schema *schema, tc_arena *arena, tc_ordering *out,
                                   tc_error *err)
{
    tc_sort_key *keys = tc_arena_alloc(arena, count, sizeof *keys, err);
    if (!keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        TC_TRY(check_columns(&columns[i]->column, 1, schema, err));
        keys[i] =
            (tc_sort_key){columns[i]->column, columns[i]->descending, columns[i]->nulls_first};
    }
    *out = (tc_ordering){count, keys};
    return TC_OK;
}

static Tercet__PartitionLevel level_to_message(const tc_partition_level *level)
{
    Tercet__PartitionLevel message = TERCET__PARTITION_LEVEL__INIT;
    message.kind = level->step     ? LEVEL_OF_EQUAL_STEPS
                   : level->ranges ? LEVEL_OF_RANGES
                                   : LEVEL_OF_CELLS;
    message.has_geohash_length = level->geohash_length > 0;
    message.geohash_length = level->geohash_length;
    message.has_column = message.has_step = message.has_counts_months = message.has_origin = true;
    message.column = level->column;
    message.step = level->step;
    message.counts_months = level->counts_months;
    message.origin = level->origin;
    return message;
}

static bool has_plain_columns(const tc_table_definition *definition)
{
    bool is_plain = tc_definition_next_id(definition) == definition->schema.count + 1;
    for (size_t i = 0; is_plain && definition->columns && i < definition->schema.count; i++) {
        const tc_column_info *info = &definition->columns[i];
        is_plain =
            !info->was_added && !info->default_sql && info->modifier.kind == TC_MODIFIER_NONE;
    }
    return is_plain;
}

static tc_status columns_to_message(const tc_table_definition *definition, tc_arena *arena,
                                    Tercet__TableDefinition *out, tc_error *err)
{
    if (has_plain_columns(definition))
        return TC_OK;
    const size_t count = out->n_column_info = definition->schema.count;
    Tercet__ColumnInfo *items = tc_arena_alloc(arena, count, sizeof *items, err);
    if (!items || !(out->column_info = tc_arena_alloc(arena, count, sizeof *out->column_info, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const tc_column_info *info = &definition->columns[i];
        tercet__column_info__init(out->column_info[i] = &items[i]);
        items[i].id = info->id;
        items[i].default_sql = (char *)info->default_sql;
        items[i].has_declared = items[i].has_modifier = info->modifier.kind != TC_MODIFIER_NONE;
        items[i].declared = info->modifier.kind;
        items[i].modifier = info->modifier.limit;
        if (info->was_added)
            TC_TRY(tc_value_to_message(&info->missing, arena, &items[i].missing, err));
    }
    out->has_next_column_id = true;
    out->next_column_id = definition->next_column_id;
    return TC_OK;
}

static tc_status keys_to_message(const tc_table_definition *definition, tc_arena *arena,
                                 Tercet__TableDefinition *out, tc_error *err)
{
    const size_t count = out->n_keys = definition->key_count;
    Tercet__UniqueKey *items = tc_arena_alloc(arena, count, sizeof *items, err);
    if (!items || !(out->keys = tc_arena_alloc(arena, count, sizeof *out->keys, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const tc_unique_key *key = &definition->keys[i];
        tercet__unique_key__init(out->keys[i] = &items[i]);
        items[i].name = (char *)key->name;
        items[i].columns = (uint32_t *)key->columns;
        items[i].n_columns = key->count;
        items[i].has_is_primary = items[i].is_primary = key->is_primary;
        items[i].has_nulls_not_distinct = items[i].nulls_not_distinct = key->nulls_not_distinct;
    }
    return TC_OK;
}

static tc_status encode(const tc_table_definition *definition, tc_arena *arena, tc_buffer *out,
                        tc_error *err)
{
    Tercet__TableDefinition message = TERCET__TABLE_DEFINITION__INIT;
    Tercet__PartitionLevel levels[TC_MAX_PARTITION_LEVELS], *level_list[TC_MAX_PARTITION_LEVELS];
    TC_TRY(tc_schema_to_message(&definition->schema, arena, &message.columns, err));
    TC_TRY(tc_ordering_to_message(definition->order, arena, &message.order, err));
    for (size_t i = 0; i < definition->level_count; i++) {
        levels[i] = level_to_message(&definition->levels[i]);
        TC_TRY(tc_partition_ranges_to_message(&definition->levels[i], arena, &levels[i], err));
        level_list[i] = &levels[i];
    }
    TC_TRY(columns_to_message(definition, arena, &message, err));
    TC_TRY(keys_to_message(definition, arena, &message, err));
    message.has_ttl = definition->ttl != 0;
    message.ttl = definition->ttl;
    message.features = (message.n_column_info ? FEATURE_COLUMN_INFO : 0) |
                       (message.n_keys ? FEATURE_KEYS : 0) | (message.has_ttl ? FEATURE_TTL : 0);
    message.has_features = message.features != 0;
    message.name = (char *)definition->name;
    message.n_columns = definition->schema.count;
    message.n_order = definition->order.count;
    message.not_null = (uint32_t *)definition->not_null;
    message.n_not_null = definition->not_null_count;
    message.distribution = (uint32_t *)definition->distribution;
    message.n_distribution = definition->distribution_count;
    message.shard_count = definition->shard_count;
    message.shard_hash = HASH_CHAINED_XXH3;
    message.has_holds_states = message.holds_states = definition->holds_states;
    message.levels = level_list;
    message.n_levels = definition->level_count;
    tc_message_pack(&message.base, out);
    return tc_buffer_check(out, err);
}

tc_status tc_definition_encode(const tc_table_definition *definition, tc_buffer *out, tc_error *err)
{
    tc_arena arena = {.memory = out->memory};
    const tc_status status = encode(definition, &arena, out, err);
    tc_arena_release(&arena);
    return status;
}

static tc_status refuse_unknown(const char *what, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "the table has %s that this version does not know", what);
    tc_error_hint(err, "use the version of Tercet that made the table, or a later one");
    return TC_ERR_DATA;
}

static tc_status level_from_message(const Tercet__PartitionLevel *message, const tc_schema *schema,
                                    tc_arena *arena, tc_partition_level *out, tc_error *err)
{
    if (message->kind < LEVEL_OF_EQUAL_STEPS || message->kind > LEVEL_OF_CELLS)
        return refuse_unknown("a kind of partitions", err);
    TC_TRY(check_columns(&message->column, 1, schema, err));
    const tc_type type = schema->fields[message->column].type;
    *out = (tc_partition_level){message->column, message->step, message->origin,
                                message->counts_months, .geohash_length = message->geohash_length};
    const bool key_is_sound =
        out->geohash_length ? type.id == TC_TYPE_GEOMETRY && out->geohash_length <= TC_STRING_INLINE
                            : message->kind != LEVEL_OF_CELLS;
    const bool step_is_sound =
        message->kind != LEVEL_OF_EQUAL_STEPS
            ? out->step == 0
            : out->step > 0 && tc_type_can_partition(type) &&
                  (!out->counts_months || tc_type_of(type)->family == TC_FAMILY_TIME);
    if (!key_is_sound || !step_is_sound)
        return tc_fail(err, TC_ERR_DATA, "the table's partitions are malformed");
    return message->kind == LEVEL_OF_RANGES
               ? tc_partition_ranges_from_message(message, schema, arena, out, err)
               : TC_OK;
}

static tc_status fail_malformed(const char *what, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "the table's %s are malformed", what);
}

static tc_status column_from_message(const Tercet__ColumnInfo *message, tc_type type,
                                     tc_column_info *out, tc_error *err)
{
    *out =
        (tc_column_info){message->id, message->missing != NULL, .default_sql = message->default_sql,
                         .modifier = {(tc_modifier_kind)message->declared, message->modifier}};
    if (!tc_modifier_suits(out->modifier, type))
        return refuse_unknown("a length or a precision", err);
    if (!out->was_added)
        return TC_OK;
    TC_TRY(tc_value_from_message(message->missing, &out->missing, err));
    return tc_type_equal(out->missing.type, type) ? TC_OK : fail_malformed("columns", err);
}

static tc_status columns_from_message(const Tercet__TableDefinition *message, tc_arena *arena,
                                      tc_table_definition *out, tc_error *err)
{
    const size_t count = message->n_column_info;
    if (count == 0)
        return TC_OK;
    if (count != out->schema.count)
        return fail_malformed("columns", err);
    tc_column_info *columns = tc_arena_alloc(arena, count, sizeof *columns, err);
    if (!(out->columns = columns))
        return TC_ERR_MEMORY;
    out->next_column_id = message->next_column_id;
    for (size_t i = 0; i < count; i++) {
        TC_TRY(column_from_message(message->column_info[i], out->schema.fields[i].type, &columns[i],
                                   err));
        if (columns[i].id <= (i > 0 ? columns[i - 1].id : 0) ||
            columns[i].id >= out->next_column_id)
            return fail_malformed("columns", err);
    }
    return TC_OK;
}

static tc_status keys_from_message(const Tercet__TableDefinition *message, tc_arena *arena,
                                   tc_table_definition *out, tc_error *err)
{
    tc_unique_key *keys = tc_arena_alloc(arena, message->n_keys, sizeof *keys, err);
    if (!(out->keys = keys))
        return TC_ERR_MEMORY;
    for (; out->key_count < message->n_keys; out->key_count++) {
        const Tercet__UniqueKey *key = message->keys[out->key_count];
        if (key->n_columns == 0 || key->n_columns > out->schema.count)
            return fail_malformed("keys", err);
        TC_TRY(check_columns(key->columns, key->n_columns, &out->schema, err));
        keys[out->key_count] = (tc_unique_key){key->name, key->columns, key->n_columns,
                                               key->is_primary, key->nulls_not_distinct};
    }
    return TC_OK;
}

tc_status tc_definition_decode(const void *bytes, size_t length, tc_arena *arena,
                               tc_table_definition *out, tc_error *err)
{
    const Tercet__TableDefinition *message;
    TC_TRY(tc_message_unpack(&tercet__table_definition__descriptor, bytes, length, arena, &message,
                             err));
    *out = (tc_table_definition){
        .name = message->name,
        .not_null = message->not_null,
        .not_null_count = message->n_not_null,
        .distribution = message->distribution,
        .distribution_count = message->n_distribution,
        .shard_count = message->shard_count,
        .level_count = message->n_levels,
        .holds_states = message->holds_states,
        .ttl = message->ttl,
    };
    if (message->features & ~(uint64_t)KNOWN_FEATURES)
        return refuse_unknown("a feature", err);
    if (message->shard_hash != HASH_CHAINED_XXH3 || out->shard_count == 0 ||
        out->shard_count > TC_MAX_SHARDS)
        return refuse_unknown("a distribution", err);
    if (out->level_count > TC_MAX_PARTITION_LEVELS)
        return refuse_unknown("a level of partitions", err);
    TC_TRY(tc_schema_from_message(message->columns, message->n_columns, arena, &out->schema, err));
    TC_TRY(check_columns(out->not_null, out->not_null_count, &out->schema, err));
    TC_TRY(check_columns(out->distribution, out->distribution_count, &out->schema, err));
    for (size_t i = 0; i < out->level_count; i++)
        TC_TRY(level_from_message(message->levels[i], &out->schema, arena, &out->levels[i], err));
    if (out->ttl < 0 || (out->ttl > 0 && !tc_definition_can_expire(out)))
        return fail_malformed("partitions", err);
    TC_TRY(columns_from_message(message, arena, out, err));
    TC_TRY(keys_from_message(message, arena, out, err));
    return tc_ordering_from_message(message->order, message->n_order, &out->schema, arena,
                                    &out->order, err);
}
