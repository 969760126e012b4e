#include "exec/window/frames.h"

#include "exec/window/range_edge.h"
#include "functions/scalar/compare.h"

/* One end of a frame. */
typedef struct {
    tc_bound_kind kind;
    bool is_end;
    int64_t offset; /* of ROWS and GROUPS; negative for PRECEDING */
    tc_peer_walk groups;
    tc_range_edge *range; /* NULL unless it compares values */
} edge;

struct tc_frame_finder {
    const tc_window_rows *rows;
    const tc_window_frame *frame;
    edge start, end;
};

tc_status tc_peer_walk_init(tc_peer_walk *walk, tc_window_rows *rows, tc_error *err)
{
    const uint32_t *order = rows->node->table_function.binding.payload;
    TC_TRY(tc_row_cursor_init(&walk->head, rows, order, rows->spec->order.count, err));
    return tc_row_cursor_init(&walk->scan, rows, order, rows->spec->order.count, err);
}

static bool are_peers(const tc_peer_walk *walk, uint64_t row, size_t width)
{
    const size_t head = walk->row - walk->head.first, scan = row - walk->scan.first;
    for (size_t i = 0; i < width; i++) {
        const tc_vector *a = &walk->head.columns[i], *b = &walk->scan.columns[i];
        if (tc_vector_is_null(a, head) != tc_vector_is_null(b, scan) ||
            tc_compare_values(a->type, tc_vector_at(a, head), tc_vector_at(b, scan)) != 0)
            return false;
    }
    return true;
}

static tc_status pass_group(tc_peer_walk *walk, tc_error *err)
{
    const tc_window_rows *rows = walk->head.rows;
    const size_t width = rows->spec->order.count;
    uint64_t row = width > 0 ? walk->row + 1 : rows->count;
    if (row < rows->count)
        TC_TRY(tc_row_cursor_seek(&walk->head, walk->row, err));
    for (; row < rows->count; row++) {
        TC_TRY(tc_row_cursor_seek(&walk->scan, row, err));
        if (!are_peers(walk, row, width))
            break;
    }
    walk->previous = walk->row;
    walk->row = row;
    walk->group++;
    return TC_OK;
}

tc_status tc_peers_find(tc_peer_walk *walk, tc_window_step *step, tc_error *err)
{
    if (step->first == 0)
        walk->row = walk->group = 0;
    for (size_t i = 0; i < step->count; i++) {
        if (step->first + i == walk->row)
            TC_TRY(pass_group(walk, err));
        step->peer_starts[i] = walk->previous;
        step->peer_ends[i] = walk->row;
        step->groups[i] = walk->group - 1;
    }
    return TC_OK;
}

/* Beside an offset, the CURRENT ROW of a RANGE is an offset of zero, which is quicker to find. */
static bool compares_values(const tc_window_frame *frame)
{
    return frame->unit == TC_FRAME_RANGE &&
           (tc_bound_has_offset(frame->start.kind) || tc_bound_has_offset(frame->end.kind));
}

static bool is_unbounded(tc_bound_kind kind)
{
    return kind == TC_BOUND_UNBOUNDED_PRECEDING || kind == TC_BOUND_UNBOUNDED_FOLLOWING;
}

bool tc_frame_needs_peers(const tc_window_frame *frame)
{
    return frame->exclusion >= TC_EXCLUDE_GROUP ||
           (frame->unit != TC_FRAME_ROWS && !compares_values(frame) &&
            !(is_unbounded(frame->start.kind) && is_unbounded(frame->end.kind)));
}

static tc_status init_edge(edge *self, tc_window_rows *rows, const tc_window_frame *frame,
                           bool is_end, tc_error *err)
{
    const tc_frame_bound *bound = is_end ? &frame->end : &frame->start;
    self->kind = bound->kind;
    self->is_end = is_end;
    if (compares_values(frame) && !is_unbounded(bound->kind))
        return tc_range_edge_create(rows, bound, is_end, &self->range, err);
    if (!tc_bound_has_offset(bound->kind))
        return TC_OK;
    const int64_t size = TC_MIN(bound->offset.as.int64, TC_FARTHEST_ROW);
    self->offset = bound->kind == TC_BOUND_PRECEDING ? -size : size;
    return frame->unit == TC_FRAME_GROUPS ? tc_peer_walk_init(&self->groups, rows, err) : TC_OK;
}

