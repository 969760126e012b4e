/* The anchor's rows are the first working table. The step then runs over the working table, and its
 * rows become the next, until there are none. The result is all working tables in turn. UNION drops
 * the rows that have come before, which a hash table in memory remembers. */
#include "exec/recursive_union.h"

#include "data/batch/key_table.h"

typedef struct recursion recursion;
struct recursion {
    tc_context *context;
    const tc_plan *node;
    const recursion *outer; /* the one in whose step this one lies; may be NULL */
    tc_spool *result, *working, *next;
    uint64_t rows;

    tc_key_table *seen; /* NULL for UNION ALL, as is the next */
    uint32_t *ids;
    tc_builder fresh;
};

static tc_status open_working_table(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    for (const recursion *at = self; at && node->kind == TC_PLAN_WORKING_TABLE; at = at->outer)
        if (at->node->recursion.working_table == node)
            return tc_spool_open(at->working, 0, tc_spool_rows(at->working), false, out, err);
    return TC_OK;
}

static tc_status refuse_limit(const recursion *self, int limit, const char *what, tc_error *err)
{
    tc_error_set(err, TC_ERR_LIMIT, "WITH RECURSIVE has not ended after %d %s", limit, what);
    tc_error_hint(err, "end it with a WHERE in its recursive part; a LIMIT outside does not");
    err->sql_position = self->node->recursion.sql_position;
    return TC_ERR_LIMIT;
}

static tc_status drop_seen_rows(recursion *self, const tc_batch **rows, tc_error *err)
{
    const size_t known = tc_key_table_keys(self->seen)->rows;
    size_t count = 0;
    TC_TRY(tc_key_table_add(self->seen, *rows, self->ids, err));
    for (uint32_t row = 0; row < (*rows)->rows; row++)
        if (self->ids[row] == known + count)
            self->ids[count++] = row;
    TC_TRY(tc_builder_select(&self->fresh, *rows, self->ids, count, err));
    *rows = &self->fresh.batch;
    return TC_OK;
}

static tc_status keep_batch(void *job, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane;
    (void)position;
    recursion *self = job;
    *enough = false;
    if (self->seen)
        TC_TRY(drop_seen_rows(self, &rows, err));
    if ((self->rows += rows->rows) > TC_MAX_RECURSION_ROWS)
        return refuse_limit(self, TC_MAX_RECURSION_ROWS, "rows", err);
    TC_TRY(tc_spool_append(self->result, 0, rows, err));
    return tc_spool_append(self->next, 0, rows, err);
}

/* Makes the plan's rows the working table. One thread reads them, so they come in order. */
static tc_status run_part(recursion *self, const tc_plan *plan, const tc_execution *how,
                          tc_error *err)
{
    tc_source *source;
    TC_TRY(tc_spool_create(self->context, &self->node->schema, &self->next, err));
    TC_TRY(tc_execute_open(self->context, plan, how, &source, err));
    const tc_status status =
        tc_source_drain_on(self->context, 1, source, (tc_sink){keep_batch, NULL, self}, err);
    tc_source_destroy(source);
    tc_spool_destroy(self->working);
    self->working = self->next;
    self->next = NULL;
    tc_spool_seal(self->working);
    return status;
}

static tc_status run(recursion *self, const tc_execution *how, tc_error *err)
{
    tc_memory *memory = self->context->memory;
    const tc_plan *node = self->node;
    TC_TRY(tc_spool_create(self->context, &node->schema, &self->result, err));
    if (node->recursion.is_distinct) {
        TC_TRY(tc_key_table_create(memory, &node->schema, &self->seen, err));
        TC_TRY(tc_builder_init(&self->fresh, memory, &node->schema, err));
        if (!(self->ids = tc_alloc(memory, TC_BATCH_ROWS, sizeof *self->ids, err)))
            return TC_ERR_MEMORY;
    }
    TC_TRY(run_part(self, node->inputs[0], how, err));
    const tc_execution stepping = {.substitute = open_working_table, .self = self};
    for (unsigned steps = 0; tc_spool_rows(self->working) > 0; steps++) {
        if (steps == TC_MAX_RECURSION_STEPS)
            return refuse_limit(self, TC_MAX_RECURSION_STEPS, "steps", err);
        TC_TRY(run_part(self, node->inputs[1], &stepping, err));
    }
    return TC_OK;
}

tc_status tc_recursive_union_open(tc_context *context, const tc_plan *node, const tc_execution *how,
                                  tc_source **out, tc_error *err)
{
    recursion self = {context, node,
                      .outer = how->substitute == open_working_table ? how->self : NULL};
    const tc_status status = run(&self, how, err);
    tc_spool_destroy(self.working);
    tc_spool_destroy(self.next);
    tc_key_table_destroy(self.seen);
    tc_builder_release(&self.fresh);
    tc_free(self.ids);
    return tc_spool_finish(self.result, status, out, err);
}
