/* A worker's tray: its memory, and the results that are read from it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/fold_means.h"
#include "genome/bases.h"
#include "genome/shuffle.h"

/* The outputs of an explanation, after the model's. */
enum { SCORES, CHANGES, EACH_REFERENCE };

static size_t output_cells(const clift_engine *engine, int output)
{
    const clift_graph *program = &engine->folds->program;
    return clift_cells(clift_graph_shape(program, program->outputs[output]));
}

static bool allocate_inputs(const clift_engine *engine, clift_tray *tray)
{
    const clift_model_info *info = &engine->model->info;
    const size_t rows = engine->batch_rows, length = info->sequence_length;
    const int ports = engine->folds->program.input_count;
    const bool mutates = !clift_span_empty(engine->sites);

    if (!(tray->inputs = calloc(ports, sizeof *tray->inputs)))
        return false;
    for (int port = 0; port < ports; port++) {
        if (port == engine->model->sequence_port)
            tray->inputs[port] = tray->bases = calloc(rows, length);
        else if (mutates && port == info->input_count + CLIFT_MUTATION_SITE)
            tray->inputs[port] = tray->sites = calloc(rows, sizeof(float));
        else if (mutates && port == info->input_count + CLIFT_MUTATION_CHANGE)
            tray->inputs[port] = tray->changes = calloc(rows * CLIFT_ACGT, sizeof(float));
        else if (port == info->input_count)
            tray->inputs[port] = tray->references = calloc(rows * engine->references, length);
        else
            tray->inputs[port] = calloc(rows * info->inputs[port].size, sizeof(float));
        if (!tray->inputs[port])
            return false;
    }
    return true;
}

static bool allocate_outputs(const clift_engine *engine, float ***outputs)
{
    const int count = engine->folds->program.output_count;

    if (!(*outputs = calloc(count, sizeof **outputs)))
        return false;
    for (int output = 0; output < count; output++) {
        const bool each =
            engine->references && output == engine->model->info.output_count + EACH_REFERENCE;
        const size_t rows = (size_t)engine->batch_rows * (each ? engine->references : 1);
        if (!((*outputs)[output] = calloc(rows * output_cells(engine, output), sizeof(float))))
            return false;
    }
    return true;
}

bool clift_tray_allocate(const clift_engine *engine, clift_tray *tray)
{
    const clift_model_info *info = &engine->model->info;
    size_t widest = (size_t)info->sequence_length * CLIFT_ACGT + 1;

    for (int output = 0; output < info->output_count; output++)
        widest = CLIFT_MAX(widest, info->outputs[output].size);
    if (!(tray->shuffle_scratch = malloc(info->sequence_length + 1)) ||
        !(tray->row_scratch = calloc(widest * engine->fold_count, sizeof(float))) ||
        !(tray->folds = calloc(engine->fold_count, sizeof *tray->folds)))
        return false;
    for (int fold = 0; fold < engine->fold_count; fold++)
        if (!allocate_outputs(engine, &tray->folds[fold]))
            return false;
    tray->outputs = tray->folds[0];
    return allocate_inputs(engine, tray);
}

void clift_tray_release(const clift_engine *engine, clift_tray *tray)
{
    const clift_graph *program = &engine->folds->program;
    for (int port = 0; tray->inputs && port < program->input_count; port++)
        free(tray->inputs[port]);
    for (int fold = 0; tray->folds && fold < engine->fold_count; fold++) {
        for (int output = 0; tray->folds[fold] && output < program->output_count; output++)
            free(tray->folds[fold][output]);
        free(tray->folds[fold]);
    }
    free(tray->inputs);
    free(tray->folds);
    free(tray->shuffle_scratch);
    free(tray->row_scratch);
}

void clift_engine_shuffle(const clift_engine *engine, int worker, int rows)
{
    const clift_tray *tray = &engine->trays[worker];
    const size_t length = engine->model->info.sequence_length;
    for (int row = 0; row < rows; row++)
        clift_shuffle(tray->bases + row * length, length, engine->seed, engine->references,
                      tray->references + row * length, rows * length, tray->shuffle_scratch);
}

