/* Recognising the marshalled Python functions in Lambda layers, without running them. */
#ifndef CLIFT_IMPORT_KERAS_PYTHON_CODE_H
#define CLIFT_IMPORT_KERAS_PYTHON_CODE_H

typedef enum {
    CLIFT_PYTHON_UNKNOWN,
    CLIFT_PYTHON_IDENTITY,
    CLIFT_PYTHON_LOG_SUM_EXP, /* on the last axis, which it keeps with size 1 */
    CLIFT_PYTHON_SLICE        /* bpnet-refactor's, on the axis and bounds in its closure */
} clift_python_function;

/** `base64` is a code object of Python 3.6 to 3.12, and may have line breaks. */
clift_python_function clift_recognise_python(const char *base64);

#endif
