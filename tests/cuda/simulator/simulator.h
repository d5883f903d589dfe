/* A simulated GPU: stand-ins for libcuda, libcudnn and libcublas, under which the real module runs.
 * A call that breaks a documented rule aborts the program. This header is what the three share.
 *
 * Kernels run from the module's PTX, in an interpreter. Device and shared memory start as garbage,
 * and the host cannot touch them. Each of these ends the program, naming the thread and the line:
 *   - an access that is misaligned, or is not within one allocation or variable;
 *   - reading global memory that another thread of the launch writes, or shared memory without a
 *     __syncthreads in between;
 *   - a shuffle or an mma that not all 32 lanes reach;
 *   - a launch beyond the kernel's launch bounds or its limit of shared memory;
 *   - an instruction that the interpreter lacks; most take one line in ptx/arithmetic.c.
 * It cannot show what the machine code does, what the real libraries accept or in what order they
 * sum, or any speed. It does not notice two threads that write one word.
 *
 * It obeys these variables, which it reads at every use:
 *   CLIFT_SIM_GPUS        how many there are (1)
 *   CLIFT_SIM_CAPABILITY  such as 90
 *   CLIFT_SIM_OWN_IMAGE   1 takes only machine code of exactly that capability
 *   CLIFT_SIM_MEMORY      in MiB (16384)
 *   CLIFT_SIM_DRIVER      the CUDA version of the driver, such as 13000 (that of the headers)
 *   CLIFT_SIM_CUDNN       and of cuDNN
 *   CLIFT_SIM_PROCESSORS  how many multiprocessors each has (4)
 *   CLIFT_SIM_TF32        1 uses TF32 on the tensor cores whatever the program asks
 *   CLIFT_SIM_ADDER_BITS  the fraction bits that the tensor cores keep (25 from 9.0, and else 24)
 *   CLIFT_SIM_WRONG_FRAGMENTS  1 makes mma swap the second and third registers of A
 *   CLIFT_SIM_REFUSALS    cuDNN supports no algorithm that is among these bits (0)
 *   CLIFT_SIM_FAIL        "FUNCTION CODE N": call N of those whose names start so gives CODE;
 *                         with N of 0, they all do. Calls count from when the value changed. */
#ifndef CLIFT_TESTS_SIMULATOR_H
#define CLIFT_TESTS_SIMULATOR_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

CLIFT_PRINTF(1) _Noreturn void sim_violation(const char *format, ...);
#define REQUIRE(rule) ((rule) ? (void)0 : sim_violation("%s needs %s", __func__, #rule))

/* For hot loops. A vectorised function is compiled for each width of vector, with what it inlines.
 * It must be static, for clang. SIM_EACH is a short loop that is vectorised, not unrolled. */
#ifdef __x86_64__
#define SIM_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SIM_VECTORISED
#endif
#define SIM_INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define SIM_LOOP _Pragma("clang loop unroll(disable) interleave_count(1)")
#else
#define SIM_LOOP _Pragma("GCC unroll 2")
#endif
#define SIM_EACH(i, count) SIM_LOOP for (int(i) = 0; (i) < (count); (i)++)
/* A choice without a branch, which would keep a loop from being vectorised. */
#define ALL_IF(condition) (-(uint32_t)((condition) != 0))
#define BLEND(mask, if_set, if_clear) (((mask) & (if_set)) | (~(mask) & (if_clear)))

long sim_setting(const char *name, long otherwise);
/** Such as 90. */
int sim_capability(void);
/** What a block may have, if its kernel asks. */
int sim_most_shared_bytes(void);
/** Whether a library multiplies floats on the tensor cores. */
bool sim_uses_tf32(bool allowed);

/** The code that this call must give, or 0. */
int sim_injected(const char *function);
/** The same, for a call that needs the thread to have a context. */
int sim_enter(const char *function);

/** Zeroed memory for a handle. All must be freed before the program ends. */
void *sim_new(size_t bytes);
void sim_delete(void *handle);

typedef enum { SIM_DEVICE, SIM_PINNED } sim_memory_kind;

/** Garbage. Device memory faults when touched, unless by a stream's work; null if there is none. */
void *sim_allocate(sim_memory_kind kind, size_t bytes);
void sim_free(sim_memory_kind kind, void *memory);
size_t sim_free_bytes(void);
size_t sim_total_bytes(void);
/** Requires that the range lies within one allocation. */
void sim_check_range(sim_memory_kind kind, const void *start, size_t bytes, size_t alignment,
                     const char *what);
void sim_check_apart(const void *a, size_t a_bytes, const void *b, size_t b_bytes);
/** Makes the allocation that holds `start`, or with null all device memory, accessible or not. One
 *  thread at a time. */
void sim_expose_memory(const void *start, bool exposed);

typedef struct {
    char *start;
    size_t bytes;
    uint32_t *users; /* for each 4 bytes, which thread of a kernel used them last; at first 0 */
} sim_allocation;

/** The device memory whose pages hold `address`; all zeros if there is none. */
sim_allocation sim_find_allocation(uintptr_t address);
void sim_forget_users(void);

/** Copies `arguments`. The work is done only when something waits for the stream. */
void sim_enqueue(CUstream stream, void (*work)(void *arguments), const void *arguments,
                 size_t bytes);

#endif
