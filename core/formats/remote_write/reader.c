#include "formats/remote_write/reader.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/text/utf8.h"
#include "proto/remote_write.pb-c.h"

/* The NaN with which Prometheus marks a series that has ended. */
#define STALE_BITS UINT64_C(0x7ff0000000000002)
#define NANOS_PER_MILLISECOND 1000000

static tc_string string_of(const char *text)
{
    return tc_string_borrow(text, strlen(text));
}

static bool is_named(const tc_string *name, const char *text)
{
    const tc_string wanted = string_of(text);
    return tc_string_equal(name, &wanted);
}

static bool take_text(ProtobufCBinaryData bytes, tc_string *out)
{
    const char *text = (const char *)bytes.data;
    *out = tc_string_borrow(text, bytes.len);
    return bytes.len == 0 || (tc_utf8_is_valid(text, bytes.len) && !memchr(text, 0, bytes.len));
}

/* An empty label is an absent one. Two names are columns of every metric, so such labels get the
 * prefix that Prometheus itself gives to labels that clash. */
static tc_status take_label(tc_remote_write_reader *self, const Tercet__RemoteLabel *label,
                            tc_error *err)
{
    tc_agent_point *point = &self->point;
    tc_point_cell tag = {.value.type = TC_TYPE(STRING)};
    if (!take_text(label->name, &tag.name) || !take_text(label->value, &tag.value.as.string))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                          "a label is not UTF-8, or has a NUL byte");
    if (label->name.len == 0)
        return tc_fail(err, TC_ERR_DATA, "a label has no name");
    if (label->value.len == 0)
        return TC_OK;
    if (is_named(&tag.name, "__name__")) {
        if (tc_string_length(&point->table) > 0)
            return tc_fail(err, TC_ERR_DATA, "the label __name__ is given twice");
        point->table = tag.value.as.string;
        return TC_OK;
    }
    if (is_named(&tag.name, "time"))
        tag.name = string_of("exported_time");
    if (is_named(&tag.name, "value"))
        tag.name = string_of("exported_value");
    self->cells[point->tag_count++] = tag;
    return TC_OK;
}

static tc_status take_labels(tc_remote_write_reader *self, const Tercet__RemoteSeries *series,
                             tc_error *err)
{
    tc_agent_point *point = &self->point;
    if (series->n_labels >= TC_MAX_COLUMNS)
        return tc_fail(err, TC_ERR_DATA, "the series has more than %d labels", TC_MAX_COLUMNS - 1);
    TC_TRY(tc_grow(self->arena.memory, &self->cells, &self->cell_capacity, series->n_labels + 1,
                   sizeof *self->cells, err));
    *point = (tc_agent_point){.cells = self->cells, .has_time = true};
    for (size_t i = 0; i < series->n_labels; i++)
        TC_TRY(take_label(self, series->labels[i], err));
    if (tc_string_length(&point->table) == 0)
        return tc_fail(err, TC_ERR_DATA, "the series has no label __name__");
    point->count = point->tag_count + 1;
    self->cells[point->tag_count] = (tc_point_cell){string_of("value"), {.type = TC_TYPE(DOUBLE)}};
    return TC_OK;
}

static tc_status take_sample(tc_remote_write_reader *self, const Tercet__RemoteSample *sample,
                             tc_error *err)
{
    tc_value *value = &self->cells[self->point.tag_count].value;
    value->is_null = sample->value == STALE_BITS;
    memcpy(&value->as.float64, value->is_null ? &(uint64_t){0} : &sample->value, sizeof(double));
    if (__builtin_mul_overflow(sample->milliseconds, NANOS_PER_MILLISECOND, &self->point.time))
        return tc_fail(err, TC_ERR_DATA,
                       "the timestamp %" PRId64 " is not within the years 1677 to 2262",
                       sample->milliseconds);
    return TC_OK;
}

static size_t count_items(const Tercet__RemoteSeries *series)
{
    return series->n_samples + series->n_histograms;
}

/* A series with bad labels is refused once, whatever its samples. */
static tc_status next(tc_point_reader *reader, const tc_agent_point **out, tc_error *err)
{
    tc_remote_write_reader *self = (tc_remote_write_reader *)reader;
    const Tercet__RemoteWrite *message = self->message;
    bool repeats_names = self->gave_point;
    *out = NULL;
    self->gave_point = false;
    for (; self->series < message->n_series &&
           self->next_item == count_items(message->series[self->series]);
         self->series++) {
        self->next_item = 0;
        repeats_names = false;
    }
    if (self->series == message->n_series)
        return TC_OK;
    const Tercet__RemoteSeries *series = message->series[self->series];
    const size_t item = self->next_item++;
    if (item == 0 && take_labels(self, series, err) != TC_OK) {
        self->next_item = count_items(series);
        return err->status;
    }
    if (item >= series->n_samples)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "native histograms are not supported");
    TC_TRY(take_sample(self, series->samples[item], err));
    self->point.repeats_names = repeats_names;
    self->gave_point = true;
    *out = &self->point;
    return TC_OK;
}

static void rewind_message(tc_point_reader *reader)
{
    tc_remote_write_reader *self = (tc_remote_write_reader *)reader;
    self->series = self->next_item = 0;
    self->gave_point = false;
}

static uint64_t locate(const tc_point_reader *reader)
{
    return ((const tc_remote_write_reader *)reader)->series + 1;
}

tc_status tc_remote_write_open(tc_remote_write_reader *reader, tc_memory *memory, const void *bytes,
                               size_t length, tc_error *err)
{
    *reader = (tc_remote_write_reader){
        .reader = {next, rewind_message, locate, "series", TC_TYPE(TIMESTAMPTZ), length},
        .arena.memory = memory};
    const tc_status status = tc_message_unpack(&tercet__remote_write__descriptor, bytes, length,
                                               &reader->arena, (void *)&reader->message, err);
    return status == TC_ERR_DATA
               ? tc_fail(err, TC_ERR_DATA, "the body is no WriteRequest of remote write 1.0")
               : status;
}

void tc_remote_write_release(tc_remote_write_reader *reader)
{
    tc_arena_release(&reader->arena);
    tc_free(reader->cells);
}
