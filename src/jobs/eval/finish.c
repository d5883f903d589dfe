/* The eval job's last step: reads the blocks' notes, and writes embeddings and metrics. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text_cell.h"
#include "jobs/eval/evaluation.h"
#include "run/record.h"

/* The notes, an image at a time. */
typedef struct {
    clift_evaluation *e;
    char *reason;
    size_t reason_room;
    float *outputs[CLIFT_MOST_IMAGE_OUTPUTS];
    double *logits;
    FILE *skipped;
    clift_table *table;
    clift_table_batch *batch;
} reader;

static clift_status damaged(const clift_evaluation *e, clift_error *err)
{
    return clift_fail(err, CLIFT_EFORMAT, "%s: the saved work is damaged", e->finish->lists);
}

static clift_status read_outputs(const reader *r, bool all, clift_error *err)
{
    const clift_network_facts *network = &r->e->network;
    clift_status status = CLIFT_OK;
    for (int o = 0; !status && o < network->output_count; o++)
        if (all || o == network->hidden)
            status = clift_read_notes(r->e->finish, r->outputs[o],
                                      network->outputs[o].shape[0] * sizeof(float), err);
    return status;
}

static clift_status take_test_row(reader *r, size_t row, clift_error *err)
{
    clift_evaluation *e = r->e;
    const clift_classifier *classifier = &e->classifiers[CLIFT_OWN_CLASSIFIER];
    const int64_t label = e->test.labels[row];
    const void *values[] = {&label, r->outputs[0], r->outputs[1], r->outputs[2]};

    clift_losses_add(&e->losses, (const float *const *)r->outputs);
    if (classifier->predictions) {
        for (int c = 0; c < classifier->classes; c++)
            r->logits[c] = r->outputs[e->network.logits][c];
        classifier->predictions[row] =
            clift_classify_logits(r->logits, classifier->classes, (int)label);
    }
    const clift_status status = clift_table_batch_encode(r->batch, row, 1, values, err);
    return status ? status : clift_table_append(r->table, r->batch, err);
}

static clift_status skip(const reader *r, clift_image_set *set, size_t index, clift_error *err)
{
    fprintf(r->skipped, "%s\t", set->role);
    clift_write_text_cell(clift_images_name(set->images, index), r->skipped);
    fputc('\t', r->skipped);
    clift_write_text_cell(r->reason, r->skipped);
    fputc('\n', r->skipped);
    return clift_check_skipped(set, ++set->skipped, index, r->reason, err);
}

static clift_status read_image(reader *r, clift_image_set *set, size_t index, clift_error *err)
{
    const clift_evaluation *e = r->e;
    clift_status status;

    if ((status = clift_log_progress(e->finish->observer, "gathering the embeddings", index,
                                     clift_image_set_size(set), err)) ||
        (status = clift_read_notes_text(e->finish, '\0', &r->reason, &r->reason_room, err)))
        return status;
    if (*r->reason)
        return skip(r, set, index, err);
    if ((status = read_outputs(r, set == &e->test, err)))
        return status;

    const size_t row = set->rows++;
    set->indices[row] = index;
    set->labels[row] = clift_images_label(set->images, index);
    if (set->hidden)
        memcpy(set->hidden + row * e->width, r->outputs[e->network.hidden],
               e->width * sizeof(float));
    return set == &e->test ? take_test_row(r, row, err) : CLIFT_OK;
}

static clift_status read_set(reader *r, clift_image_set *set, clift_error *err)
{
    clift_evaluation *e = r->e;
    const size_t count = clift_image_set_size(set);
    clift_status status = CLIFT_OK;

    if (!count)
        return damaged(e, err);
    set->indices = clift_allocate(&e->memory, count, sizeof *set->indices);
    set->labels = clift_allocate(&e->memory, count, sizeof *set->labels);
    if (e->train.images)
        set->hidden = clift_allocate(&e->memory, count, e->width * sizeof(float));
    if (e->memory.failed)
        return clift_out_of_memory(err);
    for (size_t index = 0; !status && index < count; index++)
        status = read_image(r, set, index, err);
    if (!status && set->skipped)
        clift_log(e->finish->observer, CLIFT_WARNING,
                  "skipped %zu of %zu %s images; skipped.tsv says why", set->skipped, count,
                  set->role);
    return status;
}