void clift_engine_output(const clift_engine *engine, int worker, int row, int output, float *mean)
{
    const clift_tray *tray = &engine->trays[worker];
    const size_t cells = output_cells(engine, output);
    for (int fold = 0; fold < engine->fold_count; fold++)
        memcpy(tray->row_scratch + fold * cells, tray->folds[fold][output] + row * cells,
               cells * sizeof *mean);
    clift_fold_statistics(tray->row_scratch, engine->fold_count, cells, mean, NULL);
}

bool clift_engine_row_is_finite(const clift_engine *engine, int worker, int row)
{
    /* Each reference's scores are in their mean, and so need no look of their own. */
    const int outputs = engine->model->info.output_count + (engine->references ? CHANGES + 1 : 0);
    int others = 0; /* counted, not returned early, so that the loop vectorises */
    for (int fold = 0; fold < engine->fold_count; fold++)
        for (int output = 0; output < outputs; output++) {
            const size_t cells = output_cells(engine, output);
            const float *values = engine->trays[worker].folds[fold][output] + row * cells;
            for (size_t i = 0; i < cells; i++)
                others += !isfinite(values[i]);
        }
    return others == 0;
}

/* An unknown base has no stored score, but it too replaces a base of the reference, so it counts in
 * the sum. */
static clift_sum_check fold_scores(const clift_engine *engine, const uint8_t *bases,
                                   float *const *outputs, int row, int head, float *scores)
{
    const int length = engine->model->info.sequence_length, heads = engine->heads->count;
    const float *all = outputs[SCORES] + (size_t)row * length * heads * CLIFT_BASE_CODES;
    double sum = 0, magnitude = 0;

    for (int i = 0; i < length; i++) {
        const float *symbols = all + (i * heads + head) * CLIFT_BASE_CODES;
        memcpy(scores + i * CLIFT_ACGT, symbols, CLIFT_ACGT * sizeof *scores);
        sum += symbols[bases[i]];
        magnitude += fabsf(symbols[bases[i]]);
    }
    return (clift_sum_check){fabs(sum - outputs[CHANGES][row * heads + head]), magnitude};
}

clift_sum_check clift_engine_scores(const clift_engine *engine, int worker, int row, int head,
                                    float *mean, float *deviation)
{
    const clift_tray *tray = &engine->trays[worker];
    const clift_model_info *info = &engine->model->info;
    const size_t length = info->sequence_length, cells = length * CLIFT_ACGT;
    clift_sum_check worst = {-1, 0};

    for (int fold = 0; fold < engine->fold_count; fold++) {
        const clift_sum_check check =
            fold_scores(engine, tray->bases + row * length, tray->folds[fold] + info->output_count,
                        row, head, tray->row_scratch + fold * cells);
        if (check.error > worst.error)
            worst = check;
    }
    if (mean)
        clift_fold_statistics(tray->row_scratch, engine->fold_count, cells, mean, deviation);
    return worst;
}

void clift_engine_standard_errors(const clift_engine *engine, int worker, int rows, int row,
                                  int head, float *errors)
{
    const clift_tray *tray = &engine->trays[worker];
    const int output = engine->model->info.output_count + EACH_REFERENCE, n = engine->references;
    const size_t length = engine->model->info.sequence_length, cells = output_cells(engine, output);

    for (size_t i = 0; i < length; i++) {
        const uint8_t base = tray->bases[row * length + i];
        const size_t cell = (i * engine->heads->count + head) * CLIFT_BASE_CODES + base;
        double mean = 0, squares = 0;
        for (int r = 0; r < n && base != CLIFT_BASE_UNKNOWN; r++) {
            double score = 0;
            for (int fold = 0; fold < engine->fold_count; fold++)
                score += tray->folds[fold][output][((size_t)r * rows + row) * cells + cell];
            const double step = score / engine->fold_count - mean; /* Welford's update */
            mean += step / (r + 1);
            squares += step * step * r / (r + 1);
        }
        errors[i] = (float)sqrt(squares / (n - 1) / n);
    }
}
