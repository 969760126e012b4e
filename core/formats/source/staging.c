#include "formats/source/staging.h"

#include "base/parallel.h"
#include "formats/csv/layout.h"
#include "formats/file_formats.h"
#include "formats/file_list.h"
#include "formats/json/layout.h"
#include "formats/line_protocol/json_lines.h"
#include "formats/source/stage.h"
#include "objects/location.h"

typedef struct {
    tc_file spool;
    uint64_t size;
    tc_arena arena;
} lane_store;

struct tc_staging {
    unsigned lanes;
    lane_store stores[];
};

typedef struct {
    tc_context *context;
    const tc_read_options *options;
    tc_file_format format;
    bool is_restaging;
    tc_input *inputs;
    size_t count;
    tc_staging *staging;
} opening;

/* An input on its way through the steps. Its bytes are in `file` until it has a spool. */
typedef struct {
    const opening *all;
    lane_store *store;
    tc_input *input;
    tc_file file;
} opener;

typedef enum {
    STEP_COPY,
    STEP_GUNZIP,
    STEP_UNZSTD,
    STEP_RECODE,
    STEP_COLLAPSE_BLANKS,
    STEP_LINE_PROTOCOL,
} step;

static tc_status run_step(opener *self, step which, tc_staging_step *stage, tc_error *err)
{
    switch (which) {
    case STEP_COPY:
        return tc_staging_copy(stage, err);
    case STEP_GUNZIP:
        return tc_staging_gunzip(stage, err);
    case STEP_UNZSTD:
        return tc_staging_unzstd(stage, err);
    case STEP_LINE_PROTOCOL:
        return tc_staging_line_protocol(stage, self->all->options, err);
    case STEP_COLLAPSE_BLANKS:
        return tc_staging_collapse_blanks(stage, err);
    default:
        return tc_staging_recode(stage, self->all->options->encoding, err);
    }
}

static tc_status take_step(opener *self, step which, tc_error *err)
{
    tc_context *context = self->all->context;
    lane_store *store = self->store;
    tc_input *input = self->input;
    if (store->spool.fd < 0)
        TC_TRY(tc_file_open_temporary(context->fs, &store->spool, err));
    tc_staging_step stage = {.context = context,
                             .name = input->path,
                             .from = input->spool ? input->spool : &self->file,
                             .at = input->spool_offset,
                             .end = input->spool_offset + input->size,
                             .in.memory = context->memory,
                             .to = &store->spool,
                             .written = store->size,
                             .out.memory = context->memory};
    tc_status status = run_step(self, which, &stage, err);
    if (status == TC_OK)
        status = tc_staging_flush(&stage, true, err);
    tc_buffer_release(&stage.in);
    tc_buffer_release(&stage.out);
    input->is_staged = true;
    input->spool = &store->spool;
    input->spool_offset = store->size;
    input->size = stage.written - store->size;
    store->size = stage.written;
    return status;
}

typedef struct {
    char bytes[64]; /* ends with NUL */
} head;

static tc_status read_head(const opener *self, head *out, tc_error *err)
{
    const tc_input *input = self->input;
    *out = (head){""};
    return tc_file_read(input->spool ? input->spool : &self->file, input->spool_offset, out->bytes,
                        TC_MIN(input->size, sizeof out->bytes - 1), err);
}

/* With a frame of data, or with a skippable one, which has sixteen magic numbers. */
static bool starts_as_zstd(const head *start)
{
    return !memcmp(start->bytes, "\x28\xb5\x2f\xfd", 4) ||
           ((start->bytes[0] & 0xf0) == 0x50 && !memcmp(start->bytes + 1, "\x2a\x4d\x18", 3));
}

static tc_status stage_input(opener *self, tc_error *err)
{
    const opening *all = self->all;
    tc_input *input = self->input;
    head start;
    if (!input->spool)
        input->size = input->stamp.size;
    if (input->is_stream && !input->spool)
        TC_TRY(take_step(self, STEP_COPY, err));
    TC_TRY(read_head(self, &start, err));
    TC_TRY(tc_file_format_check(input->path, start.bytes, err));
    if (!memcmp(start.bytes, "\x1f\x8b", 2))
        TC_TRY(take_step(self, STEP_GUNZIP, err));
    else if (starts_as_zstd(&start))
        TC_TRY(take_step(self, STEP_UNZSTD, err));
    if (all->options->encoding)
        TC_TRY(take_step(self, STEP_RECODE, err));
    TC_TRY(read_head(self, &start, err));
    if (!all->is_restaging)
        input->format = all->format == TC_FILES_BY_NAME
                            ? tc_file_format_guess(input->path, start.bytes)
                            : all->format;
    if (input->format == TC_FILES_LINE_PROTOCOL)
        TC_TRY(take_step(self, STEP_LINE_PROTOCOL, err));
    return input->is_stream ? TC_OK : tc_input_check(input, &self->file, err);
}

static tc_status collapse_blanks(opener *self, tc_error *err)
{
    TC_TRY(take_step(self, STEP_COLLAPSE_BLANKS, err));
    return self->input->is_stream ? TC_OK : tc_input_check(self->input, &self->file, err);
}

