/* A location is the path of a file, or s3://BUCKET/KEY. These functions do for either what their
 * namesakes in base/os/file.h do for a path. */
#pragma once
#include <string.h>

#include "base/context.h"

#define TC_OBJECT_SCHEME "s3://"

static inline bool tc_location_is_object(const char *location)
{
    return strncmp(location, TC_OBJECT_SCHEME, sizeof TC_OBJECT_SCHEME - 1) == 0;
}

/* An object has no descriptor, and its stamp has a hash of its version in place of a time. Reading
 * any other version of it fails. With the `known` stamp of an earlier opening, which may be NULL,
 * opening costs no request. */
TC_MUST_CHECK tc_status tc_location_open(const tc_context *context, const char *location,
                                         const tc_file_stamp *known, tc_file *out, tc_error *err);

/* For an object, the writing goes to a temporary file, which tc_file_publish uploads. Copies the
 * context. */
TC_MUST_CHECK tc_status tc_location_open_atomic(const tc_context *context, const char *location,
                                                tc_file *out, tc_error *err);

/* A missing one is no error. */
TC_MUST_CHECK tc_status tc_location_delete(const tc_context *context, const char *location,
                                           tc_error *err);

/* An object's name without wildcards is its own match, whether or not it exists. */
TC_MUST_CHECK tc_status tc_location_glob(const tc_context *context, const char *pattern,
                                         tc_arena *arena, const char ***locations, size_t *count,
                                         tc_error *err);
