#include "jobs/variants/labels.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/text_cell.h"
#include "jobs/variants/reading.h"

static clift_variant_layout layout_of(const clift_variants_options *options)
{
    return clift_schema_layout(options->legacy_layout && options->schema ? options->schema
                                                                         : CLIFT_SCHEMA_CHROMBPNET);
}

json_t *clift_label_headings(const clift_variants_options *options)
{
    const clift_variant_layout layout = layout_of(options);
    char headings[64] = "", *end = headings;

    for (int column = 0; column < layout.columns; column++) {
        const clift_column_role role = clift_column_role_at(&layout, column);
        if (role != CLIFT_COLUMN_ROLES)
            end = stpcpy(stpcpy(end, column ? "\t" : ""), clift_schema_heading(role));
    }
    return json_pack("[ss]", headings, options->legacy_layout ? "" : "\tallele_check");
}

static const char *allele_text(const clift_variant *variant, int allele)
{
    return variant->lengths[allele] ? variant->alleles[allele] : "-";
}

/* Frees `text`. @return false if it is null, as from running out of memory. */
static bool write_new_cell(char *text, FILE *file)
{
    if (!text)
        return false;
    clift_write_text_cell(text, file);
    free(text);
    return true;
}

static bool write_id(const clift_variant *variant, const char *contig, bool legacy, FILE *file)
{
    const char *id = variant->id;
    if (*id && strcmp(id, ".") != 0 && strcmp(id, "-") != 0)
        clift_write_text_cell(id, file);
    else if (legacy)
        fputs(*id ? id : "-", file);
    else
        return write_new_cell(clift_format("%s_%" PRId64 "_%s_%s", contig, variant->position + 1,
                                           allele_text(variant, 0), allele_text(variant, 1)),
                              file);
    return true;
}

static bool write_variant(const clift_variants_options *options, const clift_variant_sample *sample,
                          FILE *file)
{
    static const char *const CHECKS[CLIFT_ALLELE_CHECKS] = {"match", "swapped", "neither",
                                                            "ambiguous"};
    const clift_variant_layout layout = layout_of(options);
    const clift_variant *variant = &sample->variant;
    const char *contig = clift_samples_at(sample->inputs->samples, sample->index).name;
    const bool is_null = sample->kind == CLIFT_SAMPLE_NULL;

    clift_write_text_cell(contig, file);
    for (int column = 1; column < layout.columns; column++) {
        const clift_column_role at = clift_column_role_at(&layout, column);
        if (at != CLIFT_COLUMN_ROLES)
            fputc('\t', file);
        if (at == CLIFT_COLUMN_POSITION) /* variant-scorer's null counts from 1 in every schema */
            fprintf(file, "%" PRId64, variant->position + (is_null || !layout.from_zero));
        else if (at == CLIFT_COLUMN_END)
            clift_write_text_cell(variant->end, file);
        else if (at == CLIFT_COLUMN_ALLELE1 || at == CLIFT_COLUMN_ALLELE2)
            fputs(allele_text(variant, at == CLIFT_COLUMN_ALLELE2), file);
        else if (at == CLIFT_COLUMN_ID && !write_id(variant, contig, options->legacy_layout, file))
            return false;
    }
    if (is_null)
        fprintf(file, "\t%" PRIu32, sample->seed);
    fputc('\0', file);
    if (!is_null && !options->legacy_layout)
        fprintf(file, "\t%s", CHECKS[variant->check]);
    return true;
}

static bool write_peak(const clift_variant_peak *peak, FILE *file)
{
    clift_write_text_cell(peak->contig_name, file);
    fprintf(file, "\t%" PRId64 "\t%" PRId64 "\t", peak->start, peak->end);
    const bool written = write_new_cell(
        clift_format("%s:%" PRId64 "-%" PRId64, peak->contig_name, peak->start, peak->end), file);
    fprintf(file, "%c\t%s\t%" PRId64, '\0', peak->statistics, peak->centre - peak->start);
    return written;
}

clift_status clift_write_labels(const clift_variants_options *options,
                                const clift_variant_samples *samples,
                                const clift_variant_sample *sample, FILE *notes, clift_error *err)
{
    const bool written = sample->kind == CLIFT_SAMPLE_PEAK
                             ? write_peak(&samples->peaks.items[sample->index], notes)
                             : write_variant(options, sample, notes);
    if (sample->kind == CLIFT_SAMPLE_VARIANT &&
        clift_effects_in_format(&samples->variants.file.format) == CLIFT_EFFECTS_BY_ROW)
        fprintf(notes, "\n%d", sample->variant.effect_allele);
    fputc('\0', notes);
    return written ? CLIFT_OK : clift_out_of_memory(err);
}

clift_which_allele clift_take_effect_allele(char *after)
{
    char *mark = strchr(after, '\n');
    if (!mark)
        return CLIFT_UNKNOWN_ALLELE;
    *mark = '\0';
    const int which = mark[1] - '0';
    return which == CLIFT_FIRST_ALLELE || which == CLIFT_SECOND_ALLELE ? which
                                                                       : CLIFT_UNKNOWN_ALLELE;
}

/* A contig's name has no tab, so no cell before the alleles does. */
const char *clift_label_allele(const char *before, int allele, int *length)
{
    const clift_variant_layout layout = clift_schema_layout(CLIFT_SCHEMA_CHROMBPNET);
    for (int column = 0; column < layout.at[CLIFT_COLUMN_ALLELE1] + allele; column++) {
        before += strcspn(before, "\t");
        before += *before != '\0';
    }
    *length = (int)strcspn(before, "\t");
    return before;
}
