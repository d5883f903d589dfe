/* Declares registers, variables and labels, and resolves operands to them. */
#include <search.h>

#include "parser.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const meaning *)a)->name, ((const meaning *)b)->name);
}

meaning *ptx_meaning_of(parser *p, const char *name)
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

void ptx_add_registers(parser *p, const char *name, int width, int range)
{
    *APPEND(p->symbols, p->symbol_count) =
        (symbol){name, .reg = p->module->register_count, .width = width, .is_range = range > 0};
    p->module->register_count += width * CLIFT_MAX(range, 1);
}

void ptx_parse_registers(parser *p)
{
    const int width = bits_of(take(p)) == 64 ? 2 : 1;
    while (!accept(p, ";")) {
        const char *name = take(p);
        ptx_add_registers(p, name, width, accept(p, "<") ? take_number(p) : 0);
        accept(p, ">");
    }
}

int ptx_add_variable(ptx_module *module, ptx_space space, int alignment, int bytes)
{
    const int number = module->variable_count;
    const size_t all_bytes = (size_t)bytes * (space == PTX_LOCAL ? PTX_MOST_THREADS : 1);
    REQUIRE(number < PTX_MOST_VARIABLES && alignment + bytes <= PTX_WINDOW);
    char *data = clift_allocate(&module->memory, all_bytes + 1, 1);
    uint32_t *users =
        space == PTX_SHARED ? clift_allocate(&module->memory, bytes / 4 + 1, sizeof *users) : NULL;
    REQUIRE(!module->memory.failed);
    *APPEND(module->variables, module->variable_count) =
        (ptx_variable){space, (uint32_t)number * PTX_WINDOW + alignment,
                       bytes, memset(data, 0xff, all_bytes),
                       users, false};
    return number;
}

/* The only global variables are the tables of NVIDIA's mathematical functions. Bytes that are left
 * out at the end are zeros. */
static void parse_bytes(parser *p, const ptx_variable *table)
{
    expect(p, "=");
    expect(p, "{");
    for (uint32_t i = 0; i < table->bytes; i++)
        table->data[i] = (char)(equals(*p->token, "}") ? 0 : take_number(p));
    expect(p, "}");
}

void ptx_parse_variable(parser *p, ptx_space space)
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
        bytes ? ptx_add_variable(p->module, space, alignment, bytes) : PTX_DYNAMIC_SHARED;
    *APPEND(p->symbols, p->symbol_count) = (symbol){name, .variable = number};
    if (space == PTX_GLOBAL)
        parse_bytes(p, &p->module->variables[number]);
    accept(p, ";");
}

symbol ptx_look_up(const parser *p, const char *name)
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

symbol ptx_add_literal(parser *p, uint64_t value)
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

symbol ptx_take_operand(parser *p)
{
    const char *text = take(p);
    if (starts(text, "0f") || starts(text, "0d") || starts(text, "0F") || starts(text, "0D"))
        return ptx_add_literal(p, strtoull(text + 2, NULL, 16));
    if (isdigit((unsigned char)*text) || *text == '-')
        return ptx_add_literal(p, strtoull(text, NULL, 0));
    const symbol found = ptx_look_up(p, text);
    if (!found.variable)
        return found;
    symbol address = ptx_add_literal(p, p->module->variables[found.variable].address);
    address.variable = found.variable;
    return address;
}

int ptx_take_vector(parser *p, symbol *elements)
{
    const bool braces = accept(p, "{");
    int count = 0;
    do {
        REQUIRE(count < 4);
        elements[count++] = ptx_take_operand(p);
    } while (braces && !accept(p, "}"));
    return count;
}
