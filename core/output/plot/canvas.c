#include "output/plot/canvas.h"

#include <cairo-svg.h>
#include <cairo.h>

#include "base/os/library.h"
#include "output/display.h"

#define PIXELS_PER_POINT 2
#define LONGEST_TEXT 200

/* Cairo brings some twenty libraries with it, and linking them would slow every start of the
 * program. It is loaded for the first picture instead, and stays. */
// clang-format off
#define CAIRO_FUNCTIONS(X)                                                                        \
    X(create) X(destroy) X(status) X(status_to_string) X(scale) X(paint) X(set_source_rgba)       \
    X(move_to) X(line_to) X(stroke) X(new_path) X(set_line_width) X(set_line_cap)                 \
    X(set_line_join) X(select_font_face) X(set_font_size) X(set_font_options) X(text_extents)     \
    X(show_text) X(font_options_create) X(font_options_destroy) X(font_options_set_antialias)     \
    X(font_options_set_hint_metrics) X(font_options_set_hint_style) X(image_surface_create)       \
    X(svg_surface_create_for_stream) X(surface_write_to_png_stream) X(surface_finish)             \
    X(surface_status) X(surface_destroy)
// clang-format on

static struct {
#define DECLARE(name) __typeof__(cairo_##name) *(name);
    CAIRO_FUNCTIONS(DECLARE)
} cairo;

#ifdef TERCET_SANITIZED
/* Fontconfig keeps pointers as offsets, which the leak checker cannot follow. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\n";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void);
const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
// NOLINTEND(bugprone-reserved-identifier)
#endif

struct tc_canvas {
    cairo_surface_t *surface;
    cairo_t *page;
    tc_picture_format format;
    const tc_file *file; /* NULL except while finishing */
    const tc_file *destination;
    tc_error failure;
    tc_buffer text;
};

static tc_status load_cairo(tc_error *err)
{
#define ENTRY(name) {"cairo_" #name, &cairo.name},
    static const tc_library_function functions[] = {CAIRO_FUNCTIONS(ENTRY)};
    static tc_library library = {"libcairo.so.2", "plotting",
                                 "the packages libcairo2 and fonts-dejavu-core", functions,
                                 .function_count = TC_COUNT(functions)};
    return tc_library_load(&library, err);
}

static cairo_status_t write_bytes(void *self, const unsigned char *bytes, unsigned length)
{
    tc_canvas *canvas = self;
    const bool is_written =
        canvas->file && canvas->failure.status == TC_OK &&
        tc_file_write(canvas->file, -1, bytes, length, &canvas->failure) == TC_OK;
    return is_written ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static void set_colour(tc_canvas *canvas, uint32_t rgb, double opacity)
{
    cairo.set_source_rgba(canvas->page, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0,
                          (rgb & 255) / 255.0, opacity);
}

/* Text is laid out alike in both formats, whatever the machine's screen settings. */
static void prepare_page(tc_canvas *canvas)
{
    cairo_font_options_t *options = cairo.font_options_create();
    cairo.font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo.font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo.font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo.set_font_options(canvas->page, options);
    cairo.font_options_destroy(options);
    cairo.set_line_cap(canvas->page, CAIRO_LINE_CAP_ROUND);
    cairo.set_line_join(canvas->page, CAIRO_LINE_JOIN_ROUND);
    set_colour(canvas, 0xffffff, 1);
    cairo.paint(canvas->page);
}

tc_status tc_canvas_create(tc_memory *memory, tc_picture_format format, double width, double height,
                           const tc_file *file, tc_canvas **out, tc_error *err)
{
    *out = NULL;
    TC_TRY(load_cairo(err));
    tc_canvas *canvas = tc_alloc(memory, 1, sizeof *canvas, err);
    if (!canvas)
        return TC_ERR_MEMORY;
    *canvas = (tc_canvas){.format = format, .destination = file, .text.memory = memory};

    /* A failure here gives objects that do nothing, and that keep it for tc_canvas_finish. */
    const double scale = format == TC_PICTURE_PNG ? PIXELS_PER_POINT : 1;
    canvas->surface = format == TC_PICTURE_PNG
                          ? cairo.image_surface_create(CAIRO_FORMAT_RGB24, (int)(width * scale),
                                                       (int)(height * scale))
                          : cairo.svg_surface_create_for_stream(write_bytes, canvas, width, height);
    canvas->page = cairo.create(canvas->surface);
    cairo.scale(canvas->page, scale, scale);
    prepare_page(canvas);
    *out = canvas;
    return TC_OK;
}

tc_status tc_canvas_finish(tc_canvas *canvas, tc_error *err)
{
    TC_TRY(tc_buffer_check(&canvas->text, err));
    cairo_status_t status = cairo.status(canvas->page);
    canvas->file = canvas->destination;
    if (status == CAIRO_STATUS_SUCCESS && canvas->format == TC_PICTURE_PNG) {
        status = cairo.surface_write_to_png_stream(canvas->surface, write_bytes, canvas);
    } else if (status == CAIRO_STATUS_SUCCESS) {
        cairo.surface_finish(canvas->surface);
        status = cairo.surface_status(canvas->surface);
    }
    canvas->file = NULL;
    if (canvas->failure.status != TC_OK) {
        *err = canvas->failure;
        return err->status;
    }
    if (status != CAIRO_STATUS_SUCCESS)
        return tc_fail(err, TC_ERR_IO, "cannot draw %s: %s", canvas->destination->name,
                       cairo.status_to_string(status));
    return TC_OK;
}

void tc_canvas_destroy(tc_canvas *canvas)
{
    if (!canvas)
        return;
    cairo.destroy(canvas->page);
    cairo.surface_destroy(canvas->surface);
    tc_buffer_release(&canvas->text);
    tc_free(canvas);
}

void tc_canvas_move(tc_canvas *canvas, double x, double y)
{
    cairo.move_to(canvas->page, x, y);
}

void tc_canvas_line(tc_canvas *canvas, double x, double y)
{
    cairo.line_to(canvas->page, x, y);
}

void tc_canvas_stroke(tc_canvas *canvas, tc_pen pen)
{
    set_colour(canvas, pen.rgb, pen.opacity);
    cairo.set_line_width(canvas->page, pen.width);
    cairo.stroke(canvas->page);
}

/* Leaves what fits in canvas->text, and the font selected. */
double tc_canvas_measure(tc_canvas *canvas, const char *text, tc_font font)
{
    cairo.select_font_face(canvas->page, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           font.is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo.set_font_size(canvas->page, font.size);
    const size_t length = strlen(text), cells = tc_display(text, length, NULL);
    cairo_text_extents_t extents;
    for (size_t limit = TC_MIN(cells, LONGEST_TEXT);; limit--) {
        /* A failure must stick until tc_canvas_finish. */
        if (!canvas->text.failed)
            tc_buffer_clear(&canvas->text);
        tc_display_within(text, length, limit, &canvas->text);
        cairo.text_extents(canvas->page, canvas->text.data, &extents);
        if (font.longest == 0 || extents.x_advance <= font.longest || limit <= 1)
            return extents.x_advance;
    }
}

double tc_canvas_text(tc_canvas *canvas, const char *text, tc_font font, double x, double y,
                      double anchor)
{
    const double width = tc_canvas_measure(canvas, text, font);
    set_colour(canvas, font.rgb, 1);
    cairo.move_to(canvas->page, x - anchor * width, y);
    cairo.show_text(canvas->page, canvas->text.data);
    cairo.new_path(canvas->page);
    return width;
}
