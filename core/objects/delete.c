#include <errno.h>
#include <unistd.h>

#include "base/os/roots.h"
#include "objects/http/request.h"

tc_status tc_location_delete(const tc_context *context, const char *location, tc_error *err)
{
    if (!tc_location_is_object(location)) {
        TC_TRY(tc_roots_check_path(context->fs, location, err));
        return unlink(location) == 0 || errno == ENOENT
                   ? TC_OK
                   : tc_fail_errno(err, "cannot delete '%s'", location);
    }
    tc_object_name name;
    TC_TRY(tc_object_name_parse(context->fs, location, &name, err));
    const tc_s3_request request = {.method = TC_HTTP_DELETE, .name = &name};
    tc_s3_response response = {.body.memory = context->memory};
    const tc_status status = tc_s3_request_send(context, &request, &response, err);
    tc_buffer_release(&response.body);
    return status;
}
