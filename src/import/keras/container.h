/* A container is a way of storing a Keras model. It yields the config as text, and then the weights
 * of the layers that the config describes. Messages leave out the model's own path. */
#ifndef CLIFT_IMPORT_KERAS_CONTAINER_H
#define CLIFT_IMPORT_KERAS_CONTAINER_H

#include "import/keras/architecture.h"
#include "import/network.h"

typedef struct {
    /** Sets `*config`, which the caller frees, unless the file holds only weights. Also sets the
     *  network's format and lists the files read. Close `*state` whether or not this succeeds. */
    clift_status (*open)(const clift_spool *spool, const char *path, clift_network *network,
                         void **state, char **config, clift_error *err);
    /** Fills in every weight of `model`. Stored weights that are left over are an error. */
    clift_status (*read_weights)(void *state, clift_layer *model, clift_network *network,
                                 clift_error *err);
    /** Accepts null. */
    void (*close)(void *state);
} clift_container;

extern const clift_container clift_keras_h5, clift_keras_folder, clift_saved_model;

/* The files of an unzipped .keras file. */
#define CLIFT_KERAS_CONFIG "config.json"
#define CLIFT_KERAS_WEIGHTS "model.weights.h5"

/** Ends a message about weights that do not fit. */
#define CLIFT_NOT_THIS_MODEL "; the weights and the architecture belong to different models"

#endif
