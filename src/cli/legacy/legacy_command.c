#include "cli/legacy/legacy_command.h"

#include <stdlib.h>
#include <time.h>

static void write_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    fputc('"', file);
}

static void write_value(FILE *file, const clift_flag *flag)
{
    if (flag->fallback && !flag->given) {
        fputs(flag->fallback, file);
    } else if (flag->on) {
        fputs(*flag->on ? "true" : "false", file);
    } else if (flag->integer && *flag->integer >= flag->least) {
        fprintf(file, "%lld", *flag->integer);
    } else if (flag->text && *flag->text) {
        write_string(file, *flag->text);
    } else if (flag->list && flag->list->count) {
        for (size_t i = 0; i < flag->list->count; i++) {
            fputs(i ? ", " : "[", file);
            write_string(file, flag->list->words[i]);
        }
        fputc(']', file);
    } else {
        fputs("null", file);
    }
}

static void write_flags(FILE *file, const clift_flag *flags, const char *command)
{
    fputc('{', file);
    if (command)
        fprintf(file, "\n    \"cmd\": \"%s\"", command);
    for (const clift_flag *flag = flags; flag->name; flag++) {
        fputs(command ? ",\n    \"" : flag > flags ? ", \"" : "\"", file);
        for (const char *c = flag->name + 2; *c; c++)
            fputc(*c == '-' ? '_' : *c, file);
        fputs("\": ", file);
        write_value(file, flag);
    }
    fputs(command ? "\n}" : "}", file);
}

clift_status clift_flags_as_json(const clift_flag *flags, const char *command, char **out,
                                 clift_error *err)
{
    size_t size;
    *out = NULL;
    FILE *file = open_memstream(out, &size);
    if (file) {
        write_flags(file, flags, command);
        const bool is_whole = !ferror(file);
        if (fclose(file) == 0 && is_whole)
            return CLIFT_OK;
    }
    *err = (clift_error){"out of memory"};
    return CLIFT_ENOMEM;
}

clift_dated_name clift_name_by_date(const char *time_zone)
{
    const time_t now = time(NULL);
    clift_dated_name name;
    struct tm local;
    char zone[32];

    setenv("TZ", time_zone, 1);
    tzset();
    localtime_r(&now, &local);
    strftime(name.text, sizeof name.text, "%Y-%m-%d_%H_%M_%S", &local);
    /* The C library takes a zone that it does not know for UTC, and gives no sign of it. */
    strftime(zone, sizeof zone, "%z", &local);
    fprintf(stderr, "clift: the subfolder is %s, the time at UTC%s\n", name.text, zone);
    return name;
}

clift_status clift_check_length(const clift_job *job, const char *flag, long long *given,
                                int length, clift_error *err)
{
    if (!*given)
        *given = length;
    if (!length || *given == length)
        return CLIFT_OK;
    snprintf(err->message, sizeof err->message, "%s is %lld, but %s was built for %d", flag, *given,
             clift_model_describe(job->model)->path, length);
    return CLIFT_EINVAL;
}
