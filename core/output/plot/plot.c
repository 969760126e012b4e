/* The page: a title, a legend, panels above one another, and the time axis that they share. */
#include "output/plot/plot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "output/plot/axes.h"
#include "output/plot/canvas.h"
#include "output/plot/gaps.h"

#define PAGE_WIDTH 900.0
#define MARGIN 20.0
#define TITLE_HEIGHT 58.0
#define ROW_HEIGHT 17.0     /* of the legend and the notes */
#define HEADING_HEIGHT 27.0 /* above each panel */
#define TIME_AXIS_HEIGHT 58.0
#define SWATCH_WIDTH 21.0
#define ENTRY_GAP 16.0

#define INK 0x22262b
#define MUTED 0x5f6770
#define UNNAMED 0x8f979f /* lines beyond the palette */

static const uint32_t palette[] = {
    0x2369bd, 0xe8770e, 0x23965a, 0xcf3a3f, 0x8459b8, 0x8a5a3c, 0xd95fa8,
    0x12a5b8, 0xa3a11c, 0x3d4650, 0x7fb2ee, 0xf5b461, 0x7dcb8a, 0xf08f8a,
    0xbba0e0, 0xc4a08a, 0x123a73, 0x0f5c48, 0x8c1c4b, 0xe0c400,
};
/* Where there are more partitions than colours, only this many keep one. */
#define FEW_COLOURED 6

static const tc_font title_font = {INK, 16, true, PAGE_WIDTH - 2 * MARGIN};
static const tc_font note_font = {MUTED, 11, false, PAGE_WIDTH - 2 * MARGIN};
static const tc_font tick_font = {MUTED, 10.5, false, 0};
static const tc_pen grid_pen = {0xe4e7ea, 0.75, 1}, axis_pen = {0x8a929b, 1, 1};

typedef struct {
    tc_context *context;
    const tc_plot_spec *spec;
    tc_type time_type;
    tc_chart chart;
    tc_canvas *canvas;

    tc_panel panels[TC_PLOT_MOST_PANELS];
    size_t panel_count, left_out;
    double panel_height, left, right;
    size_t coloured; /* partitions that have a colour and a name in the legend */
    size_t legend_rows, legend_columns;
    char notes[3][96];
    size_t note_count;
    tc_ticks times;
    bool is_zoned;
} page;

bool tc_picture_format_of_path(const char *path, tc_picture_format *out)
{
    const char *dot = strrchr(path, '.');
    *out = dot && strcasecmp(dot, ".svg") == 0 ? TC_PICTURE_SVG : TC_PICTURE_PNG;
    return *out == TC_PICTURE_SVG || (dot && strcasecmp(dot, ".png") == 0);
}

/* Before there is a canvas to measure on, a name's width is judged by its length. */
static void plan_legend(page *p)
{
    const size_t count = p->chart.partition_count;
    p->coloured = count > TC_COUNT(palette) ? FEW_COLOURED : count;
    size_t longest = count > p->coloured ? strlen("9999 more") : 0;
    for (size_t i = 0; i < p->coloured; i++)
        longest = TC_MAX(longest, strlen(p->chart.partitions[i]));
    const double entry = SWATCH_WIDTH + ENTRY_GAP + 7.0 * (double)TC_MIN(longest, 115);
    p->legend_columns = (size_t)((PAGE_WIDTH - 2 * MARGIN) / entry);
    const bool has_keys = p->spec->key_count > p->spec->is_long;
    const size_t entries = has_keys ? p->coloured + (count > p->coloured) : 0;
    p->legend_rows = (entries + p->legend_columns - 1) / p->legend_columns;
}

