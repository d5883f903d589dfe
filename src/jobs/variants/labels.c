#include "jobs/variants/labels.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/text_cell.h"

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
                                           clift_allele_text(variant, 0),
                                           clift_allele_text(variant, 1)),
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
            fputs(clift_allele_text(variant, at == CLIFT_COLUMN_ALLELE2), file);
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

static void write_motif(clift_motif_change change, FILE *file)
{
    fputc('\t', file);
    clift_write_text_cell(change.site.motif ? change.site.motif->name : "NA", file);
    fputs(!change.site.motif ? "\tNA" : change.makes ? "\tmakes" : "\tbreaks", file);
}

clift_status clift_write_labels(const clift_run_options *run, const clift_variant_samples *samples,
                                const clift_variant_sample *sample, FILE *notes, clift_error *err)
{
    const clift_variant_format *format = &samples->variants->file.format;
    const bool is_variant = sample->kind == CLIFT_SAMPLE_VARIANT;
    const bool written = sample->kind == CLIFT_SAMPLE_PEAK
                             ? write_peak(&samples->peaks->items[sample->index], notes)
                             : write_variant(run->variants, sample, notes);

    if (is_variant && clift_effects_in_format(format) == CLIFT_EFFECTS_BY_ROW)
        fprintf(notes, "\n%d", sample->variant.effect_allele);
    fputc('\0', notes);
    if (format->kept.count)
        fprintf(notes, "%s%c", is_variant ? sample->variant.kept : "", '\0');
    if (run->motifs && is_variant)
        write_motif(sample->motif, notes);
    if (run->motifs)
        fputc('\0', notes);
    return written ? CLIFT_OK : clift_out_of_memory(err);
}

clift_status clift_label_format_of(const json_t *record, clift_label_format *format,
                                   clift_error *err)
{
    const json_t *settings = json_object_get(record, "settings");
    const json_t *headings = json_object_get(settings, "labels");

    *format = (clift_label_format){.before = json_string_value(json_array_get(headings, 0)),
                                   .after = json_string_value(json_array_get(headings, 1)),
                                   .kept = json_object_get(settings, "keep"),
                                   .has_motifs = json_object_get(settings, "motifs") != NULL};
    if (!format->before || !format->after)
        return clift_fail(err, CLIFT_EFORMAT, "the record of the job is damaged");
    const bool is_legacy_layout = !*format->after;
    format->effects_of = is_legacy_layout ? CLIFT_NO_EFFECTS : clift_effects_in_record(record);
    return CLIFT_OK;
}

bool clift_take_labels(const clift_label_format *format, clift_noted_sample *sample,
                       clift_labels *labels)
{
    char *before = clift_take_noted_text(sample);
    char *after = before ? clift_take_noted_text(sample) : NULL;

    /* Release 0.1.0 saved identifiers as they came. */
    *labels = (clift_labels){clift_make_valid(before), after, "", "",
                             .effect_allele = CLIFT_UNKNOWN_ALLELE};
    if (!after || (format->kept && !(labels->kept = clift_take_noted_text(sample))) ||
        (format->has_motifs && !(labels->motif = clift_take_noted_text(sample))))
        return false;
    char *mark = strchr(after, '\n');
    labels->lacks_effect_allele = format->effects_of == CLIFT_EFFECTS_BY_ROW && !mark;
    if (mark)
        *mark = '\0';
    if (format->effects_of <= CLIFT_EFFECTS_UNKNOWN)
        labels->effect_allele = (clift_which_allele)format->effects_of;
    else if (mark && (mark[1] == '0' || mark[1] == '1'))
        labels->effect_allele = (clift_which_allele)(mark[1] - '0');
    return true;
}

/* A contig's name has no tab, so no cell before the alleles does. */
int clift_write_effect_allele(const clift_labels *labels, FILE *row)
{
    const clift_variant_layout layout = clift_schema_layout(CLIFT_SCHEMA_CHROMBPNET);
    const char *cell = labels->before;

    if (labels->effect_allele == CLIFT_UNKNOWN_ALLELE) {
        fputs("\tNA\tNA", row);
        return 0;
    }
    for (int column = 0; column < layout.at[CLIFT_COLUMN_ALLELE1] + (int)labels->effect_allele;
         column++) {
        cell += strcspn(cell, "\t");
        cell += *cell != '\0';
    }
    fprintf(row, "\t%.*s", (int)strcspn(cell, "\t"), cell);
    return labels->effect_allele == CLIFT_SECOND_ALLELE ? 1 : -1;
}
