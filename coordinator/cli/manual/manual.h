/* What is generated from the tables of commands and flags while building. */
#pragma once
#include <stdio.h>

void tc_man_page_print(FILE *out);
void tc_bash_completion_print(FILE *out);
