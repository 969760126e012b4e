/* What a table of text files, CSV, JSON or line protocol, is made of. Private to this folder. */
#pragma once
#include "formats/infer/type_inference.h"
#include "formats/shards.h"
#include "formats/source/staging.h"
#include "formats/text/text.h"

typedef struct {
    tc_table table;
    tc_arena arena;
    tc_arena messages; /* that it was decoded from */
    tc_option *given;  /* the options as they came, to be sent on */
    size_t given_count;
    tc_read_options options;

    tc_input *inputs;
    size_t input_count;
    tc_staging *staging;
    tc_shards shards;

    bool is_declared;
    bool has_header;
    tc_field *fields;
    tc_column_profile *profile;
    tc_converter *converters;
} tc_text_table;

/* The steps of making one, in order. Caller owns *out, also after a failure. */
TC_MUST_CHECK tc_status tc_text_table_create(tc_memory *memory, const tc_option *options,
                                             size_t count, const tc_schema *declared,
                                             tc_text_table **out, tc_error *err);
/* Once it has inputs: names the columns, finds each in each file, and makes room for a profile. */
TC_MUST_CHECK tc_status tc_text_table_match(tc_text_table *files, tc_error *err);
/* The same, after finding the keys that JSON files may lack. */
TC_MUST_CHECK tc_status tc_text_table_find_keys(tc_text_table *files, tc_context *context,
                                                tc_error *err);
/* Once it has a profile: decides the types. */
void tc_text_table_decide(tc_text_table *files, bool saw_every_cell);

/* Or all the steps after the first. The patterns may match nothing if `is_shard`. */
TC_MUST_CHECK tc_status tc_text_table_fill(tc_text_table *files, tc_context *context,
                                           const tc_file_spec *spec, bool is_shard, bool every_cell,
                                           tc_error *err);
/* Accepts NULL. */
void tc_text_table_destroy(tc_text_table *files);

/* Its methods as a table. */
TC_MUST_CHECK tc_status tc_text_table_scan(const tc_table *table, tc_context *context,
                                           const tc_scan_request *request, const bool *is_skipped,
                                           tc_source **out, tc_error *err);
const char *tc_text_table_path_of_batch(const tc_cursor *base);
uint64_t tc_text_table_least_split_bytes(const tc_table *table);
TC_MUST_CHECK tc_status tc_text_table_find_undeclared(tc_context *context, const tc_table *table,
                                                      const char **name, const char **path,
                                                      tc_error *err);
bool tc_text_table_may_lack_columns(const tc_table *table);
void tc_text_table_place_row(tc_cursor *base, size_t row, tc_error *err);
TC_MUST_CHECK tc_status tc_text_table_encode(const tc_table *table, tc_buffer *out, tc_error *err);
