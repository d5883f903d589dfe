/* Writes the tables of scores, from the notes that labels.h describes. The peaks are ranked
 * first, then the null, and the variants are written last. */
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/pipeline.h"
#include "jobs/variants/columns.h"
#include "jobs/variants/fdr.h"
#include "jobs/variants/labels.h"
#include "jobs/variants/tables.h"
#include "store/score_table.h"

enum { MEAN = -1 }; /* as a fold */

typedef struct {
    const clift_finish *finish;
    size_t counts[CLIFT_SAMPLE_KINDS];
    int folds, pseudocount;
    clift_score score_count;
    clift_label_format labels;

    size_t samples_read, samples_to_read; /* over all passes */
    clift_allocations memory;
    clift_ranking peaks[CLIFT_MAX_FOLDS];
    clift_ranking null[CLIFT_SCORES]; /* of one fold, or of the mean */
    /* Likewise, with one for each variant; null if the tables have no logfc.fdr. */
    clift_discovery *discoveries;
} tables;

typedef struct {
    size_t number; /* among the samples of its kind */
    clift_effect effects[CLIFT_MAX_FOLDS];
    clift_labels labels;
} noted;

typedef struct {
    clift_score score;
    bool is_p_value;
} column;

typedef struct {
    FILE *file;
    column columns[2 * CLIFT_SCORES];
    int count;
    bool has_after; /* the columns that follow the scores */
} table;

/* Over the samples of one kind. */
typedef struct pass {
    tables *t;
    clift_variant_sample_kind kind;
    int fold;
    /** Any thread may call it. `rows` has a stream for each table that has a file. */
    void (*visit)(struct pass *pass, const noted *sample, FILE *const *rows);
    table tables[CLIFT_MOST_NOTED_TABLES];
    size_t first;
    atomic_size_t lacking; /* variants without their effect allele */
} pass;

static bool take_sample(void *context, clift_noted_sample *from)
{
    pass *p = context;
    const tables *t = p->t;
    const size_t size = (size_t)t->folds * CLIFT_EFFECT_BYTES;
    clift_cursor effects = {clift_take_noted_bytes(from, size), .left = size};
    noted sample;

    if (!effects.at || !clift_take_labels(&t->labels, from, &sample.labels))
        return false;
    if (!from->is_wanted)
        return true;
    sample.number = from->sample - p->first;
    for (int fold = 0; fold < t->folds; fold++)
        sample.effects[fold] = clift_effect_take(&effects);
    p->visit(p, &sample, from->rows);
    return true;
}

static clift_status run_pass(pass *p, clift_error *err)
{
    tables *t = p->t;
    for (clift_variant_sample_kind before = 0; before < p->kind; before++)
        p->first += t->counts[before];
    const clift_notes_pass over = {.samples = {p->first, p->first + t->counts[p->kind]},
                                   .tables = {p->tables[0].file, p->tables[1].file},
                                   .activity = "writing the tables",
                                   .done = t->samples_read,
                                   .total = t->samples_to_read,
                                   .context = p,
                                   .visit = take_sample};
    t->samples_read += t->counts[p->kind];
    return clift_pass_over_notes(t->finish, &over, err);
}

static clift_status sort_one(void *rankings, size_t number, int worker, int slot, clift_error *err)
{
    (void)worker, (void)slot, (void)err;
    clift_ranking_sort(((const clift_ranking *)rankings)[number]);
    return CLIFT_OK;
}

static clift_status sort_all(const tables *t, clift_ranking *rankings, int count, clift_error *err)
{
    return clift_pipeline_run(
        &(clift_pipeline){count, t->finish->threads, count, rankings, .work = sort_one}, err);
}

static void score_sample(const tables *t, const noted *sample, int fold,
                         double scores[CLIFT_SCORES])
{
    const int first = fold == MEAN ? 0 : fold, count = fold == MEAN ? t->folds : 1;
    double own[CLIFT_SCORES], sums[CLIFT_SCORES] = {0};

    for (int f = first; f < first + count; f++) {
        clift_derive_scores(sample->effects[f], t->pseudocount, t->peaks[f], own);
        for (int score = 0; score < CLIFT_SCORES; score++)
            sums[score] += own[score];
    }
    for (int score = 0; score < CLIFT_SCORES; score++)
        scores[score] = sums[score] / count;
}

static void add_columns(table *to, clift_score first, clift_score end, bool p_values)
{
    for (clift_score score = first; score < end; score++)
        to->columns[to->count++] = (column){score, false};
    for (clift_score score = first; p_values && score < end; score++)
        if (clift_score_has_p_value(score))
            to->columns[to->count++] = (column){score, true};
}

static table make_table(const tables *t, bool p_values)
{
    table result = {0};
    add_columns(&result, 0, CLIFT_ALLELE1_QUANTILE, p_values);
    add_columns(&result, CLIFT_ALLELE1_QUANTILE, t->score_count, p_values);
    return result;
}

