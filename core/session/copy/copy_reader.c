/* Bytes arrive in chunks that may end anywhere, and wait until they make whole rows. Binary rows
 * are decoded and appended at once. Text rows gather in a temporary file, which the file reader
 * scans on all threads: once at the end for a table, and piece by piece for a stream. A header
 * stays at the start of that file, so that every piece is read as the first was. */
#include "session/copy/copy_reader.h"

#include <inttypes.h>

#include "base/os/clock.h"
#include "base/vectorized.h"
#include "exec/memory_table.h"
#include "formats/csv/sniffer.h"
#include "formats/file_formats.h"
#include "plan/bind/common.h"
#include "session/catalog/file_spec.h"
#include "session/copy/copy_rows.h"

#define WAIT_MS 50
#define CHUNK_BYTES ((size_t)256 << 10)
/* A piece for a stream ends at this size, or at this age of its first byte. */
#define PIECE_BYTES ((uint64_t)8 << 20)
#define PIECE_NS INT64_C(200000000)

/* How the ends of rows are found. */
typedef enum {
    FRAMING_UNKNOWN,  /* the first bytes will tell which of the next three it is */
    FRAMING_NONE,     /* they are not: the input is read as a whole */
    FRAMING_LINES,    /* JSON Lines */
    FRAMING_CSV,      /* as in a file */
    FRAMING_POSTGRES, /* its text and CSV formats, which are rewritten for the file reader */
    FRAMING_BINARY,
} framing;

typedef struct {
    tc_statement_attempt *run;
    tc_copy_data data;
    tc_appender *appender;
    framing framing;
    tc_buffer pending;     /* bytes that are not yet taken as rows */
    int64_t first_arrival; /* of the bytes that are not yet appended; 0 if there are none */
    bool has_ended;        /* at a line of \. */

    tc_dialect dialect; /* its newline is 0 until the first row has shown it */
    bool skips_header, knows_layout;
    tc_buffer rewritten;
    tc_file file;
    uint64_t size, header_size, first_row_size;
    uint64_t lines, lines_before; /* in the file, and left out of it */

    tc_binary_row binary;
    bool skips_bad_rows;
} reader;

static bool is_piecewise(const reader *self)
{
    return self->appender->route == TC_APPEND_PIECEWISE && self->framing != FRAMING_NONE;
}

static void consume(reader *self, size_t length)
{
    self->pending.length -= length;
    memmove(self->pending.data, self->pending.data + length, self->pending.length + 1);
}

static tc_status take_binary_row(reader *self, size_t *at, tc_error *err)
{
    const tc_copy_input *input = self->data.input;
    tc_binary_row *row = &self->binary;
    tc_arena_clear(&row->arena);
    const tc_status status =
        input->decode(input->self, self->pending.data + *at, self->pending.length - *at, row, err);
    *at += row->length;
    if (!row->is_row)
        return status;
    self->lines++;
    if (status == TC_OK)
        return tc_appender_add_row(self->appender, row->values, err);
    if (status == TC_ERR_DATA && self->skips_bad_rows) {
        self->run->context->counters.rows_skipped++;
        return TC_OK;
    }
    tc_error_wrap(err, "row %" PRIu64 " of %s", self->lines, self->data.name);
    return status;
}

static tc_status take_binary_rows(reader *self, bool is_last, tc_error *err)
{
    size_t at = 0;
    do
        TC_TRY(take_binary_row(self, &at, err));
    while (self->binary.length > 0);
    consume(self, at);
    return is_last && self->pending.length > 0
               ? tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                            "%s ends inside a row", self->data.name)
               : TC_OK;
}

/* In runs so short that a byte holds their count. */
TC_VECTORIZED(count_bytes, (const char *bytes, size_t length, char wanted, uint64_t *total),
              (bytes, length, wanted, total))
{
    const size_t run = 224;
    for (size_t at = 0; at < length; at += run) {
        uint8_t count = 0;
        for (size_t i = at; i < TC_MIN(at + run, length); i++)
            count = (uint8_t)(count + (bytes[i] == wanted));
        *total += count;
    }
}

