/* Encoding a table with columns from paths for other processes. */
#include "base/message.h"
#include "data/types/value_codec.h"
#include "formats/file_formats.h"
#include "formats/paths/table.h"
#include "proto/paths.pb-c.h"

static tc_status pack(const tc_path_table *self, tc_arena *arena, tc_buffer *files, tc_buffer *out,
                      tc_error *err)
{
    Tercet__PathTable message = TERCET__PATH_TABLE__INIT;
    TC_TRY(self->files->methods->encode(self->files, files, err));
    TC_TRY(tc_schema_to_message(&self->table.schema, arena, &message.columns, err));
    message.n_columns = message.n_sources = self->table.schema.count;
    message.sources = (uint32_t *)self->sources;
    message.files = (ProtobufCBinaryData){files->length, (uint8_t *)files->data};
    tc_file_format_encode(TC_FILES_BY_NAME, out);
    tc_message_pack(&message.base, out);
    return tc_buffer_check(out, err);
}

tc_status tc_path_table_encode(const tc_table *table, tc_buffer *out, tc_error *err)
{
    tc_arena arena = {.memory = out->memory};
    tc_buffer files = {.memory = out->memory};
    const tc_status status = pack((const tc_path_table *)table, &arena, &files, out, err);
    tc_buffer_release(&files);
    tc_arena_release(&arena);
    return status;
}

/* The files' columns must all be there, in their order and with their types. */
static bool is_sound(const tc_path_table *self)
{
    const tc_schema *own = &self->files->schema;
    size_t next = 0;
    for (size_t i = 0; i < self->table.schema.count; i++)
        if (!tc_is_from_path(self->sources[i]) &&
            (self->sources[i] != next || next == own->count ||
             !tc_type_equal(own->fields[next++].type, self->table.schema.fields[i].type)))
            return false;
    return next == own->count;
}

static tc_status decode(tc_path_table *self, tc_context *context, const void *bytes, size_t length,
                        tc_error *err)
{
    Tercet__PathTable *message;
    TC_TRY(tc_message_unpack(&tercet__path_table__descriptor, bytes, length, &self->arena, &message,
                             err));
    if (message->n_sources != message->n_columns || message->files.len == 0 ||
        message->files.data[0] == TC_FILES_BY_NAME)
        return tc_fail_table_encoding(err);
    TC_TRY(tc_schema_from_message(message->columns, message->n_columns, &self->arena,
                                  &self->table.schema, err));
    TC_TRY(
        tc_file_table_decode(context, message->files.data, message->files.len, &self->files, err));
    self->sources = message->sources;
    self->is_declared = true;
    tc_path_table_follow(self);
    return is_sound(self) ? TC_OK : tc_fail_table_encoding(err);
}

tc_status tc_path_table_decode(tc_context *context, const void *bytes, size_t length,
                               tc_table **out, tc_error *err)
{
    tc_path_table *self = tc_path_table_create(context->memory, err);
    const tc_status status = self ? decode(self, context, bytes, length, err) : TC_ERR_MEMORY;
    *out = status == TC_OK ? &self->table : NULL;
    if (self && status != TC_OK)
        self->table.methods->destroy(&self->table);
    return status;
}
