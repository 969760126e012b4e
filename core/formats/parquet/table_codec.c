/* Encoding a table of Parquet files for other processes, and schema discovery for shards. */
#include "base/message.h"
#include "data/batch/schema_copy.h"
#include "data/types/value_codec.h"
#include "formats/file_formats.h"
#include "formats/parquet/table.h"
#include "proto/parquet.pb-c.h"

static tc_status pack(const tc_parquet_table *self, tc_arena *arena, tc_buffer *out, tc_error *err)
{
    Tercet__ParquetTable message = TERCET__PARQUET_TABLE__INIT;
    Tercet__ParquetFile *files = tc_arena_alloc(arena, self->file_count, sizeof *files, err);
    message.files = tc_arena_alloc(arena, self->file_count, sizeof *message.files, err);
    if (!files || !message.files)
        return TC_ERR_MEMORY;
    for (; message.n_files < self->file_count; message.n_files++) {
        const tc_parquet_table_file *from = &self->files[message.n_files];
        Tercet__ParquetFile *file = message.files[message.n_files] = &files[message.n_files];
        *file = (Tercet__ParquetFile)TERCET__PARQUET_FILE__INIT;
        file->path = (char *)from->input.path;
        file->size = from->input.size;
        file->modified_ns = from->input.stamp.modified_ns;
        file->fingerprint = from->input.fingerprint;
        file->group_rows = (uint64_t *)from->group_rows;
        file->n_group_rows = from->group_count;
    }
    TC_TRY(tc_schema_to_message(&self->table.schema, arena, &message.columns, err));
    message.n_columns = message.n_page_bytes = self->table.schema.count;
    message.page_bytes = self->page_bytes;
    message.name = (char *)self->table.name;
    message.shard_ends = self->shards.ends;
    message.n_shard_ends = self->shards.count;
    tc_file_format_encode(TC_FILES_PARQUET, out);
    tc_message_pack(&message.base, out);
    return tc_buffer_check(out, err);
}

tc_status tc_parquet_table_encode(const tc_table *table, tc_buffer *out, tc_error *err)
{
    TC_TRY(tc_file_table_check_reach(table, err));
    tc_arena arena = {.memory = out->memory};
    const tc_status status = pack((const tc_parquet_table *)table, &arena, out, err);
    tc_arena_release(&arena);
    return status;
}

static bool is_sound(const Tercet__ParquetTable *message)
{
    for (size_t i = 0; i < message->n_files; i++)
        for (size_t j = 0; j < message->files[i]->n_group_rows; j++)
            if (message->files[i]->group_rows[j] - 1 >= TC_PARQUET_MOST_GROUP_ROWS)
                return false;
    return message->n_page_bytes == message->n_columns &&
           tc_shards_are_sound((tc_shards){message->shard_ends, message->n_shard_ends},
                               message->n_files);
}

static tc_status unpack(tc_parquet_table *self, const void *bytes, size_t length,
                        Tercet__ParquetTable **out, tc_error *err)
{
    TC_TRY(tc_message_unpack(&tercet__parquet_table__descriptor, bytes, length, &self->arena, out,
                             err));
    return is_sound(*out) ? TC_OK : tc_fail_table_encoding(err);
}

/* Appends to the table's files, which have room. They borrow from the message. */
static void add_files(tc_parquet_table *self, const Tercet__ParquetTable *message)
{
    for (size_t i = 0; i < message->n_files; i++) {
        const Tercet__ParquetFile *from = message->files[i];
        self->files[self->file_count++] =
            (tc_parquet_table_file){.input = {.path = from->path,
                                              .stamp = {from->size, from->modified_ns},
                                              .fingerprint = from->fingerprint,
                                              .size = from->size},
                                    .group_rows = from->group_rows,
                                    .group_count = from->n_group_rows};
    }
}

static tc_status decode(tc_parquet_table *self, const void *bytes, size_t length, tc_error *err)
{
    Tercet__ParquetTable *message;
    tc_schema schema;
    TC_TRY(unpack(self, bytes, length, &message, err));
    TC_TRY(
        tc_schema_from_message(message->columns, message->n_columns, &self->arena, &schema, err));
    TC_TRY(tc_parquet_table_add_columns(self, &schema, err));
    if (!(self->files = tc_arena_alloc(&self->arena, message->n_files, sizeof *self->files, err)))
        return TC_ERR_MEMORY;
    add_files(self, message);
    self->table.name = message->name;
    self->page_bytes = message->page_bytes;
    self->shards.ends = message->shard_ends;
    self->shards.count = message->n_shard_ends;
    return TC_OK;
}

