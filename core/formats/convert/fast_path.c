#include "formats/convert/fast_path.h"

#include <assert.h>

#include "base/text/utf8.h"
#include "data/numeric/number.h"
#include "formats/convert/fast_number.h"
#include "formats/convert/lenient_number.h"

static const uint32_t *grid_marks(const tc_fast_path *fast, size_t row)
{
    const tc_grid *grid = fast->job->grid;
    return grid->marks + row * grid->stride + grid->input->cells[fast->job->column];
}

TC_INLINE void trim(const char *text, const uint32_t *marks, uint32_t *out)
{
    size_t before = marks[0], end = marks[1];
    if (text[before + 1] == ' ' && before + 1 < end)
        before++;
    if (text[end - 1] == '\r' && before + 1 < end)
        end--;
    if (text[before + 1] == '"' && text[end - 1] == '"' && before + 2 < end) {
        before++;
        end--;
    }
    out[0] = (uint32_t)before;
    out[1] = (uint32_t)end;
}

static void trim_run(tc_fast_path *fast)
{
    const tc_cell_run run = fast->run;
    size_t i = 0;
#ifdef __x86_64__
    if (fast->job->isa >= TC_ISA_AVX2)
        i = tc_run_trim_avx2(&run, fast->bare_marks);
#endif
    for (; i < run.count; i++)
        trim(run.text, run.marks + i * run.stride, fast->bare_marks + 2 * i);
    fast->needs_trim = true;
    fast->run.marks = fast->bare_marks;
    fast->run.stride = 2;
}

static tc_fast_path_form form_of(tc_type type)
{
    switch (type.id) {
    case TC_TYPE_BOOLEAN:
        return TC_FAST_PATH_BOOLEANS;
    case TC_TYPE_INT64:
        return TC_FAST_PATH_INTEGERS;
    case TC_TYPE_INT8:
    case TC_TYPE_INT16:
    case TC_TYPE_INT32:
        return TC_FAST_PATH_NARROW_INTEGERS;
    case TC_TYPE_REAL:
        return TC_FAST_PATH_REALS;
    case TC_TYPE_DOUBLE:
        return TC_FAST_PATH_DOUBLES;
    case TC_TYPE_DECIMAL32:
    case TC_TYPE_DECIMAL64:
    case TC_TYPE_DECIMAL128:
        return TC_FAST_PATH_DECIMALS;
    case TC_TYPE_DATE:
        return TC_FAST_PATH_DATES;
    case TC_TYPE_TIMESTAMP:
    case TC_TYPE_TIMESTAMPTZ:
    case TC_TYPE_TIMESTAMP_NS:
        return TC_FAST_PATH_TIMES;
    case TC_TYPE_STRING:
        return TC_FAST_PATH_STRINGS;
    default:
        return TC_FAST_PATH_NULLS;
    }
}

void tc_fast_path_init(tc_fast_path *fast, const tc_conversion *job)
{
    const tc_converter *converter = job->converter;
    const unsigned plain =
        tc_type_of(converter->type)->family == TC_FAMILY_FLOAT || converter->type.precision
            ? TC_KIND(EITHER_POINT)
            : TC_KIND(INTEGER);
    fast->job = job;
    const bool is_plain = converter->clock == TC_NO_CELL &&
                          (!tc_type_is_number(converter->type) || converter->kinds & plain);
    fast->form = is_plain ? form_of(converter->type) : TC_FAST_PATH_NULLS;
    fast->has_value_markers =
        fast->form != TC_FAST_PATH_STRINGS && tc_markers_look_like_values(job->markers);
    fast->must_inspect = job->grid->has_doubled_quotes || !job->grid->is_ascii;
    fast->shape = (tc_time_shape){0};
    fast->needs_trim = false;
}

