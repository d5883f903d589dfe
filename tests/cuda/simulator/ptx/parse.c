/* Reads the PTX that nvcc emits. It trusts the syntax, which ptxas has accepted. */
#include <ctype.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/util.h"
#include "ptx.h"

#define APPEND(array, count) (REQUIRE(CLIFT_GROW(array, count)), &(array)[(count)++])

static char END[] = "its end";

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

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.' || c == ':' ||
           c == '-';
}

/* Words, strings without their quotes, and marks; then `END`. Commas and comments go. */
static char **split(clift_allocations *memory, const char *text, const char *end)
{
    char *copy = clift_allocate(memory, end - text + 1, 2), **tokens = NULL;
    size_t count = 0;
    REQUIRE(copy);
    while (text < end) {
        const char *start = text++;
        if (isspace((unsigned char)*start) || *start == ',')
            continue;
        if (*start == '/') {
            text = strchrnul(text, '\n');
            continue;
        }
        const bool quoted = *start == '"';
        while (quoted ? *text != '"' : is_in_word(*start) && is_in_word(*text))
            text++;
        *APPEND(tokens, count) = copy;
        copy = (char *)mempcpy(copy, start + quoted, text - start - quoted) + 1;
        text += quoted;
    }
    *APPEND(tokens, count) = END;
    return tokens;
}

static bool equals(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static bool starts(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

static _Noreturn void unknown(const char *text)
{
    sim_violation("the PTX has %s, which is not simulated", text);
}

static char *take(parser *p)
{
    REQUIRE(*p->token != END);
    return *p->token++;
}

static bool accept(parser *p, const char *text)
{
    const bool found = equals(*p->token, text);
    p->token += found;
    return found;
}

static void expect(parser *p, const char *text)
{
    if (!accept(p, text))
        unknown(take(p));
}

static int take_number(parser *p)
{
    return (int)strtol(take(p), NULL, 0);
}

/* The bits of the type that ends a word, as in ".f32" or "ld.param.u8". */
static int bits_of(const char *word)
{
    return (int)strtol(strrchr(word, '.') + 2, NULL, 10);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const meaning *)a)->name, ((const meaning *)b)->name);
}

static meaning *meaning_of(parser *p, const char *name)
{
    const meaning key = {name, -1, NULL};
    meaning **found = tsearch(&key, &p->meanings, compare_names);
    REQUIRE(found);
    if (*found == &key) {
        *found = malloc(sizeof key);
        REQUIRE(*found);
        **found = key;
    }
    return *found;
}

/* Declarations */

static void add_registers(parser *p, const char *name, int width, int range)
{
    *APPEND(p->symbols, p->symbol_count) =
        (symbol){name, .reg = p->module->register_count, .width = width, .is_range = range > 0};
    p->module->register_count += width * CLIFT_MAX(range, 1);
}

static void parse_registers(parser *p)
{
    const int width = bits_of(take(p)) == 64 ? 2 : 1;
    while (!accept(p, ";")) {
        const char *name = take(p);
        add_registers(p, name, width, accept(p, "<") ? take_number(p) : 0);
        accept(p, ">");
    }
}

/* It is aligned no better than it asks to be, and starts as garbage. */
static int add_variable(ptx_module *module, ptx_space space, int alignment, int bytes)
{
    const int number = module->variable_count;
    const size_t all_bytes = (size_t)bytes * (space == PTX_LOCAL ? PTX_MOST_THREADS : 1);
    REQUIRE(number < PTX_MOST_VARIABLES && alignment + bytes <= PTX_WINDOW);
    char *data = clift_allocate(&module->memory, all_bytes + 1, 1);
    REQUIRE(data);
    *APPEND(module->variables, module->variable_count) = (ptx_variable){
        space, (uint32_t)number * PTX_WINDOW + alignment, bytes, memset(data, 0xff, all_bytes)};
    return number;
}

