/* The files of the page, which the build puts into the program. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t length;
} tc_page_file;

/* Ends with a NULL name. */
extern const tc_page_file tc_page_files[];
