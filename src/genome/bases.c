#include "genome/bases.h"

#include <limits.h>

#define LETTER(upper, code) [upper] = (code) + 1, [(upper) | 0x20] = (code) + 1
#define UNKNOWN(upper) LETTER(upper, CLIFT_BASE_UNKNOWN)
#define GAP(symbol) [symbol] = (CLIFT_BASE_UNKNOWN + 1)

/* 0 for a character that is not a base. */
static const uint8_t CODE_PLUS_ONE[UCHAR_MAX + 1] = {
    LETTER('A', 0), LETTER('C', 1), LETTER('G', 2), LETTER('T', 3), UNKNOWN('B'), UNKNOWN('D'),
    UNKNOWN('E'),   UNKNOWN('F'),   UNKNOWN('H'),   UNKNOWN('I'),   UNKNOWN('J'), UNKNOWN('K'),
    UNKNOWN('L'),   UNKNOWN('M'),   UNKNOWN('N'),   UNKNOWN('O'),   UNKNOWN('P'), UNKNOWN('Q'),
    UNKNOWN('R'),   UNKNOWN('S'),   UNKNOWN('U'),   UNKNOWN('V'),   UNKNOWN('W'), UNKNOWN('X'),
    UNKNOWN('Y'),   UNKNOWN('Z'),   GAP('-'),       GAP('.'),       GAP('*')};

size_t clift_encode_bases(const char *text, size_t count, uint8_t *bases)
{
    for (size_t i = 0; i < count; i++) {
        const uint8_t entry = CODE_PLUS_ONE[(unsigned char)text[i]];
        if (!entry)
            return i;
        bases[i] = entry - 1;
    }
    return count;
}

void clift_reverse_complement(uint8_t *bases, size_t count)
{
    static const uint8_t COMPLEMENT[CLIFT_BASE_CODES] = {3, 2, 1, 0, CLIFT_BASE_UNKNOWN};
    for (size_t i = 0; 2 * i < count; i++) {
        const uint8_t first = bases[i];
        bases[i] = COMPLEMENT[bases[count - 1 - i]];
        bases[count - 1 - i] = COMPLEMENT[first];
    }
}

void clift_one_hot(const uint8_t *bases, size_t count, int8_t *cells)
{
    for (size_t i = 0; i < count; i++)
        for (int base = 0; base < CLIFT_BASE_UNKNOWN; base++)
            *cells++ = (int8_t)(bases[i] == base);
}
