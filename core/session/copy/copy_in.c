/* COPY FROM STDIN. Whole rows gather in a temporary file, which the file reader then scans on all
 * threads: once at the end for a table, and piece by piece for a stream. */
#include "base/os/clock.h"
#include "base/vectorized.h"
#include "formats/source/input.h"
#include "session/copy/copy_rows.h"
#include "session/copy/stream_copy.h"

#define WAIT_MS 100
#define CHUNK_BYTES ((size_t)256 << 10)
/* A piece for a stream ends at this size, or at this age of its first byte. */
#define PIECE_BYTES ((uint64_t)8 << 20)
#define PIECE_NS INT64_C(200000000)

typedef struct {
    tc_statement_attempt *run;
    const tc_stored_table *table; /* NULL for a stream */
    tc_copy_format format;
    tc_file_spec reader;
    bool is_rewritten; /* else it goes to the reader as it came */

    tc_buffer pending, scratch;
    bool awaits_header, has_ended;
    char newline;          /* as in session/copy/copy_rows.h */
    int64_t first_arrival; /* of the bytes that are not yet loaded; 0 if there are none */

    tc_file file;
    uint64_t size, header_size; /* a header that the reader needs stays for every piece */
    uint64_t lines, lines_before;
} intake;

/* In runs so short that a byte holds their count. */
TC_VECTORIZED(count_lines, (const char *bytes, size_t length, char newline, uint64_t *total),
              (bytes, length, newline, total))
{
    const size_t run = 224;
    for (size_t at = 0; at < length; at += run) {
        uint8_t count = 0;
        for (size_t i = at; i < TC_MIN(at + run, length); i++)
            count = (uint8_t)(count + (bytes[i] == newline));
        *total += count;
    }
}

static tc_status store(intake *self, const char *bytes, size_t length, tc_error *err)
{
    TC_TRY(tc_file_write(&self->file, (int64_t)self->size, bytes, length, err));
    self->size += length;
    if (!self->table)
        count_lines(bytes, length, !self->is_rewritten && self->newline == '\r' ? '\r' : '\n',
                    &self->lines);
    return TC_OK;
}

static void drop(tc_buffer *text, size_t length)
{
    text->length -= length;
    memmove(text->data, text->data + length, text->length + 1);
}

static tc_status take_header(intake *self, bool is_last, tc_error *err)
{
    const tc_buffer *pending = &self->pending;
    size_t length =
        tc_copy_row_length(&self->format, pending->data, pending->length, &self->newline);
    if (length == 0 && !is_last)
        return TC_OK;
    length = length ? length : pending->length;
    self->awaits_header = false;
    self->lines_before = self->is_rewritten;
    if (!self->is_rewritten) {
        TC_TRY(store(self, pending->data, length, err));
        self->header_size = length;
        self->lines = 0;
        const size_t first_cell = strcspn(pending->data, ",;\t|");
        self->format.delimiter = (char)(first_cell < length ? pending->data[first_cell] : ',');
    }
    drop(&self->pending, length);
    return TC_OK;
}

/* For input that is not rewritten. */
static size_t whole_rows(const intake *self, const char *bytes, size_t length)
{
    const char newline = self->newline == '\r' ? '\r' : '\n';
    if (self->format.kind != TC_COPY_CSV || !memchr(bytes, '"', length)) {
        const char *last_break = memrchr(bytes, newline, length);
        return last_break ? (size_t)(last_break - bytes) + 1 : 0;
    }
    for (size_t whole = 0;;) {
        tc_csv_state state = TC_CSV_START;
        const size_t row = tc_csv_record_end((tc_dialect){self->format.delimiter, newline},
                                             bytes + whole, length - whole, &state);
        if (row == length - whole)
            return whole;
        whole += row + 1;
    }
}

static bool loads_in_pieces(const intake *self)
{
    return !self->table && self->format.kind != TC_COPY_JSON;
}

/* psql sends this line after data in a script, whatever its format. No JSON ends so. */
static void drop_end_marker(tc_buffer *pending)
{
    static const char marker[] = "\\.\n";
    if (pending->length >= strlen(marker) &&
        strcmp(pending->data + pending->length - strlen(marker), marker) == 0)
        pending->length -= strlen(marker);
}

/* Moves the whole rows that have arrived to the file. */
static tc_status take_rows(intake *self, bool is_last, tc_error *err)
{
    tc_buffer *pending = &self->pending;
    if (self->format.kind >= TC_COPY_JSON)
        drop_end_marker(pending);
    if (self->awaits_header)
        TC_TRY(take_header(self, is_last, err));
    if (!self->awaits_header) {
        tc_rewritten_rows rows = {pending->length, pending->data, pending->length, false};
        if (self->is_rewritten)
            TC_TRY(tc_copy_rows_rewrite(&self->format, pending->data, pending->length, is_last,
                                        &self->newline, &self->scratch, &rows, err));
        else if (loads_in_pieces(self) && !is_last)
            rows.used = rows.length = whole_rows(self, pending->data, pending->length);
        TC_TRY(store(self, rows.bytes, rows.length, err));
        self->has_ended |= rows.has_ended;
        drop(pending, rows.has_ended ? pending->length : rows.used);
    }
    return pending->length > TC_MAX_RECORD_BYTES ? tc_fail_long_record(err) : TC_OK;
}