static uint64_t count_lines(const reader *self, const char *bytes, size_t length)
{
    uint64_t count = 0;
    count_bytes(bytes, length, (char)(self->framing == FRAMING_CSV ? self->dialect.newline : '\n'),
                &count);
    return count;
}

static tc_status store(reader *self, const char *bytes, size_t length, tc_error *err)
{
    TC_TRY(tc_file_write(&self->file, (int64_t)self->size, bytes, length, err));
    self->size += length;
    self->lines += is_piecewise(self) ? count_lines(self, bytes, length) : 0;
    return TC_OK;
}

static tc_status take_postgres_rows(reader *self, bool is_last, tc_error *err)
{
    const tc_copy_format *format = &self->data.format;
    const tc_buffer *pending = &self->pending;
    char *newline = &self->dialect.newline;
    if (self->skips_header) {
        const size_t length = tc_copy_row_length(format, pending->data, pending->length, newline);
        if (length == 0 && !is_last)
            return TC_OK;
        const size_t header = length ? length : pending->length;
        if (format->matches_header)
            TC_TRY(tc_copy_header_check(format, pending->data, header, &self->appender->columns,
                                        &self->rewritten, err));
        consume(self, header);
        self->skips_header = false;
        self->lines_before = 1;
    }
    tc_rewritten_rows rows;
    TC_TRY(tc_copy_rows_rewrite(format, pending->data, pending->length, is_last, newline,
                                &self->rewritten, &rows, err));
    TC_TRY(store(self, rows.bytes, rows.length, err));
    self->has_ended |= rows.has_ended;
    consume(self, rows.has_ended ? pending->length : rows.used);
    return TC_OK;
}

/* Waits for the first line break, and after a CR for the byte that shows whether it is alone. */
static void detect_framing(reader *self)
{
    const char *text = self->pending.data;
    const size_t length = self->pending.length, line = strcspn(text, "\r\n");
    const uint8_t first = (uint8_t)text[0];
    const tc_file_format format = self->data.spec.format;
    const bool is_compressed = first == 0x1f || strncmp(text, "(\xb5", 2) == 0;
    const bool is_utf16 = first >= 0xfe || memchr(text, 0, TC_MIN(length, 64));
    if (is_compressed || is_utf16 || tc_starts_as_parquet(text) ||
        (first == '[' && format != TC_FILES_CSV)) {
        self->framing = FRAMING_NONE;
    } else if (format == TC_FILES_JSON || (first == '{' && format != TC_FILES_CSV)) {
        self->framing = length > 0 ? FRAMING_LINES : FRAMING_UNKNOWN;
        self->dialect.newline = '\n';
    } else if (line + strspn(text + line, "\r") < length) {
        const char separator = text[strcspn(text, ",;\t|")];
        self->framing = FRAMING_CSV;
        self->dialect =
            (tc_dialect){(char)(separator ? separator : ','), tc_sniffer_newline(text, length)};
    }
}

/* How many of the pending bytes are whole rows. */
static size_t measure_whole_rows(reader *self)
{
    const char *text = self->pending.data;
    const size_t length = self->pending.length;
    if (self->framing == FRAMING_UNKNOWN || self->framing == FRAMING_NONE)
        return self->framing == FRAMING_NONE ? length : 0;
    if (self->framing == FRAMING_LINES || (self->first_row_size && !memchr(text, '"', length))) {
        const char *last = memrchr(text, self->dialect.newline, length);
        return last ? (size_t)(last - text) + 1 : 0;
    }
    for (size_t whole = 0;;) {
        tc_csv_state state = TC_CSV_START;
        const size_t row = tc_csv_record_end(self->dialect, text + whole, length - whole, &state);
        if (row == length - whole)
            return whole;
        whole += row + 1;
        self->first_row_size = self->first_row_size ? self->first_row_size : whole;
    }
}

/* psql sends this line after data in a script, whatever its format. No JSON ends so. */
static void drop_end_marker(tc_buffer *pending)
{
    static const char marker[] = "\\.\n";
    if (pending->length >= strlen(marker) &&
        strcmp(pending->data + pending->length - strlen(marker), marker) == 0)
        pending->data[pending->length -= strlen(marker)] = '\0';
}

