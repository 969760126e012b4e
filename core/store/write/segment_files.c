#include "store/write/segment_files.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/os/clock.h"

#define LARGEST_PACKED_SEGMENT ((size_t)1 << 20)
#define FULL_PACK_BYTES ((uint64_t)32 << 20)

typedef struct {
    tc_file file;
    uint32_t number;
    char path[PATH_MAX];
} open_file;

typedef struct {
    uint32_t number, rows;
    const char *entry;
    size_t length;
} written_segment;

struct tc_segment_files {
    tc_context *context;
    tc_segment_files_owner owner;
    uint32_t earlier_segments;

    pthread_mutex_t lock; /* guards the rest while a load runs */
    open_file pack;
    uint64_t pack_table, pack_bytes;
    written_segment *written; /* by the running load */
    size_t written_count, written_capacity;
    tc_arena entries;
};

tc_status tc_segment_files_create(tc_context *context, tc_segment_files_owner owner,
                                  tc_segment_files **out, tc_error *err)
{
    if (!(*out = tc_alloc(context->memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_segment_files){context, owner, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .pack.file = TC_FILE_CLOSED, .entries.memory = context->memory};
    return TC_OK;
}

void tc_segment_files_destroy(tc_segment_files *files)
{
    if (!files)
        return;
    tc_file_close(&files->pack.file);
    tc_arena_release(&files->entries);
    tc_free(files->written);
    tc_free(files);
}

static tc_status create_file(const tc_segment_files *files, open_file *out, tc_error *err)
{
    return files->owner.create(files->owner.self, &out->number, out->path, &out->file, err);
}

/* After a failed sync the file stays open, so that its failure is not forgotten. */
static tc_status finish_file(const tc_segment_files *files, open_file *open, tc_error *err)
{
    if (open->file.fd >= 0 && files->owner.syncs)
        TC_TRY(tc_file_sync(&open->file, err));
    tc_file_close(&open->file);
    return TC_OK;
}

tc_status tc_segment_files_finish(tc_segment_files *files, tc_error *err)
{
    TC_TRY(finish_file(files, &files->pack, err));
    files->pack_bytes = 0;
    return TC_OK;
}

typedef struct {
    tc_segment_files *files;
    tc_load_options options;
} loading;

typedef struct {
    const loading *load;
    open_file own;
} segment_writing;

static tc_status open_own_file(void *self, const tc_file **out, tc_error *err)
{
    segment_writing *job = self;
    tc_segment_files *files = job->load->files;
    pthread_mutex_lock(&files->lock);
    const tc_status status = create_file(files, &job->own, err);
    pthread_mutex_unlock(&files->lock);
    *out = &job->own.file;
    return status;
}

static tc_status add_to_pack(tc_segment_files *files, const tc_buffer *bytes,
                             tc_segment_entry *entry, tc_error *err)
{
    if (files->pack_bytes >= FULL_PACK_BYTES)
        TC_TRY(tc_segment_files_finish(files, err));
    if (files->pack.file.fd < 0)
        TC_TRY(create_file(files, &files->pack, err));
    entry->id.number = files->pack.number;
    entry->offset = files->pack_bytes;
    entry->is_packed = true;
    files->pack_bytes += bytes->length;
    return tc_file_write(&files->pack.file, (int64_t)entry->offset, bytes->data, bytes->length,
                         err);
}

static tc_status locate(void *self, const tc_buffer *held, tc_segment_entry *entry, tc_error *err)
{
    segment_writing *job = self;
    tc_segment_files *files = job->load->files;
    entry->id = (tc_segment_id){files->owner.load, job->own.number};
    entry->rank = job->load->options.rank;
    entry->sequence = job->load->options.sequence;
    entry->run = job->load->options.run;
    entry->written = job->load->options.written;
    if (!held)
        return finish_file(files, &job->own, err);
    pthread_mutex_lock(&files->lock);
    const tc_status status = add_to_pack(files, held, entry, err);
    pthread_mutex_unlock(&files->lock);
    return status;
}

static tc_status note_written(tc_segment_files *files, written_segment segment, tc_error *err)
{
    TC_TRY(tc_grow(files->context->memory, &files->written, &files->written_capacity,
                   files->written_count + 1, sizeof segment, err));
    if (!(segment.entry = tc_arena_string(&files->entries, segment.entry, segment.length, err)))
        return TC_ERR_MEMORY;
    files->written[files->written_count++] = segment;
    return TC_OK;
}

static tc_status take_segment(void *self, uint32_t number, const tc_segment_contents *contents,
                              tc_error *err)
{
    const loading *load = self;
    tc_segment_files *files = load->files;
    segment_writing job = {load, .own.file = TC_FILE_CLOSED};
    const tc_segment_output output = {
        .salt = files->owner.load ^ (uint64_t)(files->earlier_segments + number) << 40,
        .most_held = TC_MIN(LARGEST_PACKED_SEGMENT, tc_context_work_bytes(files->context) / 2),
        .open = open_own_file,
        .locate = locate,
        .self = &job,
    };
    tc_buffer entry = {.memory = files->context->memory};
    tc_status status = tc_segment_encode(files->context, contents, &output, &entry, err);
    tc_file_close(&job.own.file);
    if (status == TC_OK) {
        const written_segment segment = {number, (uint32_t)contents->rows->rows, entry.data,
                                         entry.length};
        pthread_mutex_lock(&files->lock);
        status = note_written(files, segment, err);
        pthread_mutex_unlock(&files->lock);
    }
    tc_buffer_release(&entry);
    return status;
}

static int compare_numbers(const void *left, const void *right)
{
    const written_segment *a = left, *b = right;
    return TC_THREE_WAY(a->number, b->number);
}

static tc_status begin_load(loading *load, uint64_t table, tc_error *err)
{
    tc_segment_files *files = load->files;
    tc_load_options *options = &load->options;
    if (table != files->pack_table)
        TC_TRY(tc_segment_files_finish(files, err));
    files->pack_table = table;
    files->written_count = 0;
    tc_arena_clear(&files->entries);
    if (!options->run)
        options->run = files->owner.load | (options->is_sorted ? TC_RUN_IS_MERGED : 0);
    options->written = options->written ? options->written : tc_clock_wall();
    return TC_OK;
}

static tc_status end_load(tc_segment_files *files, uint64_t table, tc_error *err)
{
    files->earlier_segments += (uint32_t)files->written_count;
    if (files->written_count > 1)
        qsort(files->written, files->written_count, sizeof *files->written, compare_numbers);
    for (size_t i = 0; i < files->written_count; i++) {
        const written_segment *at = &files->written[i];
        TC_TRY(files->owner.take(files->owner.self, table, at->entry, at->length, at->rows, err));
    }
    return TC_OK;
}

tc_status tc_segment_files_load(tc_segment_files *files, uint64_t table,
                                const tc_table_definition *definition, tc_bounds_encoding encoding,
                                tc_source *rows, tc_load_options options, tc_error *err)
{
    loading load = {files, options};
    const tc_load_target target = {definition,
                                   encoding,
                                   take_segment,
                                   &load,
                                   .segment_rows = options.segment_rows,
                                   .takes_any_partitions = options.moves_rows,
                                   .is_sorted = options.skips_sort,
                                   .known_rows = options.known_rows,
                                   .small = options.small};
    TC_TRY(begin_load(&load, table, err));
    TC_TRY(tc_load(files->context, rows, &target, err));
    return end_load(files, table, err);
}

tc_status tc_segment_files_put(tc_segment_files *files, uint64_t table,
                               const tc_segment_contents *contents, tc_load_options options,
                               tc_error *err)
{
    loading load = {files, options};
    TC_TRY(begin_load(&load, table, err));
    TC_TRY(take_segment(&load, 0, contents, err));
    return end_load(files, table, err);
}
