/* libcurl, loaded on first use: with all that it needs, linking it would slow every start. */
#pragma once
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/error.h"

typedef struct {
    CURLcode (*set)(CURL *handle, CURLoption option, ...);
    CURLcode (*perform)(CURL *handle);
    const char *(*explain)(CURLcode code);
    struct curl_slist *(*append)(struct curl_slist *list, const char *line);
    void (*free_list)(struct curl_slist *list);
    CURL *handle;
} tc_curl;

/* A handle without options. Those that were given back still have their connections. */
TC_MUST_CHECK tc_status tc_curl_take(tc_curl *out, tc_error *err);
void tc_curl_give_back(const tc_curl *curl);
