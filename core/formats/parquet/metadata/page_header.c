#include "formats/parquet/metadata/page_header.h"

#include "formats/parquet/metadata/thrift.h"

static uint32_t read_size(tc_thrift *in, tc_thrift_type type)
{
    return (uint32_t)tc_thrift_count(in, type, INT32_MAX);
}

/* A DictionaryPageHeader begins as a DataPageHeader does. */
static void read_version_1(tc_thrift *in, tc_thrift_type type, bool has_levels,
                           tc_parquet_page_header *out)
{
    TC_THRIFT_FIELDS (in, type, field) {
        if (field.id == 1)
            out->values = read_size(in, field.type);
        else if (field.id == 2)
            out->encoding = tc_thrift_integer(in, field.type);
        else if (field.id == 3 && has_levels)
            out->definition_encoding = tc_thrift_integer(in, field.type);
        else if (field.id == 4 && has_levels)
            out->repetition_encoding = tc_thrift_integer(in, field.type);
        else
            tc_thrift_skip(in, field.type);
    }
}

static void read_version_2(tc_thrift *in, tc_thrift_type type, tc_parquet_page_header *out)
{
    TC_THRIFT_FIELDS (in, type, field) {
        if (field.id == 1)
            out->values = read_size(in, field.type);
        else if (field.id == 4)
            out->encoding = tc_thrift_integer(in, field.type);
        else if (field.id == 5)
            out->definition_bytes = read_size(in, field.type);
        else if (field.id == 6)
            out->repetition_bytes = read_size(in, field.type);
        else if (field.id == 7 && field.type == TC_THRIFT_FALSE)
            out->is_compressed = false;
        else
            tc_thrift_skip(in, field.type);
    }
}

bool tc_parquet_page_header_take(tc_byte_range *bytes, tc_parquet_page_header *out)
{
    tc_thrift in = {.bytes = *bytes};
    *out = (tc_parquet_page_header){.type = -1, .is_compressed = true};
    TC_THRIFT_FIELDS (&in, TC_THRIFT_STRUCT, field) {
        out->has_checksum |= field.id == 4;
        if (field.id == 1)
            out->type = tc_thrift_integer(&in, field.type);
        else if (field.id == 2)
            out->uncompressed_bytes = read_size(&in, field.type);
        else if (field.id == 3)
            out->stored_bytes = read_size(&in, field.type);
        else if (field.id == 4)
            out->checksum = (uint32_t)tc_thrift_integer(&in, field.type);
        else if (field.id == 5 || field.id == 7)
            read_version_1(&in, field.type, field.id == 5, out);
        else if (field.id == 8)
            read_version_2(&in, field.type, out);
        else
            tc_thrift_skip(&in, field.type);
    }
    *bytes = in.bytes;
    return !in.failed && out->type >= 0;
}