static tc_status take_file_rows(reader *self, bool is_last, tc_error *err)
{
    if (self->data.format.kind >= TC_COPY_JSON)
        drop_end_marker(&self->pending);
    if (self->framing == FRAMING_UNKNOWN)
        detect_framing(self);
    const size_t length = is_last ? self->pending.length : measure_whole_rows(self);
    TC_TRY(store(self, self->pending.data, length, err));
    consume(self, length);
    return TC_OK;
}

static tc_status take_rows(reader *self, bool is_last, tc_error *err)
{
    TC_TRY(self->framing == FRAMING_BINARY     ? take_binary_rows(self, is_last, err)
           : self->framing == FRAMING_POSTGRES ? take_postgres_rows(self, is_last, err)
                                               : take_file_rows(self, is_last, err));
    return self->pending.length > TC_MAX_RECORD_BYTES ? tc_fail_long_record(err) : TC_OK;
}

/* Makes the header and the separator of the first piece hold for the later ones. */
static tc_status keep_layout(reader *self, const tc_table *piece, tc_error *err)
{
    const tc_input *input = tc_file_table_first_input(piece);
    const tc_file_layout *layout = &input->layout;
    tc_arena *arena = self->run->binder.arena;
    self->knows_layout = true;
    if (!tc_input_is_delimited(input))
        return TC_OK;
    self->dialect.separator = layout->dialect.separator;
    self->header_size = !input->is_staged ? layout->start
                        : layout->names   ? self->first_row_size
                                          : 0;
    char *header = tc_arena_take(arena, self->header_size, 1, err);
    TC_TRY(header ? tc_file_read(&self->file, 0, header, self->header_size, err) : TC_ERR_MEMORY);
    self->lines -= count_lines(self, header, self->header_size);
    const tc_option found[] = {
        {"header", .value = {TC_TYPE(BOOLEAN), .as.boolean = layout->names != NULL}},
        {"separator",
         .value = {TC_TYPE(STRING), .as.string = tc_string_borrow(&self->dialect.separator, 1)}}};
    return tc_file_spec_add_defaults(&self->data.spec, found, TC_COUNT(found), arena, err);
}

static tc_status check_columns(const tc_statement_attempt *run, const tc_table *files,
                               tc_error *err)
{
    const char *name = NULL, *path;
    if (run->statement->columns.count == 0)
        TC_TRY(tc_file_table_find_undeclared(run->context, files, &name, &path, err));
    if (!name)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                    "%s has a column \"%s\", which \"%s\" lacks", path, name,
                    run->statement->subject->text);
    tc_error_hint(err, "to leave it out, list the columns to load, as in %s",
                  run->feed && run->feed->is_like_file ? "?columns=a,b" : "COPY t (a, b) FROM ...");
    return TC_ERR_DATA;
}

tc_status tc_copy_files(tc_statement_attempt *run, const tc_table *files, tc_appender *appender,
                        tc_error *err)
{
    TC_TRY(check_columns(run, files, err));
    tc_arena arena = {.memory = run->context->memory};
    tc_expr_maker maker = tc_maker_at(&run->binder, run->statement->subject);
    maker.arena = &arena;
    const tc_plan *scan = tc_plan_scan_all(maker, files);
    const tc_status status = scan ? tc_appender_add_plan(appender, scan, err) : err->status;
    tc_arena_release(&arena);
    return status;
}

static tc_status append_piece(reader *self, tc_error *err)
{
    self->first_arrival = 0;
    if (self->size == self->header_size)
        return tc_appender_flush(self->appender, err);
    const tc_received_text text = {
        self->data.name,
        &self->file,
        self->size,
        self->lines_before,
        (char)(self->framing == FRAMING_POSTGRES ? self->data.format.delimiter : '\0'),
        .ignores_offsets = !self->data.input->is_like_file};
    tc_table *piece;
    TC_TRY(tc_file_table_open_received(self->run->context, &self->data.spec, &text, &piece, err));
    tc_status status = tc_copy_files(self->run, piece, self->appender, err);
    if (status == TC_OK && self->framing == FRAMING_CSV && !self->knows_layout)
        status = keep_layout(self, piece, err);
    piece->methods->destroy(piece);
    self->size = self->header_size;
    self->lines_before += self->lines;
    self->lines = 0;
    return status;
}

