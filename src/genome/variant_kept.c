#include "genome/variant_kept.h"

#include <string.h>

#include "base/text.h"
#include "base/text_cell.h"
#include "base/util.h"
#include "genome/variant_header.h"

static void keep_column(clift_kept_columns *kept, const clift_text_row *header, int column)
{
    for (int i = 0; i < kept->count; i++)
        if (kept->at[i] == column)
            return;
    char *heading = kept->headings[kept->count];
    kept->at[kept->count++] = column;
    if (column < header->count && *header->fields[column])
        snprintf(heading, CLIFT_HEADING_SIZE, "%s", header->fields[column]);
    else
        snprintf(heading, CLIFT_HEADING_SIZE, "column_%d", column + 1);
}

static bool is_in_results(const clift_variant_layout *layout, int column)
{
    const clift_column_role role = clift_column_role_at(layout, column);
    return role <= CLIFT_COLUMN_ID && role != CLIFT_COLUMN_END;
}

clift_status clift_kept_columns_choose(const char *list, const clift_text_row *header,
                                       const clift_text_row *row,
                                       const clift_variant_layout *layout, clift_kept_columns *kept,
                                       clift_error *err)
{
    const int columns = CLIFT_MAX(header->count, row->count);

    if (list && strcmp(list, "all") == 0) {
        kept->table_columns = columns;
        for (int column = 0; column < columns; column++)
            if (!is_in_results(layout, column))
                keep_column(kept, header, column);
        return CLIFT_OK;
    }
    while (list && *(list += strspn(list, ", "))) {
        const int length = (int)strcspn(list, ",");
        const clift_name_buffer name = clift_named("%.*s", length, list);
        int column = clift_header_column(header, name.text);
        int64_t number;
        if (column == CLIFT_NO_COLUMN && !clift_parse_whole(name.text, &number))
            return clift_fail_absent_column("`keep`", name.text, header, err);
        if (column == CLIFT_NO_COLUMN && (number < 1 || number > columns))
            return clift_fail(err, CLIFT_EINVAL,
                              "`keep` names column %s, but the table's columns are 1 to %d",
                              name.text, columns);
        keep_column(kept, header, column == CLIFT_NO_COLUMN ? (int)number - 1 : column);
        list += length;
    }
    return CLIFT_OK;
}

clift_status clift_kept_columns_write(const clift_kept_columns *kept, const clift_text_row *row,
                                      FILE *file, clift_error *err)
{
    if (kept->table_columns && (*row->rest || row->count > kept->table_columns))
        return clift_fail(err, CLIFT_EINVAL,
                          "`keep` all takes the first %d columns, but this row has more; name the "
                          "columns to keep",
                          kept->table_columns);
    for (int i = 0; i < kept->count; i++)
        clift_write_next_value(row->fields[kept->at[i]], file);
    return CLIFT_OK;
}
