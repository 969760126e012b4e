/* Lines and text on a white page, through cairo. Lengths are in points of the page. */
#pragma once
#include "base/buffer.h"
#include "output/plot/plot.h"

typedef struct tc_canvas tc_canvas;

typedef struct {
    uint32_t rgb;
    double width, opacity;
} tc_pen;

typedef struct {
    uint32_t rgb;
    double size;
    bool is_bold;
    double longest; /* a wider text is cut; 0 for no limit */
} tc_font;

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_canvas_create(tc_memory *memory, tc_picture_format format, double width,
                                         double height, const tc_file *file, tc_canvas **out,
                                         tc_error *err);
/* Writes the picture, and reports any failure while drawing. */
TC_MUST_CHECK tc_status tc_canvas_finish(tc_canvas *canvas, tc_error *err);
/* Accepts NULL. */
void tc_canvas_destroy(tc_canvas *canvas);

/* Builds a path, which the stroke then draws. */
void tc_canvas_move(tc_canvas *canvas, double x, double y);
void tc_canvas_line(tc_canvas *canvas, double x, double y);
void tc_canvas_stroke(tc_canvas *canvas, tc_pen pen);

/* `y` is the baseline, and `anchor` the share of the text that lies left of `x`. Any bytes are
 * shown as text. Both return the width. */
double tc_canvas_text(tc_canvas *canvas, const char *text, tc_font font, double x, double y,
                      double anchor);
double tc_canvas_measure(tc_canvas *canvas, const char *text, tc_font font);
