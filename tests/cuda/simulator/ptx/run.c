/* Control flow: blocks run one after another, and the warps of a block from barrier to barrier.
 * Both go backwards, so that nothing can rest on their order. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "ptx.h"

void ptx_fault(const ptx_warp *warp, const ptx_instruction *instruction, int lane,
               const char *format, ...)
{
    const ptx_launch *launch = warp->grid->launch;
    const uint32_t *block = warp->grid->block;
    char fault[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    sim_violation("%s, block (%u, %u, %u), thread %u, %s at %s:%d: %s", launch->kernel->name,
                  block[0], block[1], block[2], warp->first_thread + lane, instruction->opcode,
                  instruction->path ? instruction->path : "?", instruction->line, fault);
}

/** Lanes that are at the same instruction. */
typedef struct {
    int next;
    ptx_mask lanes;
} path;

/** The paths of a warp that has diverged, from the furthest ahead to the furthest behind. */
typedef struct {
    path list[PTX_LANES];
    int count;
} paths;

static void add_path(paths *all, path added)
{
    int place = all->count;
    while (place > 0 && all->list[place - 1].next < added.next)
        place--;
    if (place > 0 && all->list[place - 1].next == added.next) {
        all->list[place - 1].lanes |= added.lanes;
        return;
    }
    for (int i = all->count++; i > place; i--)
        all->list[i] = all->list[i - 1];
    all->list[place] = added;
}

SIM_VECTORISED static ptx_mask guarded(const ptx_warp *warp, const ptx_instruction *instruction)
{
    const uint32_t *guard = warp->registers[instruction->guard].lanes;
    ptx_mask set = 0;
    EACH_LANE (lane)
        set |= guard[lane] ? ptx_bit(lane) : 0;
    return instruction->guard_negated ? ~set : set;
}

static _Noreturn void diverged(const ptx_warp *warp, path waiting)
{
    ptx_fault(warp, &warp->grid->launch->module->code[waiting.next], __builtin_ctz(waiting.lanes),
              "only the lanes %#010x of the warp reach it", waiting.lanes);
}

static void run_function(ptx_warp *warp, path start);

/* The path that is furthest behind runs until it catches up with another, which brings lanes
 * together again. @return the lanes that wait at a barrier; the others have returned. */
static path run_to_barrier(ptx_warp *warp, path start)
{
    const ptx_instruction *code = warp->grid->launch->module->code;
    paths all;
    path waiting = {0};
    all.count = 0;
    add_path(&all, start);

    while (all.count) {
        path p = all.list[--all.count];
        while (p.lanes && (!all.count || p.next < all.list[all.count - 1].next)) {
            const int here = p.next++;
            const ptx_instruction *instruction = &code[here];
            const ptx_mask active =
                instruction->guard ? p.lanes & guarded(warp, instruction) : p.lanes;
            if (!active)
                continue;
            if (instruction->flow == PTX_STEP) {
                instruction->operation(warp, instruction, active);
            } else if (instruction->flow == PTX_CALL) {
                run_function(warp, (path){instruction->target, active});
            } else if (instruction->flow == PTX_BRANCH && active == p.lanes) {
                p.next = instruction->target;
            } else if (instruction->flow == PTX_BRANCH) {
                p.lanes &= ~active;
                add_path(&all, (path){instruction->target, active});
            } else if (instruction->flow == PTX_RETURN) {
                p.lanes &= ~active;
            } else {
                if (waiting.lanes && waiting.next != here)
                    diverged(warp, waiting);
                p.lanes &= ~active;
                waiting = (path){here, waiting.lanes | active};
                if (instruction->flow == PTX_WARP_STEP && waiting.lanes == PTX_ALL_LANES) {
                    if (instruction->operation)
                        instruction->operation(warp, instruction, PTX_ALL_LANES);
                    p.lanes = PTX_ALL_LANES;
                    waiting.lanes = 0;
                }
            }
        }
        if (p.lanes)
            add_path(&all, p);
    }
    if (waiting.lanes && code[waiting.next].flow != PTX_BARRIER)
        diverged(warp, waiting);
    return waiting;
}

static void run_function(ptx_warp *warp, path start)
{
    const path waiting = run_to_barrier(warp, start);
    if (waiting.lanes)
        sim_violation("a barrier in a function that is not inlined is not simulated");
}

