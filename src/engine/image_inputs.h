/* Images, decoded as a model was trained to see them. */
#ifndef CLIFT_ENGINE_IMAGE_INPUTS_H
#define CLIFT_ENGINE_IMAGE_INPUTS_H

#include "image/images.h"
#include "model/model.h"

static inline clift_status clift_model_image_loader(const clift_model *model,
                                                    clift_image_loader **out, clift_error *err)
{
    const clift_bicubic bicubic =
        model->network.simclr.tf2 ? CLIFT_BICUBIC_HALF_PIXEL : CLIFT_BICUBIC_LEGACY;
    return clift_image_loader_open(model->info.image_size, bicubic, out, err);
}

#endif
