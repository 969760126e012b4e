/* The names of objects, and which of them may be used. */
#pragma once
#include "base/buffer.h"
#include "objects/location.h"

#define TC_MAX_KEY_BYTES 1024

typedef struct {
    const char *location; /* borrowed */
    char bucket[64];
    const char *key; /* the end of `location` */
} tc_object_name;

/* TC_ERR_DENIED if the file system is confined and the location is under none of its roots. */
TC_MUST_CHECK tc_status tc_object_name_parse(const tc_fs *fs, const char *location,
                                             tc_object_name *out, tc_error *err);

/* Appends with the percent escapes that a signature expects. */
void tc_url_escape(tc_buffer *out, const char *bytes, size_t length, bool keeps_slashes);
