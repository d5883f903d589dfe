#include "jobs/footprint/motifs.h"

#include <string.h>

#include "base/json.h"
#include "base/safe_name.h"

clift_footprint_motif clift_motif_at(const json_t *motifs, size_t index)
{
    clift_footprint_motif motif = {"", "", ""};
    json_unpack(json_array_get(motifs, index), "{ss ss ss}", "name", &motif.name, "group",
                &motif.group, "sequence", &motif.sequence);
    return motif;
}

/* @param groups the name that has each group so far. */
static clift_status add_motif(json_t *motifs, json_t *groups, const char *name, const char *letters,
                              clift_error *err)
{
    const clift_name_buffer group = clift_safe_name("", name, "");
    const char *earlier = json_string_value(json_object_get(groups, group.text));

    if (earlier && strcmp(name, "control") == 0)
        return clift_fail(
            err, CLIFT_EFORMAT,
            "\"control\" is reserved for the sequence without a motif; choose another name");
    if (earlier)
        return clift_fail(err, CLIFT_EFORMAT, "%s and %s would both be saved as %s; rename one",
                          earlier, name, group.text);
    if (json_object_set_new(groups, group.text, json_string(name)) ||
        json_array_append_new(motifs, json_pack("{ss ss ss}", "name", name, "group", group.text,
                                                "sequence", letters)))
        return clift_out_of_memory(err);
    return CLIFT_OK;
}

clift_status clift_list_footprint_motifs(const clift_motif_set *set, json_t **out, clift_error *err)
{
    json_t *motifs = json_array(), *groups = json_object();
    clift_status status = add_motif(motifs, groups, "control", "", err);

    for (size_t m = 0; !status && m < set->count; m++)
        status = add_motif(motifs, groups, set->motifs[m].name, set->motifs[m].letters, err);
    json_decref(groups);
    *out = status ? NULL : motifs;
    if (status)
        json_decref(motifs);
    return status;
}