static void write_last_headings(const tables *t, FILE *file)
{
    fputs(t->labels.after, file);
    if (t->labels.effects_of != CLIFT_NO_EFFECTS)
        fputs("\teffect_allele\teffect_logfc", file);
    clift_write_headings(t->labels.kept, file);
    if (t->discoveries)
        fputs("\tlogfc.fdr", file);
    if (t->labels.has_motifs)
        fputs(CLIFT_MOTIF_HEADINGS, file);
}

/* `extra` is a heading before the scores', and `suffix` follows the name of each. */
static clift_status begin_table(const tables *t, table *to, const char *name, const char *extra,
                                const char *suffix, clift_error *err)
{
    const clift_status status = clift_folder_stream(t->finish->folder, name, &to->file, err);
    if (status)
        return status;
    fprintf(to->file, "%s%s", t->labels.before, extra);
    for (const column *c = to->columns; c < to->columns + to->count; c++)
        fprintf(to->file, "\t%s%s%s", clift_score_name(c->score), suffix,
                c->is_p_value ? ".pval" : "");
    if (to->has_after)
        write_last_headings(t, to->file);
    fputc('\n', to->file);
    return CLIFT_OK;
}

static double logfc_p_value(const tables *t, double logfc)
{
    return clift_p_value(CLIFT_LOGFC, logfc, t->null[CLIFT_LOGFC]);
}

static void write_last_cells(const tables *t, const clift_labels *labels, double logfc, FILE *file)
{
    int sign;

    fputs(labels->after, file);
    if (t->labels.effects_of != CLIFT_NO_EFFECTS &&
        (sign = clift_write_effect_allele(labels, file)))
        fprintf(file, "\t%.10g", sign > 0 ? logfc : 0 - logfc); /* never -0 */
    fputs(labels->kept, file);
    if (t->discoveries)
        fprintf(file, "\t%.10g",
                clift_discovery_rate(t->discoveries, t->counts[CLIFT_SAMPLE_VARIANT],
                                     logfc_p_value(t, logfc)));
    fputs(labels->motif, file);
}

static void write_row(const tables *t, const table *of, const noted *sample,
                      const double scores[CLIFT_SCORES], FILE *file)
{
    if (!file)
        return;
    fputs(sample->labels.before, file);
    for (const column *c = of->columns; c < of->columns + of->count; c++) {
        const double score = scores[c->score];
        fprintf(file, "\t%.10g",
                c->is_p_value ? clift_p_value(c->score, score, t->null[c->score]) : score);
    }
    if (of->has_after)
        write_last_cells(t, &sample->labels, scores[CLIFT_LOGFC], file);
    fputc('\n', file);
}

static void visit_peak(pass *p, const noted *peak, FILE *const *rows)
{
    const tables *t = p->t;
    double sum = 0;

    for (int fold = 0; fold < t->folds; fold++) {
        t->peaks[fold].values[peak->number] = (float)peak->effects[fold].counts[0];
        sum += peak->effects[fold].counts[0];
    }
    fprintf(rows[0], "%s\t%.10g%s\n", peak->labels.before, sum / t->folds, peak->labels.after);
}

static clift_status rank_peaks(tables *t, clift_error *err)
{
    pass p = {t, CLIFT_SAMPLE_PEAK, .visit = visit_peak};
    clift_status status =
        clift_folder_stream(t->finish->folder, "peak_scores.tsv", &p.tables[0].file, err);

    if (status)
        return status;
    fputs("chr\tstart\tend\tpeak_id\tpeak_score\t5\t6\t7\trank\tsummit\n", p.tables[0].file);
    return (status = run_pass(&p, err)) ? status : sort_all(t, t->peaks, t->folds, err);
}

static void visit_null(pass *p, const noted *sample, FILE *const *rows)
{
    const tables *t = p->t;
    double scores[CLIFT_SCORES];

    score_sample(t, sample, p->fold, scores);
    write_row(t, &p->tables[0], sample, scores, rows[0]);
    for (int score = 0; score < CLIFT_SCORES; score++)
        if (t->null[score].values)
            t->null[score].values[sample->number] = (float)scores[score];
}

static clift_status rank_null(tables *t, int fold, clift_error *err)
{
    pass p = {t, CLIFT_SAMPLE_NULL, fold, visit_null, .tables = {make_table(t, false)}};
    clift_status status;

    if ((fold == MEAN && (status = begin_table(t, &p.tables[0], "variant_scores.shuffled.tsv",
                                               "\trandom_seed", "", err))) ||
        (status = run_pass(&p, err)))
        return status;
    return sort_all(t, t->null, CLIFT_SCORES, err);
}

static void visit_test(pass *p, const noted *variant, FILE *const *rows)
{
    (void)rows;
    double scores[CLIFT_SCORES];

    score_sample(p->t, variant, p->fold, scores);
    p->t->discoveries[variant->number].p_value = logfc_p_value(p->t, scores[CLIFT_LOGFC]);
}

static clift_status rank_p_values(tables *t, int fold, clift_error *err)
{
    pass p = {t, CLIFT_SAMPLE_VARIANT, fold, .visit = visit_test};
    const clift_status status = run_pass(&p, err);

    if (!status)
        clift_set_discovery_rates(t->discoveries, t->counts[CLIFT_SAMPLE_VARIANT]);
    return status;
}

