#include "coordinator/cli/commands/explore_load.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text/names.h"
#include "base/text/utf8.h"
#include "coordinator/cli/autodetect/announcement.h"
#include "coordinator/cli/autodetect/column_name.h"
#include "coordinator/cli/autodetect/time_order.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/runner.h"
#include "data/time/calendar.h"
#include "output/display.h"
#include "sql/parse.h"

#define LONGEST_STEM 60

/* The operands that have the same columns. */
typedef struct {
    char input[32]; /* the name under which SQL reads them */
    char name[LONGEST_STEM + 24];
    bool is_pipe, may_be_several;
    bool has_filename;    /* as its last column, which is ours, and is loaded only as a key */
    tc_row_sample sample; /* of the first, until add_filename */
} group;

typedef struct {
    const tc_options *options;
    tc_runner runner;
    group *groups;
    size_t group_count;
    tc_buffer sql, news;
    tc_arena *unit_arena;
    const tc_column_unit *units;
} loading;

static bool is_pipe(const char *path)
{
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

static bool have_same_names(const tc_schema *a, const tc_schema *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0)
            return false;
    return a->count == b->count;
}

static void cut_name(char *name, size_t length)
{
    name[tc_utf8_prefix(name, strlen(name), length)] = '\0';
}

/* The file's name up to its first dot or wildcard. */
static void take_stem(const char *path, char *name)
{
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    snprintf(name, LONGEST_STEM + 2, "%s", stem);
    cut_name(name, TC_MIN(strcspn(name, ".*?["), LONGEST_STEM));
}

/* Of day-01.csv and day-02.csv, "day". */
static void keep_common_start(char *name, const char *other)
{
    size_t length = 0;
    while (name[length] && name[length] == other[length])
        length++;
    if (name[length] == other[length])
        return;
    while (length > 0 && strchr("0123456789-_ ", name[length - 1]))
        length--;
    cut_name(name, length);
}

static tc_status add_operand(loading *self, const char *path, size_t number, tc_error *err)
{
    group *fresh = &self->groups[self->group_count], *home = self->groups;
    /* No stem has a slash. */
    snprintf(fresh->input, sizeof fresh->input, "input/%zu", number);
    take_stem(path, fresh->name);
    fresh->is_pipe = is_pipe(path);
    fresh->may_be_several = strpbrk(path, "*?[{") != NULL;
    tc_session *session = self->runner.session;
    TC_TRY(tc_session_add_files(session, fresh->input, path, err));
    /* A pipe can be opened only once. Files are opened again to load them, and give their notices
     * then. */
    self->runner.hides_notices = !fresh->is_pipe;
    TC_TRY(tc_row_sample_take(&fresh->sample, session, fresh->input, TC_PROBE_GUESSED,
                              fresh->is_pipe, err));
    self->runner.hides_notices = false;
    while (home < fresh && (home->is_pipe || fresh->is_pipe ||
                            !have_same_names(&home->sample.schema, &fresh->sample.schema)))
        home++;
    if (home == fresh) {
        self->group_count++;
        return TC_OK;
    }
    home->may_be_several = true;
    keep_common_start(home->name, fresh->name);
    return tc_session_add_files(session, home->input, path, err);
}

static void make_name_unique(const loading *self, group *files)
{
    size_t length = strlen(files->name);
    while (length > 0 && strchr("-_ ", files->name[length - 1]))
        files->name[--length] = '\0';
    if (length == 0)
        length = (size_t)snprintf(files->name, sizeof files->name, "data");
    size_t attempt = 1;
    for (const group *other = self->groups; other < files;) {
        const bool is_taken = tc_names_match(other->name, files->name);
        if (is_taken)
            snprintf(files->name + length, sizeof files->name - length, "_%zu", ++attempt);
        other = is_taken ? self->groups : other + 1;
    }
}

static tc_status add_filename(loading *self, group *files, tc_error *err)
{
    uint32_t column;
    tc_error absent;
    if (!files->may_be_several || self->options->by.count ||
        tc_schema_find(&files->sample.schema, "filename", &column, &absent) == TC_OK)
        return TC_OK;
    char plain[sizeof files->input];
    memcpy(plain, files->input, sizeof plain);
    snprintf(files->input, sizeof files->input, "named/%zu", (size_t)(files - self->groups));
    TC_TRY(tc_session_alias_with_filename(self->runner.session, plain, files->input, err));
    self->runner.hides_notices = true;
    TC_TRY(tc_row_sample_take(&files->sample, self->runner.session, files->input, TC_PROBE_GUESSED,
                              false, err));
    self->runner.hides_notices = false;
    files->has_filename = true;
    return TC_OK;
}

