/* The text that lists heads: items between commas, although a class's name may hold commas too. */
#ifndef CLIFT_MODEL_HEAD_LIST_H
#define CLIFT_MODEL_HEAD_LIST_H

#include "model/model.h"

/** Copies the item at `*list` into `item`, which must have room for the whole list, and moves past
 *  it; to null after the last. An item is a text in double quotes, as in CSV; else the longest name
 *  of a class that fits; else whatever comes before the next comma outside an output's name. */
void clift_take_head_item(const clift_model *model, const char **list, char *item);

/** The output with the longest name that begins an item, as NAME or NAME:...; or CLIFT_NO_PORT. */
int clift_output_in_head(const clift_model_info *info, const char *text);

/** The number of the class of that name, or -1. */
int clift_find_class(const clift_network *network, const char *name);

/** Reads INDEX, FIRST-LAST or FIRST..LAST, which include LAST. @return false for anything else. */
bool clift_parse_indices(const char *text, long *first, long *last);

#endif
