/* libmicrohttpd, loaded when first needed: linking it, and GnuTLS with it, would add a third to the
 * start of every command. */
#pragma once
#include <microhttpd.h>

#include "base/error.h"

#define TC_MHD_FUNCTIONS(each)                                                                 \
    each(start_daemon) each(stop_daemon) each(get_connection_info) each(set_connection_option) \
        each(get_connection_values) each(lookup_connection_value)                              \
            each(create_response_from_buffer) each(create_response_from_callback)              \
                each(add_response_header) each(queue_response) each(destroy_response)          \
                    each(basic_auth_get_username_password) each(free) each(http_unescape)

#define TC_MHD_MEMBER(name) __typeof__(MHD_##name) *(name);

/* tc_mhd.start_daemon is MHD_start_daemon, and so on. */
extern struct tc_mhd_functions {
    TC_MHD_FUNCTIONS(TC_MHD_MEMBER)
} tc_mhd;

/* Thread-safe. */
TC_MUST_CHECK tc_status tc_mhd_load(tc_error *err);
