#include "objects/http/curl.h"

#include <pthread.h>

#include "base/os/library.h"

#define MAX_IDLE_HANDLES 64

static struct {
    tc_curl calls;
    CURLcode (*start)(long flags);
    CURL *(*create)(void);
    void (*reset)(CURL *handle), (*destroy)(CURL *handle);
    CURL *idle[MAX_IDLE_HANDLES];
    size_t idle_count;
} library;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const tc_library_function functions[] = {{"curl_global_init", &library.start},
                                                {"curl_easy_init", &library.create},
                                                {"curl_easy_reset", &library.reset},
                                                {"curl_easy_cleanup", &library.destroy},
                                                {"curl_easy_setopt", &library.calls.set},
                                                {"curl_easy_perform", &library.calls.perform},
                                                {"curl_easy_strerror", &library.calls.explain},
                                                {"curl_slist_append", &library.calls.append},
                                                {"curl_slist_free_all", &library.calls.free_list}};

static bool start(void)
{
    return library.start(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static tc_library libcurl = {"libcurl.so.4", "object storage",    "the package libcurl4",
                             functions,      TC_COUNT(functions), .start = start};

tc_status tc_curl_take(tc_curl *out, tc_error *err)
{
    TC_TRY(tc_library_load(&libcurl, err));
    *out = library.calls;
    pthread_mutex_lock(&lock);
    out->handle = library.idle_count ? library.idle[--library.idle_count] : library.create();
    pthread_mutex_unlock(&lock);
    return out->handle ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "out of memory");
}

void tc_curl_give_back(const tc_curl *curl)
{
    library.reset(curl->handle);
    pthread_mutex_lock(&lock);
    const bool is_kept = library.idle_count < MAX_IDLE_HANDLES;
    if (is_kept)
        library.idle[library.idle_count++] = curl->handle;
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        library.destroy(curl->handle);
}
