#include "cli/options.h"

#include <argp.h>
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

enum { FIRST_LONG_KEY = 0x100 };

void clift_usage_error(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: ", program_invocation_name);
    vfprintf(stderr, format, values);
    va_end(values);
    fprintf(stderr, "\nTry '%s --help' for more information.\n", program_invocation_name);
    exit(EXIT_USAGE);
}

long long clift_parse_integer(const char *flag, const char *text, long long least, long long most)
{
    char *end;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most)
        clift_usage_error("%s takes a whole number from %lld to %lld, not \"%s\"", flag, least,
                          most, text);
    return value;
}

int clift_parse_choice(const char *flag, const char *text, const char *choices)
{
    int place = 0;
    for (const char *choice = choices; *choice; place++) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(text) && strncmp(choice, text, length) == 0)
            return place;
        choice += length + (choice[length] == '|');
    }
    clift_usage_error("%s takes %s, not \"%s\"", flag, choices, text);
}

void clift_set_once(const char *flag, const char **value, const char *text)
{
    if (*value)
        clift_usage_error("%s can be given only once", flag);
    if (!*text)
        clift_usage_error("%s is empty", flag);
    *value = text;
}

double clift_parse_amount(const char *flag, const char *text, bool may_be_zero)
{
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < 0 || (value == 0 && !may_be_zero))
        clift_usage_error("%s takes a number %s, not \"%s\"", flag,
                          may_be_zero ? "from 0 up" : "above 0", text);
    return value;
}

void clift_check_device(const char *name, int most_gpu_index)
{
    if (clift_has_prefix(name, "cuda:"))
        clift_parse_integer("--device cuda:N", name + strlen("cuda:"), 0, most_gpu_index);
    else
        clift_parse_choice("--device", name, "auto|cpu|cuda");
}

void *clift_resize_list(const void *items, size_t count, size_t item_size)
{
    void *resized = reallocarray((void *)items, count, item_size);
    if (!resized)
        exit(clift_exit_status(CLIFT_ENOMEM, &(clift_error){"out of memory"}));
    return resized;
}

char *clift_copy_argument(const char *text, size_t length)
{
    char *copy = clift_resize_list(NULL, length + 1, 1);
    *(char *)mempcpy(copy, text, length) = '\0';
    return copy;
}

void clift_add_options(clift_command_line *line, const clift_cli_option *table)
{
    for (; table->name || table->help || table->check; table++) {
        assert(line->count < CLIFT_MAX_CLI_OPTIONS);
        line->options[line->count++] = *table;
    }
}

static void store(const clift_cli_option *option, const char *text)
{
    char flag[64];
    snprintf(flag, sizeof flag, "--%s", option->name);
    if (option->given)
        *option->given = true;
    if (option->text)
        clift_set_once(flag, option->text, text);
    else if (option->integer)
        *option->integer = (int)clift_parse_integer(flag, text, option->least, option->most);
    else if (option->size)
        *option->size = (size_t)clift_parse_integer(flag, text, option->least, option->most);
    else if (option->seed)
        *option->seed = (uint32_t)clift_parse_integer(flag, text, 0, UINT32_MAX);
    else if (option->amount)
        *option->amount = clift_parse_amount(flag, text, false);
    else if (option->choice)
        *(int *)option->choice = clift_parse_choice(flag, text, option->value);
    else if (option->parse)
        option->parse(option->context, text);
}

static int key_of(const clift_command_line *line, int index)
{
    const clift_cli_option *option = &line->options[index];
    return option->letter || !option->name ? option->letter : FIRST_LONG_KEY + index;
}

typedef struct {
    const clift_command_line *line;
    const clift_cli_option *last; /* the option that was given last, if any */
} parser;

static error_t parse(int key, char *text, struct argp_state *state)
{
    parser *p = state->input;
    const clift_command_line *line = p->line;
    if (key == ARGP_KEY_ARG && p->last && p->last->takes_several) {
        store(p->last, text);
        return 0;
    }
    if (key == ARGP_KEY_ARG) {
        if (!line->take_argument)
            clift_usage_error(CLIFT_UNEXPECTED_ARGUMENT, text);
        line->take_argument(line->context, text);
        return 0;
    }
    for (int i = 0; i < line->count; i++)
        if (key == key_of(line, i)) {
            store(p->last = &line->options[i], text);
            return 0;
        }
    return ARGP_ERR_UNKNOWN;
}

void clift_parse_command_line(const clift_command_line *line, int argc, char **argv)
{
    struct argp_option options[CLIFT_MAX_CLI_OPTIONS + 1] = {0}, *next = options;
    for (int i = 0; i < line->count; i++) {
        const clift_cli_option *o = &line->options[i];
        if (!o->check)
            *next++ = (struct argp_option){o->name,  key_of(line, i), o->value,
                                           o->flags, o->help,         o->group};
    }
    /* argp's help leaks memory for an empty table. */
    const struct argp argp = {next > options ? options : NULL, parse, line->usage,
                              .doc = line->summary};
    const error_t cause = argp_parse(&argp, argc, argv, line->options_first ? 0 : ARGP_IN_ORDER,
                                     NULL, &(parser){.line = line});
    if (cause) {
        fprintf(stderr, "clift: error: %s\n", strerror(cause));
        exit(EXIT_FAILURE);
    }
    for (int i = line->count; i--;)
        if (line->options[i].check)
            line->options[i].check(line->options[i].context);
}
