/* An ONNX tensor is a view: nested loops that visit, in its row-major order, the cells of a
 * constant or of a tensor of the graph. Reshaping, transposing, slicing and broadcasting only
 * change the view, so they cost nothing, and cancel where they can.
 *
 * The graph holds one sample, so the loop over the samples has no stride. Following that loop
 * shows that the model treats each sample alone, and so can run any number of them. */
#ifndef CLIFT_IMPORT_ONNX_TENSOR_H
#define CLIFT_IMPORT_ONNX_TENSOR_H

#include "import/onnx/builder.h"
#include "import/onnx/types.h"

enum { ONNX_MAX_RANK = CLIFT_MAX_STRIDES };

/** The stride of the loop over the samples. A batch of one has no such loop. */
#define ONNX_SAMPLES INT64_MAX

typedef struct {
    int rank;
    int64_t sizes[ONNX_MAX_RANK];
} onnx_dims;

typedef struct {
    int64_t extent, stride;
} onnx_loop;

typedef enum {
    ONNX_IN_GRAPH,
    ONNX_FLOATS,
    ONNX_DOUBLES,
    ONNX_IOTA /* cell n holds n, so that vast tables of evenly spaced indices take no memory */
} onnx_storage;

typedef struct {
    onnx_dims dims;
    onnx_type type;
    int loop_count;
    /** Outermost first. One may span several axes, and an axis may have several. */
    onnx_loop loops[ONNX_MAX_RANK];
    int64_t offset;
    const void *data;  /* the floats or doubles */
    onnx_block *block; /* that holds them, if they are floats from a file */
    clift_value value; /* or the graph's tensor */
    onnx_storage storage;
} onnx_tensor;

static inline bool onnx_is_constant(const onnx_tensor *x)
{
    return x->storage != ONNX_IN_GRAPH;
}

#define ONNX_DIMS(...) ((onnx_dims){CLIFT_COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/** The product of sizes [begin, end). */
int64_t onnx_product(const onnx_dims *dims, int begin, int end);
static inline int64_t onnx_size(const onnx_tensor *x)
{
    return onnx_product(&x->dims, 0, x->dims.rank);
}
/** Fails if the tensor would be too large. */
void onnx_check_dims(onnx_builder *b, const onnx_dims *dims);
void onnx_append_dim(onnx_builder *b, onnx_dims *dims, int64_t size);
/** Replaces axes [begin, end) by `middle`. */
onnx_dims onnx_splice_dims(onnx_builder *b, const onnx_dims *dims, int begin, int end,
                           onnx_dims middle);
/** Such as "(2, 4, 100)". */
clift_name_buffer onnx_dims_text(const onnx_dims *dims);
/** A negative axis counts from the end. */
int onnx_axis(onnx_builder *b, int64_t axis, int rank);
onnx_dims onnx_common_dims(onnx_builder *b, onnx_dims first, onnx_dims second);

/** A view of cells in row-major order, without the cells.
 *  @param sample_place as onnx_sample_place gives it. */
onnx_tensor onnx_row_major(onnx_builder *b, onnx_type type, onnx_dims dims, int64_t sample_place);

/** The number of turns of the loops outside that over the samples, which is 1 if the samples are
 * the first axis; or 0 if there is no such loop. */
int64_t onnx_sample_place(const onnx_tensor *x);
/** Whether the loop over the samples, if there is one, lies within the first `axes` axes. */
bool onnx_samples_lead(const onnx_builder *b, const onnx_tensor *x, int axes);
_Noreturn void onnx_refuse_mixing(onnx_builder *b);

/** A tensor whose loops each lie within one axis. Axis a has loops [first[a], first[a + 1]). */
typedef struct {
    onnx_tensor tensor;
    int first[ONNX_MAX_RANK + 1];
} onnx_by_axis;

/** It copies the tensor if its loops cannot be divided so. */
onnx_by_axis onnx_split_loops(onnx_builder *b, onnx_tensor x);

onnx_tensor onnx_reshape(onnx_builder *b, onnx_tensor x, onnx_dims dims);
/** Axis a of the result is axis order[a] of x. */
onnx_tensor onnx_permute(onnx_builder *b, onnx_tensor x, const int *order);
onnx_tensor onnx_move_axis(onnx_builder *b, onnx_tensor x, int from, int to);
onnx_tensor onnx_broadcast(onnx_builder *b, onnx_tensor x, onnx_dims dims);
/** `count` cells of an axis, which must all exist. */
onnx_tensor onnx_slice(onnx_builder *b, onnx_tensor x, int axis, int64_t start, int64_t count,
                       int64_t step);
/** Replaces an axis by new ones, whose cell (i, j, ...) is its cell start + i steps[0] + j steps[1]
 * + .... They must all exist. */
onnx_tensor onnx_restride(onnx_builder *b, onnx_tensor x, int axis, int64_t start, onnx_dims dims,
                          const int64_t *steps);

#endif
