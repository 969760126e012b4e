#include "scratch_file.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static char folder[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char paths[8][PATH_MAX];
    static size_t calls;
    if (!folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/tercet-test-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    char *path = paths[calls++ % TC_COUNT(paths)];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

const char *scratch_write(const char *name, const char *mode, const void *bytes, size_t length)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, mode);
    REQUIRE(file);
    const size_t written = fwrite(bytes, 1, length, file);
    REQUIRE(fclose(file) == 0 && written == length);
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_write(name, "w", text, strlen(text));
}
