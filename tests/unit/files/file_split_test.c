/* However a file is cut into splits and blocks, and on every instruction set, its cells are those
 * that were written. */
#include "formats/source/records.h"
#include "harness.h"
#include "scratch_file.h"

typedef struct {
    uint64_t seed;
    tc_dialect dialect;
    uint32_t width;
    tc_buffer file;
    tc_buffer cells; /* each followed by CELL_END */
} sample;

#define CELL_END "\x01"

static uint64_t below(sample *self, uint64_t bound)
{
    return test_random_below(&self->seed, bound);
}

static void add_cell(sample *self, uint64_t quoted_in_eight)
{
    char text[200];
    const size_t length = 1 + below(self, below(self, 16) ? 6 : sizeof text - 1);
    const char special[] = {self->dialect.separator, '"', '"', '\n', '\r', ' ', 'q'};
    if (below(self, 8) < quoted_in_eight) {
        for (size_t i = 0; i < length - 1; i++)
            text[i] = special[below(self, sizeof special)];
        tc_buffer_append(&self->file, "  ", below(self, 4) ? 0 : below(self, 3));
        tc_buffer_add_quoted(&self->file, text, length - 1, '"');
        tc_buffer_append(&self->file, " ", !below(self, 8));
        tc_buffer_append(&self->cells, text, length - 1);
    } else {
        /* A quote is ordinary after a cell's first character. */
        for (size_t i = 0; i < length; i++)
            text[i] = "ab\" "[below(self, i == 0 ? 2 : i + 1 == length ? 3 : 4)];
        tc_buffer_append(&self->file, text, length);
        tc_buffer_append(&self->cells, text, length);
    }
    tc_buffer_add(&self->cells, CELL_END);
}

static sample make_sample(uint64_t seed)
{
    sample self = {
        .seed = seed, .file.memory = test_context->memory, .cells.memory = test_context->memory};
    self.dialect = (tc_dialect){",;\t|"[below(&self, 4)], below(&self, 4) ? '\n' : '\r'};
    self.width = 1 + (uint32_t)below(&self, 5);
    const uint64_t quoted_in_eight = below(&self, 9), rows = 1 + below(&self, 40);
    const bool has_crlf = self.dialect.newline == '\n' && below(&self, 2);
    for (uint64_t row = 0; row < rows; row++) {
        for (uint32_t column = 0; column < self.width; column++) {
            tc_buffer_append(&self.file, &self.dialect.separator, column > 0);
            add_cell(&self, quoted_in_eight);
        }
        tc_buffer_append(&self.file, &self.dialect.separator, !below(&self, 40));
        for (int ends = (row + 1 < rows) + !below(&self, 20); ends > 0; ends--) {
            tc_buffer_append(&self.file, "\r", has_crlf);
            tc_buffer_append(&self.file, &self.dialect.newline, 1);
        }
    }
    return self;
}

static tc_input input_of(const sample *self)
{
    tc_input input = {
        .path = scratch_write("sample.csv", "w", self->file.data, self->file.length),
        .size = self->file.length,
        .layout = {.dialect = self->dialect, .width = self->width, .stride = self->width}};
    tc_file file;
    REQUIRE_OK(tc_file_open(test_context->fs, input.path, &file, &test_error));
    REQUIRE_OK(tc_input_stamp(&input, &file, &test_error));
    tc_file_close(&file);
    return input;
}

static tc_status read_split(const tc_text_block_plan *plan, tc_isa isa, size_t most_rows,
                            tc_buffer *out)
{
    tc_text_blocks *blocks;
    tc_records records;
    tc_grid grid;
    tc_status status;
    REQUIRE_OK(tc_text_blocks_open(test_context, plan, &blocks, &test_error));
    tc_records_init(&records, test_context, blocks, plan->options, most_rows);
    records.isa = isa;
    while ((status = tc_records_next(&records, &grid, &test_error)) == TC_OK && grid.rows > 0) {
        const size_t width = grid.input->layout.width;
        for (size_t i = 0; i < grid.rows * width; i++) {
            const tc_cell cell = tc_grid_cell(&grid, i / width, i % width);
            tc_buffer_commit(out, tc_cell_unescape(cell, tc_buffer_reserve(out, cell.length)));
            tc_buffer_add(out, CELL_END);
        }
    }
    tc_records_release(&records);
    tc_text_blocks_destroy(blocks);
    return status;
}