static tc_status restage_input(opener *self, tc_error *err)
{
    tc_input *input = self->input;
    const tc_input before = *input;
    if (!input->is_staged || input->spool)
        return TC_OK;
    TC_TRY(tc_location_open(self->all->context, input->path, &input->stamp, &self->file, err));
    TC_TRY(tc_input_check(input, &self->file, err));
    TC_TRY(stage_input(self, err));
    if (tc_layout_splits_at_blanks(&before.layout, self->all->options))
        TC_TRY(collapse_blanks(self, err));
    /* What lies beyond is a footer, or lines that were added since. */
    const bool is_whole = input->size >= before.size;
    input->layout = before.layout;
    input->size = before.size;
    return is_whole ? TC_OK : tc_input_fail_changed(input, err);
}

static tc_status find_csv_layout(opener *self, const tc_file_layout *previous, tc_error *err)
{
    const opening *all = self->all;
    tc_input *input = self->input;
    tc_arena *arena = &self->store->arena;
    if (all->options->splits_at_blanks)
        input->layout.dialect.separator = ' ';
    else
        TC_TRY(tc_file_layout_find(all->context, all->options, previous, arena, input, err));
    if (!tc_layout_splits_at_blanks(&input->layout, all->options))
        return TC_OK;
    TC_TRY(collapse_blanks(self, err));
    return tc_file_layout_find(all->context, all->options, previous, arena, input, err);
}

static tc_status open_input(opener *self, const tc_input *previous, tc_error *err)
{
    const opening *all = self->all;
    tc_input *input = self->input;
    if (!input->spool)
        TC_TRY(tc_file_list_open(all->context, &input->path, &self->file, err));
    input->is_stream = !self->file.is_regular;
    if (!input->is_stream)
        TC_TRY(tc_input_stamp(input, &self->file, err));
    TC_TRY(stage_input(self, err));
    if (tc_input_is_delimited(input))
        TC_TRY(find_csv_layout(self, previous ? &previous->layout : NULL, err));
    else
        TC_TRY(tc_json_layout_find(all->context, all->options, &self->store->arena, input, err));
    if (input->layout.width == 0)
        input->layout.start = input->size;
    return TC_OK;
}

/* Each lane has a run of inputs, so the lowest lane's failure is the first input's. */
static tc_status open_lane(void *argument, unsigned lane, tc_error *err)
{
    const opening *all = argument;
    const size_t first = all->count * lane / all->staging->lanes;
    const size_t end = all->count * (lane + 1) / all->staging->lanes;
    for (size_t i = first; i < end; i++) {
        TC_TRY(tc_context_check(all->context, err));
        opener self = {all, &all->staging->stores[lane], &all->inputs[i], TC_FILE_CLOSED};
        const tc_status status = all->is_restaging
                                     ? restage_input(&self, err)
                                     : open_input(&self, i > first ? self.input - 1 : NULL, err);
        tc_file_close(&self.file);
        TC_TRY(status);
    }
    return TC_OK;
}

static tc_status open_all(opening all, size_t jobs, tc_staging **out, tc_error *err)
{
    tc_memory *memory = all.context->memory;
    /* Opening an object is mostly waiting, so it takes more lanes than cores, if memory allows. */
    const bool waits = jobs > 0 && tc_location_is_object(all.inputs[0].path);
    const unsigned waiters = waits ? tc_threads_for(memory, 64) / 4 : 0;
    const unsigned lanes = (unsigned)TC_MIN(TC_MAX(all.context->threads, waiters), jobs);
    *out = NULL;
    if (lanes == 0)
        return TC_OK;
    all.staging = *out = tc_alloc(memory, 1, sizeof(tc_staging) + lanes * sizeof(lane_store), err);
    if (!all.staging)
        return TC_ERR_MEMORY;
    all.staging->lanes = lanes;
    for (unsigned lane = 0; lane < lanes; lane++)
        all.staging->stores[lane] = (lane_store){.spool = TC_FILE_CLOSED, .arena.memory = memory};
    return tc_parallel(memory, lanes, open_lane, &all, err);
}

tc_status tc_inputs_open(tc_context *context, const tc_read_options *options, tc_file_format format,
                         tc_input *inputs, size_t count, tc_staging **out, tc_error *err)
{
    return open_all((opening){context, options, format, false, inputs, count, NULL}, count, out,
                    err);
}

tc_status tc_inputs_restage(tc_context *context, const tc_read_options *options, tc_input *inputs,
                            size_t count, tc_staging **out, tc_error *err)
{
    size_t jobs = 0;
    for (size_t i = 0; i < count; i++)
        jobs += inputs[i].is_staged && !inputs[i].spool;
    return open_all((opening){context, options, TC_FILES_BY_NAME, true, inputs, count, NULL}, jobs,
                    out, err);
}

void tc_staging_destroy(tc_staging *staging)
{
    for (unsigned lane = 0; staging && lane < staging->lanes; lane++) {
        tc_file_close(&staging->stores[lane].spool);
        tc_arena_release(&staging->stores[lane].arena);
    }
    tc_free(staging);
}