static tc_status note_any_row(void *has_row, const tc_result *result, tc_error *err)
{
    (void)err;
    *(bool *)has_row = tc_spool_rows(result->rows) > 0;
    return TC_OK;
}

/* As one line, files that overlap in time would zigzag between them. It takes a scan to know. Times
 * of day say nothing here, since the files may be of different days. */
static tc_status separate_overlapping_files(loading *self, tc_query_builder *builder, tc_error *err)
{
    const uint32_t filename = (uint32_t)builder->schema->count - 1;
    tc_session *session = self->runner.session;
    bool overlap = false;
    if (builder->uses[filename] == TC_COLUMN_KEY || tc_time_column_is_clock(&builder->time))
        return TC_OK;
    TC_TRY(tc_query_builder_write_overlap(builder, &self->sql, err));
    self->runner.hides_notices = true;
    tc_console_start_progress(tc_session_counters(session));
    const tc_status status =
        tc_session_run(session, self->sql.data, self->sql.length, note_any_row, &overlap, err);
    tc_console_stop_progress();
    self->runner.hides_notices = false;
    tc_buffer_clear(&self->sql);
    if (overlap) {
        builder->uses[filename] = TC_COLUMN_KEY;
        builder->keys.items[builder->keys.count++] = filename;
    }
    return status;
}

/* Leaves builder->uses NULL for files that are no series, which can still be queried. */
static tc_status choose_columns(loading *self, group *files, tc_query_builder *builder,
                                tc_error *err)
{
    const tc_options *options = self->options;
    tc_status status = tc_query_builder_choose_columns(builder, &files->sample, err);
    if (status == TC_OK && options->by.count == 0)
        tc_query_builder_take_series(builder);
    if (status == TC_OK)
        status = tc_time_order_find_midnights(builder, self->runner.session, TC_PROBE_GUESSED, err);
    if (status == TC_ERR_DATA && !options->time_column && !options->by.count) {
        tc_buffer_add(&self->news, err->message);
        builder->uses = NULL;
        builder->passes_midnight = false;
        return TC_OK;
    }
    TC_TRY(status);
    if (files->has_filename)
        TC_TRY(separate_overlapping_files(self, builder, err));
    return tc_announcement_write_roles(builder, &self->news, err);
}

/* A sampler's time cannot be a float, but microseconds hold all the digits of an epoch time. */
static void add_column(const tc_query_builder *builder, size_t column, tc_buffer *sql)
{
    const tc_field *field = &builder->schema->fields[column];
    const bool is_time = builder->uses && builder->uses[column] == TC_COLUMN_TIME;
    if (is_time && tc_time_column_is_computed(&builder->time)) {
        tc_query_builder_add_time(builder, sql);
        tc_buffer_add(sql, " AS ");
    } else if (is_time && builder->time.is_epoch &&
               tc_type_of(field->type)->family == TC_FAMILY_FLOAT) {
        tc_buffer_add(sql, "to_timestamp(");
        tc_column_name_add(field->name, sql);
        tc_buffer_printf(sql, " / %" PRId64 ") AS ", TC_NANOS_PER_SECOND / builder->time.unit);
    }
    tc_column_name_add(is_time ? builder->time.name : field->name, sql);
}

/* Then each segment would span all of the time, and every zoom would sort. */
static bool is_shuffled(const tc_row_sample *sample, const tc_time_column *time)
{
    const tc_time_course course = tc_time_column_course(time, &sample->rows.batch);
    return TC_MAX(course.rises, course.falls) < 10 * TC_MIN(course.rises, course.falls);
}

