/* A folder with one small table, t.csv, outside of which a target can read nothing. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/file.h"

#define SANDBOX_MEMORY ((size_t)48 << 20)
#define SANDBOX_TIMEOUT_NS 200000000

static char sandbox_folder[] = "/tmp/tercet-fuzz-XXXXXX";
static char sandbox_table[sizeof sandbox_folder + 8];

static inline void expect(bool condition)
{
    if (!condition)
        abort();
}

static inline void sandbox_remove(void)
{
    unlink(sandbox_table);
    rmdir(sandbox_folder);
}

static inline const tc_fs *sandbox_fs(void)
{
    static const char *const roots[] = {sandbox_folder};
    static const tc_fs fs = {.confined = true, .roots = roots, .root_count = 1};
    if (sandbox_table[0])
        return &fs;
    expect(mkdtemp(sandbox_folder) && freopen("/dev/null", "r", stdin));
    snprintf(sandbox_table, sizeof sandbox_table, "%s/t.csv", sandbox_folder);
    FILE *file = fopen(sandbox_table, "w");
    expect(file);
    fputs("time,k,i,v,b,d,z,n\n"
          "2026-01-01 00:00:00,a,1,0.5,true,2026-01-31,2026-03-29T01:30Z,2026-01-01 "
          "00:00:00.000000001\n"
          "2026-01-01 00:00:01,a,0,NaN,false,0001-01-01,2026-10-25T00:30Z,2262-04-11 23:47:16\n"
          "2026-01-01 00:00:01,a,9223372036854775807,-0.0,,9999-12-31,,\n"
          "2026-01-01 00:00:09,a,-9223372036854775808,1e308,true,,,1677-09-22 00:00:00\n"
          "1969-12-31 23:59:59,Größe über zwölf,,-inf,true,2024-02-29,1900-01-01T00:00Z,\n"
          "2026-01-01 00:00:03,,-1,,false,1970-01-01,,\n",
          file);
    expect(fclose(file) == 0 && atexit(sandbox_remove) == 0);
    return &fs;
}
