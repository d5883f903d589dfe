#include "genome/locus.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "base/util.h"

/* A comma only separates thousands, so that 1000,2000 is not taken for one number.
 * @return the text after the number and any spaces, or null. */
static const char *parse_position(const char *text, int64_t *value)
{
    text += strspn(text, " ");
    if (!isdigit((unsigned char)*text))
        return NULL;
    for (*value = 0; isdigit((unsigned char)*text); text++) {
        if ((*value = *value * 10 + (*text - '0')) > INT64_MAX / 100)
            return NULL;
        if (text[1] == ',' && strspn(text + 2, "0123456789") == 3)
            text++;
    }
    return text + strspn(text, " ");
}

/* A locus that was copied from a paper has a typographic dash. @return its size, or 0. */
static size_t dash_size(const char *text)
{
    static const char *const DASHES[] = {"-", "\u2010", "\u2011", "\u2013", "\u2014", "\u2212"};
    for (size_t i = 0; i < CLIFT_COUNT(DASHES); i++)
        if (clift_has_prefix(text, DASHES[i]))
            return strlen(DASHES[i]);
    return 0;
}

bool clift_locus_parse(const char *text, clift_locus *locus)
{
    const char *colon = strrchr(text, ':'); /* a contig's name may have colons too */
    const char *rest = colon && colon > text ? parse_position(colon + 1, &locus->end) : NULL;
    if (!rest)
        return false;
    locus->contig_length = colon - text;
    locus->start = locus->end - 1;
    if (dash_size(rest))
        rest = parse_position(rest + dash_size(rest), &locus->end);
    return rest && !*rest;
}

static bool is_missing(const char *path)
{
    return clift_path_probe("%s", path) == CLIFT_PATH_MISSING;
}

bool clift_is_locus(const char *argument)
{
    return clift_locus_parse(argument, &(clift_locus){0}) && is_missing(argument);
}

void clift_suggest_locus(const char *argument, const clift_genome *genome, clift_error *err)
{
    const int contig = clift_genome_find(genome, argument);
    if (!is_missing(argument))
        return;
    if (contig >= 0)
        clift_error_append(err, "; to score that whole contig, write %s:1-%" PRId64, argument,
                           clift_genome_contigs(genome)[contig].length);
    else if (strchr(argument, ':') && !strchr(argument, '/'))
        clift_error_append(err, "; a locus is written CHR:START-END, as in chr8:1,001-4,000");
}

static clift_status check_bounds(clift_locus locus, const clift_contig *contig, clift_error *err)
{
    if (locus.start < 0)
        return clift_fail(err, CLIFT_EINVAL, "a locus counts from 1, so it cannot start at 0");
    if (locus.end <= locus.start)
        return clift_fail(err, CLIFT_EINVAL,
                          "the end is before the start; write the lower position first, and both "
                          "in full");
    if (locus.end > contig->length)
        return clift_fail(err, CLIFT_EINVAL,
                          "%s has only %" PRId64 " bases; check the locus and its assembly",
                          contig->name, contig->length);
    return CLIFT_OK;
}

clift_status clift_locus_find(const char *text, const clift_genome *genome, clift_region *region,
                              clift_error *err)
{
    clift_locus locus;
    /* The name of a contig, such as HLA-A*01:01:01:01, may look like a locus on another. */
    if (clift_genome_find(genome, text) >= 0 || !clift_locus_parse(text, &locus)) {
        clift_error_set(err, "expected a file or CHR:START-END");
        clift_suggest_locus(text, genome, err);
        return CLIFT_EINVAL;
    }

    const clift_name_buffer name = clift_named("%.*s", (int)locus.contig_length, text);
    const int index = clift_genome_find(genome, name.text);
    const clift_contig *contigs = clift_genome_contigs(genome);
    if (index < 0)
        return clift_fail(err, CLIFT_EINVAL,
                          "there is no such file, and no contig %s in %s, whose first is %s",
                          name.text, clift_genome_path(genome), contigs->name);
    *region = (clift_region){.line = 1,
                             .text = text,
                             .contig = contigs[index].name,
                             .start = locus.start,
                             .end = locus.end,
                             .centre = locus.start + (locus.end - locus.start) / 2,
                             .name = "",
                             .strand = '.'};
    return check_bounds(locus, &contigs[index], err);
}