static void visit_variant(pass *p, const noted *variant, FILE *const *rows)
{
    double scores[CLIFT_SCORES];

    score_sample(p->t, variant, p->fold, scores);
    for (int i = 0; i < CLIFT_MOST_NOTED_TABLES; i++)
        write_row(p->t, &p->tables[i], variant, scores, rows[i]);
    if (variant->labels.lacks_effect_allele)
        p->lacking++;
}

static clift_status write_variants(tables *t, int fold, clift_error *err)
{
    const bool p_values = t->counts[CLIFT_SAMPLE_NULL] > 0;
    pass p = {t, CLIFT_SAMPLE_VARIANT, fold, visit_variant, .tables = {make_table(t, p_values)}};
    table *all = &p.tables[0], *summary = &p.tables[1];
    char name[NAME_MAX] = CLIFT_VARIANT_SCORES;
    clift_status status;

    all->has_after = true;
    if (fold != MEAN)
        snprintf(name, sizeof name, "variant_scores.fold_%d.tsv", fold);
    for (int i = 0; i < CLIFT_SUMMARY_SCORES && clift_summary_scores[i] < t->score_count; i++)
        add_columns(summary, clift_summary_scores[i], clift_summary_scores[i] + 1, p_values);
    if ((p_values && (status = rank_null(t, fold, err))) ||
        (t->discoveries && (status = rank_p_values(t, fold, err))) ||
        (status = begin_table(t, all, name, "", "", err)) ||
        (fold == MEAN && t->folds > 1 &&
         (status = begin_table(t, summary, "variant_scores.mean.tsv", "", ".mean", err))) ||
        (status = run_pass(&p, err)))
        return status;
    const size_t lacking = p.lacking;
    if (lacking && fold == MEAN)
        clift_log(t->finish->observer, CLIFT_WARNING,
                  "effect_logfc is NA for the %zu variants that clift 0.1.0 scored; to fill it in, "
                  "run the job again with `overwrite`",
                  lacking);
    return CLIFT_OK;
}

static clift_ranking allocate_ranking(tables *t, clift_variant_sample_kind kind)
{
    return (clift_ranking){clift_allocate(&t->memory, t->counts[kind], sizeof(float)),
                           t->counts[kind]};
}

static size_t count_samples_to_read(const tables *t)
{
    const size_t each_table =
        t->counts[CLIFT_SAMPLE_VARIANT] * (t->discoveries ? 2 : 1) + t->counts[CLIFT_SAMPLE_NULL];
    return t->counts[CLIFT_SAMPLE_PEAK] + each_table * (t->folds > 1 ? 1 + t->folds : 1);
}

static clift_status prepare(tables *t, clift_error *err)
{
    const json_t *settings = t->finish->settings;
    const size_t folds = json_array_size(json_object_get(t->finish->record, "models"));

    t->counts[CLIFT_SAMPLE_VARIANT] = clift_json_count(settings, "variants");
    t->counts[CLIFT_SAMPLE_NULL] = clift_json_count(settings, "null");
    t->counts[CLIFT_SAMPLE_PEAK] = clift_json_count(settings, "peaks");
    t->pseudocount = (int)clift_json_count(settings, "pseudocount");
    t->score_count = t->counts[CLIFT_SAMPLE_PEAK] ? CLIFT_SCORES : CLIFT_ALLELE1_QUANTILE;
    if (folds < 1 || folds > CLIFT_MAX_FOLDS)
        return clift_fail(err, CLIFT_EFORMAT, "the record of the job is damaged");
    if (clift_label_format_of(t->finish->record, &t->labels, err))
        return CLIFT_EFORMAT;

    const bool is_legacy_layout = !*t->labels.after;
    if (t->counts[CLIFT_SAMPLE_NULL] && !is_legacy_layout)
        t->discoveries =
            clift_allocate(&t->memory, t->counts[CLIFT_SAMPLE_VARIANT], sizeof *t->discoveries);
    t->folds = (int)folds;
    t->samples_to_read = count_samples_to_read(t);
    for (int fold = 0; fold < t->folds; fold++)
        t->peaks[fold] = allocate_ranking(t, CLIFT_SAMPLE_PEAK);
    for (clift_score score = 0; score < t->score_count; score++)
        if (clift_score_has_p_value(score))
            t->null[score] = allocate_ranking(t, CLIFT_SAMPLE_NULL);
    return t->memory.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_variants_finish(const clift_finish *finish, clift_error *err)
{
    tables t = {.finish = finish};
    clift_status status = prepare(&t, err);

    if (!status && t.counts[CLIFT_SAMPLE_PEAK])
        status = rank_peaks(&t, err);
    for (int fold = MEAN; !status && fold < (t.folds > 1 ? t.folds : 0); fold++)
        status = write_variants(&t, fold, err);

    clift_allocations_release(&t.memory);
    return status;
}
