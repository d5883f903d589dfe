/* Turns one PTX instruction into the interpreter's. */
#include <stdio.h>

#include "parser.h"

ptx_instruction *ptx_emit(parser *p, ptx_flow flow, ptx_operation *operation)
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
        const int length = ptx_take_vector(p, elements);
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
    meaning *known = ptx_meaning_of(p, opcode);
    if (!known->operation && !(known->operation = find_arithmetic(opcode)))
        unknown(p->next.opcode);
    return ptx_emit(p, PTX_STEP, known->operation);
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
    const int wide = to.width == 2 ? to.reg : ptx_look_up(p, "_").reg;
    emit_unary(p, opcodes[strrchr(word, '.')[1] == 's'][bits_of(word) / 16], wide, from);
    if (wide != to.reg)
        emit_unary(p, "mov.b32", to.reg, wide);
}

/* The narrower of the two types says which bits count. */
static void parse_integer_conversion(parser *p, const char *opcode)
{
    const symbol to = ptx_take_operand(p), from = ptx_take_operand(p);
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
    const int results = ptx_take_vector(p, to), sources = ptx_take_vector(p, from);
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

/* add.cc, addc, subc.cc, madc.hi and the like. The table gives the carry as a result's high half.
 */
static void parse_carrying(parser *p, const char *opcode)
{
    const int wide = ptx_look_up(p, "_").reg, carry = ptx_look_up(p, "carry").reg;
    const int to = ptx_take_operand(p).reg, sources = starts(opcode, "mad") ? 3 : 2;
    if (!strstr(opcode, ".u32"))
        unknown(opcode);
    ptx_instruction *added = emit_arithmetic(p, starts(opcode, "add")   ? "carrying.add"
                                                : starts(opcode, "sub") ? "carrying.sub"
                                                : strstr(opcode, ".hi") ? "carrying.mad.hi"
                                                                        : "carrying.mad.lo");
    added->operands[0] = wide;
    take_operands(p, added, 1);
    added->operands[1 + sources] = opcode[3] == 'c' ? carry : ptx_add_literal(p, 0).reg;
    emit_unary(p, "mov.b32", to, wide);
    if (strstr(opcode, ".cc"))
        emit_unary(p, "high.b64", carry, wide);
}

static void parse_access(parser *p, const char *opcode)
{
    const bool loads = starts(opcode, "ld.");
    const int bits = bits_of(opcode);
    symbol data[4];
    int count = loads ? ptx_take_vector(p, data) : 0;
    expect(p, "[");
    const symbol base = ptx_take_operand(p);
    const int offset = accept(p, "+") ? take_number(p) : 0;
    expect(p, "]");
    count = loads ? count : ptx_take_vector(p, data);

    ptx_instruction *added = ptx_emit(p, PTX_STEP, NULL);
    added->access.space = base.variable               ? p->module->variables[base.variable].space
                          : strstr(opcode, ".global") ? PTX_GLOBAL
                          : strstr(opcode, ".shared") ? PTX_SHARED
                          : strstr(opcode, ".local")  ? PTX_LOCAL
                          : strstr(opcode, ".param")  ? PTX_PARAM
                                                      : PTX_GENERIC;
    added->operation = ptx_find_access(added->access.space, loads);
    added->access.low = base.reg;
    added->access.high = base.width == 2 ? base.reg + 1 : ptx_add_literal(p, 0).reg;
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
    ptx_instruction *added = ptx_emit(p, PTX_STEP, ptx_copy_local);
    added->operands[0] = to;
    added->operands[1] = from;
}

/* call (result), function, (arguments), of a function that is declared above. */
static void parse_call(parser *p)
{
    const int result = accept(p, "(") ? ptx_take_operand(p).variable : 0;
    accept(p, ")");
    const char *name = take(p);
    const ptx_function *callee = ptx_find_function(p->module, name);
    if (!callee)
        unknown(name);
    int parameter = callee->first_variable + (result != 0);
    for (const bool any = accept(p, "("); any && !accept(p, ")");)
        emit_copy(p, parameter++, ptx_take_operand(p).variable);
    ptx_emit(p, PTX_CALL, NULL)->target = callee->entry;
    if (result)
        emit_copy(p, result, callee->first_variable);
}

static void parse_shuffle(parser *p)
{
    ptx_instruction *added = ptx_emit(p, PTX_WARP_STEP, ptx_shuffle);
    added->operands[0] = ptx_take_operand(p).reg;
    added->operands[1] = (accept(p, "|") ? ptx_take_operand(p) : ptx_look_up(p, "_")).reg;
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
            return ptx_emit(p, special[i].flow, special[i].operation);
    /* An address is the same in every space. */
    return emit_arithmetic(p, starts(opcode, "cvta.") ? "mov.b64" : opcode);
}

void ptx_parse_instruction(parser *p)
{
    const bool guarded = accept(p, "@");
    p->next.guard_negated = accept(p, "!");
    p->next.guard = guarded ? ptx_take_operand(p).reg : 0;
    const char *opcode = take(p);
    p->next.opcode = opcode;

    if (equals(opcode, "bra") || equals(opcode, "bra.uni")) {
        ptx_emit(p, PTX_BRANCH, NULL)->label = take(p);
    } else if (equals(opcode, "bar.sync") && accept(p, "0")) {
        ptx_emit(p, PTX_BARRIER, NULL);
    } else if (equals(opcode, "call.uni")) {
        parse_call(p);
    } else if (starts(opcode, "ld.") || starts(opcode, "st.")) {
        parse_access(p, opcode);
    } else if (strstr(opcode, ".cc.") || starts(opcode, "addc.") || starts(opcode, "subc.") ||
               starts(opcode, "madc.")) {
        parse_carrying(p, opcode);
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
