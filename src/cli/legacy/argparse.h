/* Command lines read as Python's argparse reads them, which argp cannot do: -bs is one flag, a flag
 * may take several values, and any unique beginning of a name will do. */
#ifndef CLIFT_CLI_LEGACY_ARGPARSE_H
#define CLIFT_CLI_LEGACY_ARGPARSE_H

#include "cli/options.h"
#include "clift/device.h"

/** The values after one flag. They point into argv, or at `attached`, so do not copy the struct. */
typedef struct {
    const char *const *words;
    size_t count;
    const char *attached; /* as in --flag=value */
} clift_words;

/** A table of these ends with {0}. */
typedef struct {
    const char *name, *alias; /* such as "--batch-size" and "-bs"; the alias may be null */
    const char *help;

    /* Where the value goes, and so its kind. Set one, and put any default there first. */
    bool *on; /* takes no value */
    const char **text;
    long long *integer;
    clift_words *list; /* takes one or more */

    long long least, most; /* of an integer; a `most` of 0 is INT32_MAX */
    const char *choices;   /* of a text or a list, separated by |; null for any */
    /* Either is a reason, such as "clift sizes its own batches". A refused flag ends the program as
     * wrong usage, and needs no place for a value. An idle one is accepted with a note. */
    const char *refused, *idle;
    const char *fallback; /* the JSON to record when it is not given, if its place does not say */

    bool required;
    bool given; /* set by the parser */
} clift_flag;

typedef struct {
    const char *summary;
    clift_flag *flags;
    /** Adds --device, --precision and, unless the table has it, --threads. These are never
     *  abbreviated, so that they make none of the legacy tool's abbreviations ambiguous. May be
     * null. */
    clift_device_options *device;
} clift_parser;

/** Reads argv from 1. Returns only if the arguments are right, and ask for more than help. */
void clift_argparse(const clift_parser *parser, int argc, char **argv);

#endif
