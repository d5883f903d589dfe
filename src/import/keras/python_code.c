#include "import/keras/python_code.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <zlib.h>

#include "base/error.h"
#include "base/little_endian.h"
#include "base/util.h"

#define LOG_SUM_EXP_CONSTANTS "(None,-1,True,('axis','keepdims',),)"
#define IN_TF_MATH LOG_SUM_EXP_CONSTANTS "('tf','math','reduce_logsumexp',)"
#define IN_TF LOG_SUM_EXP_CONSTANTS "('tf','reduce_logsumexp',)"
#define IDENTITY "(None,)()"
#define SLICE "(None,0,1,2,3,4,)()"

/* Constants and names are not enough: -f(x) and f(-x) differ from f(x) in bytecode alone. */
static const struct {
    clift_python_function function;
    const char *constants_and_names;
    uint32_t bytecode_size, bytecode_crc;
} KNOWN[] = {
    {CLIFT_PYTHON_IDENTITY, IDENTITY, 4, 0x913bceaf},       /* Python 3.7 to 3.10 */
    {CLIFT_PYTHON_IDENTITY, IDENTITY, 6, 0x01de96eb},       /* 3.11 and 3.12 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF_MATH, 18, 0x9a4baa59}, /* 3.7 to 3.10 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF_MATH, 70, 0x306cd61a}, /* 3.11 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF_MATH, 70, 0x4d0f69db}, /* 3.12 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF, 16, 0x11bf121c},      /* 3.7 to 3.10 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF, 48, 0x501ac22d},      /* 3.11 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF, 60, 0x87404c1f},      /* 3.11, tf imported elsewhere */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF, 50, 0x3ba5f59a},      /* 3.12 */
    {CLIFT_PYTHON_LOG_SUM_EXP, IN_TF, 50, 0xd22ce9e0},      /* 3.12, tf imported elsewhere */
    {CLIFT_PYTHON_SLICE, SLICE, 172, 0x3102b550},           /* 3.7 to 3.9 */
    {CLIFT_PYTHON_SLICE, SLICE, 172, 0xae5428bc},           /* 3.10 */
    {CLIFT_PYTHON_SLICE, SLICE, 236, 0x5e538f85},           /* 3.11 */
    {CLIFT_PYTHON_SLICE, SLICE, 190, 0x84140272},           /* 3.12 */
};

/* Ample for the start of any known function, which is all that is read. */
enum { MAX_BYTES = 1024, MAX_REMEMBERED = 32, MAX_DEPTH = 4, REMEMBER = 0x80 };

/* Prints marshalled objects much as Python would, to compare them as text. */
typedef struct {
    char text[128];
    size_t length;
    clift_cursor remembered[MAX_REMEMBERED]; /* the objects that a later one may refer to */
    uint32_t remembered_count;
    bool replaying;
} printer;

static CLIFT_PRINTF(2) bool print(printer *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    p->length += vsnprintf(p->text + p->length, sizeof p->text - p->length, format, arguments);
    va_end(arguments);
    return p->length < sizeof p->text;
}

static int take_type(printer *p, clift_cursor *in)
{
    const clift_cursor start = *in;
    const int type = (int)clift_take_fixed(in, 1);
    if (type & REMEMBER && !p->replaying && p->remembered_count < MAX_REMEMBERED)
        p->remembered[p->remembered_count++] = start;
    return type & ~REMEMBER;
}

/* Only identifiers, so that no text can imitate the punctuation around it. */
static bool print_identifier(printer *p, clift_cursor *in, int size_bytes)
{
    const uint64_t size = clift_take_fixed(in, size_bytes);
    const uint8_t *text = clift_take_bytes(in, size);
    for (uint64_t i = 0; text && i < size; i++)
        if (!isalnum(text[i]) && text[i] != '_')
            return false;
    return text && print(p, "'%.*s'", (int)size, (const char *)text);
}

static bool print_object(printer *p, clift_cursor *in, int depth);

static bool print_tuple(printer *p, clift_cursor *in, int count_bytes, int depth)
{
    bool printed = print(p, "(");
    for (uint64_t count = clift_take_fixed(in, count_bytes); printed && count; count--)
        printed = print_object(p, in, depth + 1) && print(p, ",");
    return printed && print(p, ")");
}

static bool print_remembered(printer *p, uint64_t index, int depth)
{
    if (index >= p->remembered_count)
        return false;
    clift_cursor again = p->remembered[index];
    const bool replaying = p->replaying;
    p->replaying = true;
    const bool printed = print_object(p, &again, depth + 1);
    p->replaying = replaying;
    return printed;
}

static bool print_object(printer *p, clift_cursor *in, int depth)
{
    switch (depth > MAX_DEPTH ? 0 : take_type(p, in)) {
    case 'N':
        return print(p, "None");
    case 'T':
        return print(p, "True");
    case 'i':
        return print(p, "%d", (int32_t)clift_take_fixed(in, 4));
    case 'z':
    case 'Z':
        return print_identifier(p, in, 1);
    case 'a':
    case 'A':
    case 't':
    case 'u':
        return print_identifier(p, in, 4);
    case ')':
        return print_tuple(p, in, 1, depth);
    case '(':
        return print_tuple(p, in, 4, depth);
    case 'r':
        return print_remembered(p, clift_take_fixed(in, 4), depth);
    default:
        return false;
    }
}

/* Stops at the first character that is not base64, and after MAX_BYTES. */
static size_t decode_base64(const char *text, uint8_t *bytes)
{
    struct base64_decode_ctx decoder;
    size_t size = 0;
    base64_decode_init(&decoder);
    for (int made;
         size < MAX_BYTES && (made = base64_decode_single(&decoder, bytes + size, *text++)) >= 0;)
        size += made;
    return size;
}

clift_python_function clift_recognise_python(const char *base64)
{
    uint8_t bytes[MAX_BYTES] = {0};
    clift_cursor in = {.at = bytes, .left = decode_base64(base64, bytes)};
    printer p = {0};

    /* The header has five integers, or six in Python 3.8 to 3.10. The first counts arguments. */
    const int integers = (bytes[1 + 5 * 4] & ~REMEMBER) == 's' ? 5 : 6;
    if (take_type(&p, &in) != 'c' || clift_take_fixed(&in, 4) != 1)
        return CLIFT_PYTHON_UNKNOWN;
    clift_take_bytes(&in, 4 * (integers - 1));
    if (take_type(&p, &in) != 's')
        return CLIFT_PYTHON_UNKNOWN;
    const uint32_t size = clift_take_fixed(&in, 4);
    const uint8_t *bytecode = clift_take_bytes(&in, size);
    const bool has_constants = print_object(&p, &in, 0);
    if (!has_constants || !print_object(&p, &in, 0) || in.failed)
        return CLIFT_PYTHON_UNKNOWN;

    for (size_t i = 0; i < CLIFT_COUNT(KNOWN); i++)
        if (size == KNOWN[i].bytecode_size && crc32(0, bytecode, size) == KNOWN[i].bytecode_crc &&
            strcmp(p.text, KNOWN[i].constants_and_names) == 0)
            return KNOWN[i].function;
    return CLIFT_PYTHON_UNKNOWN;
}
