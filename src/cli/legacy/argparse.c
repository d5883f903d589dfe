#include "cli/legacy/argparse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

enum { HELP_COLUMN = 28 };

typedef struct {
    clift_flag *flag;     /* null if the word names none */
    const char *attached; /* the value within the word, or null */
} flag_match;

static bool is_named(const char *name, const char *word, size_t length)
{
    return name && strncmp(name, word, length) == 0 && !name[length];
}

static flag_match match_whole(clift_flag *flags, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (clift_flag *flag = flags; flag->name; flag++)
        if (is_named(flag->name, word, length) || is_named(flag->alias, word, length))
            return (flag_match){flag, word[length] ? word + length + 1 : NULL};
    return (flag_match){0};
}

/* A word may begin a name, or be a one-letter name with its value, as in -n10. */
static flag_match match_part(const clift_parser *parser, const char *word)
{
    const size_t length = strcspn(word, "=");
    flag_match found = {0};
    for (clift_flag *flag = parser->flags; length > strspn(word, "-") && flag->name; flag++) {
        flag_match match = {flag, word[length] ? word + length + 1 : NULL};
        if (is_named(flag->alias, word, 2))
            match.attached = word + 2;
        else if (strncmp(flag->name, word, length) != 0 &&
                 (!flag->alias || strncmp(flag->alias, word, length) != 0))
            continue;
        if (found.flag)
            clift_usage_error("%s is ambiguous: it could be %s or %s", word, found.flag->name,
                              flag->name);
        found = match;
    }
    return found;
}

static bool looks_like_flag(const char *word)
{
    const bool is_number = word[strspn(word, "-.0123456789")] == '\0';
    return word[0] == '-' && !is_number;
}

static void print_flags(const clift_flag *flags, bool required)
{
    for (const clift_flag *flag = flags; flag->name; flag++) {
        if (flag->required != required)
            continue;
        int width = flag->alias ? printf("  %s, ", flag->alias) : printf("  ");
        width += printf("%s", flag->name);
        if (flag->text || flag->integer || flag->list)
            width += printf(" %s%s",
                            flag->choices   ? flag->choices
                            : flag->integer ? "N"
                                            : "VALUE",
                            flag->list ? "..." : "");
        if (width > HELP_COLUMN - 2) { /* one space would make the help look like a value */
            putchar('\n');
            width = 0;
        }
        printf("%*s%s%s\n", HELP_COLUMN - width, "",
               flag->refused ? "Refused: "
               : flag->idle  ? "No effect: "
                             : "",
               flag->refused ? flag->refused
               : flag->idle  ? flag->idle
                             : flag->help);
    }
}

static _Noreturn void print_help(const clift_parser *parser, const clift_flag *own)
{
    printf("Usage: %s OPTION...\n%s\n\n Required:\n", program_invocation_name, parser->summary);
    print_flags(parser->flags, true);
    puts("\n Optional:");
    print_flags(parser->flags, false);
    if (own->name)
        puts("\n clift's own:");
    print_flags(own, false);
    exit(clift_exit_status(CLIFT_OK, NULL));
}

static const char *checked_text(const clift_flag *flag, const char *text)
{
    if (!*text)
        clift_usage_error("%s is empty", flag->name);
    if (flag->choices)
        clift_parse_choice(flag->name, text, flag->choices);
    return text;
}

/* `next` are the words after the flag, and end with null. @return how many were used. */
static size_t take_values(flag_match match, char **next)
{
    clift_flag *flag = match.flag;
    if (flag->on) {
        if (match.attached)
            clift_usage_error("%s takes no value", flag->name);
        *flag->on = true;
        return 0;
    }

    size_t used = 0;
    while (!match.attached && next[used] && !looks_like_flag(next[used]) && (flag->list || !used))
        used++;
    if (!match.attached && !used)
        clift_usage_error("%s needs a value", flag->name);
    if (flag->given)
        fprintf(stderr, "clift: warning: %s is repeated, and only the last counts\n", flag->name);

    const char *first = match.attached ? match.attached : next[0];
    if (flag->integer) {
        *flag->integer = clift_parse_integer(flag->name, first, flag->least,
                                             flag->most ? flag->most : INT32_MAX);
    } else if (flag->text) {
        *flag->text = checked_text(flag, first);
    } else if (flag->list) {
        *flag->list = used ? (clift_words){(const char *const *)next, used, NULL}
                           : (clift_words){&flag->list->attached, 1, first};
        for (size_t i = 0; i < flag->list->count; i++)
            checked_text(flag, flag->list->words[i]);
    }
    return used;
}

static void read_words(const clift_parser *parser, clift_flag *own, char **words)
{
    while (*words) {
        const char *word = *words++;
        if (!looks_like_flag(word))
            clift_usage_error(CLIFT_UNEXPECTED_ARGUMENT, word);
        flag_match match = match_whole(parser->flags, word);
        if (!match.flag)
            match = match_whole(own, word);
        if (!match.flag)
            match = match_part(parser, word);
        if (!match.flag && (strcmp(word, "-h") == 0 || strncmp(word, "--help", strlen(word)) == 0))
            print_help(parser, own);
        if (!match.flag)
            clift_usage_error("there is no option %s", word);
        if (match.flag->refused)
            clift_usage_error("%s is not supported: %s", match.flag->name, match.flag->refused);
        words += take_values(match, words);
        match.flag->given = true;
    }
}

void clift_argparse(const clift_parser *parser, int argc, char **argv)
{
    const char *device = "auto", *precision = "exact";
    long long threads = 0;
    clift_flag own[] = {
        {"--device", .help = "auto, cpu or cuda[:N] (default: auto)", .text = &device},
        {"--precision", .help = "(default: exact, which is float32 accuracy)", .text = &precision,
         .choices = "exact|fast"},
        {"--threads", .help = "(default: every core that the process may use)", .integer = &threads,
         .least = 1, .most = CLIFT_MOST_THREADS},
        {0},
    };
    if (match_whole(parser->flags, own[2].name).flag)
        own[2].name = NULL;
    if (!parser->device)
        own[0].name = NULL;

    read_words(parser, own, argv + (argc > 0));
    for (const clift_flag *flag = parser->flags; flag->name; flag++)
        if (flag->required && !flag->given)
            clift_usage_error("%s is required", flag->name);
    for (const clift_flag *flag = parser->flags; flag->name; flag++)
        if (flag->idle && flag->given)
            fprintf(stderr, "clift: %s has no effect: %s\n", flag->name, flag->idle);
    clift_check_device(device, INT32_MAX);
    if (parser->device)
        *parser->device = (clift_device_options){
            device, (int)threads,
            strcmp(precision, "fast") == 0 ? CLIFT_PRECISION_FAST : CLIFT_PRECISION_EXACT};
}
