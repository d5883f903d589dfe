/* Reading a SimCLR checkpoint into a network. Failures are recorded in the network's graph, so the
 * calls that give a value may be chained as those of graph/build.h are. */
#ifndef CLIFT_IMPORT_SIMCLR_READER_H
#define CLIFT_IMPORT_SIMCLR_READER_H

#include "base/text.h"
#include "import/network.h"
#include "import/tensorflow/bundle.h"
#include "import/tensorflow/checkpoint.h"

typedef struct {
    const clift_bundle *bundle;
    bool *taken; /* by entry */
    clift_network *network;
    clift_graph *graph;   /* the network's */
    clift_simclr *simclr; /* the network's */
} clift_reader;

/* ---- variables.c: names are without TF2's "/.ATTRIBUTES/VARIABLE_VALUE" ---- */

/** Whether any key fits the shell pattern, in which * matches slashes too. */
bool clift_reader_has(const clift_reader *reader, clift_name_buffer pattern);

/** Null if there is none. */
const clift_bundle_entry *clift_reader_find(const clift_reader *reader, clift_name_buffer name);

enum { CLIFT_ANY_SIZE = 0 };

typedef struct {
    float *values; /* the graph's, and finite; null after a failure */
    int count;
    int last_size; /* of its last axis */
    double l2;     /* sum(v^2) / 2 */
} clift_variable;

/** Reads `scope`/`name`, which must have the shape `dims`; a size there may be CLIFT_ANY_SIZE. */
clift_variable clift_reader_take(clift_reader *reader, clift_name_buffer scope, const char *name,
                                 int rank, const int *dims);

/** Fails for a variable that was not taken, unless it belongs to training. */
void clift_reader_refuse_leftovers(clift_reader *reader);

/* ---- linear_layers.c ---- */

/** A convolution or a dense layer, then its batch norm and ReLU. */
typedef struct {
    clift_name_buffer title;       /* for people */
    clift_name_buffer scope, norm; /* of the variables; `norm` is empty without a batch norm */
    int taps, stride;              /* 0 taps for a dense layer; a stride of 0 means 1 */
    int filters;                   /* or CLIFT_ANY_SIZE */
    bool has_bias, lacks_beta, has_relu;
} clift_linear;

/** Also lists the layer, and adds its kernel and bias to `all_l2`.
 *  @param kernel_l2 receives the kernel's part of that; may be null. */
clift_value clift_reader_linear(clift_reader *reader, clift_value x, const clift_linear *layer,
                                double *kernel_l2);

/** Lists a layer without weights. @return `value`, which is its result. */
clift_value clift_reader_list(clift_reader *reader, clift_name_buffer title, const char *class_name,
                              clift_value value);

/* ---- resnet.c ---- */

/** Finds the variant's stem, and whether this is TF2. @return false if it is not SimCLR. */
bool clift_resnet_identify(clift_reader *reader);

/** From the images to the hidden vector. Fills in the variant, but for its projection head. */
clift_value clift_resnet_build(clift_reader *reader, clift_value images);

/* ---- flags_json.c ---- */

/** Fills in the flags, the image size, and the selector, which may still be negative. Needs the
 *  stem. */
CLIFT_NODISCARD clift_status clift_simclr_read_settings(const char *folder,
                                                        const clift_model_options *options,
                                                        clift_network *network, clift_error *err);

/** Whether the size suits the stem. Ask last, as a missing variable can disguise the stem. */
CLIFT_NODISCARD clift_status clift_simclr_check_image_size(const clift_simclr *simclr,
                                                           clift_error *err);

/** Such as "from flags.json". */
const char *clift_simclr_origin_phrase(clift_origin origin);

#endif
