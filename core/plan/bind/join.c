/* Binds a FROM: its tables are joined from left to right. plan/optimize/join_order.h may reorder
 * inner joins later. */
#include "plan/join.h"
#include "base/text/names.h"
#include "functions/set_returning.h"
#include "plan/aggregate.h"
#include "plan/bind/asof_join.h"
#include "plan/bind/common.h"
#include "plan/bind/set_returning.h"
#include "plan/rewrite/dependent_join.h"
#include "plan/rewrite/outer_join.h"

/* An inner join's right table up to this size is the build side, however small the left one is. */
#define SMALL_TABLE_BYTES ((uint64_t)1 << 20)
#define ROWS_PER_GROUP 100 /* a guess */

typedef struct {
    tc_binder *binder;
    const tc_plan *plan;
    tc_scope scope;
} chain;

/* What its columns may be qualified with; NULL for a file without an alias. */
static const char *name_of(const tc_syntax *relation)
{
    while (relation && relation->kind == TC_SYNTAX_TABLE)
        relation = relation->operands.first;
    return relation && relation->kind != TC_SYNTAX_STRING ? relation->text : NULL;
}

static uint64_t estimate_bytes(const tc_plan *node)
{
    uint64_t bytes = node->kind == TC_PLAN_SCAN ? node->scan.table->bytes : 0;
    for (size_t i = 0; i < node->input_count; i++)
        if (__builtin_add_overflow(bytes, estimate_bytes(node->inputs[i]), &bytes))
            return UINT64_MAX;
    if (node->kind == TC_PLAN_LIMIT && node->limit.count <= UINT32_MAX)
        return TC_MIN(bytes, node->limit.count * tc_schema_row_bytes(&node->schema));
    return node->kind == TC_PLAN_AGGREGATE ||
                   (node->kind == TC_PLAN_TABLE_CALL && !node->table_function.call.window)
               ? bytes / ROWS_PER_GROUP
               : bytes;
}

/* Every pair, with the left columns first whichever table is the build side. */
static const tc_plan *pair_all(tc_expr_maker maker, const tc_plan *left, const tc_plan *right)
{
    const tc_expr *always = tc_conjuncts_join(maker, (tc_conjuncts){0});
    const tc_plan *plain = tc_plan_join(maker, TC_JOIN_INNER, left, right, always);
    const uint64_t bytes = plain ? estimate_bytes(right) : 0;
    if (bytes <= SMALL_TABLE_BYTES || bytes <= estimate_bytes(left))
        return plain;
    const size_t count = plain->schema.count;
    const tc_expr **columns = tc_plan_columns(maker, &plain->schema);
    for (size_t i = 0; columns && i < count; i++)
        columns[i] =
            tc_expr_column(maker, (uint32_t)((i + right->schema.count) % count), columns[i]->type);
    return tc_plan_project(maker, tc_plan_join(maker, TC_JOIN_INNER, right, left, always),
                           plain->schema.fields, columns, count);
}

/* Makes `plan` the chain's, whose further columns are those of the relation. */
static tc_status extend(chain *self, const tc_plan *plan, const tc_syntax *relation)
{
    tc_binder *binder = self->binder;
    if (!plan)
        return binder->err->status;
    const size_t known = self->plan ? self->plan->schema.count : 0;
    const char *name = name_of(relation);
    TC_TRY(tc_bind_count_columns(binder, relation, plan->schema.count));
    tc_origin *origins = tc_bind_array(binder, plan->schema.count, tc_origin);
    if (!origins)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < plan->schema.count; i++) {
        origins[i] = i < known ? self->scope.origins[i] : (tc_origin){name, false};
        /* Calls without an alias do not clash, since their columns need no qualifier. */
        if (i < known && name && origins[i].table && relation->kind != TC_SYNTAX_CALL &&
            tc_names_match(name, origins[i].table))
            return tc_refuse_status_as(binder, relation, TC_SQLSTATE_DUPLICATE_ALIAS,
                                       "FROM names \"%s\" twice: give each an alias", name);
    }
    self->plan = plan;
    self->scope.schema = &plan->schema;
    self->scope.origins = origins;
    return TC_OK;
}

