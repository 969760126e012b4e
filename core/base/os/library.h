/* Optional shared libraries. Each is loaded on first use, since linking it would slow every start,
 * and then stays loaded. */
#pragma once
#include "base/error.h"

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that receives its address */
} tc_library_function;

/* Define it as a static variable. */
typedef struct {
    const char *file;     /* such as "libcurl.so.4" */
    const char *purpose;  /* what needs it, for the error: "object storage" */
    const char *packages; /* Debian's, for the hint */
    const tc_library_function *functions;
    size_t function_count;
    bool (*start)(void); /* called once the functions are found; may be NULL */
    bool is_loaded;
} tc_library;

/* Sets the function pointers, unless an earlier call did. Thread-safe. */
TC_MUST_CHECK tc_status tc_library_load(tc_library *library, tc_error *err);
