#include "import/onnx/symbols.h"

#include "base/buffer.h"

onnx_symbol *onnx_new_symbol(onnx_builder *b)
{
    return onnx_allocate(b, 1, sizeof(onnx_symbol));
}

void onnx_name_symbol(onnx_builder *b, const char *name, onnx_symbol *symbol)
{
    if (!clift_grow_array(&b->symbols, b->symbol_count, sizeof(onnx_symbol *)) ||
        json_object_set_new_nocheck(b->numbers, name, json_integer(b->symbol_count)))
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    b->symbols[b->symbol_count++] = symbol;
}

onnx_symbol *onnx_find_symbol(const onnx_builder *b, const char *name)
{
    const json_t *number = json_object_get(b->numbers, name);
    return number ? b->symbols[json_integer_value(number)] : NULL;
}

onnx_symbol *onnx_symbol_named(onnx_builder *b, const char *name)
{
    onnx_symbol *symbol = onnx_find_symbol(b, name);
    onnx_require(b, symbol,
                 "\"%.100s\" is read before any node gives it; the file is damaged, or its nodes "
                 "are out of order",
                 name);
    return symbol;
}