const tc_plan *tc_bind_expansion(tc_binder *binder, const tc_plan *input, const tc_scope *scope,
                                 const tc_syntax *call, bool is_outer)
{
    if (!(call = tc_bind_subscripts_call(binder, call)))
        return NULL;
    const tc_srf *function = tc_srf_find(call->text);
    const tc_expr_maker maker = tc_maker_at(binder, call);
    const size_t kept = input->schema.count, count = call->operands.count;
    const tc_expr **columns = tc_bind_array(binder, kept + count, const tc_expr *);
    tc_field *fields = tc_bind_array(binder, kept + count + 1, tc_field);
    tc_type *types = tc_bind_array(binder, count, tc_type);
    if (!columns || !fields || !types)
        return NULL;
    const tc_expr **arguments = columns + kept;
    size_t done = 0;
    for (const tc_syntax *argument = call->operands.first; argument; argument = argument->next)
        if (!(arguments[done++] = tc_bind_expression(binder, scope, argument)))
            return NULL;
    if (function->resolve(arguments, count, types, fields + kept, &done, binder->err) != TC_OK) {
        binder->blames_types = kept > 0;
        return tc_bind_failed(binder, call);
    }
    for (uint32_t i = 0; i < kept; i++) {
        fields[i] = input->schema.fields[i];
        columns[i] = tc_expr_column(maker, i, fields[i].type);
    }
    for (size_t i = 0; i < count; i++) {
        tc_buffer text = {.memory = binder->context->memory};
        tc_expr_print(arguments[i], &input->schema, binder->context->zone, &text);
        if (!(fields[kept + i].name = tc_plan_keep_name(maker, &text)) ||
            !(arguments[i] = tc_expr_cast(maker, arguments[i], types[i])))
            return NULL;
    }
    return tc_plan_expand(maker, tc_plan_project(maker, input, fields, columns, kept + count),
                          function, count, is_outer);
}

/* Whether it may name a column. Subqueries are not searched, and a deep tree is given up on. */
static bool has_name(const tc_syntax *node, unsigned depth)
{
    bool found = node->kind == TC_SYNTAX_NAME || depth > TC_MAX_EXPR_DEPTH;
    for (const tc_syntax *part = node->operands.first; part && !found; part = part->next)
        found = has_name(part, depth + 1);
    return found;
}

/* The call, if the relation expands values of the tables before it. */
static const tc_syntax *find_lateral(const tc_syntax *relation)
{
    const tc_syntax *call = relation->kind == TC_SYNTAX_ALIAS ? relation->operands.first : relation;
    return call->kind == TC_SYNTAX_CALL && tc_srf_find(call->text) && has_name(call, 0) ? call
                                                                                        : NULL;
}

/* The pairs of columns that USING or NATURAL makes equal. An ASOF JOIN has >= for the last. */
typedef struct {
    uint32_t (*columns)[2];
    tc_conjuncts equalities;
} matches;

static tc_status match_column(chain *self, size_t width, const tc_syntax *name,
                              const char *comparison, matches *out)
{
    tc_binder *binder = self->binder;
    const tc_expr_maker maker = tc_maker_at(binder, name);
    const tc_schema left = {width, self->scope.schema->fields};
    tc_scope sides[2] = {self->scope, self->scope};
    sides[0].schema = &left;
    sides[1].first = width;
    uint32_t *columns = out->columns[out->equalities.count];
    const tc_expr *values[2];
    for (size_t side = 0; side < 2; side++) {
        const tc_status status = tc_scope_find(binder, &sides[side], name, &columns[side]);
        if (status != TC_OK) {
            tc_error_wrap(binder->err, "in the join's %s table", side ? "right" : "left");
            (void)tc_bind_failed(binder, name);
            return status;
        }
        values[side] = tc_expr_column(maker, columns[side], left.fields[columns[side]].type);
    }
    for (size_t i = 0; i < out->equalities.count; i++)
        if (out->columns[i][0] == columns[0] || out->columns[i][1] == columns[1])
            return tc_refuse_status_as(binder, name, TC_SQLSTATE_DUPLICATE_COLUMN,
                                       "USING names \"%s\" twice", name->text);
    const tc_expr *equality = tc_expr_binary(maker, comparison, values[0], values[1]);
    out->equalities.items[out->equalities.count++] = equality;
    binder->blames_types = !equality;
    return equality ? TC_OK : binder->err->status;
}

