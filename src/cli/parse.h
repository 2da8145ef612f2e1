/* Reads a subcommand's words, and prints its help. */
#pragma once

#include "cli/command.h"

/* A NULL follows the last word. */
bool parse_arguments(const struct command *command, char **words, struct arguments *arguments,
                     struct error *error);
void parse_print_help(const struct command *command);
void arguments_free(struct arguments *arguments);
