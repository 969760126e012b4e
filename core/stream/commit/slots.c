#include "stream/commit/slots.h"

#include "data/batch/schema_copy.h"
#include "exec/memory_table.h"
#include "plan/rewrite/replace.h"

typedef struct {
    tc_table table;
    uint64_t id; /* of a stored table; 0 for an input */
    unsigned index;
} slot;

static tc_status refuse_scan(const tc_table *table, tc_context *context,
                             const tc_scan_request *request, tc_source **out, tc_error *err)
{
    (void)context, (void)request;
    *out = NULL;
    return tc_fail(err, TC_ERR_QUERY, "a subquery in an expression cannot read \"%s\"",
                   table->name);
}

static const tc_table_methods methods = {.scan = refuse_scan};

static const tc_plan *scan_slot(tc_expr_maker maker, slot model)
{
    tc_table *table = &model.table;
    slot *made = tc_arena_alloc(maker.arena, 1, sizeof *made, maker.err);
    const tc_schema *schema = made ? tc_schema_copy(&table->schema, maker.arena, maker.err) : NULL;
    const char *name =
        schema ? tc_arena_string(maker.arena, table->name, strlen(table->name), maker.err) : NULL;
    if (!name)
        return NULL;
    *table = (tc_table){&methods,
                        .name = name,
                        .schema = *schema,
                        .reach = TC_REACH_PRIVATE,
                        .has_final_types = true,
                        .bytes = table->bytes};
    *made = model;
    return tc_plan_scan_all(maker, &made->table);
}

const tc_plan *tc_input_slot(tc_expr_maker maker, unsigned index, const char *name,
                             const tc_schema *schema)
{
    return scan_slot(
        maker, (slot){{.name = name, .schema = *schema, .bytes = TC_ENDLESS_BYTES}, 0, index});
}

const tc_plan *tc_table_slot(tc_expr_maker maker, const tc_stored_table *table)
{
    return scan_slot(maker, (slot){table->table, table->id, 0});
}

typedef struct {
    tc_bind_context *binding;
    const tc_plan *inputs[2];
} filling;

static const tc_plan *fill_leaf(const void *job, const tc_plan *leaf)
{
    const filling *self = job;
    if (leaf->kind != TC_PLAN_SCAN || leaf->scan.table->methods != &methods)
        return leaf;
    const slot *empty = (const slot *)leaf->scan.table;
    return empty->id ? tc_bind_context_scan(self->binding, empty->id) : self->inputs[empty->index];
}

/* A call without arguments is left unfolded only if it needed the time. */
static const tc_expr *fill_time(const void *job, tc_expr_maker maker, const tc_expr *term)
{
    (void)job;
    return term->kind == TC_EXPR_CALL && term->argument_count == 0
               ? tc_expr_reapply(maker, term, term->arguments)
               : term;
}

const tc_plan *tc_fill(tc_bind_context *binding, const tc_plan *plan, const tc_plan *first,
                       const tc_plan *second)
{
    const filling job = {binding, {first, second}};
    return tc_plan_rewrite(tc_bind_context_maker(binding), plan,
                           &(tc_rewriter){fill_time, fill_leaf, &job});
}

const tc_plan *tc_fill_with_spools(tc_bind_context *binding, const tc_plan *plan, tc_spool *first,
                                   tc_spool *second)
{
    tc_spool *spools[] = {first, second};
    const tc_plan *scans[TC_COUNT(spools)] = {0};
    for (size_t i = 0; i < TC_COUNT(spools); i++)
        if (spools[i] && !(scans[i] = tc_plan_scan_stream(tc_bind_context_maker(binding), "rows",
                                                          *tc_spool_schema(spools[i]), spools[i])))
            return NULL;
    return tc_fill(binding, plan, scans[0], scans[1]);
}
