#include "net/cluster_file/yaml_tree.h"

#include <string.h>
#include <yaml.h>

#define MAX_DEPTH 8
#define MAX_CHILDREN 1024

typedef struct {
    const char *name, *text;
    size_t length;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    tc_arena *arena;
} reader;

const tc_yaml *tc_yaml_find(const tc_yaml *map, const char *key)
{
    const tc_yaml *child = map->first;
    while (child && strcmp(child->key, key) != 0)
        child = child->next;
    return child;
}

void tc_yaml_place(const char *name, const tc_yaml *node, tc_error *err)
{
    if (node->key)
        tc_error_place(err, "%s, line %zu, key %s", name, node->line, node->key);
    else
        tc_error_place(err, "%s, line %zu", name, node->line);
}

static tc_status refuse(const reader *r, const char *key, const char *cause, tc_error *err)
{
    tc_error_set(err, TC_ERR_USAGE, "the cluster file %s", cause);
    tc_yaml_place(r->name, &(tc_yaml){.line = r->event.start_mark.line + 1, .key = key}, err);
    return TC_ERR_USAGE;
}

static size_t line_of_problem(const reader *r)
{
    if (r->parser.error != YAML_READER_ERROR)
        return r->parser.problem_mark.line + 1;
    size_t line = 1;
    for (size_t i = 0; i < TC_MIN(r->parser.problem_offset, r->length); i++)
        line += r->text[i] == '\n';
    return line;
}

static tc_status advance(reader *r, tc_error *err)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return TC_OK;
    tc_error_set(err, TC_ERR_USAGE, "the cluster file is not valid YAML: %s",
                 r->parser.problem ? r->parser.problem : "out of memory");
    tc_yaml_place(r->name, &(tc_yaml){.line = line_of_problem(r)}, err);
    return TC_ERR_USAGE;
}

static tc_status read_text(reader *r, const char *key, const char **out, tc_error *err)
{
    const char *value = (const char *)r->event.data.scalar.value;
    const size_t length = r->event.data.scalar.length;
    if (memchr(value, '\0', length))
        return refuse(r, key, "has a NUL character", err);
    *out = tc_arena_string(r->arena, value, length, err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

static tc_status read_key(reader *r, const tc_yaml *map, tc_yaml *child, tc_error *err)
{
    if (r->event.type != YAML_SCALAR_EVENT)
        return refuse(r, map->key, "has a key that is not plain text", err);
    TC_TRY(read_text(r, map->key, &child->key, err));
    if (tc_yaml_find(map, child->key))
        return refuse(r, child->key, "repeats a key", err);
    return advance(r, err);
}

static tc_status read_node(reader *r, unsigned depth, tc_yaml *node, tc_error *err);

static tc_status read_children(reader *r, unsigned depth, tc_yaml *node, tc_error *err)
{
    if (depth == MAX_DEPTH)
        return refuse(r, node->key, "nests too deeply", err);
    for (const tc_yaml **link = &node->first;; node->count++) {
        TC_TRY(advance(r, err));
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return TC_OK;
        if (node->count == MAX_CHILDREN)
            return refuse(r, node->key, "has more than 1024 entries in one place", err);
        tc_yaml *child = tc_arena_alloc(r->arena, 1, sizeof *child, err);
        if (!child)
            return TC_ERR_MEMORY;
        child->line = r->event.start_mark.line + 1;
        child->key = node->key;
        if (node->kind == TC_YAML_MAP)
            TC_TRY(read_key(r, node, child, err));
        TC_TRY(read_node(r, depth + 1, child, err));
        *link = child;
        link = &child->next;
    }
}

static tc_status read_node(reader *r, unsigned depth, tc_yaml *node, tc_error *err)
{
    switch (r->event.type) {
    case YAML_SCALAR_EVENT:
        node->kind = TC_YAML_TEXT;
        return read_text(r, node->key, &node->text, err);
    case YAML_SEQUENCE_START_EVENT:
        node->kind = TC_YAML_LIST;
        return read_children(r, depth, node, err);
    case YAML_MAPPING_START_EVENT:
        node->kind = TC_YAML_MAP;
        return read_children(r, depth, node, err);
    default:
        refuse(r, node->key, "has an alias", err);
        tc_error_hint(err, "write the value out, and put quotes around one that begins with *");
        return TC_ERR_USAGE;
    }
}

static tc_status read_document(reader *r, tc_yaml *root, tc_error *err)
{
    *root = (tc_yaml){.kind = TC_YAML_MAP, .line = 1};
    TC_TRY(advance(r, err)); /* the stream's start */
    TC_TRY(advance(r, err));
    if (r->event.type == YAML_STREAM_END_EVENT)
        return TC_OK;
    TC_TRY(advance(r, err));
    TC_TRY(read_node(r, 0, root, err));
    TC_TRY(advance(r, err)); /* the document's end */
    TC_TRY(advance(r, err));
    if (r->event.type != YAML_STREAM_END_EVENT)
        return refuse(r, NULL, "has more than one document", err);
    return TC_OK;
}

tc_status tc_yaml_parse(const char *name, const char *text, size_t length, tc_arena *arena,
                        const tc_yaml **out, tc_error *err)
{
    tc_yaml *root = tc_arena_alloc(arena, 1, sizeof *root, err);
    *out = root;
    if (!root)
        return TC_ERR_MEMORY;
    reader r = {.name = name, .text = text, .length = length, .arena = arena};
    if (!yaml_parser_initialize(&r.parser))
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, length);
    const tc_status status = read_document(&r, root, err);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return status;
}