static tc_status write_sql(const group *files, const tc_query_builder *builder, tc_buffer *sql,
                           tc_error *err)
{
    tc_buffer_add(sql, "CREATE TABLE ");
    tc_column_name_add(files->name, sql);
    if (builder->uses) {
        tc_buffer_add(sql, " ORDER BY (");
        for (size_t i = 0; i < builder->schema->count; i++) {
            if (builder->uses[i] == TC_COLUMN_KEY) {
                tc_column_name_add(builder->schema->fields[i].name, sql);
                tc_buffer_add(sql, ", ");
            }
        }
        tc_column_name_add(builder->time.name, sql);
        tc_buffer_add(sql, ")");
    }
    size_t count = builder->schema->count;
    if (files->has_filename && !(builder->uses && builder->uses[count - 1] == TC_COLUMN_KEY))
        count--;
    for (size_t i = 0; i < count; i++) {
        tc_buffer_add(sql, i ? ", " : " AS SELECT ");
        add_column(builder, i, sql);
    }
    tc_buffer_add(sql, " FROM ");
    tc_query_builder_add_input(builder, sql);
    if (builder->uses && is_shuffled(&files->sample, &builder->time)) {
        tc_buffer_add(sql, "; OPTIMIZE TABLE ");
        tc_column_name_add(files->name, sql);
    }
    return tc_buffer_check(sql, err);
}

static const char *keep_text(loading *self, const char *text, tc_error *err)
{
    return tc_arena_string(self->unit_arena, text, strlen(text), err);
}

/* A time that is no longer a number has no unit. */
static tc_status keep_units(loading *self, const group *files, const tc_query_builder *builder,
                            tc_error *err)
{
    const tc_row_sample *sample = &files->sample;
    for (size_t i = 0; i < sample->schema.count; i++) {
        const bool is_time = builder->uses && builder->uses[i] == TC_COLUMN_TIME;
        if (!sample->units[i] ||
            (is_time && (builder->time.is_epoch || !tc_type_is_number(builder->time.type))))
            continue;
        tc_column_unit *unit = tc_arena_alloc(self->unit_arena, 1, sizeof *unit, err);
        if (!unit || !(unit->table = keep_text(self, files->name, err)) ||
            !(unit->column = keep_text(self, sample->schema.fields[i].name, err)) ||
            !(unit->unit = keep_text(self, sample->units[i], err)))
            return TC_ERR_MEMORY;
        unit->next = self->units;
        self->units = unit;
    }
    return TC_OK;
}

static tc_status load_group(loading *self, group *files, tc_error *err)
{
    tc_query_builder builder = {.options = self->options, .input = files->input};
    make_name_unique(self, files);
    tc_buffer_clear(&self->sql);
    tc_buffer_clear(&self->news);
    tc_buffer_add(&self->news, "table: ");
    tc_display(files->name, strlen(files->name), &self->news);
    tc_buffer_add(&self->news, "\n");
    TC_TRY(add_filename(self, files, err));
    TC_TRY(choose_columns(self, files, &builder, err));
    TC_TRY(write_sql(files, &builder, &self->sql, err));
    TC_TRY(tc_runner_run(&self->runner, self->sql.data, self->sql.length, err));
    TC_TRY(tc_buffer_check(&self->news, err));
    tc_console_say("%s", self->news.data);
    self->runner.hides_notices = true;
    if (builder.uses && builder.ties.series.count == 0 &&
        tc_time_order_is_worth_a_scan(&builder, &files->sample))
        tc_time_order_announce_step(&builder, self->runner.session, TC_PROBE_GUESSED);
    self->runner.hides_notices = false;
    return keep_units(self, files, &builder, err);
}

static tc_status load_all(loading *self, tc_error *err)
{
    const tc_words operands = self->options->operands;
    tc_memory *memory = self->sql.memory = self->news.memory = self->runner.memory;
    self->groups = tc_alloc_zeroed(memory, operands.count, sizeof *self->groups, err);
    tc_status status = self->groups ? TC_OK : TC_ERR_MEMORY;
    for (size_t i = 0; i < operands.count && status == TC_OK; i++)
        status = add_operand(self, operands.items[i], i, err);
    for (size_t i = 0; i < self->group_count && status == TC_OK; i++)
        status = load_group(self, &self->groups[i], err);
    if (status != TC_OK)
        tc_sql_hide_from_error(err);
    for (size_t i = 0; self->groups && i < operands.count; i++)
        tc_row_sample_release(&self->groups[i].sample);
    tc_free(self->groups);
    tc_buffer_release(&self->sql);
    tc_buffer_release(&self->news);
    return status;
}

tc_status tc_explore_load(const tc_options *options, tc_arena *arena, const tc_column_unit **units,
                          tc_error *err)
{
    const tc_options reading = tc_options_for_charts(*options);
    loading self = {.options = &reading, .unit_arena = arena};
    tc_status status = tc_runner_start(&self.runner, &reading, err);
    if (status == TC_OK)
        status = load_all(&self, err);
    *units = self.units;
    return tc_runner_finish(&self.runner, status, err);
}
