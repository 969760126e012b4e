#include "coordinator/server/http/microhttpd.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define LIBRARY "libmicrohttpd.so.12"
#define ENTRY(name) {"MHD_" #name, &tc_mhd.name},

struct tc_mhd_functions tc_mhd;
static bool is_loaded;

static void load(void)
{
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {TC_MHD_FUNCTIONS(ENTRY)};
    void *module = dlopen(LIBRARY, RTLD_LAZY);
    is_loaded = module;
    for (size_t i = 0; is_loaded && i < TC_COUNT(functions); i++) {
        void *address = dlsym(module, functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
        is_loaded = address;
    }
}

tc_status tc_mhd_load(tc_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (is_loaded)
        return TC_OK;
    tc_error_set(err, TC_ERR_IO, "HTTP needs " LIBRARY ", which cannot be loaded");
    tc_error_hint(err, "install the package libmicrohttpd12");
    return TC_ERR_IO;
}
