/* A command's options as one table, which gives both the help and the parsing. argp does the work.
 */
#ifndef CLIFT_CLI_OPTIONS_H
#define CLIFT_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** An option, a heading (only `help` and `group`) or a check. A table ends with {0}. */
typedef struct {
    const char *name, *value, *help; /* such as "top", "N"; `value` is null for a switch */
    char letter;
    int group;          /* its place in the help; 0 for that of the entry before */
    int flags;          /* argp's, such as OPTION_HIDDEN */
    bool takes_several; /* the arguments that follow its value are values too */

    /* Where the value goes, and so its kind. */
    const char **text; /* may be given only once */
    int *integer;
    size_t *size;
    uint32_t *seed;
    long long least, most; /* of an integer or a size */
    double *amount;        /* above 0 */
    void *choice;          /* an int or an enum: an index into `value`, as in "a|b" */
    void (*parse)(void *context, const char *text);

    bool *given;                  /* also the place of a switch */
    void (*check)(void *context); /* runs after parsing, the last added first */
    void *context;
} clift_cli_option;

enum { CLIFT_MAX_CLI_OPTIONS = 96, CLIFT_MOST_THREADS = 4096, CLIFT_MOST_SHUFFLES = 100000 };

typedef struct {
    const char *usage, *summary;
    /** Takes each argument that is not an option. If null, there may be none. */
    void (*take_argument)(void *context, const char *text);
    void *context;
    bool options_first; /* else options and arguments are taken in the order given */
    clift_cli_option options[CLIFT_MAX_CLI_OPTIONS];
    int count;
} clift_command_line;

void clift_add_options(clift_command_line *line, const clift_cli_option *table);
/** Returns only if the arguments are right, and ask for more than help. */
void clift_parse_command_line(const clift_command_line *line, int argc, char **argv);

/** Prints the message after the command's name, and exits with EXIT_USAGE. */
__attribute__((format(printf, 1, 2))) _Noreturn void clift_usage_error(const char *format, ...);

/* Values of options. A bad one is a usage error that names `flag`. */

long long clift_parse_integer(const char *flag, const char *text, long long least, long long most);
double clift_parse_amount(const char *flag, const char *text, bool may_be_zero);
/** `choices` are separated by |. @return the index of `text` among them. */
int clift_parse_choice(const char *flag, const char *text, const char *choices);
void clift_check_device(const char *name, int most_gpu_index);
/** Refuses an empty value, and a second one. */
void clift_set_once(const char *flag, const char **value, const char *text);

/** realloc, but it ends the program if memory runs out. */
void *clift_resize_list(const void *items, size_t count, size_t item_size);

/** The first `length` bytes of `text`, to be freed. It too ends the program if memory runs out. */
char *clift_copy_argument(const char *text, size_t length);

#endif
