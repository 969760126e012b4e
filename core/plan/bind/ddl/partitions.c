#include "plan/bind/ddl/partitions.h"

#include <stdlib.h>
#include <strings.h>

#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "store/table/partitioning.h"

#define MOST_RANGES 10000

/* One element of the list, as it is written. */
typedef struct {
    const tc_syntax *whole, *values, *start, *end, *every;
    bool is_default, excludes_start, includes_end;
} element;

typedef struct {
    tc_binder *binder;
    tc_type type;
    tc_partition_range *ranges;
    size_t count;
    int64_t partitions;
} lister;

static bool is_word(const tc_syntax *node, tc_syntax_kind kind, const char *word)
{
    return node && node->kind == kind && strcasecmp(node->text, word) == 0;
}

tc_status tc_bind_partition_key(tc_binder *binder, const tc_syntax *key, const tc_schema *schema,
                                tc_partition_level *out)
{
    const bool is_geohash = is_word(key, TC_SYNTAX_CALL, "st_geohash") && key->operands.count == 2;
    tc_syntax name = is_geohash ? *key->operands.first : *key;
    uint32_t *column;
    if (name.kind != TC_SYNTAX_NAME)
        return tc_refuse_status(binder, key,
                                "partitions go by a column, or by ST_GeoHash(column, length)");
    const tc_syntax *length = name.next;
    name.next = NULL;
    TC_TRY(tc_bind_column_list(binder, schema, (tc_syntax_list){&name, &name, 1}, &column));
    out->column = *column;
    if (!is_geohash)
        return TC_OK;
    if (schema->fields[*column].type.id != TC_TYPE_GEOMETRY)
        return tc_refuse_status_as(binder, key, TC_SQLSTATE_DATATYPE_MISMATCH,
                                   "ST_GeoHash needs a GEOMETRY, but \"%s\" is %s", name.text,
                                   tc_type_name(schema->fields[*column].type));
    tc_value letters;
    TC_TRY(tc_bind_assigned(binder, length, "ST_GeoHash", TC_TYPE(INT64), &letters));
    if (letters.as.int64 < 1 || letters.as.int64 > TC_STRING_INLINE)
        return tc_refuse_status(binder, length, "the geohash of a partition has 1 to %d letters",
                                TC_STRING_INLINE);
    out->geohash_length = (uint32_t)letters.as.int64;
    return TC_OK;
}

/* The node at *next if it is this word, which is then passed. */
static const tc_syntax *take(const tc_syntax **next, tc_syntax_kind kind, const char *word)
{
    const tc_syntax *node = *next;
    if (!is_word(node, kind, word))
        return NULL;
    *next = node->next;
    return node;
}

static const tc_syntax *take_bound(const tc_syntax **next, const char *word, const char *usual,
                                   const char *unusual, bool *is_unusual)
{
    const tc_syntax *call = take(next, TC_SYNTAX_CALL, word);
    *is_unusual = call && !take(next, TC_SYNTAX_NAME, usual) && take(next, TC_SYNTAX_NAME, unusual);
    return call;
}

static tc_status read_element(tc_binder *binder, const tc_syntax *row, bool is_range, element *out)
{
    const tc_syntax *next = row->operands.first;
    *out = (element){row, .is_default = take(&next, TC_SYNTAX_NAME, "DEFAULT") != NULL};
    if ((take(&next, TC_SYNTAX_NAME, "PARTITION") || take(&next, TC_SYNTAX_NAME, "SUBPARTITION")) &&
        next && next->kind == TC_SYNTAX_NAME)
        next = next->next;
    if (!out->is_default && is_range) {
        out->start = take_bound(&next, "START", "INCLUSIVE", "EXCLUSIVE", &out->excludes_start);
        out->end = take_bound(&next, "END", "EXCLUSIVE", "INCLUSIVE", &out->includes_end);
        out->every = take(&next, TC_SYNTAX_CALL, "EVERY");
    } else if (!out->is_default) {
        out->values = take(&next, TC_SYNTAX_CALL, "VALUES");
    }
    if (next || !(out->is_default || out->start || out->end || out->values))
        return tc_refuse_status(
            binder, next ? next : row, "expected [PARTITION name] %s, or DEFAULT PARTITION name",
            is_range ? "START (value) END (value) [EVERY (step)]" : "VALUES (value, ...)");
    if (out->every && !(out->start && out->end))
        return tc_refuse_status(binder, out->every, "EVERY needs both START and END here");
    return TC_OK;
}

static tc_status bind_value(lister *self, const tc_syntax *node, tc_value *out)
{
    TC_TRY(tc_bind_assigned(self->binder, node, "a partition's bound", self->type, out));
    return out->is_null
               ? tc_refuse_status(self->binder, node, "only the DEFAULT partition can take NULL")
               : TC_OK;
}

/* Without the call, *out stays as it is. */
static tc_status bind_border(lister *self, const tc_syntax *call, bool is_after, tc_border *out)
{
    if (!call)
        return TC_OK;
    out->is_after = is_after;
    return bind_value(self, call->operands.first, &out->value);
}