static void plan_notes(page *p)
{
    if (p->chart.undrawable)
        snprintf(p->notes[p->note_count++], sizeof p->notes[0],
                 "Not drawn: %" PRIu64 " NaN or infinite value%s", p->chart.undrawable,
                 p->chart.undrawable == 1 ? "" : "s");
    size_t empty = 0;
    for (size_t i = 0; i < p->chart.quantity_count; i++)
        empty += p->chart.quantities[i].range.low > p->chart.quantities[i].range.high;
    if (empty > 0 && empty < p->chart.quantity_count)
        snprintf(p->notes[p->note_count++], sizeof p->notes[0],
                 "Not drawn: %zu column%s without values", empty, empty == 1 ? "" : "s");
    if (p->left_out) {
        snprintf(p->notes[p->note_count++], sizeof p->notes[0], "Not drawn: %zu more column%s",
                 p->left_out, p->left_out == 1 ? "" : "s");
        tc_context_notice(p->context,
                          "the plot has room for %d panels, and leaves out %zu column%s",
                          TC_PLOT_MOST_PANELS, p->left_out, p->left_out == 1 ? "" : "s");
    }
}

/* Returns the page's height. */
static double plan_page(page *p)
{
    p->panel_count = tc_panels_arrange(&p->chart, p->panels, &p->left_out);
    p->panel_height = floor(TC_MAX(90, 300 / sqrt((double)p->panel_count) - 10));
    plan_legend(p);
    plan_notes(p);
    return TITLE_HEIGHT + (double)(p->legend_rows + p->note_count) * ROW_HEIGHT +
           (double)p->panel_count * (HEADING_HEIGHT + p->panel_height) + TIME_AXIS_HEIGHT;
}

static void choose_value_axis(const page *p, const tc_panel *panel, tc_value_axis *out)
{
    tc_value_axis_choose(panel->values, (size_t)(p->panel_height / 32) + 2, out);
}

static double widest_label(const page *p, const tc_ticks *ticks)
{
    double widest = 0;
    for (size_t i = 0; i < ticks->count; i++)
        widest = fmax(widest, tc_canvas_measure(p->canvas, ticks->items[i].label, tick_font));
    return widest;
}

static void plan_axes(page *p)
{
    double widest = 0;
    for (size_t i = 0; i < p->panel_count; i++) {
        tc_value_axis axis;
        choose_value_axis(p, &p->panels[i], &axis);
        widest = fmax(widest, widest_label(p, &axis.ticks));
    }
    p->left = ceil(MARGIN + widest + 8);
    p->right = PAGE_WIDTH - MARGIN - 6;
    for (size_t most = 14; most >= 3; most--) {
        p->is_zoned = tc_time_axis_choose(&p->chart, p->time_type, p->spec->epoch_unit,
                                          p->context->zone, most, &p->times);
        const tc_tick *ticks = p->times.items;
        if (p->times.count < 2 ||
            (ticks[1].at - ticks[0].at) * (p->right - p->left) > widest_label(p, &p->times) + 24)
            break;
    }
}

static double x_of(const page *p, double share)
{
    return p->left + share * (p->right - p->left);
}

static void draw_rule(const page *p, double x0, double y0, double x1, double y1, tc_pen pen)
{
    tc_canvas_move(p->canvas, x0, y0);
    tc_canvas_line(p->canvas, x1, y1);
    tc_canvas_stroke(p->canvas, pen);
}

/* Returns where the next entry may begin. */
static double draw_entry(const page *p, const char *name, uint32_t rgb, tc_font font, double x,
                         double y)
{
    draw_rule(p, x + 1, y - 4, x + SWATCH_WIDTH - 7, y - 4, (tc_pen){rgb, 2.5, 1});
    font.longest -= SWATCH_WIDTH + ENTRY_GAP / 2;
    x += SWATCH_WIDTH;
    return x + tc_canvas_text(p->canvas, name, font, x, y, 0) + ENTRY_GAP;
}

