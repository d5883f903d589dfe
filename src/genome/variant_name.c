#include "genome/variant_name.h"

#include <string.h>

enum { CONTIG, POSITION, ALLELE1, ALLELE2, PARTS };

static const char SEPARATORS[] = ":_-/>", DIGITS[] = "0123456789", BASES[] = "ACGTacgt";

/* Each part but the first begins after the separator that ends the one before. */
typedef struct {
    int count;
    size_t ends[PARTS];
} name_parts;

/* The parts that there are if the contig ends at `end`. */
static name_parts parts_from(const char *name, size_t end)
{
    name_parts parts = {1, {end}};
    while (parts.count < PARTS && name[end]) {
        const size_t length = strspn(name + end + 1, parts.count == POSITION ? DIGITS : BASES);
        end += 1 + length;
        if (!length || !strchr(SEPARATORS, name[end]))
            break;
        parts.ends[parts.count++] = end;
    }
    return parts;
}

/* A contig's name may have separators of its own, so without alleles only a colon ends it. */
static name_parts find_parts(const char *name)
{
    for (size_t end = strcspn(name, SEPARATORS); name[end];
         end += 1 + strcspn(name + end + 1, SEPARATORS)) {
        const name_parts parts = parts_from(name, end);
        if (parts.count == PARTS)
            return parts;
    }
    name_parts parts = parts_from(name, strcspn(name, ":"));
    const bool is_position = parts.count > POSITION && name[parts.ends[POSITION]] != '-';
    parts.count = is_position ? POSITION + 1 : 0; /* chr1:100-200 is a region */
    return parts;
}

bool clift_name_has_alleles(const char *name)
{
    return find_parts(name).count == PARTS;
}

bool clift_name_has_position(const char *name)
{
    return find_parts(name).count > POSITION;
}

void clift_split_name(char *name, clift_text_row *row)
{
    const name_parts parts = find_parts(name);
    const char **fields = &row->fields[CLIFT_NAME_CONTIG];

    for (int part = 0; part < PARTS; part++)
        fields[part] = "";
    for (int part = 0; part < parts.count; part++) {
        fields[part] = part ? name + parts.ends[part - 1] + 1 : name;
        name[parts.ends[part]] = '\0';
    }
}