static bool is_piece_due(const reader *self)
{
    return is_piecewise(self) && self->first_arrival &&
           (self->size >= PIECE_BYTES || tc_clock_steady() - self->first_arrival >= PIECE_NS);
}

/* In steps, so that one long message needs no large buffer. What follows a line of \. is ignored.
 */
static tc_status take_bytes(reader *self, const char *bytes, size_t length, tc_error *err)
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

static tc_status prepare_binary(reader *self, tc_error *err)
{
    const tc_file_spec *spec = &self->data.spec;
    tc_arena *arena = self->run->binder.arena;
    tc_read_options options;
    TC_TRY(tc_read_options_parse(spec->options, spec->option_count, arena, &options, err));
    self->skips_bad_rows = options.skip_bad_rows;
    self->binary.values = tc_arena_alloc(arena, spec->declared->count, sizeof(tc_value), err);
    return self->binary.values ? TC_OK : TC_ERR_MEMORY;
}

static tc_status read_all(reader *self, tc_error *err)
{
    const tc_copy_input *input = self->data.input;
    const bool is_binary = self->framing == FRAMING_BINARY;
    tc_context *context = self->run->context;
    TC_TRY(
        tc_copy_format_resolve(&self->run->binder, &self->appender->columns, &self->data.format));
    tc_buffer_append(&self->pending, "", 0);
    TC_TRY(tc_buffer_check(&self->pending, err));
    TC_TRY(is_binary ? prepare_binary(self, err)
                     : tc_file_open_temporary(context->fs, &self->file, err));
    if (input->begin)
        TC_TRY(input->begin(input->self, self->data.spec.declared, is_binary, err));
    for (bool is_last = false; !is_last;) {
        const char *bytes = NULL;
        size_t length = 0;
        TC_TRY(tc_context_check(context, err));
        if (is_piece_due(self)) {
            TC_TRY(take_rows(self, false, err));
            /* Those rows may have shown that the input cannot be cut. */
            TC_TRY(is_piecewise(self) ? append_piece(self, err) : TC_OK);
        }
        TC_TRY(input->read(input->self, WAIT_MS, &bytes, &length, &is_last, err));
        TC_TRY(take_bytes(self, bytes, length, err));
    }
    TC_TRY(take_rows(self, true, err));
    return append_piece(self, err);
}

static framing choose_framing(const tc_copy_data *data, const tc_appender *appender)
{
    const tc_copy_kind kind = data->format.kind;
    if (kind == TC_COPY_BINARY)
        return FRAMING_BINARY;
    if (kind == TC_COPY_TEXT || (kind == TC_COPY_CSV && !data->input->is_like_file))
        return FRAMING_POSTGRES;
    return kind == TC_COPY_JSON || appender->route != TC_APPEND_PIECEWISE ? FRAMING_NONE
                                                                          : FRAMING_UNKNOWN;
}

tc_status tc_copy_read(tc_statement_attempt *run, const tc_copy_data *data, tc_appender *appender,
                       tc_error *err)
{
    tc_memory *memory = run->context->memory;
    reader self = {run,
                   *data,
                   appender,
                   choose_framing(data, appender),
                   .pending.memory = memory,
                   .skips_header = data->format.has_header,
                   .rewritten.memory = memory,
                   .file = TC_FILE_CLOSED,
                   .binary = {.zone = run->context->zone, .arena.memory = memory}};
    self.data.spec.declared = &appender->columns;
    const tc_status status = read_all(&self, err);
    tc_file_close(&self.file);
    tc_buffer_release(&self.pending);
    tc_buffer_release(&self.rewritten);
    tc_arena_release(&self.binary.arena);
    return status;
}
