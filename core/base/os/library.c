#include "base/os/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Returns the cause of a failure, or NULL. */
static const char *load(tc_library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY);
    if (!handle)
        return dlerror();
    for (size_t i = 0; i < library->function_count; i++) {
        void *address = dlsym(handle, library->functions[i].name);
        if (!address)
            return dlerror();
        memcpy(library->functions[i].pointer, &address, sizeof address);
    }
    return !library->start || library->start() ? NULL : "it failed to start";
}

tc_status tc_library_load(tc_library *library, tc_error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *cause = library->is_loaded ? NULL : load(library);
    library->is_loaded = !cause;
    pthread_mutex_unlock(&lock);
    if (!cause)
        return TC_OK;
    tc_error_set(err, TC_ERR_IO, "%s needs %s, which cannot be loaded: %s", library->purpose,
                 library->file, cause);
    tc_error_hint(err, "install %s", library->packages);
    return TC_ERR_IO;
}
