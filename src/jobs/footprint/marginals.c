#include "jobs/footprint/marginals.h"

#include <limits.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text_cell.h"
#include "jobs/footprint/insertions.h"
#include "jobs/footprint/motif_job.h"

typedef struct {
    const json_t *motifs, *heads;
    size_t motif_count, head_count;
    int first_gap;
    size_t gaps;            /* 0 without a pair */
    double *means, *errors; /* in the order of the notes */
} marginals;

static void write_motif_cell(const marginals *m, size_t motif, const char *key, FILE *file)
{
    clift_write_text_cell(clift_json_member_text(json_array_get(m->motifs, motif), key), file);
}

static void write_head_cell(const marginals *m, size_t head, FILE *file)
{
    clift_write_text_cell(json_string_value(json_array_get(m->heads, head)), file);
}

static void write_mean(const marginals *m, size_t place, FILE *file)
{
    fprintf(file, "\t%.7g\t%.7g\t", m->means[place], m->errors[place]);
}

static void write_marginals(const marginals *m, FILE *file)
{
    fputs("motif\tmean_change\tstandard_error\thead\tsequence\n", file);
    for (size_t motif = 0; motif < m->motif_count; motif++)
        for (size_t head = 0; head < m->head_count; head++) {
            write_motif_cell(m, motif, "name", file);
            write_mean(m, motif * m->head_count + head, file);
            write_head_cell(m, head, file);
            putc('\t', file);
            write_motif_cell(m, motif, "sequence", file);
            putc('\n', file);
        }
}

/* A spreadsheet would take ++ or -+ for a formula, so orientations are in letters. */
static void write_spacing(const marginals *m, FILE *file)
{
    static const char *const ORIENTATIONS[CLIFT_ORIENTATIONS] = {"FF", "FR", "RF", "RR"};
    const size_t pairs = CLIFT_ORIENTATIONS * m->gaps;

    fputs("first\tsecond\torientation\tgap\tmean_change\tstandard_error\tsum_of_singles\t"
          "interaction\tinteraction_standard_error\thead\n",
          file);
    for (size_t head = 0; head < m->head_count; head++)
        for (size_t pair = 0; pair < pairs; pair++) {
            const size_t change = (m->motif_count + pair) * m->head_count + head;
            const size_t interaction = change + pairs * m->head_count;
            write_motif_cell(m, 0, "name", file);
            putc('\t', file);
            write_motif_cell(m, m->motif_count - 1, "name", file);
            fprintf(file, "\t%s\t%zu", ORIENTATIONS[pair / m->gaps], m->first_gap + pair % m->gaps);
            write_mean(m, change, file);
            fprintf(file, "%.7g", m->means[change] - m->means[interaction]);
            write_mean(m, interaction, file);
            write_head_cell(m, head, file);
            putc('\n', file);
        }
}

static bool read_settings(const json_t *settings, marginals *m)
{
    const json_t *gaps = json_object_get(settings, "gaps");
    int last_gap;

    m->motif_count = json_array_size(m->motifs = json_object_get(settings, "motifs"));
    m->head_count = json_array_size(m->heads = json_object_get(settings, "heads"));
    if (gaps) {
        if (!clift_json_int(json_array_get(gaps, 0), 0, INT_MAX, &m->first_gap) ||
            !clift_json_int(json_array_get(gaps, 1), m->first_gap, INT_MAX, &last_gap))
            return false;
        m->gaps = (size_t)(last_gap - m->first_gap) + 1;
    }
    return m->motif_count && clift_json_lists_text(m->heads);
}

clift_status clift_marginals_finish(const clift_finish *finish, clift_error *err)
{
    marginals m = {0};
    clift_status status;
    FILE *file;

    if (!read_settings(finish->settings, &m))
        return clift_fail(err, CLIFT_EFORMAT, "the saved settings of the marginals are damaged");
    const size_t count = (m.motif_count + 2 * m.gaps * CLIFT_ORIENTATIONS) * m.head_count;
    if (!(m.means = calloc(count, 2 * sizeof *m.means)))
        return clift_out_of_memory(err);
    m.errors = m.means + count;
    if (!(status = clift_average_notes(finish, count, m.means, m.errors, err)) &&
        !(status = clift_folder_stream(finish->folder, "marginals.tsv", &file, err)))
        write_marginals(&m, file);
    if (!status && m.gaps &&
        !(status = clift_folder_stream(finish->folder, "spacing.tsv", &file, err)))
        write_spacing(&m, file);
    free(m.means);
    return status;
}
