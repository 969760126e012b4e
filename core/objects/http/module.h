/* Shared libraries that are loaded on first use, since linking them would slow every start. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *name;
    void *pointer; /* to the function pointer that receives its address */
} tc_module_function;

/* False if the library or one of the functions is missing. The library stays loaded. */
bool tc_module_load(const char *library, const tc_module_function *functions, size_t count);
