/* GET / and its files. They hold no data, so they need no token: the page asks for that. */
#include "coordinator/server/http/routes/page.h"

#include "coordinator/server/http/request.h"

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < TC_COUNT(types); i++)
        if (strcmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static tc_status answer(tc_http_request *request, tc_error *err)
{
    const char *name = request->rest[0] ? request->rest : "index.html";
    for (const tc_page_file *file = tc_page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return tc_http_request_send_bytes(request, type_of(name), file->bytes, file->length,
                                              err);
    return tc_http_request_fail(request, MHD_HTTP_NOT_FOUND, err, "there is no such path");
}

const tc_route tc_index_route = {"GET", "/", TC_ROUTE_OTHER, .answer = answer};
const tc_route tc_page_route = {"GET", "/page/*", TC_ROUTE_OTHER, .answer = answer};
