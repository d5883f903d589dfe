/* A model format. To add one, define an importer and list it in import.c. */
#ifndef CLIFT_IMPORT_IMPORTER_H
#define CLIFT_IMPORT_IMPORTER_H

#include "base/paths.h"
#include "import/model_file.h"
#include "import/network.h"

/** What is known of a path before an importer is chosen. */
typedef struct {
    const clift_spool *spool; /* null unless it was taken from an archive */
    const char *path;
    clift_path_kind kind;
    int input_length;                      /* that the user asked for, or 0 */
    const clift_input_shape *input_shapes; /* as in clift_load_options */
    char
        head[CLIFT_MODEL_HEAD]; /* a regular file's first bytes, as in clift_model_file, or zeros */
} clift_model_path;

struct clift_importer {
    const char *name; /* completes "looked for ...", such as "a Keras .h5 file" */
    /** Importers are asked before an archive is unpacked, so a format may itself be a zip file.
     *  Look for any other files with `finder`. */
    bool (*recognise)(const clift_model_path *model, clift_finder *finder);
    /** Builds `network->graph` with graph/build.h, and fills in the rest with import/network.h.
     * Messages leave out the path. */
    clift_status (*import)(const clift_model_path *model, const clift_model_options *options,
                           clift_network *network, clift_error *err);
};

extern const clift_importer clift_simclr_importer, clift_keras_h5_importer,
    clift_keras_folder_importer, clift_saved_model_importer, clift_pytorch_importer,
    clift_onnx_importer;

#endif
