/* An interpreter of PTX. It runs each instruction for all the lanes of a warp at once, so the
 * host's vectors make up for the cost of interpreting. */
#ifndef CLIFT_TESTS_SIMULATOR_PTX_H
#define CLIFT_TESTS_SIMULATOR_PTX_H

#include "base/allocations.h"
#include "tests/cuda/simulator/adder.h"
#include "tests/cuda/simulator/simulator.h"

enum { PTX_LANES = 32, PTX_MOST_THREADS = 1024, PTX_MOST_WARPS = PTX_MOST_THREADS / PTX_LANES };

/** A bit for each lane. */
typedef uint32_t ptx_mask;
#define PTX_ALL_LANES UINT32_MAX

/** 32 bits for each lane. A value of 64 bits takes two registers, with its low half first. Literals
 *  have registers too. */
typedef struct {
    uint32_t lanes[PTX_LANES];
} ptx_register;

/** The first registers of every warp. Those of x are followed by those of y and z. */
enum { PTX_TID = 0, PTX_NTID = 3, PTX_CTAID = 6, PTX_NCTAID = 9, PTX_LANEID = 12, PTX_SPECIALS };

/** The parameters of a device function are local. */
typedef enum { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_PARAM } ptx_space;

/** Each variable lies alone in a window of addresses, so a stray access never lands in another.
 *  The first window is empty, and allocations lie above the last. */
enum { PTX_WINDOW = 1 << 20, PTX_MOST_VARIABLES = 4096 };

typedef struct {
    ptx_space space;
    uint32_t address, bytes;
    char *data;      /* a local variable has a copy for each thread of a block */
    uint32_t *users; /* of a shared one, since the last barrier; as in sim_allocation */
    bool used;       /* by the running block */
} ptx_variable;

enum { PTX_WIDEST_ACCESS = 4 }; /* registers */

/** Every `extern __shared__` array is this variable. */
enum { PTX_DYNAMIC_SHARED = 1 };

typedef struct ptx_warp ptx_warp;
typedef struct ptx_instruction ptx_instruction;
typedef void ptx_operation(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active);

typedef enum {
    PTX_STEP,
    PTX_WARP_STEP, /* an operation for which all lanes must meet */
    PTX_BARRIER,
    PTX_BRANCH,
    PTX_CALL,
    PTX_RETURN
} ptx_flow;

struct ptx_instruction {
    ptx_flow flow;
    int guard; /* a predicate's register, or 0 */
    bool guard_negated;
    ptx_operation *operation;
    int target;       /* of a branch or a call */
    int operands[14]; /* registers, in the order of the text; of an access, those of its data */
    struct {
        ptx_space space;
        int low, high; /* registers that hold the address */
        int offset;
        int count, bytes; /* registers, and the bytes that each takes from memory */
        bool is_signed;
    } access;
    const char *opcode, *label;
    const char *path; /* of the source */
    int file, line;
};

/** A kernel or a device function. Its variables are consecutive: results, parameters, the rest. */
typedef struct {
    const char *name;
    int entry; /* its first instruction */
    int first_variable, signature_variables;
    int most_threads;
    uint32_t shared_bytes; /* static */
} ptx_function;

typedef struct {
    int reg;
    uint64_t value;
} ptx_literal;

typedef struct {
    ptx_instruction *code;
    ptx_function *functions;
    ptx_variable *variables;
    ptx_literal *literals;
    int instruction_count, function_count, variable_count, literal_count, register_count;
    ptx_register *register_files[PTX_MOST_WARPS]; /* each made when it is first needed */
    clift_allocations memory;
} ptx_module;

/** An instruction or a directive that is not simulated is a violation. */
void ptx_parse(ptx_module *module, const char *text, size_t bytes);
/** Null if there is none. */
const ptx_function *ptx_find_function(const ptx_module *module, const char *name);

typedef struct {
    ptx_module *module;
    const ptx_function *kernel;
    uint32_t blocks[3], threads, shared_bytes;
    sim_adder adder;
    bool wrong_fragments;
    char parameters[4096]; /* back to back */
} ptx_launch;

/** One launch at a time. */
void ptx_run(const ptx_launch *launch);

/* The rest is what the operations share. */

typedef struct {
    const ptx_launch *launch;
    uint32_t block[3];
    uint32_t first_serial;          /* serial numbers count the threads of all launches */
    sim_allocation allocations[16]; /* the last that were used */
    int allocation_count;
} ptx_grid;

struct ptx_warp {
    ptx_register *registers;
    ptx_grid *grid;
    uint32_t first_thread, first_serial;
};

/** A violation that names the kernel, the thread and the instruction. */
CLIFT_PRINTF(4)
_Noreturn void ptx_fault(const ptx_warp *warp, const ptx_instruction *instruction, int lane,
                         const char *format, ...);

/** By a name such as "add_f32"; null if there is none. */
ptx_operation *ptx_find_arithmetic(const char *name);
ptx_operation *ptx_find_access(ptx_space space, bool loads);
ptx_operation ptx_copy_local, ptx_shuffle, ptx_mma, ptx_half_from_float, ptx_halves_from_floats,
    ptx_float_from_half;

#define EACH_LANE(lane) SIM_EACH (lane, PTX_LANES)

SIM_INLINE uint32_t *ptx_operand(const ptx_warp *warp, const ptx_instruction *instruction,
                                 int number)
{
    return warp->registers[instruction->operands[number]].lanes;
}

/** A table, since not every vector unit can shift each lane by its own amount. */
SIM_INLINE ptx_mask ptx_bit(int lane)
{
#define FOUR_BITS(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const ptx_mask bits[] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                    FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};
    return bits[lane];
}

SIM_INLINE void ptx_write(uint32_t *restrict to, const uint32_t *restrict from, ptx_mask active)
{
    EACH_LANE (lane)
        to[lane] = BLEND(ALL_IF(active & ptx_bit(lane)), from[lane], to[lane]);
}

#endif