tc_status tc_parquet_table_decode(tc_context *context, const void *bytes, size_t length,
                                  tc_table **out, tc_error *err)
{
    tc_parquet_table *table = tc_parquet_table_create(context->memory, err);
    const tc_status status = table ? decode(table, bytes, length, err) : TC_ERR_MEMORY;
    return tc_parquet_table_finish(status, table, out, err);
}

tc_status tc_parquet_discover_schema(tc_context *context, const tc_file_spec *spec, tc_buffer *out,
                                     tc_error *err)
{
    tc_parquet_table *table = tc_parquet_table_create(context->memory, err);
    if (!table)
        return TC_ERR_MEMORY;
    tc_status status = tc_parquet_table_fill(table, context, spec, true, err);
    if (status == TC_OK)
        status = tc_parquet_table_encode(&table->table, out, err);
    tc_parquet_table_destroy(&table->table);
    return status;
}

/* No protobuf message starts with that byte, which would be a field numbered 0. */
bool tc_parquet_is_shard(const tc_shard_schema *schema)
{
    return schema->length > 0 && *(const uint8_t *)schema->bytes == TC_FILES_PARQUET;
}

/* A shard may have the columns in another order. */
static tc_status add_columns(tc_parquet_table *self, const Tercet__ParquetTable *shard,
                             tc_error *err)
{
    const char *holder = shard->files[0]->path;
    tc_schema own;
    TC_TRY(tc_schema_from_message(shard->columns, shard->n_columns, &self->arena, &own, err));
    if (self->table.schema.count == 0 || self->unites_by_name) {
        const tc_schema *names = tc_schema_copy(&own, &self->arena, err);
        TC_TRY(names ? tc_parquet_table_add_names(self, (tc_field *)names->fields, own.count, err)
                     : TC_ERR_MEMORY);
    }
    if (own.count != self->table.schema.count && !self->unites_by_name)
        return tc_fail(err, TC_ERR_DATA, "%s has %zu columns, but the shards before it have %zu",
                       holder, own.count, self->table.schema.count);
    for (size_t i = 0; i < own.count; i++) {
        uint32_t column;
        TC_TRY(tc_schema_find(&self->table.schema, own.fields[i].name, &column, err));
        TC_TRY(tc_parquet_table_widen(self, column, own.fields[i].type, holder, err));
        self->page_bytes[column] = TC_MAX(self->page_bytes[column], shard->page_bytes[i]);
    }
    return TC_OK;
}

static tc_status combine(tc_parquet_table *self, const tc_file_spec *spec,
                         const tc_shard_schema *schemas, size_t count, tc_error *err)
{
    Tercet__ParquetTable **shards = tc_arena_alloc(&self->arena, count, sizeof *shards, err);
    self->shards.ends = tc_arena_alloc(&self->arena, count, sizeof *self->shards.ends, err);
    if (!shards || !self->shards.ends)
        return TC_ERR_MEMORY;
    TC_TRY(tc_parquet_table_take_options(self, spec, err));
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (tc_parquet_is_shard(&schemas[i])) {
            TC_TRY(unpack(self, (const char *)schemas[i].bytes + 1, schemas[i].length - 1,
                          &shards[i], err));
            self->table.name = shards[i]->name;
            total += shards[i]->n_files;
        }
        self->shards.ends[self->shards.count++] = total;
    }
    if (total == 0)
        return tc_fail(err, TC_ERR_DATA, "no shard of %s has a file", self->table.name);
    if (!(self->files = tc_arena_alloc(&self->arena, total, sizeof *self->files, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (shards[i] && shards[i]->n_files > 0) {
            TC_TRY(add_columns(self, shards[i], err));
            add_files(self, shards[i]);
        }
    }
    return TC_OK;
}

tc_status tc_parquet_table_combine(tc_context *context, const tc_file_spec *spec,
                                   const tc_shard_schema *schemas, size_t count, tc_table **out,
                                   tc_error *err)
{
    tc_parquet_table *table = tc_parquet_table_create(context->memory, err);
    const tc_status status = table ? combine(table, spec, schemas, count, err) : TC_ERR_MEMORY;
    return tc_parquet_table_finish(status, table, out, err);
}
