#include "model/head_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static bool ends_item(const char *text)
{
    text = skip_spaces(text);
    return !*text || *text == ',';
}

/* @return the end of the item, or null if it is not in quotes. */
static const char *take_quoted(const char *text, char *item)
{
    if (*text++ != '"')
        return NULL;
    for (; *text && (*text != '"' || text[1] == '"'); text++) {
        text += *text == '"';
        *item++ = *text;
    }
    *item = '\0';
    return *text && ends_item(text + 1) ? text + 1 : NULL;
}

/* 0 if there is none. */
static size_t longest_class_at(const clift_network *network, const char *text)
{
    size_t longest = 0;
    for (int i = 0; i < network->class_count; i++) {
        const size_t length = strlen(network->class_names[i]);
        if (length > longest && strncmp(text, network->class_names[i], length) == 0 &&
            ends_item(text + length))
            longest = length;
    }
    return longest;
}

int clift_output_in_head(const clift_model_info *info, const char *text)
{
    int found = CLIFT_NO_PORT;
    size_t longest = 0;
    for (int output = 0; output < info->output_count; output++) {
        const size_t length = strlen(info->outputs[output].name);
        if (length > longest && clift_has_prefix(text, info->outputs[output].name) &&
            (text[length] == ':' || ends_item(text + length))) {
            found = output;
            longest = length;
        }
    }
    return found;
}

/* An output's name may hold commas. */
static size_t plain_item_length(const clift_model_info *info, const char *text)
{
    const int output = clift_output_in_head(info, text);
    const size_t name = output == CLIFT_NO_PORT ? 0 : strlen(info->outputs[output].name);
    return name + strcspn(text + name, ",");
}

void clift_take_head_item(const clift_model *model, const char **list, char *item)
{
    const clift_network *network = &model->network;
    const char *text = skip_spaces(*list), *end = take_quoted(text, item);
    const size_t of_class =
        end && clift_find_class(network, item) >= 0 ? 0 : longest_class_at(network, text);

    if (of_class || !end) {
        size_t length = of_class ? of_class : plain_item_length(&model->info, text);
        end = text + length;
        while (!of_class && length && text[length - 1] == ' ')
            length--;
        memcpy(item, text, length);
        item[length] = '\0';
    }
    end = skip_spaces(end);
    *list = *end ? end + 1 : NULL;
}

int clift_find_class(const clift_network *network, const char *name)
{
    for (int i = 0; i < network->class_count; i++)
        if (strcmp(name, network->class_names[i]) == 0)
            return i;
    return -1;
}

bool clift_parse_indices(const char *text, long *first, long *last)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return false;
    *first = *last = strtol(text, &end, 10);
    const int dash = *end == '-' ? 1 : clift_has_prefix(end, "..") ? 2 : 0;
    if (dash && isdigit((unsigned char)end[dash]))
        *last = strtol(end + dash, &end, 10);
    return !*end;
}
