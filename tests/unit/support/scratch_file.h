/* Files for tests of the readers, in a folder that is removed when the program ends. */
#pragma once
#include <stddef.h>

/* The path of a name in that folder. It lasts for the next few calls. */
const char *scratch_path(const char *name);
/* Writes with one of fopen's modes, and returns the path. */
const char *scratch_write(const char *name, const char *mode, const void *bytes, size_t length);
const char *scratch_text(const char *name, const char *text);
