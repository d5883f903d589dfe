#include "import/onnx/builder.h"

#include "import/bounds.h"

clift_status onnx_attempt(onnx_builder *b, void (*work)(onnx_builder *b, const void *argument),
                          const void *argument)
{
    jmp_buf here, *const outer = b->on_failure;
    b->on_failure = &here;
    if (!setjmp(here)) {
        work(b, argument);
        b->status = CLIFT_OK;
    }
    b->on_failure = outer;
    return b->status;
}

void onnx_fail(onnx_builder *b, clift_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    clift_error_vset(&b->error, format, arguments);
    va_end(arguments);
    b->status = status;
    longjmp(*b->on_failure, 1);
}

void onnx_check(onnx_builder *b, clift_status status)
{
    if ((b->status = status))
        longjmp(*b->on_failure, 1);
}

void onnx_check_graph(onnx_builder *b)
{
    onnx_check(b, clift_graph_status(b->graph, &b->error));
}

void onnx_charge(onnx_builder *b, double values)
{
    onnx_require(b,
                 b->computed_values + values <=
                     CLIFT_MAX_ONNX_GROWTH * b->stored_values + CLIFT_ONNX_SPARE_VALUES,
                 "its constants would take over %d times the values that the file stores, and %d "
                 "million more",
                 CLIFT_MAX_ONNX_GROWTH, CLIFT_ONNX_SPARE_VALUES / 1000000);
    b->computed_values += values;
}

void *onnx_allocate(onnx_builder *b, int64_t count, size_t size)
{
    onnx_charge(b, (double)count * (double)size / sizeof(float));
    void *memory = clift_allocate(&b->memory, count, size);
    if (!memory)
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    return memory;
}
