/* Between ONNX's tensors and the graph's, which have one sample, three axes and channels last. */
#ifndef CLIFT_IMPORT_ONNX_LAYOUT_H
#define CLIFT_IMPORT_ONNX_LAYOUT_H

#include "import/onnx/tensor.h"

/** Fails if it is empty or too large. */
clift_shape onnx_shape(onnx_builder *b, int64_t rows, int64_t columns, int64_t channels);

/** One sample's cells, as one axis. `place` is where the samples lie, as onnx_sample_place gives
 * it. A constant must be the same for each sample. */
onnx_tensor onnx_one_sample(onnx_builder *b, onnx_tensor x, int64_t place);

/** A tensor of the graph with the cells of one sample, in row-major order. */
clift_value onnx_to_graph(onnx_builder *b, onnx_tensor x, int64_t place, clift_shape shape);
/** The other way. It fails if the graph has. */
onnx_tensor onnx_from_graph(onnx_builder *b, clift_value value, onnx_type type, onnx_dims dims,
                            int64_t place);

/** The same tensor, stored in row-major order. */
onnx_tensor onnx_copy(onnx_builder *b, onnx_tensor x);

/** How to hand tensors to an op that works along some axes, or along none, and treats the others
 *  alike. Cells keep the order in which one of the tensors is stored, if they can, so that it is
 * not copied. */
typedef struct {
    onnx_dims dims;
    unsigned axes; /* a bit for each of the op's own */
    /* The tensors are cut into parts: each of the op's axes, and each loop of the others. */
    onnx_dims parts;
    int axis_of[ONNX_MAX_RANK]; /* by part */
    int order[ONNX_MAX_RANK];   /* the parts, from the outermost in memory */
    bool has_samples;           /* as the first in that order */
    clift_shape shape;
    clift_axis along; /* which holds the op's axes, as one */
} onnx_layout;

enum {
    ONNX_ON_ROWS = 1 << CLIFT_ROWS,
    ONNX_ON_COLUMNS = 1 << CLIFT_COLUMNS,
    ONNX_ON_CHANNELS = 1 << CLIFT_CHANNELS,
    ONNX_ON_ANY = ONNX_ON_ROWS | ONNX_ON_COLUMNS | ONNX_ON_CHANNELS
};

/** @param allowed the graph's axes along which the op can work, which include columns or channels.
 */
onnx_layout onnx_layout_of(onnx_builder *b, onnx_tensor x, unsigned axes, unsigned allowed);

/* In these three, a tensor has the layout's dims, except perhaps on the op's own axes. */

/** One sample's cells in the layout's order, as one axis. */
onnx_tensor onnx_in_order(onnx_builder *b, const onnx_layout *layout, onnx_tensor x);
clift_value onnx_to_layout(onnx_builder *b, const onnx_layout *layout, onnx_tensor x);
onnx_tensor onnx_from_layout(onnx_builder *b, const onnx_layout *layout, clift_value value,
                             onnx_type type, onnx_dims dims);

/** Of some tensors, the one to take a layout from: the largest that is no constant. */
int onnx_leader(const onnx_tensor *tensors, int count);

#endif
