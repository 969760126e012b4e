#include "formats/line_protocol/json_lines.h"

#include <inttypes.h>

#include "data/time/calendar.h"
#include "data/types/jsonb.h"
#include "formats/line_protocol/parser.h"

#define TIME_KEY "time"
#define TABLE_KEY "_measurement"

typedef struct {
    tc_staging_step *stage;
    const tc_read_options *options;
    tc_line_parser lines;
    const char *counted; /* the output has a line feed for each one before this */
    uint64_t line;
} rewriting;

static void add_string(const tc_string *string, tc_buffer *out)
{
    tc_jsonb_add_string(tc_string_bytes(string), tc_string_length(string), out);
}

/* A DOUBLE always has a point or an exponent, so that its column stays one. */
static void add_value(const tc_value *value, tc_buffer *out)
{
    const size_t start = out->length;
    if (value->type.id == TC_TYPE_STRING) {
        add_string(&value->as.string, out);
        return;
    }
    tc_value_print(value, NULL, out);
    if (value->type.id == TC_TYPE_DOUBLE && !out->failed && !strpbrk(out->data + start, ".e"))
        tc_buffer_add(out, ".0");
}

/* With nine places, which make it a TIMESTAMP_NS. */
static void add_time(int64_t time, tc_buffer *out)
{
    const tc_value second = {TC_TYPE(TIMESTAMP),
                             .as.int64 =
                                 tc_floor_div(time, TC_NANOS_PER_SECOND) * TC_MICROS_PER_SECOND};
    tc_buffer_add(out, "\"");
    tc_value_print(&second, NULL, out);
    tc_buffer_printf(out, ".%09" PRId64 "\"", tc_floor_mod(time, TC_NANOS_PER_SECOND));
}

static void add_object(const tc_agent_point *point, tc_buffer *out)
{
    tc_buffer_add(out, "{\"" TIME_KEY "\":");
    if (point->has_time)
        add_time(point->time, out);
    else
        tc_buffer_add(out, "null");
    tc_buffer_add(out, ",\"" TABLE_KEY "\":");
    add_string(&point->table, out);
    for (size_t i = 0; i < point->count; i++) {
        tc_buffer_add(out, ",");
        add_string(&point->cells[i].name, out);
        tc_buffer_add(out, ":");
        add_value(&point->cells[i].value, out);
    }
    tc_buffer_add(out, "}");
}

static tc_status check_names(const tc_agent_point *point, tc_error *err)
{
    const tc_string time = tc_string_borrow(TIME_KEY, strlen(TIME_KEY));
    const tc_string table = tc_string_borrow(TABLE_KEY, strlen(TABLE_KEY));
    for (size_t i = 0; i < point->count; i++) {
        const tc_string *name = &point->cells[i].name;
        bool is_taken = tc_string_equal(name, &time) || tc_string_equal(name, &table);
        for (size_t j = 0; j < i; j++)
            is_taken |= tc_string_equal(name, &point->cells[j].name);
        if (is_taken)
            return tc_fail(err, TC_ERR_DATA, "the row would have two columns \"%.*s\"",
                           (int)tc_string_length(name), tc_string_bytes(name));
    }
    return TC_OK;
}

static void move_to(rewriting *self, const char *place)
{
    for (const char *feed; (feed = memchr(self->counted, '\n', (size_t)(place - self->counted)));
         self->counted = feed + 1) {
        tc_buffer_add(&self->stage->out, "\n");
        self->line++;
    }
}

/* A bad line that is to be skipped becomes a bad line of JSON, which a scan then counts. */
static tc_status rewrite_lines(rewriting *self, tc_error *err)
{
    tc_point_reader *reader = &self->lines.reader;
    for (bool has_good_names = false;;) {
        const tc_agent_point *point;
        tc_status status = reader->next(reader, &point, err);
        if (status == TC_OK && !point)
            break;
        if (status == TC_OK && !(point->repeats_names && has_good_names))
            status = check_names(point, err);
        move_to(self, self->lines.line);
        if ((has_good_names = status == TC_OK)) {
            add_object(point, &self->stage->out);
        } else if (status == TC_ERR_DATA && self->options->skip_bad_rows) {
            tc_buffer_add(&self->stage->out, "?");
        } else {
            tc_error_place(err, "%s, line %" PRIu64, self->stage->name, self->line);
            return status;
        }
        TC_TRY(tc_staging_flush(self->stage, false, err));
    }
    move_to(self, self->lines.rest);
    return tc_staging_flush(self->stage, false, err);
}

tc_status tc_staging_line_protocol(tc_staging_step *stage, const tc_read_options *options,
                                   tc_error *err)
{
    rewriting self = {stage, options, .line = 1};
    while (!tc_staging_is_done(stage)) {
        if (tc_staging_available(stage) > TC_MAX_RECORD_BYTES) {
            const tc_status status = tc_fail_long_record(err);
            tc_error_place(err, "%s, line %" PRIu64, stage->name, self.line);
            return status;
        }
        TC_TRY(tc_staging_fill(stage, err));
        const char *text = self.counted = stage->in.data;
        const bool is_partial = stage->at < stage->end;
        const char *last_feed = memrchr(text, '\n', stage->in.length);
        if (is_partial && !last_feed)
            continue;
        tc_line_parser_init(&self.lines, stage->context->memory, text,
                            is_partial ? (size_t)(last_feed + 1 - text) : stage->in.length,
                            options->precision);
        self.lines.is_partial = is_partial;
        const tc_status status = rewrite_lines(&self, err);
        stage->used = (size_t)(self.lines.rest - text);
        tc_line_parser_release(&self.lines);
        TC_TRY(status);
    }
    return TC_OK;
}