static void parse_variable(parser *p, ptx_space space)
{
    int alignment = 0, bytes = 0;
    while (**p->token == '.')
        if (accept(p, ".align"))
            alignment = take_number(p);
        else if (!accept(p, ".ptr") && !accept(p, ".global"))
            bytes = bits_of(take(p)) / 8;
    const char *name = take(p);
    alignment = CLIFT_MAX(alignment, bytes);
    if (accept(p, "[")) {
        bytes *= equals(*p->token, "]") ? 0 : take_number(p);
        expect(p, "]");
    }
    const int number =
        bytes ? add_variable(p->module, space, alignment, bytes) : PTX_DYNAMIC_SHARED;
    *APPEND(p->symbols, p->symbol_count) = (symbol){name, .variable = number};
    accept(p, ";");
}

/* Operands */

static symbol look_up(const parser *p, const char *name)
{
    for (int i = p->symbol_count - 1; i >= 0; i--) {
        symbol s = p->symbols[i];
        if (!starts(name, s.name))
            continue;
        const char *rest = name + strlen(s.name);
        if (s.is_range ? isdigit((unsigned char)*rest) : !*rest) {
            s.reg += s.width * (int)strtol(rest, NULL, 10);
            return s;
        }
    }
    unknown(name);
}

static symbol literal(parser *p, uint64_t value)
{
    ptx_module *module = p->module;
    int i = 0;
    while (i < module->literal_count && module->literals[i].value != value)
        i++;
    if (i == module->literal_count) {
        *APPEND(module->literals, module->literal_count) =
            (ptx_literal){module->register_count, value};
        module->register_count += 2;
    }
    return (symbol){.reg = module->literals[i].reg, .width = 2};
}

/* A variable gives its address. */
static symbol take_operand(parser *p)
{
    const char *text = take(p);
    if (starts(text, "0f") || starts(text, "0d") || starts(text, "0F") || starts(text, "0D"))
        return literal(p, strtoull(text + 2, NULL, 16));
    if (isdigit((unsigned char)*text) || *text == '-')
        return literal(p, strtoull(text, NULL, 0));
    const symbol found = look_up(p, text);
    if (!found.variable)
        return found;
    symbol address = literal(p, p->module->variables[found.variable].address);
    address.variable = found.variable;
    return address;
}

/* One operand, or those in braces. @return how many. */
static int take_vector(parser *p, symbol *elements)
{
    const bool braces = accept(p, "{");
    int count = 0;
    do {
        REQUIRE(count < 4);
        elements[count++] = take_operand(p);
    } while (braces && !accept(p, "}"));
    return count;
}

/* Instructions */

static ptx_instruction *emit(parser *p, ptx_flow flow, ptx_operation *operation)
{
    ptx_instruction *added = APPEND(p->module->code, p->module->instruction_count);
    *added = p->next;
    added->flow = flow;
    added->operation = operation;
    return added;
}

static void take_operands(parser *p, ptx_instruction *instruction, size_t count)
{
    while (!equals(*p->token, ";")) {
        symbol elements[4];
        const int length = take_vector(p, elements);
        REQUIRE(count + length <= CLIFT_COUNT(instruction->operands));
        for (int i = 0; i < length; i++)
            instruction->operands[count++] = elements[i].reg;
    }
}

/* Rounding to the nearest is the default. An instruction that the table does not have for a type is
 * the same for all types of that width. */
static ptx_operation *find_arithmetic(const char *opcode)
{
    char name[64] = "", *end = name;
    for (const char *c = opcode; *c && end < name + sizeof name - 1; c++)
        if (starts(c, ".rn."))
            c += 2;
        else
            *end++ = *c == '.' ? '_' : *c;
    ptx_operation *operation = ptx_find_arithmetic(name);
    char *type = strrchr(name, '_');
    if (operation || !type)
        return operation;
    if (type[1] != 'f' || starts(name, "mov_") || starts(name, "selp_"))
        type[1] = 'b';
    return strchr(type, 'x') ? NULL : ptx_find_arithmetic(name);
}

static ptx_instruction *emit_arithmetic(parser *p, const char *opcode)
{
    meaning *known = meaning_of(p, opcode);
    if (!known->operation && !(known->operation = find_arithmetic(opcode)))
        unknown(p->next.opcode);
    return emit(p, PTX_STEP, known->operation);
}

static void emit_unary(parser *p, const char *opcode, int to, int from)
{
    ptx_instruction *added = emit_arithmetic(p, opcode);
    added->operands[0] = to;
    added->operands[1] = from;
}

