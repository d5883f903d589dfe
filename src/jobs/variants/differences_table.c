/* The table of a model without a profile, from the notes that differences.h describes. */
#include "base/json.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "jobs/variants/labels.h"
#include "jobs/variants/tables.h"
#include "store/score_table.h"

typedef struct {
    const clift_finish *finish;
    FILE *file;
    clift_label_format labels;
} table_writer;

/* No suffix ends with another, so the headings are as distinct as the names. */
static void write_header(const table_writer *w, const json_t *names)
{
    static const char *const suffixes[] = {"allele1", "allele2", "difference", "difference_sd"};
    const size_t count = json_array_size(json_object_get(w->finish->record, "models")) > 1 ? 4 : 3;

    fprintf(w->file, "%s\tlargest_change\tlargest_change_in", w->labels.before);
    for (size_t i = 0; i < json_array_size(names) * count; i++) {
        const char *name = json_string_value(json_array_get(names, i / count));
        fputc('\t', w->file);
        clift_write_text_cell(clift_named("%s_%s", name, suffixes[i % count]).text, w->file);
    }
    fputs(w->labels.after, w->file);
    if (w->labels.effects_of != CLIFT_NO_EFFECTS)
        fputs("\teffect_allele\teffect_sign", w->file);
    clift_write_headings(w->labels.kept, w->file);
    fputs(w->labels.has_motifs ? CLIFT_MOTIF_HEADINGS "\n" : "\n", w->file);
}

static bool write_row(void *context, clift_noted_sample *sample)
{
    const table_writer *w = context;
    const char *scores = clift_take_noted_text(sample);
    FILE *row = sample->rows[0];
    clift_labels labels;
    int sign;

    if (!scores || !clift_take_labels(&w->labels, sample, &labels))
        return false;
    fprintf(row, "%s%s%s", labels.before, scores, labels.after);
    if (w->labels.effects_of != CLIFT_NO_EFFECTS &&
        (sign = clift_write_effect_allele(&labels, row)))
        fprintf(row, "\t%d", sign);
    fprintf(row, "%s%s\n", labels.kept, labels.motif);
    return true;
}

clift_status clift_write_differences_table(const clift_finish *finish, clift_error *err)
{
    const json_t *names = json_object_get(finish->settings, "outputs");
    table_writer w = {.finish = finish};
    clift_status status;

    if (json_array_size(names) && !clift_json_lists_text(names))
        return clift_fail(err, CLIFT_EFORMAT, "the record of the job is damaged");
    if ((status = clift_label_format_of(finish->record, &w.labels, err)) ||
        (status = clift_folder_stream(finish->folder, CLIFT_VARIANT_SCORES, &w.file, err)))
        return status;
    write_header(&w, names);
    const clift_notes_pass pass = {.samples = {0, finish->samples},
                                   .tables = {w.file},
                                   .activity = "writing the table",
                                   .total = finish->samples,
                                   .context = &w,
                                   .visit = write_row};
    return clift_pass_over_notes(finish, &pass, err);
}
