#include "plan/rewrite/asof_join.h"

#include "plan/rewrite/reshape.h"
#include "plan/window.h"

const char *const tc_asof_comparisons[TC_ASOF_DIRECTIONS] = {">=", ">", "<=", "<"};

const tc_plan *tc_plan_partition_by_keys(tc_expr_maker maker, const tc_plan *rows, size_t key_count)
{
    uint32_t *keys = rows ? tc_new_array(maker, key_count, uint32_t) : NULL;
    tc_sort_key *time = keys ? tc_new_array(maker, 1, tc_sort_key) : NULL;
    if (!time)
        return NULL;
    for (uint32_t i = 0; i < key_count; i++)
        keys[i] = i;
    time->column = (uint32_t)key_count;
    return tc_plan_window(maker, rows, keys, key_count, (tc_window_spec){.order = {1, time}});
}

static bool begin_alike(const tc_schema *left, const tc_schema *right, size_t key_count)
{
    return key_count < left->count && key_count < right->count &&
           tc_schema_has_types(&(tc_schema){key_count + 1, left->fields},
                               &(tc_schema){key_count + 1, right->fields});
}

const tc_plan *tc_plan_asof_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                 tc_asof_join join)
{
    if (left && right && !begin_alike(&left->schema, &right->schema, join.key_count)) {
        tc_error_set(maker.err, TC_ERR_DATA, "malformed plan: the sides of an as-of join");
        return NULL;
    }
    const tc_plan **inputs = left && right ? tc_new_array(maker, 2, const tc_plan *) : NULL;
    if (!inputs || !(inputs[0] = tc_plan_partition_by_keys(maker, left, join.key_count)) ||
        !(inputs[1] = tc_plan_partition_by_keys(maker, right, join.key_count)))
        return NULL;
    const size_t width = left->schema.count, count = width + right->schema.count - join.key_count;
    tc_field *fields = tc_new_array(maker, count, tc_field);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fields[i] =
            i < width ? left->schema.fields[i] : right->schema.fields[i - width + join.key_count];
    return tc_plan_keep(maker,
                        (tc_plan){TC_PLAN_ASOF_JOIN, {count, fields}, inputs, 2, .asof = join}, 0);
}

void tc_asof_explain_times(tc_asof_join join, const tc_schema *schema, size_t left_width,
                           tc_buffer *out)
{
    tc_buffer_printf(out, "%son %s %s %s", join.keeps_left ? "that keeps the left rows, " : "",
                     schema->fields[join.key_count].name, tc_asof_comparisons[join.direction],
                     schema->fields[left_width].name);
}

void tc_asof_join_explain(const tc_plan *node, tc_buffer *out)
{
    tc_buffer_add(out, "As-of join ");
    tc_asof_explain_times(node->asof, &node->schema, node->inputs[0]->schema.count, out);
}