/* Extends a value of the type that ends `word` to the width of its register. */
static void emit_extension(parser *p, const char *word, symbol to, int from)
{
    static const char *const opcodes[2][3] = {{"extend.u8", "extend.u16", "extend.u32"},
                                              {"extend.s8", "extend.s16", "extend.s32"}};
    const int wide = to.width == 2 ? to.reg : look_up(p, "_").reg;
    emit_unary(p, opcodes[strrchr(word, '.')[1] == 's'][bits_of(word) / 16], wide, from);
    if (wide != to.reg)
        emit_unary(p, "mov.b32", to.reg, wide);
}

/* The narrower of the two types says which bits count. */
static void parse_integer_conversion(parser *p, const char *opcode)
{
    const symbol to = take_operand(p), from = take_operand(p);
    char result[16];
    snprintf(result, sizeof result, "%.*s", (int)(strrchr(opcode, '.') - opcode), opcode);
    if (bits_of(result) > bits_of(opcode))
        emit_extension(p, opcode, to, from.reg);
    else if (bits_of(result) == 32 * to.width)
        emit_unary(p, to.width == 2 ? "mov.b64" : "mov.b32", to.reg, from.reg);
    else
        emit_extension(p, result, to, from.reg);
}

/* A mov may also split a value into halves, or join them. */
static void parse_move(parser *p, const char *opcode)
{
    const bool wide = bits_of(opcode) == 64;
    symbol to[4], from[4];
    const int results = take_vector(p, to), sources = take_vector(p, from);
    if (results + sources > 3)
        unknown("a mov of four elements");
    if (results == 2) {
        emit_unary(p, "mov.b32", to[0].reg, from[0].reg);
        emit_unary(p, wide ? "high.b64" : "high.b32", to[1].reg, from[0].reg);
    } else if (sources == 2) {
        emit_unary(p, wide ? "pack.b64" : "pack.b32", to[0].reg, from[0].reg);
        p->module->code[p->module->instruction_count - 1].operands[2] = from[1].reg;
    } else {
        emit_unary(p, opcode, to[0].reg, from[0].reg);
    }
}

static void parse_access(parser *p, const char *opcode)
{
    const bool loads = starts(opcode, "ld.");
    const int bits = bits_of(opcode);
    symbol data[4];
    int count = loads ? take_vector(p, data) : 0;
    expect(p, "[");
    const symbol base = take_operand(p);
    const int offset = accept(p, "+") ? take_number(p) : 0;
    expect(p, "]");
    count = loads ? count : take_vector(p, data);

    ptx_instruction *added = emit(p, PTX_STEP, NULL);
    added->access.space = base.variable               ? p->module->variables[base.variable].space
                          : strstr(opcode, ".global") ? PTX_GLOBAL
                          : strstr(opcode, ".shared") ? PTX_SHARED
                          : strstr(opcode, ".local")  ? PTX_LOCAL
                          : strstr(opcode, ".param")  ? PTX_PARAM
                                                      : PTX_GENERIC;
    added->operation = ptx_find_access(added->access.space, loads);
    added->access.low = base.reg;
    added->access.high = base.width == 2 ? base.reg + 1 : literal(p, 0).reg;
    added->access.offset = offset;
    added->access.bytes = CLIFT_MIN(bits, 32) / 8;
    added->access.is_signed = strrchr(opcode, '.')[1] == 's';
    REQUIRE(count * CLIFT_CEIL_DIV(bits, 32) <= PTX_WIDEST_ACCESS);
    for (int i = 0; i < count; i++)
        for (int half = 0; half < CLIFT_CEIL_DIV(bits, 32); half++)
            added->operands[added->access.count++] = data[i].reg + half;
    for (int i = 0; i < count; i++)
        if (loads && bits < 64 && data[i].width == 2)
            emit_extension(p, opcode, data[i], data[i].reg);
}

static void emit_copy(parser *p, int to, int from)
{
    REQUIRE(p->module->variables[to].bytes == p->module->variables[from].bytes);
    ptx_instruction *added = emit(p, PTX_STEP, ptx_copy_local);
    added->operands[0] = to;
    added->operands[1] = from;
}

