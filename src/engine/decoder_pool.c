#include "engine/decoder_pool.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/team.h"

typedef struct {
    clift_image_loader *loader;
    clift_status status;
    clift_error err;
} decoder;

struct clift_tray_filler {
    clift_team *team;
    size_t image_values;
    int threads;
    decoder decoders[];
};

typedef struct {
    clift_tray_filler *filler;
    const clift_images *images;
    size_t first;
    int count;
    float *input;
    clift_unreadable *unreadable;
    atomic_int next; /* images differ in cost, so each goes to whoever is free */
} batch;

clift_status clift_tray_filler_open(const clift_model *model, int threads, clift_tray_filler **out,
                                    clift_error *err)
{
    const clift_bicubic bicubic =
        model->network.simclr.tf2 ? CLIFT_BICUBIC_HALF_PIXEL : CLIFT_BICUBIC_LEGACY;
    clift_tray_filler *filler = calloc(1, sizeof *filler + threads * sizeof(decoder));
    if (!(*out = filler))
        return clift_out_of_memory(err);
    filler->image_values = model->info.inputs[0].size;
    filler->threads = threads;

    clift_status status = clift_team_open(threads, &filler->team, err);
    for (int i = 0; !status && i < threads; i++)
        status = clift_image_loader_open(model->info.image_size, bicubic,
                                         &filler->decoders[i].loader, err);
    return status;
}

void clift_tray_filler_close(clift_tray_filler *filler)
{
    if (!filler)
        return;
    clift_team_close(filler->team);
    for (int i = 0; i < filler->threads; i++)
        clift_image_loader_close(filler->decoders[i].loader);
    free(filler);
}

static void decode(void *context, int member)
{
    batch *b = context;
    decoder *d = &b->filler->decoders[member];
    for (int i; !d->status && (i = b->next++) < b->count;) {
        const char *reason = NULL;
        d->status = clift_image_load(d->loader, b->images, b->first + i,
                                     b->input + i * b->filler->image_values, &reason, &d->err);
        snprintf(b->unreadable[i].text, sizeof b->unreadable[i].text, "%s", reason ? reason : "");
    }
}

clift_status clift_tray_fill(clift_tray_filler *filler, const clift_images *images, size_t first,
                             int count, float *input, clift_unreadable *unreadable,
                             clift_error *err)
{
    const size_t values = filler->image_values;
    batch b = {filler, images, first, count, input, unreadable, 0};

    clift_team_run(filler->team, decode, &b);
    for (const decoder *d = filler->decoders; d < filler->decoders + filler->threads; d++)
        if (d->status) {
            *err = d->err;
            return d->status;
        }
    for (int i = 0, row = 0; i < count; i++) {
        if (*unreadable[i].text)
            continue;
        if (row < i)
            memcpy(input + row * values, input + i * values, values * sizeof *input);
        row++;
    }
    return CLIFT_OK;
}
