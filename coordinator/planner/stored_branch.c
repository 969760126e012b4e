#include "coordinator/planner/stored_branch.h"

#include "coordinator/planner/chain.h"
#include "exec/partition/grouper.h"
#include "functions/expr/expr.h"

/* Of unpacked rows. Each split reads the footers of its segments anew. */
#define LEAST_SPLIT_BYTES ((uint64_t)32 << 20)

static bool is_chained(const tc_plan *node)
{
    return tc_plan_is_keyed(node) || tc_plan_is_row_wise(node);
}

/* The shards that a filter on the distribution key leaves, and their number; 0 without one. */
static size_t find_named_shards(const tc_plan *scan, tc_shard_set *out)
{
    const tc_stored_table *table = tc_stored_table_of(scan->scan.table);
    if (!table->prunes || !scan->scan.condition)
        return 0;
    *out = tc_shards_to_read(&table->definition, scan->scan.condition);
    size_t count = 0;
    for (uint32_t shard = 0; shard < TC_MAX_SHARDS; shard++)
        count += tc_shard_set_has(out, shard);
    return count < TC_MAX_SHARDS ? count : 0;
}

/* The input column that is a key of every group of a reduced node, if this key is. */
static bool find_key_input(const tc_plan *node, size_t key, uint32_t *column)
{
    if (node->kind == TC_PLAN_TABLE_CALL) {
        *column = node->table_function.call.keys[key];
        return true;
    }
    *column = (uint32_t)key;
    if (node->kind == TC_PLAN_ASOF_JOIN)
        return true;
    bool is_everywhere = key < node->aggregate.key_count;
    for (size_t i = 0; is_everywhere && i < node->aggregate.set_count; i++)
        is_everywhere = node->aggregate.sets[i].keys >> key & 1;
    return is_everywhere;
}

/* Whether a column of the node is the table's column `stored`, unchanged. */
static bool carries(const tc_plan *node, uint32_t column, uint32_t stored)
{
    if (node->kind == TC_PLAN_SCAN)
        return node->scan.columns[column] == stored;
    if (node->kind == TC_PLAN_FILTER)
        return carries(node->inputs[0], column, stored);
    if (node->kind == TC_PLAN_PROJECT) {
        const tc_expr *expr = node->project.expressions[column];
        return expr->kind == TC_EXPR_COLUMN && carries(node->inputs[0], expr->column, stored);
    }
    for (size_t key = 0; key < tc_groups_key_count(node); key++)
        if (tc_groups_key_output(node, key) == column)
            return find_key_input(node, key, &column) && carries(node->inputs[0], column, stored);
    return false;
}

static bool groups_by_distribution(const tc_plan *node, const tc_table_definition *definition)
{
    for (size_t i = 0; i < definition->distribution_count; i++) {
        bool is_key = false;
        for (size_t key = 0; key < tc_groups_key_count(node); key++)
            is_key |= carries(node, tc_groups_key_output(node, key), definition->distribution[i]);
        if (!is_key)
            return false;
    }
    return definition->distribution_count > 0;
}

/* The scan below a chain of steps, or NULL unless workers can read it as a stored table. The right
 * side of each as-of join must be such a chain too. */
static const tc_plan *find_stored_scan(const tc_plan *node)
{
    for (; is_chained(node); node = node->inputs[0])
        if (node->kind == TC_PLAN_ASOF_JOIN && !find_stored_scan(node->inputs[1]))
            return NULL;
    return node->kind == TC_PLAN_SCAN && node->scan.table->kind == TC_TABLE_STORED &&
                   node->scan.table->reach != TC_REACH_PRIVATE
               ? node
               : NULL;
}

static const tc_table_definition *definition_below(const tc_plan *node)
{
    return &tc_stored_table_of(tc_plan_scan_below(node)->scan.table)->definition;
}

