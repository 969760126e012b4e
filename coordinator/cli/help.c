#include "coordinator/cli/help.h"

#define PAGE_WIDTH 80
#define HELP_COLUMN 28

const char tc_help_summary[] = "sample time series with LTTB and M4, in SQL or without it";

/* The cursor stands at column `indent`, where every further line begins too. */
static void print_wrapped(const char *text, int indent, FILE *out)
{
    for (int column = indent; *text;) {
        const int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length >= PAGE_WIDTH) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            fprintf(out, "\n\n%*s", indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    fputc('\n', out);
}

static void print_flag(const tc_flag *flag, FILE *out)
{
    int column = flag->letter ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "      ");
    column +=
        fprintf(out, "%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    print_wrapped(flag->help, HELP_COLUMN, out);
}

static void print_example(const tc_example *example, FILE *out)
{
    fprintf(out, "  # %s\n  ", example->purpose);
    for (const char *c = example->line; *c; c++)
        fprintf(out, *c == '\n' ? "%c    " : "%c", *c);
    fputc('\n', out);
}

static void print_command(const tc_command *command, FILE *out)
{
    fprintf(out, "Usage: tercet %s %s\n\n", command->name, command->operands);
    print_wrapped(command->description, 0, out);
    fputs("\nExamples:\n", out);
    for (size_t i = 0; i < TC_COUNT(command->examples) && command->examples[i].line; i++)
        print_example(&command->examples[i], out);

    const char *title = "";
    for (const tc_flag *flag = tc_flags; flag->name; flag++) {
        if (!tc_command_takes(command, flag))
            continue;
        if (strcmp(title, tc_flag_group_title(flag->group)) != 0) {
            title = tc_flag_group_title(flag->group);
            fprintf(out, "\n%s:\n", title);
        }
        print_flag(flag, out);
    }
}

static void print_overview(FILE *out)
{
    fprintf(out, "tercet: %s\n\nUsage: tercet COMMAND [FLAGS]\n\nCommands:\n", tc_help_summary);
    for (const tc_command *const *command = tc_commands; *command; command++)
        fprintf(out, "  %-16s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n", out);
    for (const tc_command *const *command = tc_commands; *command; command++)
        print_example(&(*command)->examples[0], out);
    fputs(
        "\n`tercet COMMAND --help` shows a command's flags, and `tercet --version` the version.\n",
        out);
}

void tc_help_print(const tc_command *command, FILE *out)
{
    if (command)
        print_command(command, out);
    else
        print_overview(out);
}
