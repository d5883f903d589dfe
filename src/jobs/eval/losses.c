#include "jobs/eval/losses.h"

#include <math.h>
#include <string.h>

static void prepare(const clift_losses *losses, const float *projection, double *row)
{
    if (losses->network->without_hidden_norm)
        for (int i = 0; i < losses->width; i++)
            row[i] = projection[i];
    else
        clift_unit_vector(projection, losses->width, row);
}

clift_status clift_losses_open(clift_losses *losses, const clift_network_facts *network,
                               clift_loss_settings settings, const float *const *black,
                               clift_allocations *memory, clift_error *err)
{
    losses->network = network;
    losses->settings = settings;
    if (network->classes || settings.temperature <= 0 || settings.batch_size <= 0)
        return CLIFT_OK;
    losses->output = network->projection >= 0 ? network->projection : network->hidden;
    losses->width = (int)network->outputs[losses->output].shape[0];
    losses->batch = clift_allocate(memory, settings.batch_size, losses->width * sizeof(double));
    losses->padding = clift_allocate(memory, losses->width, sizeof(double));
    if (memory->failed)
        return clift_out_of_memory(err);
    prepare(losses, black[losses->output], losses->padding);
    return CLIFT_OK;
}

static double *next_row(const clift_losses *losses)
{
    return losses->batch + (size_t)losses->gathered * losses->width;
}

static void end_batch(clift_losses *losses)
{
    const int missing = losses->settings.batch_size - losses->gathered;
    if (missing)
        memcpy(next_row(losses), losses->padding, losses->width * sizeof(double));
    const double loss =
        clift_contrast_loss(losses->batch, losses->gathered + (missing > 0), losses->width,
                            CLIFT_MAX(missing, 1), losses->settings.temperature);
    losses->sum_by_image += loss * losses->gathered;
    losses->sum_by_batch += loss;
    losses->images += losses->gathered;
    losses->batches++;
    losses->gathered = 0;
}

void clift_losses_add(clift_losses *losses, const float *const *outputs)
{
    if (!losses->batch)
        return;
    prepare(losses, outputs[losses->output], next_row(losses));
    if (++losses->gathered == losses->settings.batch_size)
        end_batch(losses);
}

clift_loss_values clift_losses_finish(clift_losses *losses, const clift_prediction *predictions,
                                      size_t count)
{
    const clift_loss_settings *settings = &losses->settings;
    clift_loss_values values = {NAN, NAN, NAN};

    if (settings->has_weight_decay && settings->optimizer)
        values.regularization =
            settings->weight_decay * (settings->optimizer == CLIFT_OPTIMIZER_LARS
                                          ? losses->network->classifier_l2
                                          : losses->network->all_l2);
    if (losses->gathered)
        end_batch(losses);
    if (losses->batches) {
        values.contrast = losses->sum_by_image / (double)losses->images;
        values.total = values.regularization + losses->sum_by_batch / (double)losses->batches;
    } else if (predictions && settings->batch_size > 0) {
        values.total = values.regularization +
                       clift_batched_cross_entropy(predictions, count, settings->batch_size);
    }
    return values;
}