/* Whether rows of the two sides with equal keys lie in shards of the same number. */
static bool is_colocated(const tc_plan *join)
{
    const tc_table_definition *left = definition_below(join->inputs[0]);
    const tc_table_definition *right = definition_below(join->inputs[1]);
    bool is = left->shard_count == right->shard_count &&
              left->distribution_count == right->distribution_count;
    for (size_t i = 0; is && i < left->distribution_count; i++) {
        is = false;
        for (uint32_t key = 0; key < join->asof.key_count; key++)
            is |= carries(join->inputs[0], key, left->distribution[i]) &&
                  carries(join->inputs[1], key, right->distribution[i]);
    }
    return is;
}

static bool stays_within_shards(const tc_plan *node)
{
    const tc_table_definition *definition = definition_below(node);
    for (; node->kind != TC_PLAN_SCAN; node = node->inputs[0]) {
        if (tc_plan_is_keyed(node) && !groups_by_distribution(node, definition))
            return false;
        if (node->kind == TC_PLAN_ASOF_JOIN &&
            !(is_colocated(node) && stays_within_shards(node->inputs[1])))
            return false;
    }
    return true;
}

tc_spread tc_spread_without_shuffle(const tc_plan *plan, size_t fragment_count)
{
    const tc_plan *scan = find_stored_scan(plan), *lowest = NULL;
    for (const tc_plan *node = plan; scan && node != scan; node = node->inputs[0])
        lowest = tc_plan_is_keyed(node) ? node : lowest;
    if (!lowest)
        return TC_SPREAD_SHARES;

    tc_shard_set shards;
    const size_t named = find_named_shards(scan, &shards);
    /* One series ends up on one worker either way. Without a shuffle, that worker can use the page
     * statistics. */
    if (named == 1 ||
        (lowest->kind == TC_PLAN_TABLE_CALL && lowest->table_function.call.key_count == 0))
        return TC_SPREAD_NONE;
    const bool idles_half = 2 * (size_t)definition_below(scan)->shard_count <= fragment_count;
    return !stays_within_shards(plan) || (idles_half && !named) ? TC_SPREAD_SHARES
                                                                : TC_SPREAD_SHARDS;
}

static void choose_shards(const tc_plan *scan, tc_spread spread, const tc_stored_table *left,
                          tc_branch *branch)
{
    const tc_segment_list segments = left->listed;
    tc_shard_set named;
    if (spread == TC_SPREAD_SHARES && segments.count > 0 && !find_named_shards(scan, &named))
        return;
    branch->shard_count = left->definition.shard_count;
    branch->keeps_shards_apart = spread == TC_SPREAD_SHARDS;
    tc_shard_set_add(&branch->shards, segments.count ? segments.items[0]->place.shard : 0);
    for (size_t i = 1; spread != TC_SPREAD_NONE && i < segments.count; i++)
        tc_shard_set_add(&branch->shards, segments.items[i]->place.shard);
}

tc_status tc_stored_branch(const tc_plan *scan, tc_spread spread, tc_arena *arena,
                           const tc_plan **narrowed, tc_branch *out, tc_error *err)
{
    const tc_stored_table *table = tc_stored_table_of(scan->scan.table);
    struct {
        tc_plan scan;
        tc_stored_table table;
    } *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    if (!copy)
        return TC_ERR_MEMORY;
    tc_segment_list segments;
    TC_TRY(tc_stored_table_select(table, table->prunes ? scan->scan.condition : NULL, arena,
                                  &segments, err));
    tc_stored_table *left = &copy->table;
    *left = tc_stored_table_narrow(table, segments);
    copy->scan = *scan;
    copy->scan.scan.table = &left->table;
    *narrowed = &copy->scan;

    const uint64_t pruned = tc_stored_table_pages(table) - tc_stored_table_pages(left);
    *out = (tc_branch){
        .table = table->table.name,
        .bytes = tc_stored_table_rows(left) * tc_schema_row_bytes(&table->table.schema),
        .least_split_bytes = LEAST_SPLIT_BYTES,
        .pages_pruned = pruned * scan->schema.count,
    };
    choose_shards(scan, spread, left, out);
    return TC_OK;
}