static clift_status open_reader(reader *r, clift_error *err)
{
    clift_evaluation *e = r->e;
    const clift_network_facts *network = &e->network;
    const size_t images = clift_image_set_size(&e->test);
    clift_classifier *classifier = &e->classifiers[CLIFT_OWN_CLASSIFIER];
    clift_dataset datasets[1 + CLIFT_MOST_IMAGE_OUTPUTS] = {{"labels", CLIFT_STORED_INT64, 0, {0}}};
    clift_status status;

    if (!images)
        return damaged(e, err);
    for (int o = 0; o < network->output_count; o++) {
        datasets[1 + o] = network->outputs[o];
        r->outputs[o] = clift_allocate(&e->memory, network->outputs[o].shape[0], sizeof(float));
    }
    e->width = network->outputs[network->hidden].shape[0];
    *classifier = (clift_classifier){.class_names = e->test.images, .classes = network->classes};
    if (network->classes && !e->options.ignore_classifier)
        classifier->predictions =
            clift_allocate(&e->memory, images, sizeof *classifier->predictions);
    r->logits = clift_allocate(&e->memory, network->classes, sizeof *r->logits);
    if (e->memory.failed)
        return clift_out_of_memory(err);
    if ((status = clift_folder_stream(e->finish->folder, "skipped.tsv", &r->skipped, err)) ||
        (status = clift_table_create(e->finish->folder, "embeddings.h5", images, datasets,
                                     1 + network->output_count, &r->table, err)))
        return status;
    fputs("set\tname\treason\n", r->skipped);
    return clift_table_batch_create(r->table, 1, &r->batch, err);
}

static const char *name_of(const void *set, size_t row)
{
    return clift_row_name(set, row);
}

static clift_status read_notes(clift_evaluation *e, clift_error *err)
{
    reader r = {.e = e};
    clift_status status;

    if ((status = open_reader(&r, err)) || (status = read_outputs(&r, true, err)) ||
        (status = clift_losses_open(&e->losses, &e->network, e->options.loss,
                                    (const float *const *)r.outputs, &e->memory, err)) ||
        (status = read_set(&r, &e->test, err)) || (status = clift_table_end_here(r.table, err)) ||
        (status = clift_table_add_strings(r.table, "names", name_of, &e->test, err)) ||
        (status = clift_table_finish(r.table, err)))
        goto done;
    e->classifiers[CLIFT_OWN_CLASSIFIER].labels = e->test.labels;
    if (e->train.images)
        status = read_set(&r, &e->train, err);
done:
    clift_table_batch_free(r.batch);
    clift_table_free(r.table);
    free(r.reason);
    return status;
}

static clift_status load_set(const clift_evaluation *e, const char *list, clift_image_set *set,
                             clift_error *err)
{
    FILE *file = clift_open_in(e->finish->lists, list, "re");
    if (!file)
        return clift_fail(err, CLIFT_EIO, "%s/%s: %s", e->finish->lists, list, strerror(errno));
    const clift_status status = clift_images_read_catalogue(file, &set->images, err);
    fclose(file);
    return status;
}

static clift_status load_sets(clift_evaluation *e, clift_error *err)
{
    clift_status status = load_set(e, CLIFT_TEST_LIST, &e->test, err);
    if (status || clift_image_set_size(&e->test) == e->finish->samples ||
        (status = load_set(e, CLIFT_TRAIN_LIST, &e->train, err)))
        return status;
    return clift_match_classes(&e->test, &e->train, &e->memory, &e->train_labels, err);
}

static clift_status measure(clift_evaluation *e, clift_error *err)
{
    const clift_classifier *own = &e->classifiers[CLIFT_OWN_CLASSIFIER];

    for (clift_classifier *classifier = e->classifiers;
         classifier < e->classifiers + CLIFT_CLASSIFIERS; classifier++)
        if (classifier->predictions)
            classifier->metrics =
                clift_metrics_measure(classifier->labels, classifier->predictions, e->test.rows,
                                      classifier->classes, &e->memory);
    const bool all_labelled = own->metrics.labelled == e->test.rows;
    e->loss = clift_losses_finish(&e->losses, all_labelled ? own->predictions : NULL, e->test.rows);
    return e->memory.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

static clift_status record_counts(const clift_evaluation *e, clift_error *err)
{
    json_t *rows = json_pack("{sI sI sI sI}", "rows", (json_int_t)e->test.rows, "skipped",
                             (json_int_t)e->test.skipped, "train_rows", (json_int_t)e->train.rows,
                             "train_skipped", (json_int_t)e->train.skipped);
    return json_object_update_new(e->finish->record, rows) ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_eval_finish(const clift_finish *finish, clift_error *err)
{
    json_t *facts = NULL;
    clift_evaluation e = {.finish = finish,
                          .options = clift_eval_settings_load(finish->settings),
                          .test = {.role = "test", .path = "the test images"},
                          .train = {.role = "train", .path = "the training images"}};
    clift_status status = clift_record_load(finish->lists, CLIFT_NETWORK_LIST, &facts, err);

    if (!status && !clift_network_facts_load(facts, &e.network))
        status = damaged(&e, err);
    e.options.threads = finish->threads;
    if (!status && !(status = load_sets(&e, err)) && !(status = read_notes(&e, err)) &&
        !(e.train.images && (status = clift_run_probes(&e, err))) && !(status = measure(&e, err)) &&
        !(status = clift_report_evaluation(&e, err)))
        status = record_counts(&e, err);
    clift_allocations_release(&e.memory);
    clift_images_close(e.train.images);
    clift_images_close(e.test.images);
    json_decref(facts);
    return status;
}
