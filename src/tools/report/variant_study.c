/* The report of a study of variants. Its rows are those of logfc.tsv, and only the models that get
 * a lane are opened, unless a column of theirs ranks the variants. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/util.h"
#include "tools/report/study.h"
#include "tools/report/variant_table.h"
#include "tools/report/variants.h"

/* A lane takes about 70 kB. */
enum { MOST_LANES = 8, MOST_LANES_ON_PAGE = 400 };

typedef struct {
    uint64_t hash;
    size_t pass;             /* the last to have found it */
    clift_variant_rank rank; /* the strongest of any model */
} ranked_variant;

typedef struct {
    const clift_report *study;
    size_t models;
    size_t ranking_model;     /* `models` unless one model's effects rank the variants */
    ranked_variant *variants; /* by hash, if a column of the models' tables ranks them */
    size_t variant_count;
    size_t pass;      /* counts the tables that have been read */
    uint64_t *hashes; /* of the matrix's rows, in order */
    float *effects;   /* of one variant */
} variant_study;

static const clift_variant_rank UNRANKED = {NAN, -INFINITY, 0};

static int compare_hashes(const void *a, const void *b)
{
    return CLIFT_COMPARE(((const ranked_variant *)a)->hash, ((const ranked_variant *)b)->hash);
}

/* Of the table's current row; null if it is not listed. Rows that repeat a variant, as an eQTL has
 * one for each gene, take its entries in turn. */
static clift_variant_rank *find_rank(const variant_study *s, const clift_variant_table *table)
{
    if (!s->variants)
        return NULL;
    const ranked_variant key = {.hash = clift_score_table_hash(&table->scores)};
    ranked_variant *found =
        bsearch(&key, s->variants, s->variant_count, sizeof key, compare_hashes);

    while (found && found > s->variants && found[-1].hash == key.hash)
        found--;
    for (; found && found < s->variants + s->variant_count && found->hash == key.hash; found++)
        if (found->pass != s->pass) {
            found->pass = s->pass;
            return &found->rank;
        }
    return NULL;
}

static clift_status list_variants(variant_study *s, clift_error *err)
{
    clift_variant_table matrix;
    clift_status status = clift_variant_table_open(&matrix, s->study, CLIFT_MATRIX, err);

    while (!status && !(status = clift_variant_table_next(&matrix, err)) && matrix.scores.has_row)
        if (CLIFT_GROW(s->variants, s->variant_count))
            s->variants[s->variant_count++] =
                (ranked_variant){clift_score_table_hash(&matrix.scores), .rank = UNRANKED};
        else
            status = clift_out_of_memory(err);
    clift_score_table_close(&matrix.scores);
    if (s->variants)
        qsort(s->variants, s->variant_count, sizeof *s->variants, compare_hashes);
    return status;
}

static clift_status rank_in_model(const variant_study *s, clift_variant_table *table,
                                  clift_error *err)
{
    clift_variant_rank rank;
    clift_status status;

    while (!(status = clift_variant_table_next(table, err)) && table->scores.has_row &&
           !(status = clift_variant_table_rank(table, &rank, err))) {
        clift_variant_rank *best = find_rank(s, table);
        if (!best)
            return clift_fail(err, CLIFT_EFORMAT,
                              "row %zu of %s/" CLIFT_VARIANT_SCORES " is not in " CLIFT_MATRIX
                              "; both must stay as the run wrote them",
                              table->row, table->report->folder);
        if (rank.strength > best->strength ||
            (rank.strength == best->strength && rank.tie_break > best->tie_break))
            *best = rank;
    }
    return status;
}

static clift_status rank_by_column(variant_study *s, const char *column, clift_error *err)
{
    clift_status status = list_variants(s, err);
    bool is_found = false;

    for (size_t model = 0; !status && model < s->models; model++) {
        clift_variant_table table = {0};
        clift_inner_report inner;
        if (!(status = clift_open_model(&inner, s->study, model, err)) &&
            !(status =
                  clift_variant_table_open(&table, &inner.report, CLIFT_VARIANT_SCORES, err)) &&
            !clift_variant_table_rank_by(&table, column, err)) {
            is_found = true;
            s->pass++;
            status = rank_in_model(s, &table, err);
        }
        clift_score_table_close(&table.scores);
        clift_inner_report_close(&inner);
    }
    return status || is_found
               ? status
               : clift_fail(err, CLIFT_EINVAL,
                            "the study in %s has no column %s to rank by, nor a model of that name",
                            s->study->folder, column);
}

static clift_status choose_ranking(variant_study *s, clift_error *err)
{
    const char *wanted = s->study->options->rank_by;

    s->ranking_model = s->models;
    if (!wanted)
        return CLIFT_OK;
    for (size_t model = 0; model < s->models; model++)
        if (!strcmp(clift_study_name(s->study, model), wanted))
            s->ranking_model = model;
    const clift_status status =
        clift_put(s->study->content, "rankedBy", clift_json_text(wanted), err);
    return status || s->ranking_model < s->models ? status : rank_by_column(s, wanted, err);
}

