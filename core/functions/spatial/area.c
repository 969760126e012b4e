#include "functions/spatial/area.h"

/* A tall edge is in many bands. There are fewer bands where edges would average more than this. */
#define BANDS_PER_EDGE 3
#define COLUMNS 32

typedef struct {
    tc_position from, to;
    uint32_t ring, shell; /* the numbers of its ring, and of its polygon's outer ring */
} edge;

/* A bit for each column of a band. Where no edge comes, all points lie alike. */
typedef struct {
    uint32_t is_clear, is_inside;
} raster_row;

struct tc_area {
    tc_box box;
    size_t band_count;
    double bands_per_unit;
    size_t *starts; /* of each band's edges, which keep the order of their rings */
    edge *edges;
    double columns_per_unit;
    raster_row *raster; /* of each band, or NULL */
};

/* Never falls as y rises. */
static inline size_t band_of(const tc_area *self, double y)
{
    const double band = (y - self->box.low.y) * self->bands_per_unit;
    return band >= 0 && band < (double)self->band_count ? (size_t)(int64_t)band
                                                        : self->band_count - 1;
}

static inline unsigned column_of(const tc_area *self, double x)
{
    const double column = (x - self->box.low.x) * self->columns_per_unit;
    return column >= 0 && column < COLUMNS ? (unsigned)column : COLUMNS - 1;
}

static void choose_bands(tc_area *self, const tc_string *value)
{
    const double height = self->box.high.y - self->box.low.y;
    double edges = 0, climb = 0;
    for (tc_path_walk paths = tc_paths_open(value); tc_paths_next(&paths);)
        for (size_t i = 1; i < paths.count; i++, edges++)
            climb += fabs(tc_point_at(paths.points, i).y - tc_point_at(paths.points, i - 1).y);
    const double bands = floor(edges * fmin(1, (BANDS_PER_EDGE - 1) * height / climb));
    const bool is_usable = bands >= 1 && height > 0 && isnormal(bands / height);
    self->band_count = is_usable ? (size_t)bands : 1;
    self->bands_per_unit = is_usable ? bands / height : 0;
}

/* Moves starts[band + 1] past each edge of the band, and stores the edge once there is room. */
static void deal_edges(tc_area *self, const tc_string *value)
{
    edge next = {0};
    for (tc_path_walk paths = tc_paths_open(value); tc_paths_next(&paths); next.ring++) {
        next.shell = paths.is_hole ? next.shell : next.ring;
        for (size_t i = 1; i < paths.count; i++) {
            next.from = tc_point_at(paths.points, i - 1);
            next.to = tc_point_at(paths.points, i);
            const size_t last = band_of(self, TC_MAX(next.from.y, next.to.y));
            for (size_t band = band_of(self, TC_MIN(next.from.y, next.to.y)); band <= last;
                 band++) {
                const size_t place = self->starts[band + 1]++;
                if (self->edges)
                    self->edges[place] = next;
            }
        }
    }
}

tc_status tc_area_prepare(const tc_string *value, tc_arena *arena, tc_area **out, tc_error *err)
{
    const tc_shape shape = tc_geometry_shape(value);
    *out = NULL;
    if (shape != TC_SHAPE_POLYGON && shape != TC_SHAPE_POLYGONS)
        return TC_OK;
    tc_area *self = tc_arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->box = tc_geometry_box(value);
    choose_bands(self, value);
    self->starts = tc_arena_alloc(arena, self->band_count + 1, sizeof *self->starts, err);
    if (!self->starts)
        return TC_ERR_MEMORY;
    deal_edges(self, value);
    size_t total = 0;
    for (size_t band = 0; band < self->band_count; band++) {
        const size_t count = self->starts[band + 1];
        self->starts[band + 1] = total;
        total += count;
    }
    self->edges = tc_arena_alloc(arena, total, sizeof *self->edges, err);
    if (!self->edges)
        return TC_ERR_MEMORY;
    deal_edges(self, value);
    *out = self;
    return TC_OK;
}