static tc_status add_range(lister *self, const tc_syntax *node, tc_border start, tc_border end)
{
    if (tc_border_compare(&start, &end) >= 0)
        return tc_refuse_status_as(self->binder, node, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                                   "this partition must end after it starts");
    if (self->count == MOST_RANGES)
        return tc_refuse_status(self->binder, node, "a level lists at most %d ranges or values",
                                MOST_RANGES);
    self->ranges[self->count++] = (tc_partition_range){start, end, self->partitions};
    return TC_OK;
}

static tc_status add_values(lister *self, const tc_syntax *call)
{
    for (const tc_syntax *node = call->operands.first; node; node = node->next) {
        tc_value value;
        TC_TRY(bind_value(self, node, &value));
        TC_TRY(add_range(self, node, (tc_border){value, false}, (tc_border){value, true}));
    }
    self->partitions++;
    return TC_OK;
}

/* Each border is counted from the start, so that months do not drift. */
static tc_status add_steps(lister *self, const tc_syntax *every, tc_border start, tc_border end)
{
    const tc_expr_maker maker = tc_maker_at(self->binder, every);
    const bool is_time = tc_type_of(self->type)->family == TC_FAMILY_TIME;
    if (!is_time && !tc_type_is_number(self->type))
        return tc_refuse_status(self->binder, every, "EVERY needs numbers or times, not %s",
                                tc_type_name(self->type));
    tc_value step;
    TC_TRY(tc_bind_assigned(self->binder, every->operands.first, "EVERY",
                            is_time ? TC_TYPE(INTERVAL) : self->type, &step));
    const tc_expr *origin = tc_expr_constant(maker, &start.value);
    const tc_expr *stride = tc_expr_constant(maker, &step);
    for (tc_value count = {TC_TYPE(INT64), .as.int64 = 1};; count.as.int64++) {
        const tc_expr *distance =
            tc_expr_binary(maker, "*", stride, tc_expr_constant(maker, &count));
        const tc_expr *next =
            tc_expr_cast(maker, tc_expr_binary(maker, "+", origin, distance), self->type);
        if (!next)
            return self->binder->err->status;
        /* What is not folded is out of the type's range. */
        tc_border border =
            next->kind == TC_EXPR_CONSTANT ? (tc_border){*next->constant, false} : end;
        if (tc_border_compare(&border, &(tc_border){*origin->constant, false}) <= 0)
            return tc_refuse_status(self->binder, every, "EVERY must be positive");
        if (tc_border_compare(&border, &(tc_border){end.value, false}) >= 0)
            return add_range(self, every, start, end);
        TC_TRY(add_range(self, every, start, border));
        self->partitions++;
        start = border;
    }
}

/* A missing START is the END before it, and a missing END is the next START. */
static tc_status add_interval(lister *self, const element *own, const element *following)
{
    const tc_value none = {self->type, .is_null = true};
    tc_border start = self->count ? self->ranges[self->count - 1].end : (tc_border){none, false};
    tc_border end = {none, true};
    TC_TRY(bind_border(self, own->start, own->excludes_start, &start));
    TC_TRY(own->end ? bind_border(self, own->end, own->includes_end, &end)
                    : bind_border(self, following->start, following->excludes_start, &end));
    TC_TRY(own->every ? add_steps(self, own->every, start, end)
                      : add_range(self, own->whole, start, end));
    self->partitions++;
    return TC_OK;
}

static int by_start(const void *a, const void *b)
{
    return tc_border_compare(&((const tc_partition_range *)a)->start,
                             &((const tc_partition_range *)b)->start);
}

/* Sorts the ranges, and numbers the partitions in the order of their starts. */
static tc_status arrange(lister *self, const tc_syntax *list)
{
    int64_t *numbers = tc_bind_array(self->binder, (size_t)self->partitions, int64_t), given = 0;
    if (!numbers)
        return TC_ERR_MEMORY;
    qsort(self->ranges, self->count, sizeof *self->ranges, by_start);
    for (tc_partition_range *range = self->ranges; range < self->ranges + self->count; range++) {
        if (range > self->ranges && tc_border_compare(&range[-1].end, &range->start) > 0)
            return tc_refuse_status_as(self->binder, list, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                                       "these partitions overlap");
        if (!numbers[range->number])
            numbers[range->number] = ++given;
        range->number = numbers[range->number];
    }
    return TC_OK;
}

tc_status tc_bind_partition_list(tc_binder *binder, const tc_syntax *list, bool is_range,
                                 tc_type type, tc_partition_level *out)
{
    if (!tc_type_can_be_listed(type))
        return tc_refuse_status(binder, list, "partitions cannot go by a %s", tc_type_name(type));
    element *elements = tc_bind_array(binder, list->operands.count + 1, element), *end = elements;
    lister self = {binder, type, .ranges = tc_bind_array(binder, MOST_RANGES, tc_partition_range)};
    if (!elements || !self.ranges)
        return TC_ERR_MEMORY;
    for (const tc_syntax *row = list->operands.first; row; row = row->next) {
        TC_TRY(read_element(binder, row, is_range, end));
        if (end->is_default && out->has_default)
            return tc_refuse_status_as(binder, row, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                                       "there can be only one DEFAULT partition");
        out->has_default |= end->is_default;
        end += !end->is_default;
    }
    for (const element *own = elements; own < end; own++)
        TC_TRY(is_range ? add_interval(&self, own, own + 1) : add_values(&self, own->values));
    out->ranges = self.ranges;
    out->range_count = self.count;
    return arrange(&self, list);
}