static clift_variant_rank rank_of(const variant_study *s, const clift_variant_table *matrix)
{
    const clift_variant_rank *by_column = find_rank(s, matrix);
    float largest = NAN;

    if (by_column)
        return *by_column;
    for (size_t model = 0; model < s->models; model++)
        if (isnan(largest) || fabsf(s->effects[model]) > fabsf(largest))
            largest = s->effects[model];
    const float value = s->ranking_model < s->models ? s->effects[s->ranking_model] : largest;
    return (clift_variant_rank){value, fabsf(value), fabsf(largest)};
}

static clift_status consider(variant_study *s, const clift_variant_table *matrix, clift_error *err)
{
    const clift_numbers effects = {1, {s->models}, s->models, s->effects};
    clift_status status;
    json_t *item;

    if (!CLIFT_GROW(s->hashes, matrix->row))
        return clift_out_of_memory(err);
    s->hashes[matrix->row] = clift_score_table_hash(&matrix->scores);
    for (size_t model = 0; model < s->models; model++)
        s->effects[model] =
            (float)clift_cell_number(matrix->scores.cells[CLIFT_VARIANT_LABELS + model]);
    const clift_variant_rank rank = rank_of(s, matrix);
    if ((status = clift_variant_table_offer(matrix, rank, &item, err)) || !item ||
        (status = clift_variant_table_put_cells(matrix, true, item, err)) ||
        (status = clift_put(item, "value", clift_number_or_null(rank.value), err)))
        return status;
    return clift_put(item, "effects", clift_as_floats(&effects), err);
}

/* The matrix has the largest change of a model without a profile, and its header does not say so.
 */
static clift_status name_measures(const clift_report *study, clift_error *err)
{
    clift_score_table all = {0};
    clift_status status = clift_score_table_open(&all, study->folder, CLIFT_BY_MODEL, err);

    if (!status && all.logfc < all.columns)
        status = clift_append(study->content, "measures", json_string("logfc"), err);
    if (!status && all.largest_change < all.columns)
        status = clift_append(study->content, "measures", json_string("largest change"), err);
    clift_score_table_close(&all);
    return status;
}

static clift_status choose(variant_study *s, clift_error *err)
{
    clift_variant_table matrix;
    clift_status status = clift_variant_table_open(&matrix, s->study, CLIFT_MATRIX, err);

    s->pass++;
    if (!status && matrix.scores.columns != CLIFT_VARIANT_LABELS + s->models)
        status = clift_fail(
            err, CLIFT_EFORMAT,
            "%s/" CLIFT_MATRIX
            " does not have a column for each of the %zu models; it must stay as the run wrote it",
            s->study->folder, s->models);
    while (!status && !(status = clift_variant_table_next(&matrix, err)) && matrix.scores.has_row)
        status = consider(s, &matrix, err);
    clift_score_table_close(&matrix.scores);
    return status ? status : clift_selection_finish(s->study->selection, s->study->content, err);
}

/* The model that ranks the variants always gets a lane. */
static clift_status add_lanes(const variant_study *s, json_t *item, size_t most, clift_error *err)
{
    const size_t row = clift_json_count(item, "row");
    json_int_t repeats = 0;
    size_t count;
    float *effects = clift_decode_floats(json_object_get(item, "effects"), &count);
    clift_status status = effects ? CLIFT_OK : clift_out_of_memory(err);

    for (size_t earlier = 0; s->hashes && earlier < row; earlier++)
        repeats += s->hashes[earlier] == s->hashes[row];
    for (size_t model = 0; !status && model < count; model++) {
        const double strength = model == s->ranking_model ? FLT_MAX : fabsf(effects[model]);
        json_t *lane = NULL;
        if (!isnan(effects[model]))
            status = clift_add_lane(s->study, item, model, strength, most, &lane, err);
        if (lane && !(status = clift_put(lane, "repeats", json_integer(repeats), err)))
            status = clift_put(lane, "cells", json_incref(json_object_get(item, "cells")), err);
    }
    free(effects);
    return status;
}

static clift_status fill(const clift_report *model, const void *context, clift_error *err)
{
    const clift_report *study = context;
    const clift_path explained = clift_path_of("%s/" CLIFT_EXPLAINED "/%s", study->folder,
                                               clift_json_member_text(model->content, "name"));
    bool is_explained = false;
    clift_status status = clift_find_variants(model, err);

    /* A model has no such folder if it skipped all of the strongest variants. */
    if (!status && json_object_get(study->run, CLIFT_EXPLAINED))
        status = clift_path_find(explained.text, &is_explained, err);
    if (status || (status = clift_fill_variants(model, err)) || !is_explained)
        return status;
    return clift_add_explanations(model, explained, err);
}

clift_status clift_gather_variant_study(const clift_report *study, clift_error *err)
{
    variant_study s = {study, .models = clift_study_size(study)};
    clift_status status;

    if (!(s.effects = clift_allocate(study->memory, s.models, sizeof *s.effects)))
        return clift_out_of_memory(err);
    if (!(status = name_measures(study, err)) && !(status = choose_ranking(&s, err)))
        status = choose(&s, err);
    free(s.variants);

    const json_t *items = clift_report_items(study);
    const size_t count = json_array_size(items);
    for (size_t i = 0; !status && i < count; i++)
        status = add_lanes(&s, json_array_get(items, i),
                           CLIFT_MIN(CLIFT_CEIL_DIV(MOST_LANES_ON_PAGE, count), MOST_LANES), err);
    free(s.hashes);
    return status ? status : clift_fill_lanes(study, fill, study, err);
}
