/* Slots: leaves of a plan that stand for rows which differ from commit to commit. A plan with slots
 * cannot run until they are filled. These work as the constructors of plan/nodes.h do. */
#pragma once
#include "stream/bind_context.h"

/* For the first or the second input of tc_fill. Copies the schema. */
const tc_plan *tc_input_slot(tc_expr_maker maker, unsigned index, const char *name,
                             const tc_schema *schema);
/* For the rows that a stored table will have. Keeps nothing of it but its id. */
const tc_plan *tc_table_slot(tc_expr_maker maker, const tc_stored_table *table);

/* The plan with these inputs, and with the tables and the time of the bind context. The inputs have
 * the types of their slots; the second is NULL if there is no slot for it. */
const tc_plan *tc_fill(tc_bind_context *binding, const tc_plan *plan, const tc_plan *first,
                       const tc_plan *second);
const tc_plan *tc_fill_with_spools(tc_bind_context *binding, const tc_plan *plan, tc_spool *first,
                                   tc_spool *second);