tc_frame_finder *tc_frame_finder_create(tc_window_rows *rows, const tc_window_frame *frame,
                                        tc_error *err)
{
    tc_frame_finder *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    self->rows = rows;
    self->frame = frame;
    return init_edge(&self->start, rows, frame, false, err) == TC_OK &&
                   init_edge(&self->end, rows, frame, true, err) == TC_OK
               ? self
               : NULL;
}

static tc_status find_group_edges(edge *self, const tc_window_step *step, uint64_t rows,
                                  uint64_t *out, tc_error *err)
{
    tc_peer_walk *walk = &self->groups;
    if (step->first == 0)
        walk->row = walk->group = 0;
    for (size_t i = 0; i < step->count; i++) {
        const int64_t wanted = (int64_t)step->groups[i] + self->offset + self->is_end;
        while ((int64_t)walk->group < wanted && walk->row < rows)
            TC_TRY(pass_group(walk, err));
        out[i] = walk->row;
    }
    return TC_OK;
}

static tc_status find_edges(const tc_frame_finder *finder, edge *self, const tc_window_step *step,
                            uint64_t *out, tc_error *err)
{
    const uint64_t rows = finder->rows->count;
    const size_t count = step->count;
    if (self->range)
        return tc_range_edge_find(self->range, step->first, count, out, err);
    if (is_unbounded(self->kind)) {
        const uint64_t row = self->kind == TC_BOUND_UNBOUNDED_PRECEDING ? 0 : rows;
        tc_values_fill(&row, sizeof row, count, out);
    } else if (finder->frame->unit == TC_FRAME_ROWS) {
        const int64_t first = (int64_t)step->first + self->offset + self->is_end;
        for (size_t i = 0; i < count; i++)
            out[i] = TC_MIN((uint64_t)TC_MAX(first + (int64_t)i, 0), rows);
    } else if (self->kind == TC_BOUND_CURRENT_ROW) {
        memcpy(out, self->is_end ? step->peer_ends : step->peer_starts, count * sizeof *out);
    } else {
        return find_group_edges(self, step, rows, out, err);
    }
    return TC_OK;
}

static uint64_t clamp(uint64_t row, uint64_t low, uint64_t high)
{
    return TC_MAX(TC_MIN(row, high), low);
}

static void cut_out(tc_frame_exclusion exclusion, tc_window_step *step)
{
    const bool only_itself = exclusion == TC_EXCLUDE_CURRENT_ROW;
    const size_t last = exclusion == TC_EXCLUDE_TIES ? 2 : 1;
    step->piece_count = last + 1;
    for (size_t i = 0; i < step->count; i++) {
        const uint64_t row = step->first + i, start = step->starts[0][i], end = step->ends[0][i];
        step->ends[0][i] = clamp(only_itself ? row : step->peer_starts[i], start, end);
        step->starts[1][i] = clamp(row, start, end);
        step->ends[1][i] = clamp(row + 1, start, end);
        step->starts[last][i] = clamp(only_itself ? row + 1 : step->peer_ends[i], start, end);
        step->ends[last][i] = end;
    }
}

tc_status tc_frames_find(tc_frame_finder *finder, tc_window_step *step, tc_error *err)
{
    TC_TRY(find_edges(finder, &finder->start, step, step->starts[0], err));
    TC_TRY(find_edges(finder, &finder->end, step, step->ends[0], err));
    for (size_t i = 0, count = step->count; i < count; i++)
        step->ends[0][i] = TC_MAX(step->ends[0][i], step->starts[0][i]);
    step->piece_count = 1;
    if (finder->frame->exclusion != TC_EXCLUDE_NO_OTHERS)
        cut_out(finder->frame->exclusion, step);
    return TC_OK;
}
