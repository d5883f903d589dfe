#include "jobs/variants/labels.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/text_cell.h"
#include "genome/variant_layout.h"

typedef enum { CONTIG, POSITION, END, ALLELE1, ALLELE2, ID, FIELDS } field;

static clift_variant_layout layout_of(const clift_variants_options *options)
{
    return clift_schema_layout(options->legacy_layout && options->schema ? options->schema
                                                                         : CLIFT_SCHEMA_CHROMBPNET);
}

/* FIELDS for plink's distance, which is dropped. */
static field field_at(const clift_variant_layout *layout, int column)
{
    const int columns[FIELDS] = {layout->contig,     layout->position,   layout->end,
                                 layout->alleles[0], layout->alleles[1], layout->id};
    field found = 0;
    while (found < FIELDS && columns[found] != column)
        found++;
    return found;
}

json_t *clift_label_headings(const clift_variants_options *options)
{
    static const char *const HEADINGS[FIELDS + 1] = {
        "chr", "\tpos", "\tend", "\tallele1", "\tallele2", "\tvariant_id", ""};
    const clift_variant_layout layout = layout_of(options);
    char headings[64], *end = headings;

    *end = '\0';
    for (int column = 0; column < layout.columns; column++)
        end = stpcpy(end, HEADINGS[field_at(&layout, column)]);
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
    static const char *const CHECKS[CLIFT_ALLELE_CHECKS] = {"match", "swapped", "neither"};
    const clift_variant_layout layout = layout_of(options);
    const clift_variant *variant = &sample->variant;
    const char *contig = clift_samples_at(sample->inputs->samples, sample->index).name;
    const bool is_null = sample->kind == CLIFT_SAMPLE_NULL;

    clift_write_text_cell(contig, file);
    for (int column = 1; column < layout.columns; column++) {
        const field at = field_at(&layout, column);
        if (at != FIELDS)
            fputc('\t', file);
        if (at == POSITION) /* variant-scorer's null counts from 1 in every schema */
            fprintf(file, "%" PRId64, variant->position + (is_null || !layout.from_zero));
        else if (at == END)
            clift_write_text_cell(variant->end, file);
        else if (at == ALLELE1 || at == ALLELE2)
            fputs(allele_text(variant, at == ALLELE2), file);
        else if (at == ID && !write_id(variant, contig, options->legacy_layout, file))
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
    fputc('\0', notes);
    return written ? CLIFT_OK : clift_out_of_memory(err);
}