static tc_status load_piece(intake *self, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_received_text text = {"the COPY data",
                                   &self->file,
                                   self->size,
                                   self->lines_before,
                                   (char)(self->is_rewritten ? self->format.delimiter : '\0'),
                                   .ignores_offsets = !run->feed->is_like_file};
    self->first_arrival = 0;
    if (self->size == self->header_size)
        return TC_OK;
    tc_table *rows;
    TC_TRY(tc_file_table_open_received(run->context, &self->reader, &text, &rows, err));
    tc_arena arena = {.memory = run->context->memory};
    const tc_plan *scan = tc_statement_attempt_scan(run, rows, &arena);
    tc_status status = scan ? tc_copy_check_columns(run, rows, err) : err->status;
    if (status == TC_OK)
        status = tc_insert_plan(run, self->table, scan, err);
    tc_arena_release(&arena);
    rows->methods->destroy(rows);
    self->size = self->header_size;
    self->lines_before += self->lines;
    self->lines = 0;
    return status;
}

static bool is_piece_due(const intake *self)
{
    return loads_in_pieces(self) && self->first_arrival &&
           (self->size >= PIECE_BYTES || tc_clock_steady() - self->first_arrival >= PIECE_NS);
}

/* In steps, so that one long message needs no large buffer. What follows a line of \. is ignored.
 */
static tc_status take_bytes(intake *self, const char *bytes, size_t length, tc_error *err)
{
    for (size_t at = 0; at < length && !self->has_ended; at += CHUNK_BYTES) {
        const size_t before = self->pending.length;
        tc_buffer_append(&self->pending, bytes + at, TC_MIN(length - at, CHUNK_BYTES));
        TC_TRY(tc_buffer_check(&self->pending, err));
        if (self->pending.length / CHUNK_BYTES > before / CHUNK_BYTES)
            TC_TRY(take_rows(self, false, err));
    }
    if (length > 0 && !self->first_arrival)
        self->first_arrival = tc_clock_steady();
    return TC_OK;
}

static tc_status receive(intake *self, tc_error *err)
{
    const tc_copy_input *feed = self->run->feed;
    tc_buffer_append(&self->pending, "", 0);
    TC_TRY(tc_buffer_check(&self->pending, err));
    TC_TRY(tc_file_open_temporary(self->run->context->fs, &self->file, err));
    if (feed->begin)
        TC_TRY(feed->begin(feed->self, self->reader.declared, self->format.kind == TC_COPY_BINARY,
                           err));
    for (bool is_last = false; !is_last;) {
        const char *bytes = NULL;
        size_t length = 0;
        TC_TRY(tc_context_check(self->run->context, err));
        if (is_piece_due(self)) {
            TC_TRY(take_rows(self, false, err));
            TC_TRY(load_piece(self, err));
        }
        TC_TRY(feed->read(feed->self, WAIT_MS, &bytes, &length, &is_last, err));
        TC_TRY(take_bytes(self, bytes, length, err));
    }
    TC_TRY(take_rows(self, true, err));
    return load_piece(self, err);
}

tc_status tc_run_copy_in(tc_statement_attempt *run, tc_error *err)
{
    const tc_copy_input *feed = run->feed;
    const tc_buffer empty = {.memory = run->context->memory};
    intake self = {.run = run, .pending = empty, .scratch = empty, .file = TC_FILE_CLOSED};
    tc_schema columns;
    if (!feed) {
        tc_error_set(err, TC_ERR_QUERY,
                     "COPY FROM STDIN is for PostgreSQL clients of `tercet serve`");
        tc_error_hint(err, "on the command line, COPY FROM '-' reads standard input");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_statement_attempt_find_filled(run, &self.table, &columns, err));
    TC_TRY(tc_copy_format_bind(&run->binder, run->statement->files,
                               feed->is_like_file ? TC_COPY_READS_LIKE_FILE : TC_COPY_READS,
                               &self.format, &self.reader));
    if (self.format.kind == TC_COPY_BINARY && !feed->begin)
        return tc_fail(err, TC_ERR_QUERY, "FORMAT binary is not supported here");
    const bool is_named_csv = feed->is_like_file && self.format.kind == TC_COPY_CSV;
    self.reader.declared = &columns;
    self.is_rewritten = self.format.kind < TC_COPY_JSON && !is_named_csv;
    self.awaits_header = self.format.has_header || (is_named_csv && !self.table);

    const tc_status status = receive(&self, err);
    if (status != TC_OK && !self.table && !run->tables->store.write_set)
        tc_stream_copy_blame(run->row_count, err);
    tc_file_close(&self.file);
    tc_buffer_release(&self.pending);
    tc_buffer_release(&self.scratch);
    return status;
}
