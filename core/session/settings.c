/* SET name = value. A setting lasts for the session. */
#include "base/names.h"
#include "plan/binder.h"
#include "session/attempt.h"

/* Switches that are on by default, each by the member that turns it off. */
static const struct {
    const char *name;
    size_t is_off;
} switches[] = {
    {"enable_binary_zone_map", offsetof(tc_store, disables_binary_zone_maps)},
    {"enable_page_statistics", offsetof(tc_store, disables_page_statistics)},
    {"enable_pruning", offsetof(tc_store, disables_pruning)},
};

static tc_status set_switch(tc_attempt *run, bool *is_off)
{
    const tc_syntax *value = run->statement->source;
    const tc_type type = TC_TYPE(BOOLEAN);
    uint8_t is_on = true;
    if (value && !tc_type_of(type)->parse(type, value->text, strlen(value->text), NULL, &is_on))
        return tc_refuse_status(&run->binder, value, "%s is on or off, not '%s'",
                                run->statement->subject->text, value->text);
    *is_off = !is_on;
    return TC_OK;
}

tc_status tc_run_set(tc_attempt *run, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    tc_suggestion suggestion = {.wanted = name->text};
    for (size_t i = 0; i < TC_COUNT(switches); i++) {
        if (tc_names_match(name->text, switches[i].name))
            return set_switch(run, (bool *)((char *)&run->tables->store + switches[i].is_off));
        tc_suggestion_offer(&suggestion, switches[i].name);
    }
    const tc_status status =
        tc_refuse_status(&run->binder, name, "unknown setting \"%s\"", name->text);
    tc_suggestion_hint(&suggestion, err);
    return status;
}