static uint64_t convert_vectors(const tc_fast_path *fast)
{
#ifdef __x86_64__
    if (fast->job->isa < TC_ISA_AVX2)
        return 0;
    switch (fast->form) {
    case TC_FAST_PATH_DOUBLES:
        return tc_run_doubles_avx2(&fast->run, fast->job->converter->decimal);
    case TC_FAST_PATH_INTEGERS:
        return tc_run_integers_avx2(&fast->run);
    case TC_FAST_PATH_TIMES:
        return tc_run_times_avx2(&fast->run, &fast->shape);
    case TC_FAST_PATH_STRINGS:
        return fast->must_inspect ? 0 : tc_run_strings_avx2(&fast->run);
    default:
        break;
    }
#endif
    (void)fast;
    return 0;
}

/* The cells of the run that begin as a marker does and are as long. */
static uint64_t find_markers(const tc_fast_path *fast)
{
    const tc_cell_run *run = &fast->run;
    const tc_word_list *markers = &fast->job->markers->words;
    uint64_t found = 0;
    for (size_t m = 0; fast->has_value_markers && m < markers->count; m++) {
        const char *marker = markers->items[m];
        const size_t length = strlen(marker);
        /* Letter case does not count. */
        const uint64_t mask = tc_first_bytes(length) & ~TC_BYTES(0x20);
        uint64_t head = 0;
        memcpy(&head, marker, TC_MIN(length, sizeof head));
        for (size_t i = 0; i < run->count; i++) {
            const uint32_t *marks = run->marks + i * run->stride;
            const uint64_t differences = ((tc_load_word(run->text + marks[0] + 1) ^ head) & mask) |
                                         (marks[1] - marks[0] - 1 - length);
            found |= (uint64_t)(differences == 0) << i;
        }
    }
    return found;
}

uint64_t tc_fast_path_begin(tc_fast_path *fast, size_t first_row, size_t count)
{
    const tc_conversion *job = fast->job;
    assert(count > 0 && count <= TC_RUN_CELLS);
    fast->first_row = first_row;
    fast->run =
        (tc_cell_run){job->grid->text, grid_marks(fast, first_row), job->grid->stride, count,
                      tc_vector_at(&job->out->batch.columns[job->out_column], first_row)};
    if (fast->needs_trim)
        trim_run(fast);
    fast->markers = find_markers(fast);
    return (UINT64_MAX >> (TC_RUN_CELLS - count) & ~convert_vectors(fast)) | fast->markers;
}

TC_INLINE bool read_string(const char *text, size_t length, bool must_inspect, tc_string *out)
{
    /* Blanks and quotes are no higher than '"'. */
    if (length - 1 >= TC_MAX_RECORD_BYTES || (uint8_t)text[0] <= '"' ||
        (uint8_t)text[length - 1] <= '"')
        return false;
    if (must_inspect && (memchr(text, '"', length) || !tc_utf8_is_valid(text, length)))
        return false;
    const uint64_t head = tc_load_word(text) & tc_first_bytes(length);
    const uint64_t tail = tc_load_word(text + 4) & tc_first_bytes(TC_MAX(length, 4) - 4);
    out->words[0] = length | head << 32;
    out->words[1] = length <= TC_STRING_INLINE ? tail : (uintptr_t)text;
    return true;
}

/* With an exponent or very many digits. */
static bool read_scientific(const char *text, size_t length, double *out)
{
    return length - 1 < TC_MAX_NUMBER_BYTES && (uint8_t)(text[length - 1] - '0') <= 9 &&
           tc_parse_double(text, length, out);
}

TC_INLINE bool read_boolean(const char *text, size_t length, bool *out)
{
    const uint64_t lower = (tc_load_word(text) | TC_BYTES(0x20)) & tc_first_bytes(length);
    *out = length == 4;
    return lower == tc_load_word(*out ? "true\0\0\0" : "false\0\0");
}

TC_INLINE bool read_date(tc_time_shape *shape, const char *text, size_t length, int32_t *out)
{
    int64_t micros;
    if (!tc_fast_time(shape, text, length, &micros))
        return false;
    *out = (int32_t)tc_floor_div(micros, TC_MICROS_PER_DAY);
    return true;
}

