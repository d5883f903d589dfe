/* Einsum, as transposes and products of matrices. */
#include <string.h>

#include "import/onnx/algebra.h"

enum { MOST_OPERANDS = 8 };

/* An operand of Einsum, with a label for each axis. Those of an ellipsis are 1, 2, ... from its
 * end. */
typedef struct {
    onnx_tensor tensor;
    char labels[ONNX_MAX_RANK + 1];
} labelled;

static void add_label(onnx_builder *b, char *labels, int label)
{
    onnx_require(b, !strchr(labels, label), "diagonals are not supported");
    onnx_require(b, strlen(labels) < ONNX_MAX_RANK, "it needs over %d axes", ONNX_MAX_RANK);
    labels[strlen(labels)] = (char)label;
}

static bool is_letter(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Reads up to a comma, an arrow or the end. */
static const char *read_labels(onnx_builder *b, const char *text, int ellipsis_axes, char *labels)
{
    for (; *text && !strchr(",-", *text); text++)
        if (clift_has_prefix(text, "...")) {
            for (int label = ellipsis_axes; label > 0; label--)
                add_label(b, labels, label);
            text += 2;
        } else if (*text != ' ') {
            onnx_require(b, is_letter(*text), "its equation is malformed");
            add_label(b, labels, *text);
        }
    return text;
}

/* @param wanted its own labels, in another order. */
static onnx_tensor in_order(onnx_builder *b, const labelled *x, const char *wanted)
{
    int order[ONNX_MAX_RANK] = {0};
    for (int axis = 0; wanted[axis]; axis++) {
        const char *own = strchr(x->labels, wanted[axis]);
        onnx_require(b, own, "its result has an axis that no input has");
        order[axis] = (int)(own - x->labels);
    }
    return onnx_permute(b, x->tensor, order);
}

/* Axes [rows, columns) become the rows, and the later ones the columns. */
static onnx_tensor as_matrices(onnx_builder *b, onnx_tensor x, int rows, int columns)
{
    return onnx_reshape(b, x,
                        onnx_splice_dims(b, &x.dims, rows, x.dims.rank,
                                         ONNX_DIMS(onnx_product(&x.dims, rows, columns),
                                                   onnx_product(&x.dims, columns, x.dims.rank))));
}

/* Sums over the labels that are not in `kept`, and drops their axes. */
static labelled sum_unless(onnx_builder *b, labelled x, const char *kept)
{
    labelled y = {.labels = ""};
    onnx_dims dims = {0};
    unsigned summed = 0;
    for (int axis = 0; x.labels[axis]; axis++)
        if (strchr(kept, x.labels[axis])) {
            add_label(b, y.labels, x.labels[axis]);
            onnx_append_dim(b, &dims, x.tensor.dims.sizes[axis]);
        } else {
            summed |= 1U << axis;
        }
    y.tensor = onnx_reshape(b, summed ? onnx_sum(b, x.tensor, summed, 1) : x.tensor, dims);
    return y;
}

/* One product of batches of matrices. `kept` are the labels that are still needed after it. */
static labelled contract(onnx_builder *b, labelled x, labelled y, const char *kept)
{
    enum { BATCH, ROWS, DEPTH, COLUMNS, GROUPS };
    char groups[GROUPS][ONNX_MAX_RANK + 1] = {""};
    x = sum_unless(b, x, clift_named("%s%s", kept, y.labels).text);
    y = sum_unless(b, y, clift_named("%s%s", kept, x.labels).text);
    for (const char *label = x.labels; *label; label++)
        add_label(b,
                  groups[!strchr(y.labels, *label) ? ROWS
                         : strchr(kept, *label)    ? BATCH
                                                   : DEPTH],
                  *label);
    for (const char *label = y.labels; *label; label++)
        if (!strchr(x.labels, *label))
            add_label(b, groups[COLUMNS], *label);

    const int batch = (int)strlen(groups[BATCH]), rows = batch + (int)strlen(groups[ROWS]),
              depth = batch + (int)strlen(groups[DEPTH]);
    const onnx_tensor left =
        in_order(b, &x, clift_named("%s%s%s", groups[BATCH], groups[ROWS], groups[DEPTH]).text);
    const onnx_tensor right =
        in_order(b, &y, clift_named("%s%s%s", groups[BATCH], groups[DEPTH], groups[COLUMNS]).text);
    labelled z = {
        onnx_matmul(b, as_matrices(b, left, batch, rows), as_matrices(b, right, batch, depth)), ""};

    onnx_dims dims = z.tensor.dims;
    dims.rank = batch;
    for (int axis = batch; axis < rows; axis++)
        onnx_append_dim(b, &dims, left.dims.sizes[axis]);
    for (int axis = depth; axis < right.dims.rank; axis++)
        onnx_append_dim(b, &dims, right.dims.sizes[axis]);
    z.tensor = onnx_reshape(b, z.tensor, dims);
    memcpy(z.labels, clift_named("%s%s%s", groups[BATCH], groups[ROWS], groups[COLUMNS]).text,
           dims.rank);
    return z;
}

/* Without an arrow, the result has the ellipsis, and then the letters that occur once, in order. */
static void imply_result(onnx_builder *b, const char *equation, int ellipsis_axes, char *labels)
{
    read_labels(b, "...", ellipsis_axes, labels);
    for (int c = 'A'; c <= 'z'; c++)
        if (is_letter(c) && strchr(equation, c) && strchr(equation, c) == strrchr(equation, c))
            add_label(b, labels, c);
}

static onnx_tensor einsum(onnx_builder *b)
{
    const char *equation = onnx_text(b, "equation", ""), *text = equation;
    const int count = (int)b->node->n_inputs;
    labelled operands[MOST_OPERANDS] = {{onnx_input(b, 0), ""}};
    char result[ONNX_MAX_RANK + 1] = "";
    int ellipsis_axes = 0;

    onnx_require(b, count <= MOST_OPERANDS, "it has over %d inputs", MOST_OPERANDS);
    for (int i = 0; i < count; i++) {
        char letters[ONNX_MAX_RANK + 1] = "";
        onnx_require(b, i == 0 || *text++ == ',', "its equation has too few inputs");
        operands[i].tensor = onnx_input(b, i);
        read_labels(b, text, 0, letters);
        const int unnamed = operands[i].tensor.dims.rank - (int)strlen(letters);
        text = read_labels(b, text, unnamed, operands[i].labels);
        onnx_require(b, (int)strlen(operands[i].labels) == operands[i].tensor.dims.rank,
                     "its equation does not fit its inputs");
        ellipsis_axes = CLIFT_MAX(ellipsis_axes, unnamed);
    }
    if (*text)
        onnx_require(
            b, clift_has_prefix(text, "->") && !*read_labels(b, text + 2, ellipsis_axes, result),
            "its equation is malformed");
    else
        imply_result(b, equation, ellipsis_axes, result);

    /* A product of constants is not folded within a node, so the first factor must be no constant.
     */
    for (int i = 1; i < count && onnx_is_constant(&operands[0].tensor); i++) {
        const labelled first = operands[0];
        operands[0] = operands[i];
        operands[i] = first;
    }
    labelled x = operands[0];
    for (int i = 1; i < count; i++) {
        clift_name_buffer needed = clift_named("%s", result);
        for (int later = i + 1; later < count; later++)
            needed = clift_named("%s%s", needed.text, operands[later].labels);
        x = contract(b, x, operands[i], needed.text);
    }
    x = sum_unless(b, x, result);
    return in_order(b, &x, result);
}

const onnx_op onnx_einsum_ops[] = {{"Einsum", einsum, .attributes = "equation"}, {0}};