static void draw_legend(const page *p, double top)
{
    const size_t others = p->chart.partition_count - p->coloured;
    const tc_font font = {INK, 11, false, (PAGE_WIDTH - 2 * MARGIN) / (double)p->legend_columns};
    char more[32];
    snprintf(more, sizeof more, "%zu more", others);
    for (size_t i = 0; p->legend_rows && i < p->coloured + (others > 0); i++) {
        const size_t row = i / p->legend_columns, column = i % p->legend_columns;
        const bool is_named = i < p->coloured;
        draw_entry(p, is_named ? p->chart.partitions[i] : more, is_named ? palette[i] : UNNAMED,
                   font, MARGIN + (double)column * font.longest,
                   top + (double)row * ROW_HEIGHT + 13);
    }
}

static void draw_heading(const page *p, const tc_panel *panel, double baseline)
{
    tc_font font = {INK, 11.5, true, p->right - p->left};
    double x = p->left;
    for (size_t i = 0; i < panel->count; i++) {
        const char *name = p->chart.quantities[panel->quantities[i]].name;
        font.longest = (p->right - x) / (double)(panel->count - i);
        if (panel->count == 1)
            tc_canvas_text(p->canvas, name, font, x, baseline, 0);
        else
            x = draw_entry(p, name, palette[i], font, x, baseline);
    }
}

/* Whether the line runs from a point to the next. */
static bool is_joined(const page *p, const tc_chart_line *line, size_t index)
{
    return index + 1 < line->count && !isnan(line->points[index].y) &&
           !isnan(line->points[index + 1].y) &&
           !(p->spec->finds_gaps && tc_gap_follows(line, index, p->chart.least_gap));
}

/* A point without neighbours would not show as a line, so a second round makes it a dot. */
static void draw_line(const page *p, const tc_chart_line *line, const tc_value_axis *axis,
                      double bottom, tc_pen pen)
{
    const tc_chart_point *points = line->points;
    for (int dots = 0; dots <= 1; dots++) {
        for (size_t i = 0; i < line->count; i++) {
            const bool opens = i == 0 || !is_joined(p, line, i - 1);
            const bool is_alone = opens && !is_joined(p, line, i);
            if (isnan(points[i].y) || is_alone != dots)
                continue;
            const double height = (double)((points[i].y - axis->low) / (axis->high - axis->low));
            const double x = x_of(p, points[i].x), y = bottom - height * p->panel_height;
            if (opens)
                tc_canvas_move(p->canvas, x, y);
            if (!opens || is_alone)
                tc_canvas_line(p->canvas, x, y);
        }
        tc_canvas_stroke(p->canvas, pen);
        pen.width *= line->count == 1 ? 5 : 2.5;
    }
}

static tc_pen pen_for(const page *p, const tc_panel *panel, const tc_chart_line *line, size_t place)
{
    if (line->partition >= p->coloured)
        return (tc_pen){UNNAMED, 0.6, 0.6};
    const bool is_shared = panel->count > 1 || p->chart.partition_count > 1;
    return (tc_pen){palette[line->partition + place], line->count > 1500 ? 0.8 : 1.15,
                    is_shared ? 0.85 : 1};
}

/* From the last to the first, so that the named lines lie on top of the others. */
static tc_status draw_lines(const page *p, const tc_panel *panel, const tc_value_axis *axis,
                            double bottom, tc_error *err)
{
    for (size_t i = p->chart.line_count; i-- > 0;) {
        const tc_chart_line *line = &p->chart.lines[i];
        for (size_t place = 0; place < panel->count; place++)
            if (panel->quantities[place] == line->quantity)
                draw_line(p, line, axis, bottom, pen_for(p, panel, line, place));
        TC_TRY(tc_context_check(p->context, err));
    }
    return TC_OK;
}

