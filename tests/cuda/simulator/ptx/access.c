/* Loads and stores. Each must be aligned, and lie within one variable or one allocation. */
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "ptx.h"

/** A variable or an allocation, as one warp sees it. */
typedef struct {
    uint64_t address, bytes;
    char *data;
    size_t lane_step;
    uint32_t *users; /* of global and shared memory */
} region;

static region find_allocation(ptx_grid *grid, uint64_t address)
{
    const int capacity = CLIFT_COUNT(grid->allocations);
    sim_allocation *found = grid->allocations;
    const sim_allocation *end = found + CLIFT_MIN(grid->allocation_count, capacity);
    while (found < end && address - (uintptr_t)found->start >= found->bytes)
        found++;
    if (found == end) {
        found = &grid->allocations[grid->allocation_count++ % capacity];
        *found = sim_find_allocation(address);
    }
    return (region){(uintptr_t)found->start, found->bytes, found->start, 0, found->users};
}

SIM_INLINE region find_variable(const ptx_warp *warp, ptx_space space, uint64_t address)
{
    const ptx_module *module = warp->grid->launch->module;
    if (address / PTX_WINDOW >= (uint64_t)module->variable_count)
        return (region){0};
    ptx_variable *v = &module->variables[address / PTX_WINDOW];
    const size_t step = v->space == PTX_LOCAL ? v->bytes : 0;
    if (!v->data || (space != PTX_GENERIC && space != v->space))
        return (region){0};
    v->used = true;
    return (region){v->address, v->bytes, v->data + warp->first_thread * step, step, v->users};
}

/* The region that holds a lane's access, which is `bytes` long. */
SIM_INLINE region check(const ptx_warp *warp, const ptx_instruction *instruction, int lane,
                        uint64_t address, unsigned bytes)
{
    const ptx_space space = instruction->access.space;
    const bool global = (space == PTX_GLOBAL || space == PTX_GENERIC) && address > UINT32_MAX;
    const region found =
        global ? find_allocation(warp->grid, address) : find_variable(warp, space, address);
    if (!found.data)
        ptx_fault(warp, instruction, lane, "address %#" PRIx64 " is out of bounds, in no %s",
                  address, global || space == PTX_GLOBAL ? "allocation" : "variable of that space");
    if (address < found.address || address + bytes > found.address + found.bytes)
        ptx_fault(warp, instruction, lane,
                  "%u bytes at offset %" PRId64 " of %" PRIu64 " are out of bounds", bytes,
                  (int64_t)(address - found.address), found.bytes);
    if (address & (bytes - 1))
        ptx_fault(warp, instruction, lane, "address %#" PRIx64 " is not aligned to %u bytes",
                  address, bytes);
    return found;
}

/* Threads run in any order, so none may read a word that another writes, unless it is shared and a
 * barrier parts them. A word's user is twice the serial number of a thread, plus 1 if it wrote. The
 * launch's first serial number stands for several readers, and lower ones are of earlier launches.
 */
SIM_INLINE uint32_t races(uint32_t *restrict users, int words, uint32_t reader, uint32_t several,
                          bool writes)
{
    uint32_t raced = 0;
    if (words == 1 && !writes && *users == several)
        return 0;
    SIM_EACH (i, words) {
        const uint32_t last = users[i], earlier = ALL_IF(last < several);
        const uint32_t other = ~earlier & ALL_IF((last & ~1U) != reader);
        raced |= other & (last ^ writes) & 1;
        users[i] = writes ? reader + 1 : BLEND(earlier, reader, BLEND(other, several, last));
    }
    return raced;
}

SIM_INLINE uint64_t address_of(const ptx_warp *warp, const ptx_instruction *instruction, int lane)
{
    const uint32_t low = warp->registers[instruction->access.low].lanes[lane];
    const uint64_t high = warp->registers[instruction->access.high].lanes[lane];
    const uint64_t address = (high << 32 | low) + instruction->access.offset;
    return address & (instruction->access.space == PTX_SHARED ? UINT32_MAX : UINT64_MAX);
}

SIM_INLINE uint32_t value_at(const char *data, int bytes, bool is_signed)
{
    uint32_t word;
    uint16_t half;
    if (bytes == 4)
        return *(uint32_t *)memcpy(&word, data, 4);
    if (bytes == 1)
        return is_signed ? (uint32_t)(int8_t)*data : (uint8_t)*data;
    memcpy(&half, data, 2);
    return is_signed ? (uint32_t)(int16_t)half : half;
}

