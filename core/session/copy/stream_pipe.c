/* COPY from standard input into a stream. Whatever whole rows have arrived are read as a file of
 * their own, under the header of the first. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "formats/csv/sniffer.h"
#include "formats/file_formats.h"
#include "formats/source/input.h"
#include "session/catalog/file_spec.h"
#include "session/copy/stream_copy.h"

#define WAIT_MILLISECONDS 50
#define READ_BYTES ((size_t)256 << 10)
#define PIECE_BYTES ((uint64_t)8 << 20)
#define PIECE_NANOS 200000000

typedef struct {
    tc_statement_attempt *run;
    tc_file_spec spec;
    bool is_begun, is_whole; /* the second: it cannot be cut at line breaks */
    bool is_json, knows_layout;
    char separator;

    tc_buffer pending; /* the start of a row */
    tc_file file;
    uint64_t size, header_size, first_row_size;
    uint64_t lines, lines_before; /* in the file, and left out of it */
    int64_t deadline;             /* 0 while the file has no row */
} pipe_reader;

/* Compressed data, UTF-16, a JSON array, and lines that end with CR. */
static bool needs_whole(const tc_buffer *start)
{
    const uint8_t first = (uint8_t)start->data[0];
    return first == 0x1f || first == '(' || first == '[' || first >= 0xfe ||
           memchr(start->data, 0, TC_MIN(start->length, 64)) ||
           tc_sniffer_newline(start->data, start->length) == '\r';
}

static size_t count_lines(const char *bytes, size_t length)
{
    size_t lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += bytes[i] == '\n';
    return lines;
}

static size_t whole_rows(pipe_reader *self)
{
    const tc_buffer *text = &self->pending;
    if (self->is_json || (self->first_row_size && !memchr(text->data, '"', text->length))) {
        const char *last = memrchr(text->data, '\n', text->length);
        return last ? (size_t)(last - text->data) + 1 : 0;
    }
    for (size_t whole = 0;;) {
        tc_csv_state state = TC_CSV_START;
        const size_t row = tc_csv_record_end((tc_dialect){self->separator, '\n'},
                                             text->data + whole, text->length - whole, &state);
        if (row == text->length - whole)
            return whole;
        whole += row + 1;
        self->first_row_size = self->first_row_size ? self->first_row_size : whole;
    }
}

static tc_status store_rows(pipe_reader *self, bool is_last, tc_error *err)
{
    tc_buffer *pending = &self->pending;
    if (!self->is_begun && pending->length > 0) {
        self->is_begun = true;
        self->is_whole = needs_whole(pending);
        self->is_json = pending->data[0] == '{';
        const char *separator = pending->data + strcspn(pending->data, ",;\t|");
        self->separator = (char)(*separator ? *separator : ',');
    }
    const size_t length = is_last || self->is_whole ? pending->length : whole_rows(self);
    if (length == 0)
        return pending->length > TC_MAX_RECORD_BYTES ? tc_fail_long_record(err) : TC_OK;
    TC_TRY(tc_file_write(&self->file, (int64_t)self->size, pending->data, length, err));
    self->size += length;
    self->lines += count_lines(pending->data, length);
    self->deadline = self->deadline ? self->deadline : tc_clock_steady() + PIECE_NANOS;
    pending->length -= length;
    memmove(pending->data, pending->data + length, pending->length + 1);
    return TC_OK;
}

/* Later pieces are read as the first was. */
static tc_status keep_layout(pipe_reader *self, const tc_table *table, tc_error *err)
{
    const tc_input *input = tc_file_table_first_input(table);
    const tc_file_layout *layout = &input->layout;
    self->knows_layout = true;
    if (!tc_input_is_delimited(input))
        return TC_OK;
    self->separator = layout->dialect.separator;
    self->header_size = !input->is_staged ? layout->start
                        : layout->names   ? self->first_row_size
                                          : 0;
    char *header = tc_arena_take(self->run->binder.arena, self->header_size, 1, err);
    TC_TRY(header ? tc_file_read(&self->file, 0, header, self->header_size, err) : TC_ERR_MEMORY);
    self->lines -= count_lines(header, self->header_size);
    const tc_option found[] = {
        {"header", .value = {TC_TYPE(BOOLEAN), .as.boolean = layout->names != NULL}},
        {"separator",
         .value = {TC_TYPE(STRING), .as.string = tc_string_borrow(&self->separator, 1)}}};
    return tc_file_spec_add_defaults(&self->spec, found, TC_COUNT(found), self->run->binder.arena,
                                     err);
}

static tc_status commit_piece(pipe_reader *self, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_received_text text = {"standard input", &self->file, self->size,
                                   .lines_before = self->lines_before};
    tc_table *table;
    TC_TRY(tc_file_table_open_received(run->context, &self->spec, &text, &table, err));
    tc_arena arena = {.memory = run->context->memory};
    const tc_plan *rows = tc_statement_attempt_scan(run, table, &arena);
    tc_status status = rows ? tc_copy_check_columns(run, table, err) : err->status;
    if (status == TC_OK)
        status = tc_stream_copy(run, rows, &run->row_count, err);
    if (status == TC_OK && !self->knows_layout)
        status = keep_layout(self, table, err);
    tc_arena_release(&arena);
    table->methods->destroy(table);
    self->size = self->header_size;
    self->lines_before += self->lines;
    self->lines = 0;
    self->deadline = 0;
    return status;
}

static tc_status await_bytes(pipe_reader *self, bool *has_ended, tc_error *err)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    char *room = tc_buffer_reserve(&self->pending, READ_BYTES);
    TC_TRY(tc_buffer_check(&self->pending, err));
    TC_TRY(tc_context_check(self->run->context, err));
    if (poll(&input, 1, WAIT_MILLISECONDS) <= 0)
        return TC_OK;
    const ssize_t got = read(STDIN_FILENO, room, READ_BYTES);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN ? TC_OK
                                                 : tc_fail_errno(err, "cannot read standard input");
    tc_buffer_commit(&self->pending, (size_t)got);
    *has_ended = got == 0;
    return store_rows(self, *has_ended, err);
}

tc_status tc_stream_copy_input(tc_statement_attempt *run, const tc_file_spec *spec, tc_error *err)
{
    const tc_session_settings *settings = run->tables->settings;
    pipe_reader self = {run, *spec, .pending.memory = run->context->memory};
    TC_TRY(tc_file_spec_add_defaults(&self.spec, settings->file_options,
                                     settings->file_option_count, run->binder.arena, err));
    TC_TRY(tc_file_open_temporary(run->context->fs, &self.file, err));
    tc_status status = TC_OK;
    for (bool has_ended = false; status == TC_OK && !has_ended;) {
        status = await_bytes(&self, &has_ended, err);
        const bool is_due =
            !self.is_whole && (self.size >= PIECE_BYTES || tc_clock_steady() >= self.deadline);
        if (status == TC_OK && self.deadline && (has_ended || is_due))
            status = commit_piece(&self, err);
    }
    tc_file_close(&self.file);
    tc_buffer_release(&self.pending);
    return status;
}
