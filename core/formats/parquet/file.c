#include "formats/parquet/file.h"

#include "base/text/names.h"
#include "base/text/size.h"
#include "formats/file_list.h"
#include "formats/name_list.h"
#include "formats/parquet/decode/chunk_reader.h"

/* A file ends with its footer, the footer's length, and the magic bytes that it also starts with.
 */
#define TRAILER_BYTES (sizeof(uint32_t) + TC_PARQUET_MAGIC_BYTES)
#define ENCRYPTED_MAGIC "PARE"
/* One read of the end holds most footers. */
#define TAIL_BYTES ((size_t)64 << 10)
#define MOST_FOOTER_BYTES ((size_t)256 << 20)

void tc_parquet_file_close(tc_parquet_file *file)
{
    tc_input_reader_close(&file->reader);
    tc_arena_release(&file->arena);
    *file = tc_parquet_file_closed(file->reader.context);
}

static tc_status fail_ending(tc_parquet_file *self, tc_error *err)
{
    char start[TC_PARQUET_MAGIC_BYTES] = "";
    if (self->input->size >= sizeof start)
        TC_TRY(tc_input_read(&self->reader, self->input, 0, start, sizeof start, err));
    if (!memcmp(start, TC_PARQUET_MAGIC, sizeof start))
        return tc_parquet_fail_damaged("it was cut short, or is still being written", err);
    if (!memcmp(start, ENCRYPTED_MAGIC, sizeof start))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "encrypted Parquet files are not supported");
    tc_error_set(err, TC_ERR_DATA, "the file is %s", self->input->size ? "not Parquet" : "empty");
    if (self->input->size > 0)
        tc_error_hint(err, "decompress it if it is compressed as a whole, or read text with "
                           "read_csv or read_json; one table cannot mix Parquet and text");
    return TC_ERR_DATA;
}

static tc_status read_footer(tc_parquet_file *self, tc_byte_range *out, tc_error *err)
{
    const uint64_t size = self->input->size, tail = TC_MIN(size, TAIL_BYTES);
    uint32_t length;
    if (size < TC_PARQUET_MAGIC_BYTES + TRAILER_BYTES)
        return fail_ending(self, err);
    TC_TRY(tc_parquet_read_extent(&self->reader, self->input,
                                  (tc_parquet_extent){size - tail, tail}, &self->arena, out, err));
    out->end -= TRAILER_BYTES;
    if (memcmp(out->end + sizeof length, TC_PARQUET_MAGIC, TC_PARQUET_MAGIC_BYTES) != 0)
        return fail_ending(self, err);
    memcpy(&length, out->end, sizeof length);
    if (length > size - TRAILER_BYTES - TC_PARQUET_MAGIC_BYTES)
        return tc_parquet_fail_damaged("its footer is longer than the file", err);
    if (length > MOST_FOOTER_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "the file's footer is larger than the limit of %s",
                       tc_size_print(MOST_FOOTER_BYTES).text);
    if (length > tc_range_length(*out))
        return tc_parquet_read_extent(&self->reader, self->input,
                                      (tc_parquet_extent){size - TRAILER_BYTES - length, length},
                                      &self->arena, out, err);
    out->at = out->end - length;
    return TC_OK;
}

static tc_status load(tc_parquet_file *self, tc_byte_range footer, tc_error *err)
{
    if (!footer.at)
        TC_TRY(read_footer(self, &footer, err));
    TC_TRY(tc_parquet_footer_parse(footer,
                                   self->input->size - TRAILER_BYTES - tc_range_length(footer),
                                   &self->arena, &self->footer, err));
    if (self->footer.schema.count == 0)
        return tc_fail(err, TC_ERR_DATA, "the file has no columns");
    self->chunks =
        tc_arena_alloc(&self->arena, self->footer.schema.leaf_count, sizeof *self->chunks, err);
    return self->chunks ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_parquet_file_open(tc_parquet_file *file, const tc_input *input, tc_byte_range footer,
                               tc_error *err)
{
    file->input = input;
    const tc_status status = load(file, footer, err);
    if (status != TC_OK)
        tc_error_place(err, "%s", input->path);
    return status;
}

tc_status tc_parquet_file_choose_group(tc_parquet_file *file, size_t group, tc_error *err)
{
    const tc_status status = tc_parquet_footer_chunks(&file->footer, group, file->chunks, err);
    if (status != TC_OK)
        tc_error_place(err, "%s, row group %zu", file->input->path, group + 1);
    return status;
}

static tc_status fail_absent(const tc_parquet_file *self, const char *name, tc_error *err)
{
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < self->footer.schema.count; i++)
        tc_suggestion_offer(&suggestion, self->footer.schema.columns[i].name);
    tc_error_set(err, TC_ERR_DATA, "%s has no column \"%s\"", self->input->path, name);
    if (!tc_suggestion_hint(&suggestion, err))
        tc_error_hint(err, TC_UNION_HINT);
    return TC_ERR_DATA;
}

static tc_status match(tc_parquet_file *self, const tc_schema *table, bool may_lack,
                       tc_name_list *names, tc_error *err)
{
    const tc_parquet_schema *own = &self->footer.schema;
    for (size_t i = 0; i < own->count; i++)
        tc_name_list_add(names, own->columns[i].name);
    for (size_t i = 0; i < table->count; i++) {
        const uint32_t found = tc_name_list_find(names, table->fields[i].name);
        if (found == TC_NO_CELL && !may_lack)
            return fail_absent(self, table->fields[i].name, err);
        if (found == TC_NO_CELL) {
            self->columns[i] = (tc_parquet_column){
                .name = table->fields[i].name, .unreadable = "absent", .is_absent = true};
            continue;
        }
        self->columns[i] = own->columns[found];
        tc_parquet_column_prefer(&self->columns[i], table->fields[i].type);
    }
    return TC_OK;
}

tc_status tc_parquet_file_match(tc_parquet_file *file, const tc_schema *table, bool may_lack,
                                tc_error *err)
{
    file->columns = tc_arena_alloc(&file->arena, table->count, sizeof *file->columns, err);
    tc_name_list *names =
        file->columns ? tc_name_list_create(file->arena.memory, NULL, 0, err) : NULL;
    const tc_status status = names ? match(file, table, may_lack, names, err) : TC_ERR_MEMORY;
    tc_free(names);
    return status;
}
