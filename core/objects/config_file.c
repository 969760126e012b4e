#include "objects/config_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/byte_order_mark.h"

#define MAX_LINE_BYTES 16384

const char *tc_aws_variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static char *trim(char *text, const char *unwanted)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(unwanted, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, unwanted);
}

/* `title` follows the opening bracket, and is overwritten. */
static bool is_title_of(char *title, const tc_aws_section *section)
{
    title[strcspn(title, "]")] = '\0';
    title = trim(title, " \t");
    const size_t length = strcspn(title, " \t");
    if (title[length] && length == strlen(section->kind) && !strncmp(title, section->kind, length))
        return strcmp(trim(title + length, " \t\"'"), section->name) == 0;
    return strcmp(section->kind, "profile") == 0 && strcmp(title, section->name) == 0;
}

static tc_status read_lines(FILE *file, tc_aws_section *section, tc_error *err)
{
    char buffer[MAX_LINE_BYTES], group[64] = "";
    size_t group_indent = 0;
    bool is_inside = false;
    while (fgets(buffer, sizeof buffer, file)) {
        char *start = buffer + tc_byte_order_mark(buffer, strlen(buffer));
        char *line = trim(start, " \t\r\n"), *separator = strpbrk(line, "=:");
        const size_t indent = (size_t)(line - start);
        if (line[0] == '[') {
            is_inside = is_title_of(line + 1, section);
            section->is_found |= is_inside;
            group[0] = '\0';
        } else if (is_inside && separator && line[0] != '#' && line[0] != ';') {
            *separator = '\0';
            const char *name = trim(line, " \t"), *value = trim(separator + 1, " \t");
            if (indent <= group_indent)
                group[0] = '\0';
            if (*value) {
                TC_TRY(section->take(section->self, group, name, value, err));
            } else if (!group[0]) {
                snprintf(group, sizeof group, "%.63s", name);
                group_indent = indent;
            }
        }
    }
    return TC_OK;
}

tc_status tc_aws_read_section(tc_aws_file which, tc_aws_section *section, tc_error *err)
{
    const bool is_config = which == TC_AWS_CONFIG;
    const char *name = is_config ? "config" : "credentials", *home = tc_aws_variable("HOME", "");
    const char *given =
        tc_aws_variable(is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE", NULL);
    char path[PATH_MAX];
    if (!given)
        snprintf(path, sizeof path, "%s/.aws/%s", home, name);
    else if (strncmp(given, "~/", 2) == 0)
        snprintf(path, sizeof path, "%s%s", home, given + 1);
    else
        snprintf(path, sizeof path, "%s", given);
    FILE *file = fopen(path, "re");
    /* A service often has a home that it may not enter. */
    if (!file && (errno == ENOENT || (!given && (errno == EACCES || errno == ENOTDIR))))
        return TC_OK;
    if (!file)
        return tc_fail_errno(err, "cannot read the AWS %s file", name);
    tc_status status = read_lines(file, section, err);
    if (status == TC_OK && ferror(file))
        status = tc_fail_errno(err, "cannot read the AWS %s file", name);
    fclose(file);
    return status;
}
