/* What a model may hold, far above real use. docs/limits.md states these. */
#ifndef CLIFT_IMPORT_BOUNDS_H
#define CLIFT_IMPORT_BOUNDS_H

enum {
    /* Bytes of anything that is read whole: JSON, a protobuf message, a checkpoint's index. */
    CLIFT_MAX_DESCRIPTION = 1 << 28,

    CLIFT_MAX_LAYER_CALLS = 10000, /* also layers; nested ones included */
    CLIFT_MAX_NESTING = 16,
    CLIFT_MAX_OPERANDS = 256,    /* of a call; also the inputs, or outputs, of a model */
    CLIFT_MAX_LAYER_PATH = 1000, /* bytes of a name, with those of the models around it */
    CLIFT_MAX_WEIGHT_VALUES = 1 << 28,
    CLIFT_MAX_MODEL_VALUES = 1 << 30,

    CLIFT_MAX_CLASSES = 1 << 20,
    CLIFT_MAX_CLASS_NAME = 200, /* bytes */

    /* An archive, or a dataset in HDF5, may unpack to this many times its size, and the slack. */
    CLIFT_MAX_EXPANSION = 100,
    CLIFT_EXPANSION_SLACK = 1 << 26,
    CLIFT_MAX_ARCHIVE_DEPTH = 8, /* a .tar.gz counts as two */
    CLIFT_MAX_FOLDER_DEPTH = 32,
    CLIFT_MAX_ARCHIVE_MEMBERS = 100000, /* also the entries of a folder */
    CLIFT_MAX_ARCHIVE_MODEL_FILES = 4096,
    CLIFT_MAX_MEMBER_NAME = 4000
};

/* A PyTorch file. */
enum {
    CLIFT_MAX_PICKLE_BYTES = 1 << 25,  /* the tensors' values lie outside the pickle */
    CLIFT_MAX_PICKLE_VALUES = 1 << 21, /* each use of a shared value counts */
    CLIFT_MAX_PICKLE_GLOBALS = 1000,
    CLIFT_MAX_TORCH_STORAGES = 4096,
    CLIFT_MAX_TORCH_GIB = 4,      /* of the storages and the weights together */
    CLIFT_MAX_TORCH_PARTS = 1000, /* modules and tensors; also one module's attributes */
    CLIFT_MAX_TORCH_BLOCKS = 20,  /* each doubles the dilation */
    CLIFT_MAX_TORCH_SETTING = 1 << CLIFT_MAX_TORCH_BLOCKS /* such as a trimming or a dilation */
};

/* An ONNX file. */
enum {
    CLIFT_MAX_ONNX_NODES = 100000,   /* of which CLIFT_MAX_LAYER_CALLS may compute on the inputs */
    CLIFT_MAX_ONNX_OPERANDS = 4096,  /* a node's inputs, or its outputs */
    CLIFT_MAX_ONNX_FIELDS = 1000000, /* nodes, initializers, shapes and the like, together */
    CLIFT_MAX_ONNX_BATCH = 4096,
    CLIFT_MAX_ONNX_DATA_FILES = 4096,
    /* Constants and weights may take this many times the stored values, and the spare ones. */
    CLIFT_MAX_ONNX_GROWTH = 8,
    CLIFT_ONNX_SPARE_VALUES = 500000000
};

#endif