static tc_status match_columns(chain *self, size_t width, const tc_syntax *join, matches *out)
{
    const tc_schema *schema = self->scope.schema;
    const tc_syntax *names = join->operands.first->next;
    if (!(out->columns = tc_arena_alloc(self->binder->arena, width + 1, sizeof *out->columns,
                                        self->binder->err)) ||
        !(out->equalities.items = tc_bind_array(self->binder, width, const tc_expr *)))
        return TC_ERR_MEMORY;
    for (const tc_syntax *name = names ? names->operands.first : NULL; name; name = name->next)
        TC_TRY(
            match_column(self, width, name, join->join.is_asof && !name->next ? ">=" : "=", out));
    for (size_t left = 0; !names && left < width; left++) {
        const tc_syntax name = {TC_SYNTAX_NAME, join->position, .text = schema->fields[left].name};
        size_t right = width;
        while (right < schema->count && !tc_names_match(name.text, schema->fields[right].name))
            right++;
        if (right < schema->count && tc_scope_shows(&self->scope, NULL, left))
            TC_TRY(match_column(self, width, &name, "=", out));
    }
    return TC_OK;
}

/* Puts one column for each pair before the join's others, and leaves the two to qualified names. */
static tc_status merge_columns(chain *self, tc_expr_maker maker, tc_join_side keeps,
                               const matches *pairs)
{
    const tc_schema *schema = &self->plan->schema;
    const size_t first = self->scope.first, added = pairs->equalities.count;
    const size_t count = schema->count + added;
    tc_field *fields = tc_bind_array(self->binder, count, tc_field);
    const tc_expr **columns = tc_bind_array(self->binder, count, const tc_expr *);
    tc_origin *origins = tc_bind_array(self->binder, count, tc_origin);
    if (!fields || !columns || !origins)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->count; i++) {
        const size_t to = i < first ? i : i + added;
        fields[to] = schema->fields[i];
        columns[to] = tc_expr_column(maker, i, fields[to].type);
        origins[to] = self->scope.origins[i];
    }
    for (size_t i = 0; i < added; i++) {
        fields[first + i] = schema->fields[pairs->columns[i][0]];
        const tc_expr *const *values = pairs->equalities.items[i]->arguments;
        columns[first + i] = keeps == TC_KEEPS_BOTH
                                 ? tc_expr_form(maker, TC_EXPR_COALESCE, values, 2)
                                 : values[keeps == TC_KEEPS_RIGHT];
        for (size_t side = 0; side < 2; side++)
            origins[pairs->columns[i][side] + added].is_merged = true;
    }
    if (!(self->plan = tc_plan_project(maker, self->plan, fields, columns, count)))
        return maker.err->status;
    self->scope.schema = &self->plan->schema;
    self->scope.origins = origins;
    return TC_OK;
}

static const tc_plan *bind_lateral(const chain *self, const tc_syntax *join, const tc_syntax *call)
{
    const tc_syntax *relation = join->operands.first;
    tc_scope everything = self->scope;
    everything.first = 0;
    const tc_plan *plan = tc_bind_expansion(self->binder, self->plan, &everything, call,
                                            join->join.keeps == TC_KEEPS_LEFT);
    return plan && relation != call
               ? tc_bind_rename(self->binder, plan, self->plan->schema.count, relation)
               : plan;
}