static tc_status draw_panel(const page *p, const tc_panel *panel, double top, tc_error *err)
{
    const double bottom = top + p->panel_height;
    tc_value_axis axis;
    choose_value_axis(p, panel, &axis);
    draw_heading(p, panel, top - 7);
    for (size_t i = 0; i < p->times.count; i++) {
        const double x = x_of(p, p->times.items[i].at);
        draw_rule(p, x, top, x, bottom, grid_pen);
        draw_rule(p, x, bottom, x, bottom + 3, axis_pen);
    }
    for (size_t i = 0; i < axis.ticks.count; i++) {
        const double y = bottom - axis.ticks.items[i].at * p->panel_height;
        draw_rule(p, p->left, y, p->right, y, grid_pen);
        tc_canvas_text(p->canvas, axis.ticks.items[i].label, tick_font, p->left - 7, y + 3.5, 1);
    }
    draw_rule(p, p->left, bottom, p->right, bottom, axis_pen);
    if (axis.ticks.count == 0)
        tc_canvas_text(p->canvas, "No values", note_font, x_of(p, 0.5), (top + bottom) / 2, 0.5);
    return draw_lines(p, panel, &axis, bottom, err);
}

/* Centred on its tick, as far as the page allows. */
static void draw_tick_label(const page *p, const char *text, double at, double y)
{
    const double reach = tc_canvas_measure(p->canvas, text, tick_font) / 2 + 4;
    const double x = fmin(fmax(x_of(p, at), reach), PAGE_WIDTH - reach);
    tc_canvas_text(p->canvas, text, tick_font, x, y, 0.5);
}

static void draw_time_axis(const page *p, double top)
{
    const tc_tick *ticks = p->times.items;
    for (size_t i = 0; i < p->times.count; i++) {
        const bool is_crowded = i + 1 < p->times.count && ticks[i + 1].context[0] &&
                                tc_canvas_measure(p->canvas, ticks[i].context, tick_font) + 12 >
                                    x_of(p, ticks[i + 1].at) - x_of(p, ticks[i].at);
        draw_tick_label(p, ticks[i].label, ticks[i].at, top + 16);
        draw_tick_label(p, is_crowded ? "" : ticks[i].context, ticks[i].at, top + 29);
    }
    char caption[320];
    snprintf(caption, sizeof caption, p->is_zoned ? "%.200s (%s)" : "%.200s%.0s",
             p->spec->time_name, tc_zone_name(p->context->zone));
    const bool has_context = p->times.count && ticks[0].context[0];
    tc_canvas_text(p->canvas, caption, note_font, x_of(p, 0.5), top + (has_context ? 45 : 37), 0.5);
}

static tc_status draw_page(page *p, tc_error *err)
{
    plan_axes(p);
    tc_canvas_text(p->canvas, p->spec->title, title_font, MARGIN, 31, 0);
    tc_canvas_text(p->canvas, p->spec->subtitle, note_font, MARGIN, 49, 0);
    draw_legend(p, TITLE_HEIGHT);
    double y = TITLE_HEIGHT + (double)p->legend_rows * ROW_HEIGHT;
    for (size_t i = 0; i < p->panel_count; i++) {
        TC_TRY(draw_panel(p, &p->panels[i], y + HEADING_HEIGHT, err));
        y += HEADING_HEIGHT + p->panel_height;
    }
    draw_time_axis(p, y);
    for (size_t i = 0; i < p->note_count; i++)
        tc_canvas_text(p->canvas, p->notes[i], note_font, MARGIN,
                       y + TIME_AXIS_HEIGHT + (double)i * ROW_HEIGHT + 4, 0);
    return tc_canvas_finish(p->canvas, err);
}

tc_status tc_plot(tc_context *context, const tc_rows *rows, const tc_plot_spec *spec,
                  tc_picture_format format, const tc_file *file, tc_error *err)
{
    page p = {.context = context,
              .spec = spec,
              .time_type = rows->schema->fields[spec->columns[0].time].type};
    tc_status status = tc_chart_gather(&p.chart, context, rows, spec, err);
    if (status == TC_OK)
        status = tc_canvas_create(context->memory, format, PAGE_WIDTH, plan_page(&p), file,
                                  &p.canvas, err);
    if (status == TC_OK)
        status = draw_page(&p, err);
    tc_canvas_destroy(p.canvas);
    tc_chart_release(&p.chart);
    return status;
}
