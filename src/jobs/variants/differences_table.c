/* The table of a model without a profile, from the notes that differences.h describes. */
#include "base/json.h"
#include "base/text.h"
#include "base/text_cell.h"
#include "jobs/variants/labels.h"
#include "jobs/variants/reading.h"
#include "jobs/variants/tables.h"
#include "run/notes.h"

enum { SCORES, BEFORE, AFTER, TEXTS };

typedef struct {
    const clift_finish *finish;
    FILE *file;
    clift_effects_of effects_of;
} table_writer;

/* No suffix ends with another, so the headings are as distinct as the names. */
static void write_header(const table_writer *w, const json_t *labels, const json_t *names)
{
    static const char *const suffixes[] = {"allele1", "allele2", "difference", "difference_sd"};
    const size_t count = json_array_size(json_object_get(w->finish->record, "models")) > 1 ? 4 : 3;

    fprintf(w->file, "%s\tlargest_change\tlargest_change_in",
            json_string_value(json_array_get(labels, 0)));
    for (size_t i = 0; i < json_array_size(names) * count; i++) {
        const char *name = json_string_value(json_array_get(names, i / count));
        fputc('\t', w->file);
        clift_write_text_cell(clift_named("%s_%s", name, suffixes[i % count]).text, w->file);
    }
    fprintf(w->file, "%s%s\n", json_string_value(json_array_get(labels, 1)),
            w->effects_of == CLIFT_NO_EFFECTS ? "" : "\teffect_allele\teffect_sign");
}

static void write_effect(const table_writer *w, const char *label, clift_which_allele own,
                         FILE *row)
{
    const clift_which_allele which =
        w->effects_of == CLIFT_EFFECTS_BY_ROW ? own : (clift_which_allele)w->effects_of;
    int length;

    if (which == CLIFT_UNKNOWN_ALLELE) {
        fputs("\tNA\tNA", row);
        return;
    }
    const char *allele = clift_label_allele(label, which, &length);
    fprintf(row, "\t%.*s\t%d", length, allele, which == CLIFT_SECOND_ALLELE ? 1 : -1);
}

static bool write_row(void *context, clift_noted_sample *sample)
{
    const table_writer *w = context;
    FILE *row = sample->rows[0];
    char *texts[TEXTS];

    for (int text = 0; text < TEXTS; text++)
        if (!(texts[text] = clift_take_noted_text(sample)))
            return false;
    const clift_which_allele effect_allele = clift_take_effect_allele(texts[AFTER]);
    fprintf(row, "%s%s%s", texts[BEFORE], texts[SCORES], texts[AFTER]);
    if (w->effects_of != CLIFT_NO_EFFECTS)
        write_effect(w, texts[BEFORE], effect_allele, row);
    fputc('\n', row);
    return true;
}

clift_status clift_write_differences_table(const clift_finish *finish, clift_error *err)
{
    const json_t *labels = json_object_get(finish->settings, "labels");
    const json_t *names = json_object_get(finish->settings, "outputs");
    table_writer w = {finish, .effects_of = clift_effects_in_record(finish->record)};

    if (!clift_json_lists_text(labels) || json_array_size(labels) != 2 ||
        (json_array_size(names) && !clift_json_lists_text(names)))
        return clift_fail(err, CLIFT_EFORMAT, "the record of the job is damaged");
    const clift_status status =
        clift_folder_stream(finish->folder, "variant_scores.tsv", &w.file, err);
    if (status)
        return status;
    write_header(&w, labels, names);
    const clift_notes_pass pass = {.samples = {0, finish->samples},
                                   .tables = {w.file},
                                   .activity = "writing the table",
                                   .total = finish->samples,
                                   .context = &w,
                                   .visit = write_row};
    return clift_pass_over_notes(finish, &pass, err);
}
