/* What the parts of the PTX parser share. It trusts the syntax, which ptxas has accepted. */
#ifndef CLIFT_TESTS_SIMULATOR_PTX_PARSER_H
#define CLIFT_TESTS_SIMULATOR_PTX_PARSER_H

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/util.h"
#include "ptx.h"

#define APPEND(array, count) (REQUIRE(CLIFT_GROW(array, count)), &(array)[(count)++])

/** A variable, a register, or a range of registers such as %r<20>. */
typedef struct {
    const char *name;
    int variable; /* 0 for registers */
    int reg, width;
    bool is_range;
} symbol;

/** What a label or an arithmetic opcode stands for, once that is known. */
typedef struct {
    const char *name;
    int target;
    ptx_operation *operation;
} meaning;

typedef struct {
    ptx_module *module;
    char **token; /* the next */
    symbol *symbols;
    int symbol_count;
    void *meanings;       /* a tree for tsearch */
    ptx_instruction next; /* with the guard and the source line of what is being read */
} parser;

/* tokens.c */

extern char ptx_end[];
/** Words, strings without their quotes, and marks; then `ptx_end`. Commas and comments go. */
char **ptx_tokenise(clift_allocations *memory, const char *text, const char *end);

static inline bool equals(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static inline bool starts(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline _Noreturn void unknown(const char *text)
{
    sim_violation("the PTX has %s, which is not simulated", text);
}

static inline char *take(parser *p)
{
    REQUIRE(*p->token != ptx_end);
    return *p->token++;
}

static inline bool accept(parser *p, const char *text)
{
    const bool found = equals(*p->token, text);
    p->token += found;
    return found;
}

static inline void expect(parser *p, const char *text)
{
    if (!accept(p, text))
        unknown(take(p));
}

static inline int take_number(parser *p)
{
    return (int)strtol(take(p), NULL, 0);
}

/* The bits of the type that ends a word, as in ".f32" or "ld.param.u8". */
static inline int bits_of(const char *word)
{
    return (int)strtol(strrchr(word, '.') + 2, NULL, 10);
}

/* symbols.c */

meaning *ptx_meaning_of(parser *p, const char *name);
void ptx_add_registers(parser *p, const char *name, int width, int range);
void ptx_parse_registers(parser *p);
/** It is aligned no better than it asks to be, and starts as garbage. */
int ptx_add_variable(ptx_module *module, ptx_space space, int alignment, int bytes);
void ptx_parse_variable(parser *p, ptx_space space);
symbol ptx_look_up(const parser *p, const char *name);
symbol ptx_add_literal(parser *p, uint64_t value);
/** A variable gives its address. */
symbol ptx_take_operand(parser *p);
/** One operand, or those in braces. @return how many. */
int ptx_take_vector(parser *p, symbol *elements);

/* instructions.c */

ptx_instruction *ptx_emit(parser *p, ptx_flow flow, ptx_operation *operation);
void ptx_parse_instruction(parser *p);

#endif
