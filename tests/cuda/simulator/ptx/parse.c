/* Reads a module of the PTX that nvcc emits: its directives, functions and scopes. */
#include <search.h>

#include "parser.h"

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
    meaning *label = ptx_meaning_of(p, name);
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
            ptx_parse_registers(p);
        else if (accept(p, ".local") || accept(p, ".param"))
            ptx_parse_variable(p, PTX_LOCAL);
        else if (accept(p, ".shared"))
            ptx_parse_variable(p, PTX_SHARED);
        else if (accept(p, ".pragma"))
            p->token += 2;
        else if ((*p->token)[strlen(*p->token) - 1] == ':')
            parse_label(p);
        else
            ptx_parse_instruction(p);
    p->symbol_count = outer_symbols;
}

static void parse_parameters(parser *p, ptx_space space)
{
    for (const bool any = accept(p, "("); any && !accept(p, ")");) {
        expect(p, ".param");
        ptx_parse_variable(p, space);
    }
}

/* Calls go through a function's declaration: it branches to the body, which shares its variables.
 */
static void join_declaration(parser *p, const ptx_function *f, int first_symbol)
{
    const ptx_function *declared = ptx_find_function(p->module, f->name);
    ptx_meaning_of(p, f->name)->target = f->entry;
    for (int i = 0; declared && i < f->signature_variables; i++)
        p->symbols[first_symbol + i].variable = declared->first_variable + i;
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
    if (accept(p, ";")) {
        ptx_emit(p, PTX_BRANCH, NULL)->label = f.name;
    } else {
        join_declaration(p, &f, outer_symbols);
        expect(p, "{");
        parse_scope(p);
        p->next.guard = 0;
        ptx_emit(p, PTX_RETURN, NULL);
        for (int i = f.first_variable; i < module->variable_count; i++)
            if (module->variables[i].space == PTX_SHARED)
                f.shared_bytes += module->variables[i].bytes;
    }
    *APPEND(module->functions, module->function_count) = f;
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
        ptx_parse_variable(p, PTX_SHARED);
    } else if (accept(p, ".global")) {
        ptx_parse_variable(p, PTX_GLOBAL);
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
    char **tokens = ptx_tokenise(&module->memory, text, text + strnlen(text, bytes));
    parser p = {module, .token = tokens};

    for (int i = 0; i < PTX_SPECIALS; i++)
        ptx_add_registers(&p, specials[i], 1, 0);
    ptx_add_registers(&p, "_", 2, 0); /* for results that are not wanted */
    ptx_add_registers(&p, "carry", 1, 0);
    ptx_add_variable(module, PTX_GENERIC, 0, 0);
    ptx_add_variable(module, PTX_SHARED, 16, 256 << 10); /* more than any GPU has */
    while (*p.token != ptx_end)
        parse_directive(&p);
    for (int i = 0; i < module->instruction_count; i++)
        if (module->code[i].flow == PTX_BRANCH &&
            (module->code[i].target = ptx_meaning_of(&p, module->code[i].label)->target) < 0)
            unknown(module->code[i].label);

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
