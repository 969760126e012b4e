#include "store/table/definition.h"

#include "base/message.h"
#include "data/types/value_codec.h"
#include "store/table/partitioning.h"

#define LEVEL_OF_EQUAL_STEPS 1
#define LEVEL_OF_RANGES 2
#define LEVEL_OF_CELLS 3
#define HASH_CHAINED_XXH3 1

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
    };
    if (message->features != 0)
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
    return tc_ordering_from_message(message->order, message->n_order, &out->schema, arena,
                                    &out->order, err);
}