/* The relation on the right of a join. */
typedef struct {
    const tc_syntax *call; /* if it expands values of the left tables, and so has no plan */
    const tc_plan *plan;
    tc_captures *captures; /* NULL unless its plan names columns of the left tables */
} right_side;

static tc_status bind_right_side(const chain *self, const tc_syntax *join, right_side *out)
{
    tc_binder *binder = self->binder;
    const tc_syntax *relation = join->operands.first;
    tc_scope everything = self->scope;
    everything.first = 0;
    *out = (right_side){.call = find_lateral(relation)};
    if (!out->call &&
        !(out->plan = join->join.is_lateral
                          ? tc_bind_subquery(binder, &everything, relation, &out->captures)
                          : tc_bind_from_item(binder, relation)))
        return binder->err->status;
    if (out->captures && !tc_plan_outer_references(out->plan, out->captures))
        out->captures = NULL;
    if (out->call && join->join.is_asof)
        return tc_refuse_status_as(
            binder, join, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
            "the right table of an ASOF JOIN cannot use other tables' columns");
    if ((out->call || out->captures) && join->join.keeps >= TC_KEEPS_RIGHT)
        return tc_refuse_status_as(
            binder, join, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
            "the right table of a RIGHT or FULL JOIN cannot use other tables' columns");
    return TC_OK;
}

/* The ON of a left join decides which rows there are, so it becomes a filter of the subquery. */
static const tc_plan *join_lateral(tc_expr_maker maker, const tc_plan *left, right_side right,
                                   bool keeps_left, const tc_expr *condition)
{
    if (!keeps_left)
        return tc_plan_filter(
            maker, tc_plan_lateral_join(maker, TC_JOIN_INNER, left, right.plan, right.captures),
            condition);
    const size_t width = left->schema.count, count = width + right.plan->schema.count;
    bool *is_read = tc_arena_alloc(maker.arena, count, sizeof *is_read, maker.err);
    const tc_expr **columns = tc_arena_alloc(maker.arena, count, sizeof *columns, maker.err);
    if (!is_read || !columns)
        return NULL;
    tc_expr_mark_columns(condition, is_read);
    for (size_t i = 0; i < count; i++) {
        const size_t own = i < width ? i : i - width;
        const tc_field *field = &(i < width ? left : right.plan)->schema.fields[own];
        columns[i] = tc_expr_column(maker, (uint32_t)own, field->type);
        if (i < width && is_read[i])
            columns[i] = tc_capture(maker, right.captures, columns[i], field->name);
    }
    if (condition->kind != TC_EXPR_CONSTANT || !condition->constant->as.boolean)
        right.plan =
            tc_plan_filter(maker, right.plan, tc_expr_substitute(maker, condition, columns));
    return tc_plan_lateral_join(maker, TC_JOIN_LEFT, left, right.plan, right.captures);
}

/* The chain's plan has all pairs of `left` and `right`. */
static const tc_plan *apply_condition(const chain *self, const tc_syntax *join, const tc_plan *left,
                                      right_side right, const tc_expr *condition)
{
    const tc_expr_maker maker = tc_maker_at(self->binder, join);
    const tc_join_side keeps = join->join.keeps;
    const bool is_true = condition->kind == TC_EXPR_CONSTANT && condition->constant->as.boolean;
    if (join->join.is_asof)
        return tc_bind_asof_join(self->binder, join, left, right.plan, condition);
    if (right.captures)
        return join_lateral(maker, left, right, keeps == TC_KEEPS_LEFT, condition);
    if (right.call && keeps == TC_KEEPS_LEFT && !is_true)
        return tc_refuse_as(self->binder, join, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "a LEFT JOIN with %s of a column takes only ON true", right.call->text);
    if (right.call || keeps == TC_KEEPS_NEITHER)
        return is_true ? self->plan : tc_plan_filter(maker, self->plan, condition);
    if (keeps == TC_KEEPS_LEFT)
        return tc_plan_join(maker, TC_JOIN_LEFT, left, right.plan, condition);
    return (keeps == TC_KEEPS_RIGHT ? tc_plan_right_join
                                    : tc_plan_full_join)(maker, left, right.plan, condition);
}

