/* The index for joins on a spatial predicate: an R-tree, packed from the top down by cutting the
 * boxes in halves across their longer side. Unlike GEOS's, threads can share it. */
#include <stdlib.h>

#include "functions/spatial/relation.h"

#define LEAF_SIZE 4

typedef struct {
    tc_figure figure;
    uint32_t row;
} entry;

/* Nodes lie in the order of a walk from the root, so a search needs no stack. */
typedef struct {
    tc_box box;
    uint32_t after;        /* the next node that is not below this one */
    uint32_t first, count; /* of a leaf's entries; else 0 */
} node;

typedef struct {
    tc_candidate_index base;
    const tc_context *context;
    tc_spatial_relation relation;
    unsigned argument;
    tc_arena arena;
    entry *entries;
    node *nodes;
    uint32_t node_count;
} tree;

typedef struct {
    tc_candidate_probe base;
    const tree *tree;
    tc_geos geos;   /* released after each search, since the value sought is only lent */
    tc_arena arena; /* for the value that is looked up */
    uint32_t *found;
    size_t count, capacity;
} probe;

static tc_status try_entry(probe *self, entry *candidate, tc_figure *sought, tc_error *err)
{
    tc_figure *figures[] = {&candidate->figure, sought};
    const unsigned first = self->tree->argument;
    bool holds;
    TC_TRY(tc_figures_relate(self->tree->relation, figures[first], figures[!first], &self->geos,
                             &holds, err));
    if (self->count == self->capacity)
        TC_TRY(tc_grow(self->arena.memory, &self->found, &self->capacity, self->count + 1,
                       sizeof *self->found, err));
    self->found[self->count] = candidate->row;
    self->count += holds;
    return TC_OK;
}

static tc_status search(probe *self, tc_figure *sought, tc_error *err)
{
    const tree *index = self->tree;
    const tc_box box = sought->box;
    for (uint32_t at = 0; at < index->node_count;) {
        const node *visited = &index->nodes[at];
        if (!tc_boxes_meet(visited->box, box)) {
            at = visited->after;
            continue;
        }
        for (uint32_t i = visited->first; i < visited->first + visited->count; i++)
            if (tc_boxes_meet(index->entries[i].figure.box, box))
                TC_TRY(try_entry(self, &index->entries[i], sought, err));
        at++;
    }
    return TC_OK;
}

static tc_status find(tc_candidate_probe *base, const tc_vector *values, size_t row,
                      const uint32_t **found, size_t *count, tc_error *err)
{
    probe *self = (probe *)base;
    tc_figure sought =
        tc_figure_of((const tc_string *)values->values + row, self->tree->relation, &self->arena);
    self->count = 0;
    const tc_status status = search(self, &sought, err);
    tc_geos_release(&self->geos);
    if (sought.area)
        tc_arena_clear(&self->arena);
    *found = self->found;
    *count = self->count;
    return status;
}

static void destroy_probe(tc_candidate_probe *base)
{
    probe *self = (probe *)base;
    tc_arena_release(&self->arena);
    tc_free(self->found);
    tc_free(self);
}

static tc_status open_probe(tc_candidate_index *base, tc_candidate_probe **out, tc_error *err)
{
    const tree *index = (const tree *)base;
    probe *self = tc_alloc(index->context->memory, 1, sizeof *self, err);
    *out = (tc_candidate_probe *)self;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (probe){{find, destroy_probe},
                    index,
                    .geos = {.context = index->context},
                    .arena = {.memory = index->context->memory}};
    return TC_OK;
}

static tc_position middle(const entry *of)
{
    const tc_box box = of->figure.box;
    return (tc_position){box.low.x / 2 + box.high.x / 2, box.low.y / 2 + box.high.y / 2};
}

static int by_x(const void *a, const void *b)
{
    return (middle(a).x > middle(b).x) - (middle(a).x < middle(b).x);
}

static int by_y(const void *a, const void *b)
{
    return (middle(a).y > middle(b).y) - (middle(a).y < middle(b).y);
}

static void pack(tree *self, uint32_t first, uint32_t count)
{
    node *made = &self->nodes[self->node_count++];
    entry *entries = self->entries + first;
    tc_box middles = made->box = TC_EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++) {
        made->box = tc_box_union(made->box, entries[i].figure.box);
        middles = tc_box_union(middles, (tc_box){middle(&entries[i]), middle(&entries[i])});
    }
    if (count <= LEAF_SIZE) {
        made->first = first;
        made->count = count;
    } else {
        const bool is_wide = middles.high.x - middles.low.x > middles.high.y - middles.low.y;
        qsort(entries, count, sizeof *entries, is_wide ? by_x : by_y);
        pack(self, first, count / 2);
        pack(self, first + count / 2, count - count / 2);
    }
    made->after = self->node_count;
}

static tc_status fill(tree *self, const tc_candidate_request *request, tc_error *err)
{
    self->entries = tc_arena_alloc(&self->arena, request->rows, sizeof *self->entries, err);
    /* A leaf that is not the root holds at least two entries. */
    self->nodes = tc_arena_alloc(&self->arena, request->rows + 1, sizeof *self->nodes, err);
    if (!self->entries || !self->nodes)
        return TC_ERR_MEMORY;
    uint32_t count = 0;
    for (uint32_t row = 0; row < request->rows; row++) {
        const tc_string *value = tc_vector_at(request->values, row);
        tc_figure figure = tc_figure_of(value, self->relation, NULL);
        if (tc_box_is_empty(figure.box))
            continue;
        if (self->relation != TC_BOXES_MEET)
            TC_TRY(tc_area_prepare(value, &self->arena, &figure.area, err));
        if (figure.area)
            TC_TRY(tc_area_rasterize(figure.area, &self->arena, err));
        self->entries[count++] = (entry){figure, row};
    }
    pack(self, 0, count);
    return TC_OK;
}

static void destroy_tree(tc_candidate_index *base)
{
    tc_arena_release(&((tree *)base)->arena);
    tc_free(base);
}

tc_status tc_spatial_index_build(const tc_candidate_request *request, tc_candidate_index **out,
                                 tc_error *err)
{
    tc_memory *memory = request->context->memory;
    *out = NULL;
    tree *self = tc_alloc(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tree){{open_probe, destroy_tree, .is_exact = true},
                   request->context,
                   (tc_spatial_relation)request->variant,
                   request->argument,
                   .arena = {.memory = memory}};
    const tc_status status = fill(self, request, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_tree(&self->base);
    return status;
}