static void fill(ptx_register *reg, uint32_t first, uint32_t step)
{
    EACH_LANE (lane)
        reg->lanes[lane] = first + lane * step;
}

static ptx_register *register_file(ptx_module *module, int number)
{
    ptx_register **file = &module->register_files[number];
    if (*file)
        return *file;
    *file = clift_allocate(&module->memory, module->register_count, sizeof **file);
    REQUIRE(*file);
    for (int i = 0; i < module->literal_count; i++) {
        const ptx_literal literal = module->literals[i];
        fill(*file + literal.reg, (uint32_t)literal.value, 0);
        fill(*file + literal.reg + 1, literal.value >> 32, 0);
    }
    return *file;
}

static void set_special_registers(const ptx_warp *warp)
{
    const ptx_launch *launch = warp->grid->launch;
    for (int axis = 0; axis < 3; axis++) {
        fill(&warp->registers[PTX_TID + axis], axis ? 0 : warp->first_thread, !axis);
        fill(&warp->registers[PTX_NTID + axis], axis ? 1 : launch->threads, 0);
        fill(&warp->registers[PTX_CTAID + axis], warp->grid->block[axis], 0);
        fill(&warp->registers[PTX_NCTAID + axis], launch->blocks[axis], 0);
    }
    fill(&warp->registers[PTX_LANEID], 0, 1);
}

/* A barrier ends any race for shared memory, and the end of a block leaves garbage there. */
static void settle_shared_memory(const ptx_module *module, bool block_ends)
{
    for (ptx_variable *v = module->variables; v < module->variables + module->variable_count; v++) {
        if (v->space != PTX_SHARED || !v->used)
            continue;
        memset(v->users, 0, CLIFT_ROUND_UP(v->bytes, sizeof *v->users));
        if (block_ends)
            memset(v->data, 0xff, v->bytes);
        v->used = !block_ends;
    }
}

/* A warp keeps its registers only while it waits, so without barriers all use the same ones. */
static void run_block(ptx_grid *grid, uint32_t first_serial)
{
    const ptx_launch *launch = grid->launch;
    ptx_module *module = launch->module;
    ptx_warp warps[PTX_MOST_WARPS];
    path stops[PTX_MOST_WARPS];
    int count = 0;

    for (int number = CLIFT_CEIL_DIV(launch->threads, PTX_LANES) - 1; number >= 0; number--) {
        const uint32_t first = number * PTX_LANES;
        const int absent = PTX_LANES - CLIFT_MIN(launch->threads - first, PTX_LANES);
        warps[count] = (ptx_warp){register_file(module, count), grid, first, first_serial + first};
        set_special_registers(&warps[count]);
        stops[count] =
            run_to_barrier(&warps[count], (path){launch->kernel->entry, PTX_ALL_LANES >> absent});
        count += stops[count].lanes != 0;
    }
    for (bool waits = count > 0; waits;) {
        settle_shared_memory(module, false);
        waits = false;
        for (int i = 0; i < count; i++) {
            stops[i] = run_to_barrier(&warps[i], (path){stops[i].next + 1, stops[i].lanes});
            waits |= stops[i].lanes != 0;
        }
    }
    settle_shared_memory(module, true);
}

/* @return the first of `count` serial numbers, which are above all that device memory records. */
static uint32_t take_serials(uint32_t count)
{
    static uint32_t next = 1;
    if (count > INT32_MAX - next) {
        sim_forget_users();
        next = 1;
    }
    next += count;
    return next - count;
}

void ptx_run(const ptx_launch *launch)
{
    const uint32_t *size = launch->blocks, blocks = size[0] * size[1] * size[2];
    ptx_variable *variables = launch->module->variables;
    ptx_grid grid = {launch, .first_serial = take_serials(1 + blocks * launch->threads)};

    const char *parameter = launch->parameters;
    for (int i = 0; i < launch->kernel->signature_variables; i++) {
        const ptx_variable *v = &variables[launch->kernel->first_variable + i];
        memcpy(v->data, parameter, v->bytes);
        parameter += v->bytes;
    }
    variables[PTX_DYNAMIC_SHARED].bytes = launch->shared_bytes;
    for (uint32_t block = blocks; block-- > 0;) {
        grid.block[0] = block % size[0];
        grid.block[1] = block / size[0] % size[1];
        grid.block[2] = block / size[0] / size[1];
        run_block(&grid, grid.first_serial + 1 + block * launch->threads);
    }
}