/* Finds the region of one lane, and serves all whose accesses are right for it. */
SIM_INLINE void transfer(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active,
                         int count, int bytes, bool writes)
{
    const unsigned all_bytes = count * bytes;
    const uint32_t several = 2 * warp->grid->first_serial, first_reader = 2 * warp->first_serial;
    const bool is_signed = instruction->access.is_signed;
    uint64_t addresses[PTX_LANES];
    uint32_t staged[PTX_LANES * PTX_WIDEST_ACCESS]; /* [lane][register] */
    EACH_LANE (lane)
        addresses[lane] = address_of(warp, instruction, lane);
    if (writes)
        EACH_LANE (lane)
            for (int i = 0; i < count; i++)
                staged[lane * count + i] = ptx_operand(warp, instruction, i)[lane];

    for (ptx_mask left = active; left;) {
        const int first = __builtin_ctz(left);
        const region in = check(warp, instruction, first, addresses[first], all_bytes);
        ptx_mask served = 0;
        EACH_LANE (lane)
            served |=
                ptx_bit(lane) & ALL_IF((addresses[lane] - in.address <= in.bytes - all_bytes) &
                                       !(addresses[lane] & (all_bytes - 1)));
        served &= left;
        left &= ~served;
        for (; served; served &= served - 1) {
            const int lane = __builtin_ctz(served);
            const size_t offset = addresses[lane] - in.address;
            char *data = in.data + lane * in.lane_step + offset;
            if (in.users && races(in.users + offset / 4, CLIFT_CEIL_DIV(all_bytes, 4),
                                  first_reader + 2 * lane, several, writes))
                ptx_fault(warp, instruction, lane, "one thread reads what another writes");
            uint32_t *values = staged + lane * count;
            if (bytes == 4)
                memcpy(writes ? (void *)data : values, writes ? (void *)values : data, all_bytes);
            else
                for (int i = 0; i < count; i++)
                    if (writes)
                        memcpy(data + i * bytes, &values[i], bytes);
                    else
                        values[i] = value_at(data + i * bytes, bytes, is_signed);
        }
    }
    if (!writes) {
        uint32_t loaded[PTX_WIDEST_ACCESS][PTX_LANES];
        EACH_LANE (lane)
            for (int i = 0; i < count; i++)
                loaded[i][lane] = staged[lane * count + i];
        for (int i = 0; i < count; i++)
            ptx_write(ptx_operand(warp, instruction, i), loaded[i], active);
    }
}

/* The common sizes get loops of their own. */
SIM_INLINE void transfer_any(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active,
                             bool writes)
{
    const int count = instruction->access.count, bytes = instruction->access.bytes;
    if (count == 4 && bytes == 4)
        transfer(warp, instruction, active, 4, 4, writes);
    else if (count == 2 && bytes == 4)
        transfer(warp, instruction, active, 2, 4, writes);
    else if (count == 1 && bytes == 4)
        transfer(warp, instruction, active, 1, 4, writes);
    else
        transfer(warp, instruction, active, count, bytes, writes);
}

SIM_VECTORISED static void load(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    transfer_any(warp, instruction, active, false);
}

SIM_VECTORISED static void store(ptx_warp *warp, const ptx_instruction *instruction,
                                 ptx_mask active)
{
    transfer_any(warp, instruction, active, true);
}

/* Lanes nearly always ask for the same parameter, which is then read once. */
SIM_VECTORISED static void load_parameter(ptx_warp *warp, const ptx_instruction *instruction,
                                          ptx_mask active)
{
    const int first = __builtin_ctz(active), count = instruction->access.count;
    const uint32_t *low = warp->registers[instruction->access.low].lanes;
    const uint32_t *high = warp->registers[instruction->access.high].lanes;
    ptx_mask differ = 0;
    EACH_LANE (lane)
        differ |= ptx_bit(lane) & ALL_IF((low[lane] ^ low[first]) | (high[lane] ^ high[first]));
    if (differ & active) {
        load(warp, instruction, active);
        return;
    }
    const int bytes = instruction->access.bytes;
    const uint64_t address = address_of(warp, instruction, first);
    const region in = check(warp, instruction, first, address, count * bytes);
    for (int i = 0; i < count; i++) {
        const uint32_t value = value_at(in.data + (address - in.address) + i * bytes, bytes,
                                        instruction->access.is_signed);
        uint32_t values[PTX_LANES];
        EACH_LANE (lane)
            values[lane] = value;
        ptx_write(ptx_operand(warp, instruction, i), values, active);
    }
}

ptx_operation *ptx_find_access(ptx_space space, bool loads)
{
    return !loads ? store : space == PTX_PARAM ? load_parameter : load;
}

/* Passes an argument or a result. Its operands are variables. */
void ptx_copy_local(ptx_warp *warp, const ptx_instruction *instruction, ptx_mask active)
{
    const ptx_variable *variables = warp->grid->launch->module->variables;
    const ptx_variable *to = &variables[instruction->operands[0]];
    const ptx_variable *from = &variables[instruction->operands[1]];
    for (; active; active &= active - 1) {
        const size_t offset = (warp->first_thread + __builtin_ctz(active)) * (size_t)to->bytes;
        memcpy(to->data + offset, from->data + offset, to->bytes);
    }
}
