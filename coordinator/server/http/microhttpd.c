#include "coordinator/server/http/microhttpd.h"

#include "base/os/library.h"

#define ENTRY(name) {"MHD_" #name, &tc_mhd.name},

struct tc_mhd_functions tc_mhd;

tc_status tc_mhd_load(tc_error *err)
{
    static const tc_library_function functions[] = {TC_MHD_FUNCTIONS(ENTRY)};
    static tc_library library = {"libmicrohttpd.so.12", "HTTP", "the package libmicrohttpd12",
                                 functions, .function_count = TC_COUNT(functions)};
    return tc_library_load(&library, err);
}
