#include "objects/http/module.h"

#include <dlfcn.h>
#include <string.h>

bool tc_module_load(const char *library, const tc_module_function *functions, size_t count)
{
    void *module = dlopen(library, RTLD_LAZY);
    for (size_t i = 0; module && i < count; i++) {
        void *address = dlsym(module, functions[i].name);
        if (!address)
            return false;
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return module != NULL;
}