/* Returns the first share's failure. */
static tc_status read_all(const tc_input *input, uint32_t splits, size_t block_bytes, tc_isa isa,
                          size_t most_rows, tc_buffer *out)
{
    const tc_read_options options = {0};
    tc_buffer_clear(out);
    tc_buffer_add(out, "");
    for (uint32_t split = 0; split < splits; split++) {
        const tc_text_block_plan plan = {input,       1, &options, {split, splits},
                                         block_bytes, 0, false};
        TC_TRY(read_split(&plan, isa, most_rows, out));
    }
    return TC_OK;
}

static tc_status read_at_random(sample *self, const tc_input *input, tc_isa isa, tc_buffer *out)
{
    const uint32_t splits = 1 + (uint32_t)below(self, 9);
    const size_t block_bytes = 1 + below(self, below(self, 2) ? 60 : 2000);
    return read_all(input, splits, block_bytes, isa, 1 + below(self, 30), out);
}

static void release(sample *self, tc_buffer *found)
{
    tc_buffer_release(&self->file);
    tc_buffer_release(&self->cells);
    tc_buffer_release(found);
}

TEST(random_files_read_back)
{
    for (uint64_t seed = 1; seed <= 500; seed++) {
        sample self = make_sample(seed);
        const tc_input input = input_of(&self);
        tc_buffer found = {.memory = test_context->memory};
        for (tc_isa isa = TC_ISA_SCALAR; isa <= tc_isa_active(); isa++) {
            REQUIRE_OK(read_at_random(&self, &input, isa, &found));
            REQUIRE(!strcmp(found.data, self.cells.data));
        }
        release(&self, &found);
    }
}

TEST(a_damaged_file_fails_in_one_way_however_it_is_cut)
{
    size_t failures = 0;
    for (uint64_t seed = 1; seed <= 500; seed++) {
        sample self = make_sample(seed);
        self.file.data[below(&self, self.file.length)] = "\"\"\n,x"[below(&self, 5)];
        const tc_input input = input_of(&self);
        tc_buffer found = {.memory = test_context->memory};
        const tc_status status = read_all(&input, 1, 1 << 16, TC_ISA_SCALAR, 100, &self.cells);
        const tc_error expected = test_error;
        failures += status != TC_OK;
        REQUIRE(read_at_random(&self, &input, tc_isa_active(), &found) == status);
        REQUIRE(!strcmp(found.data, self.cells.data));
        REQUIRE(status == TC_OK || !strcmp(test_error.message, expected.message));
        REQUIRE(status == TC_OK || !strcmp(test_error.place, expected.place));
        release(&self, &found);
    }
    REQUIRE(failures > 100);
}

static void repeat(tc_buffer *text, const char *piece, size_t bytes)
{
    for (size_t i = 0; i < bytes / strlen(piece); i++)
        tc_buffer_add(text, piece);
}

TEST(a_split_may_begin_deep_inside_a_cell_that_looks_like_rows)
{
    sample self = {.dialect = {',', '\n'},
                   .width = 2,
                   .file.memory = test_context->memory,
                   .cells.memory = test_context->memory};
    const size_t inside = TC_MAX_RECORD_BYTES - 4;
    repeat(&self.file, "1,2\n", TC_MAX_RECORD_BYTES);
    repeat(&self.cells, "1" CELL_END "2" CELL_END, TC_MAX_RECORD_BYTES);
    tc_buffer_add(&self.file, "\"");
    repeat(&self.file, "3,4\n", inside);
    repeat(&self.cells, "3,4\n", inside);
    tc_buffer_add(&self.file, "\",5\n");
    tc_buffer_add(&self.cells, CELL_END "5" CELL_END);
    tc_input input = input_of(&self);
    tc_buffer found = {.memory = test_context->memory};
    REQUIRE_OK(read_all(&input, 7, 1 << 16, tc_isa_active(), 1000, &found));
    REQUIRE(!strcmp(found.data, self.cells.data));

    self.file.length--;
    tc_buffer_add(&self.file, "6\n");
    input = input_of(&self);
    REQUIRE(read_all(&input, 7, 1 << 16, tc_isa_active(), 1000, &found) == TC_ERR_LIMIT);
    REQUIRE(strstr(test_error.place, "line 524289"));
    release(&self, &found);
}