/* By the winding number of the ring at *next, which moves past that ring's edges. */
static inline tc_point_location locate_in_ring(const edge **next, const edge *end,
                                               tc_position point)
{
    const edge *at = *next;
    int winding = 0;
    bool is_on_border = false;
    for (const uint32_t ring = at->ring; at < end && at->ring == ring; at++) {
        const tc_position from = at->from, to = at->to;
        const double side =
            (to.x - from.x) * (point.y - from.y) - (point.x - from.x) * (to.y - from.y);
        const bool starts_below = from.y <= point.y, ends_below = to.y <= point.y;
        winding +=
            (starts_below & !ends_below & (side > 0)) - (ends_below & !starts_below & (side < 0));
        if (side == 0)
            is_on_border |= tc_boxes_meet(tc_box_union((tc_box){from, from}, (tc_box){to, to}),
                                          (tc_box){point, point});
    }
    *next = at;
    return is_on_border ? TC_ON_BORDER : winding ? TC_INSIDE : TC_OUTSIDE;
}

static tc_point_location locate_in_band(const tc_area *area, size_t band, tc_position point)
{
    const edge *at = area->edges + area->starts[band], *end = area->edges + area->starts[band + 1];
    while (at < end) {
        const uint32_t shell = at->shell;
        tc_point_location found = at->ring == shell ? locate_in_ring(&at, end, point) : TC_OUTSIDE;
        while (at < end && at->shell == shell) {
            const tc_point_location in_hole = locate_in_ring(&at, end, point);
            if (found == TC_INSIDE && in_hole != TC_OUTSIDE)
                found = in_hole == TC_INSIDE ? TC_OUTSIDE : TC_ON_BORDER;
        }
        if (found != TC_OUTSIDE)
            return found;
    }
    return TC_OUTSIDE;
}

tc_point_location tc_area_locate(const tc_area *area, tc_position point)
{
    if (!tc_boxes_meet(area->box, (tc_box){point, point}))
        return TC_OUTSIDE;
    const size_t band = band_of(area, point.y);
    const unsigned column = column_of(area, point.x);
    if (area->raster && area->raster[band].is_clear >> column & 1)
        return area->raster[band].is_inside >> column & 1 ? TC_INSIDE : TC_OUTSIDE;
    return locate_in_band(area, band, point);
}

static uint32_t columns_with_edges(const tc_area *self, size_t band)
{
    uint64_t columns = 0;
    for (size_t i = self->starts[band]; i < self->starts[band + 1]; i++) {
        const unsigned a = column_of(self, self->edges[i].from.x);
        const unsigned b = column_of(self, self->edges[i].to.x);
        columns |= (UINT64_C(2) << TC_MAX(a, b)) - (UINT64_C(1) << TC_MIN(a, b));
    }
    return (uint32_t)columns;
}

/* One point tells of a whole run of clear columns, unless rounding has put it elsewhere. */
static raster_row rasterize_band(const tc_area *self, size_t band)
{
    raster_row cells = {0};
    for (uint32_t rest = ~columns_with_edges(self, band), run; rest; rest ^= run) {
        const unsigned column = (unsigned)__builtin_ctz(rest);
        const tc_position point = {self->box.low.x + (column + 0.5) / self->columns_per_unit,
                                   self->box.low.y + ((double)band + 0.5) / self->bands_per_unit};
        run = rest & ~(rest + (UINT32_C(1) << column));
        if (!tc_box_holds(self->box, (tc_box){point, point}) || band_of(self, point.y) != band ||
            column_of(self, point.x) != column)
            continue;
        cells.is_clear |= run;
        cells.is_inside |= locate_in_band(self, band, point) == TC_INSIDE ? run : 0;
    }
    return cells;
}

tc_status tc_area_rasterize(tc_area *area, tc_arena *arena, tc_error *err)
{
    const double width = area->box.high.x - area->box.low.x;
    if (area->bands_per_unit == 0 || !isnormal(width) || !isnormal(COLUMNS / width))
        return TC_OK;
    area->columns_per_unit = COLUMNS / width;
    area->raster = tc_arena_alloc(arena, area->band_count, sizeof *area->raster, err);
    for (size_t band = 0; area->raster && band < area->band_count; band++)
        area->raster[band] = rasterize_band(area, band);
    return area->raster ? TC_OK : TC_ERR_MEMORY;
}
