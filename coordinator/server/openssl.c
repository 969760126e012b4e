#include "coordinator/server/openssl.h"

#include "base/os/library.h"

#define ENTRY(name) {#name, &tc_openssl.name},

tc_openssl_functions tc_openssl;

/* Those of libcrypto are found through libssl, which depends on it. */
static const tc_library_function functions[] = {TC_OPENSSL_FUNCTIONS(ENTRY)};
static tc_library libssl = {"libssl.so.3", "passwords and the PostgreSQL server",
                            "the package libssl3", functions,
                            .function_count = TC_COUNT(functions)};

tc_status tc_openssl_load(tc_error *err)
{
    return tc_library_load(&libssl, err);
}
