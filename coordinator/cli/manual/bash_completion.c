#include "coordinator/cli/command.h"
#include "coordinator/cli/manual/manual.h"

/* An empty reply makes bash complete file names, unless `compopt +o default` said not to. */
static const char opening[] = "# Bash completion for tercet.\n"
                              "_tercet()\n"
                              "{\n"
                              "    local word=$2 previous=$3 choices=\n"
                              "    case $previous in\n";

static const char closing[] = "    esac\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
                              "}\n"
                              "complete -o default -F _tercet tercet\n";

static void print_value_case(const tc_flag *flag, FILE *out)
{
    fprintf(out, "    %s", flag->name);
    if (flag->letter)
        fprintf(out, "|-%c", flag->letter);
    if (strchr(flag->value, '|')) {
        fputs(") choices='", out);
        for (const char *c = flag->value; *c; c++)
            fputc(*c == '|' ? ' ' : *c, out);
        fputs("' ;;\n", out);
    } else if (strcmp(flag->value, "DIR") == 0) {
        fputs(") compopt +o default -o dirnames; return ;;\n", out);
    } else if (strcmp(flag->value, "FILE") == 0 || strstr(flag->value, "GLOB")) {
        fputs(") return ;;\n", out);
    } else {
        fputs(") compopt +o default; return ;;\n", out);
    }
}

/* The cases match the words before the cursor, then a bar and the word at it. */
static void print_command_cases(const tc_command *command, FILE *out)
{
    const char *space = strchr(command->name, ' ');
    if (space)
        fprintf(out, "        '%.*s |'*) choices+=' %s' ;;&\n", (int)(space - command->name),
                command->name, space + 1);
    fprintf(out, "        '%s '*'|-'*) choices='", command->name);
    for (const tc_flag *flag = tc_flags; flag->name; flag++)
        if (tc_command_takes(command, flag))
            fprintf(out, "%s ", flag->name);
    fputs("' ;;\n", out);
}

void tc_bash_completion_print(FILE *out)
{
    fputs(opening, out);
    for (const tc_flag *flag = tc_flags; flag->name; flag++)
        if (flag->value)
            print_value_case(flag, out);
    fputs("    *)\n        case \"${COMP_WORDS[*]:1:COMP_CWORD-1} |$word\" in\n", out);
    fputs("        ' |-'*) choices='--help --version' ;;\n        ' |'*|'help |'*) choices='", out);
    for (const tc_command *const *command = tc_commands; *command; command++)
        fprintf(out, "%.*s ", (int)strcspn((*command)->name, " "), (*command)->name);
    fputs("' ;;\n", out);
    for (const tc_command *const *command = tc_commands; *command; command++)
        print_command_cases(*command, out);
    fputs("        esac ;;\n", out);
    fputs(closing, out);
}
