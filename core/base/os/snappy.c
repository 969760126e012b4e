#include "base/os/snappy.h"

#include <snappy-c.h>

#include "base/os/library.h"

/* The densest element is a copy of 64 bytes, which takes three. */
#define MOST_EXPANSION 22

static __typeof__(snappy_uncompress) *uncompress;
static __typeof__(snappy_uncompressed_length) *uncompressed_length;

static const tc_library_function functions[] = {
    {"snappy_uncompress", &uncompress},
    {"snappy_uncompressed_length", &uncompressed_length},
};
static tc_library libsnappy = {"libsnappy.so.1", "Snappy compression", "the package libsnappy1v5",
                               functions, .function_count = TC_COUNT(functions)};

static tc_status fail_damaged(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "the data is not a valid Snappy block");
}

tc_status tc_snappy_length(const void *block, size_t length, size_t *out, tc_error *err)
{
    TC_TRY(tc_library_load(&libsnappy, err));
    if (uncompressed_length(block, length, out) != SNAPPY_OK || *out / MOST_EXPANSION >= length)
        return fail_damaged(err);
    return TC_OK;
}

tc_status tc_snappy_decompress(const void *block, size_t length, void *out, size_t out_length,
                               tc_error *err)
{
    TC_TRY(tc_library_load(&libsnappy, err));
    size_t made = out_length;
    if (uncompress(block, length, out, &made) != SNAPPY_OK || made != out_length)
        return fail_damaged(err);
    return TC_OK;
}
