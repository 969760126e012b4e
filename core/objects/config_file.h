/* The AWS config and credentials files. They are INI files, in which a setting without a value
 * opens a group of the lines that are indented under it:
 *
 *     [services minio]
 *     s3 =
 *       endpoint_url = http://127.0.0.1:9000
 */
#pragma once
#include "base/error.h"

typedef enum {
    TC_AWS_CONFIG,
    TC_AWS_CREDENTIALS
} tc_aws_file;

typedef struct {
    const char *kind, *name; /* as in [kind name]; a bare [name] is a profile */
    /* Gets each setting that has a value. `group` is "" outside one. The strings do not last. */
    tc_status (*take)(void *self, const char *group, const char *name, const char *value,
                      tc_error *err);
    void *self;
    bool is_found; /* set if the file has the section */
} tc_aws_section;

/* A file that does not exist has no sections. */
TC_MUST_CHECK tc_status tc_aws_read_section(tc_aws_file which, tc_aws_section *section,
                                            tc_error *err);

/* `otherwise` if the environment lacks it, or has it empty. */
const char *tc_aws_variable(const char *name, const char *otherwise);
