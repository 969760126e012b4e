/* A column is converted in runs of up to 64 cells. The fast path takes the plainly written cells of
 * a run, and hands each other one to the general parsers. Both give the same value for any cell
 * that the fast path takes. Conversion stops at the first cell that does not fit. */
#include "formats/convert/convert.h"

#include "formats/convert/cell_parser.h"
#include "formats/convert/fast_path.h"

/* The first run is short, because SIMD can start only once some cells have shown their form. */
#define FIRST_RUN_CELLS 4

static void confirm_marker(const tc_conversion *job, size_t row)
{
    if (tc_cell_has_marked_value(job, tc_cell_trim(tc_conversion_cell(job, row, job->column))))
        tc_builder_put_null(job->out, job->out_column, row);
}

/* The fast path matches a marker only as it is spelled. Other spellings of its value are found
 * afterwards, which costs a file without markers nothing. */
static void find_marked_values(const tc_conversion *job, size_t rows)
{
    const tc_type type = job->converter->type;
    const char *values = tc_conversion_value(job, 0);
    const size_t width = tc_type_of(type)->width;
    for (size_t i = 0; i < job->markers->number_count && tc_type_is_number(type); i++) {
        const char *text = job->markers->numbers[i].text;
        tc_value marker;
        if (!tc_type_of(type)->parse(type, text, strlen(text), NULL, &marker.as))
            continue;
        TC_BY_WIDTH(width, {
            for (size_t row = 0; row < rows; row++)
                if (memcmp(values + row * WIDTH, &marker.as, WIDTH) == 0)
                    confirm_marker(job, row);
        });
    }
}

tc_status tc_convert(const tc_conversion *job, size_t *converted, tc_error *err)
{
    *converted = job->grid->rows;
    if (job->grid->input->cells[job->column] == TC_NO_CELL) {
        for (size_t row = 0; row < job->grid->rows; row++)
            tc_builder_put_null(job->out, job->out_column, row);
        return TC_OK;
    }
    tc_fast_path fast;
    tc_fast_path_init(&fast, job);
    for (size_t first = 0, count; first < job->grid->rows; first += count) {
        count = TC_MIN(job->grid->rows - first, first == 0 ? FIRST_RUN_CELLS : TC_RUN_CELLS);
        uint64_t left = tc_fast_path_begin(&fast, first, count);
        for (; (left = tc_fast_path_resume(&fast, left)); left &= left - 1) {
            const size_t row = first + (size_t)__builtin_ctzll(left);
            bool fits;
            TC_TRY(tc_cell_parse(job, &fast.shape, row, &fits, err));
            if (!fits) {
                *converted = row;
                find_marked_values(job, row);
                return TC_OK;
            }
        }
    }
    find_marked_values(job, job->grid->rows);
    return TC_OK;
}