TC_INLINE bool read_cell(tc_fast_path *fast, tc_fast_path_form form, char decimal, const char *text,
                         size_t length, void *out, size_t i)
{
    switch (form) {
    case TC_FAST_PATH_DOUBLES:
        return tc_fast_double(text, length, decimal, (double *)out + i) ||
               (decimal == '.' && read_scientific(text, length, (double *)out + i));
    case TC_FAST_PATH_INTEGERS:
        return tc_fast_integer(text, length, (int64_t *)out + i);
    case TC_FAST_PATH_NARROW_INTEGERS:
        return tc_fast_narrow_integer(text, length, tc_type_of(fast->job->converter->type)->width,
                                      out, i);
    case TC_FAST_PATH_REALS:
        return tc_fast_real(text, length, decimal, (float *)out + i);
    case TC_FAST_PATH_DECIMALS:
        return tc_fast_decimal(text, length, decimal, fast->job->converter->type, out, i);
    case TC_FAST_PATH_TIMES:
        return tc_fast_time(&fast->shape, text, length, (int64_t *)out + i);
    case TC_FAST_PATH_DATES:
        return read_date(&fast->shape, text, length, (int32_t *)out + i);
    case TC_FAST_PATH_BOOLEANS:
        return read_boolean(text, length, (bool *)out + i);
    case TC_FAST_PATH_STRINGS:
        return read_string(text, length, fast->must_inspect, (tc_string *)out + i);
    default:
        return false;
    }
}

TC_INLINE uint64_t read_cells(tc_fast_path *fast, tc_fast_path_form form, uint64_t cells)
{
    const tc_conversion *job = fast->job;
    const tc_cell_run run = fast->run;
    const char decimal = job->converter->decimal == ',' ? ',' : '.';
    for (; cells; cells &= cells - 1) {
        const size_t i = (size_t)__builtin_ctzll(cells);
        const uint32_t *marks = run.marks + i * run.stride;
        const char *text = run.text + marks[0] + 1;
        const size_t length = (size_t)marks[1] - marks[0] - 1;
        if (form != TC_FAST_PATH_STRINGS &&
            (length == 0 || (length == 2 && !memcmp(text, "NA", 2))))
            tc_builder_put_null(job->out, job->out_column, fast->first_row + i);
        else if (fast->markers >> i & 1 ||
                 !read_cell(fast, form, decimal, text, length, run.out, i))
            break;
    }
    return cells;
}

static uint64_t read_typed_cells(tc_fast_path *fast, uint64_t cells)
{
    switch (fast->form) {
    case TC_FAST_PATH_DOUBLES:
        return read_cells(fast, TC_FAST_PATH_DOUBLES, cells);
    case TC_FAST_PATH_INTEGERS:
        return read_cells(fast, TC_FAST_PATH_INTEGERS, cells);
    case TC_FAST_PATH_NARROW_INTEGERS:
        return read_cells(fast, TC_FAST_PATH_NARROW_INTEGERS, cells);
    case TC_FAST_PATH_REALS:
        return read_cells(fast, TC_FAST_PATH_REALS, cells);
    case TC_FAST_PATH_DECIMALS:
        return read_cells(fast, TC_FAST_PATH_DECIMALS, cells);
    case TC_FAST_PATH_TIMES:
        return read_cells(fast, TC_FAST_PATH_TIMES, cells);
    case TC_FAST_PATH_DATES:
        return read_cells(fast, TC_FAST_PATH_DATES, cells);
    case TC_FAST_PATH_STRINGS:
        return read_cells(fast, TC_FAST_PATH_STRINGS, cells);
    case TC_FAST_PATH_BOOLEANS:
        return read_cells(fast, TC_FAST_PATH_BOOLEANS, cells);
    default:
        return read_cells(fast, TC_FAST_PATH_NULLS, cells);
    }
}

uint64_t tc_fast_path_resume(tc_fast_path *fast, uint64_t cells)
{
    if (!cells)
        return cells;
    cells = read_typed_cells(fast, cells);
    if (!cells || fast->needs_trim)
        return cells;
    uint32_t bare[2];
    const uint32_t *marks = grid_marks(fast, fast->first_row + (size_t)__builtin_ctzll(cells));
    trim(fast->run.text, marks, bare);
    if (bare[0] == marks[0] && bare[1] == marks[1])
        return cells;
    trim_run(fast);
    fast->markers = find_markers(fast);
    return read_typed_cells(fast, cells);
}