/* call (result), function, (arguments), of a function that is defined above. */
static void parse_call(parser *p)
{
    const int result = accept(p, "(") ? take_operand(p).variable : 0;
    accept(p, ")");
    const char *name = take(p);
    const ptx_function *callee = ptx_find_function(p->module, name);
    if (!callee)
        unknown(name);
    int parameter = callee->first_variable + (result != 0);
    for (const bool any = accept(p, "("); any && !accept(p, ")");)
        emit_copy(p, parameter++, take_operand(p).variable);
    emit(p, PTX_CALL, NULL)->target = callee->entry;
    if (result)
        emit_copy(p, result, callee->first_variable);
}

static void parse_shuffle(parser *p)
{
    ptx_instruction *added = emit(p, PTX_WARP_STEP, ptx_shuffle);
    added->operands[0] = take_operand(p).reg;
    added->operands[1] = (accept(p, "|") ? take_operand(p) : look_up(p, "_")).reg;
    take_operands(p, added, 2);
}

static ptx_instruction *emit_simple(parser *p, const char *opcode)
{
    static const struct {
        const char *opcode;
        ptx_flow flow;
        ptx_operation *operation;
    } special[] = {
        {"ret", PTX_RETURN, NULL},
        {"bar.warp.sync", PTX_WARP_STEP, NULL},
        {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", PTX_WARP_STEP, ptx_mma},
        {"cvt.rn.f16.f32", PTX_STEP, ptx_half_from_float},
        {"cvt.rn.f16x2.f32", PTX_STEP, ptx_halves_from_floats},
        {"cvt.f32.f16", PTX_STEP, ptx_float_from_half},
    };
    for (size_t i = 0; i < CLIFT_COUNT(special); i++)
        if (equals(opcode, special[i].opcode))
            return emit(p, special[i].flow, special[i].operation);
    /* An address is the same in every space. */
    return emit_arithmetic(p, starts(opcode, "cvta.") ? "mov.b64" : opcode);
}

static void parse_instruction(parser *p)
{
    const bool guarded = accept(p, "@");
    p->next.guard_negated = accept(p, "!");
    p->next.guard = guarded ? take_operand(p).reg : 0;
    const char *opcode = take(p);
    p->next.opcode = opcode;

    if (equals(opcode, "bra") || equals(opcode, "bra.uni")) {
        emit(p, PTX_BRANCH, NULL)->label = take(p);
    } else if (equals(opcode, "bar.sync") && accept(p, "0")) {
        emit(p, PTX_BARRIER, NULL);
    } else if (equals(opcode, "call.uni")) {
        parse_call(p);
    } else if (starts(opcode, "ld.") || starts(opcode, "st.")) {
        parse_access(p, opcode);
    } else if (starts(opcode, "mov.")) {
        parse_move(p, opcode);
    } else if (starts(opcode, "cvt.u") || (starts(opcode, "cvt.s") && !strstr(opcode, "sat"))) {
        parse_integer_conversion(p, opcode);
    } else if (equals(opcode, "shfl.sync.bfly.b32")) {
        parse_shuffle(p);
    } else {
        take_operands(p, emit_simple(p, opcode), 0);
    }
    expect(p, ";");
}

/* Functions */

/* .loc FILE LINE COLUMN, and perhaps the function and the place where it is inlined. */
static void parse_location(parser *p)
{
    p->next.file = take_number(p);
    p->next.line = take_number(p);
    take(p);
    if (accept(p, "function_name"))
        while (!accept(p, "inlined_at"))
            take(p);
    while (isdigit((unsigned char)**p->token))
        take(p);
}

static void parse_label(parser *p)
{
    char *name = take(p);
    name[strlen(name) - 1] = '\0';
    meaning *label = meaning_of(p, name);
    if (label->target >= 0)
        unknown("a label that is defined twice");
    label->target = p->module->instruction_count;
}

/* What follows an opening brace. */
static void parse_scope(parser *p)
{
    const int outer_symbols = p->symbol_count;
    while (!accept(p, "}"))
        if (accept(p, ".loc"))
            parse_location(p);
        else if (accept(p, "{"))
            parse_scope(p);
        else if (accept(p, ".reg"))
            parse_registers(p);
        else if (accept(p, ".local") || accept(p, ".param"))
            parse_variable(p, PTX_LOCAL);
        else if (accept(p, ".shared"))
            parse_variable(p, PTX_SHARED);
        else if (accept(p, ".pragma"))
            p->token += 2;
        else if ((*p->token)[strlen(*p->token) - 1] == ':')
            parse_label(p);
        else
            parse_instruction(p);
    p->symbol_count = outer_symbols;
}

static void parse_parameters(parser *p, ptx_space space)
{
    for (const bool any = accept(p, "("); any && !accept(p, ")");) {
        expect(p, ".param");
        parse_variable(p, space);
    }
}

static void parse_function(parser *p, bool is_kernel)
{
    ptx_module *module = p->module;
    ptx_function f = {.entry = module->instruction_count,
                      .first_variable = module->variable_count,
                      .most_threads = PTX_MOST_THREADS};
    const int outer_symbols = p->symbol_count;

    parse_parameters(p, PTX_LOCAL); /* the result */
    f.name = take(p);
    parse_parameters(p, is_kernel ? PTX_PARAM : PTX_LOCAL);
    f.signature_variables = module->variable_count - f.first_variable;
    if (accept(p, ".maxntid"))
        for (f.most_threads = 1; isdigit((unsigned char)**p->token);)
            f.most_threads *= take_number(p);
    if (accept(p, ".minnctapersm"))
        take(p);
    if (!accept(p, ";")) {
        expect(p, "{");
        parse_scope(p);
        p->next.guard = 0;
        emit(p, PTX_RETURN, NULL);
        for (int i = f.first_variable; i < module->variable_count; i++)
            if (module->variables[i].space == PTX_SHARED)
                f.shared_bytes += module->variables[i].bytes;
        *APPEND(module->functions, module->function_count) = f;
    }
    p->symbol_count = outer_symbols;
}

static void parse_directive(parser *p)
{
    if (accept(p, ".version") || accept(p, ".target") || accept(p, ".address_size")) {
        take(p);
    } else if (accept(p, ".entry")) {
        parse_function(p, true);
    } else if (accept(p, ".func")) {
        parse_function(p, false);
    } else if (accept(p, ".shared")) {
        parse_variable(p, PTX_SHARED);
    } else if (accept(p, ".file")) {
        const int number = take_number(p);
        const char *path = take(p);
        for (int i = 0; i < p->module->instruction_count; i++)
            if (p->module->code[i].file == number)
                p->module->code[i].path = path;
    } else if (accept(p, ".section")) {
        while (!accept(p, "}"))
            take(p);
    } else if (!accept(p, ".visible") && !accept(p, ".extern") && !accept(p, ".weak")) {
        unknown(take(p));
    }
}

void ptx_parse(ptx_module *module, const char *text, size_t bytes)
{
    static const char *const specials[PTX_SPECIALS] = {
        "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
        "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid"};
    *module = (ptx_module){0};
    char **tokens = split(&module->memory, text, text + strnlen(text, bytes));
    parser p = {module, .token = tokens};

    for (int i = 0; i < PTX_SPECIALS; i++)
        add_registers(&p, specials[i], 1, 0);
    add_registers(&p, "_", 2, 0); /* for results that are not wanted */
    add_variable(module, PTX_GENERIC, 0, 0);
    add_variable(module, PTX_SHARED, 16, 256 << 10); /* more than any GPU has */
    while (*p.token != END)
        parse_directive(&p);
    for (int i = 0; i < module->instruction_count; i++)
        if (module->code[i].flow == PTX_BRANCH)
            module->code[i].target = meaning_of(&p, module->code[i].label)->target;

    tdestroy(p.meanings, free);
    free(p.symbols);
    free(tokens);
}

const ptx_function *ptx_find_function(const ptx_module *module, const char *name)
{
    for (int i = 0; i < module->function_count; i++)
        if (equals(name, module->functions[i].name))
            return &module->functions[i];
    return NULL;
}

void ptx_free(ptx_module *module)
{
    free(module->code);
    free(module->functions);
    free(module->variables);
    free(module->literals);
    clift_allocations_release(&module->memory);
}