static tc_status add_join(chain *self, const tc_syntax *join)
{
    tc_binder *binder = self->binder;
    const tc_expr_maker maker = tc_maker_at(binder, join);
    const tc_syntax *relation = join->operands.first, *on = relation->next;
    const tc_plan *left = self->plan;
    right_side right;
    TC_TRY(bind_right_side(self, join, &right));
    TC_TRY(extend(
        self, right.call ? bind_lateral(self, join, right.call) : pair_all(maker, left, right.plan),
        relation));
    if (join->join.follows_comma)
        self->scope.first = left->schema.count;

    matches pairs = {0};
    const bool merges = join->join.is_natural || (on && on->kind == TC_SYNTAX_ROW && on->text);
    if (merges)
        TC_TRY(match_columns(self, left->schema.count, join, &pairs));
    const tc_expr *condition = on && !merges ? tc_bind_condition(binder, &self->scope, on, "ON")
                                             : tc_conjuncts_join(maker, pairs.equalities);
    if (!condition || !(self->plan = apply_condition(self, join, left, right, condition)))
        return binder->err->status;
    return merges ? merge_columns(self, maker, join->join.keeps, &pairs) : TC_OK;
}

/* A comma binds less tightly than JOIN. That shows only if a RIGHT or FULL JOIN follows it. */
static bool begins_group(const tc_syntax *comma)
{
    const tc_syntax *join = comma->join.follows_comma ? comma->next : NULL;
    while (join && !join->join.follows_comma && join->join.keeps < TC_KEEPS_RIGHT)
        join = join->next;
    return join && !join->join.follows_comma;
}

/* Joins the tables from the comma at *at up to the next one, and pairs the chain with the result.
 * Leaves *at on the last of those joins. */
static tc_status add_group(chain *self, const tc_syntax **at)
{
    tc_binder *binder = self->binder;
    const tc_syntax *comma = *at;
    chain group = {.binder = binder};
    for (const tc_syntax *join = comma; join == comma || (join && !join->join.follows_comma);
         join = join->next) {
        const tc_syntax *relation = join->operands.first;
        *at = join;
        if (join->join.is_lateral || find_lateral(relation))
            return tc_refuse_status_as(binder, join, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "LATERAL between a comma and the next is not supported "
                                       "beside a RIGHT or FULL JOIN");
        TC_TRY(join == comma ? extend(&group, tc_bind_from_item(binder, relation), relation)
                             : add_join(&group, join));
    }
    const size_t width = self->plan->schema.count;
    TC_TRY(extend(self, pair_all(tc_maker_at(binder, comma), self->plan, group.plan),
                  comma->operands.first));
    memcpy((tc_origin *)self->scope.origins + width, group.scope.origins,
           group.plan->schema.count * sizeof(tc_origin));
    return TC_OK;
}

const tc_plan *tc_bind_from(tc_binder *binder, const tc_syntax *query, tc_scope *scope)
{
    const tc_syntax *from = query->query->from;
    const tc_plan *first =
        from ? tc_bind_from_item(binder, from) : tc_plan_one_row(tc_maker_at(binder, query));
    if (!first)
        return NULL;
    *scope = (tc_scope){&first->schema, .name = name_of(from)};
    if (!from || !from->next)
        return first;
    chain self = {.binder = binder};
    if (extend(&self, first, from) != TC_OK)
        return NULL;
    for (const tc_syntax *join = from->next; join; join = join->next)
        if ((begins_group(join) ? add_group(&self, &join) : add_join(&self, join)) != TC_OK)
            return tc_bind_failed(binder, join);
    *scope = self.scope;
    scope->first = 0;
    return self.plan;
}
