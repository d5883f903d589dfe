#include "engine/input_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/paths.h"

static bool is_pipe(const char *path)
{
    return clift_is_standard_input(path) || clift_path_probe("%s", path) == CLIFT_PATH_SPECIAL;
}

clift_status clift_input_cache_find(clift_input_cache *cache, clift_input_key key,
                                    clift_cached_input **out, clift_error *err)
{
    for (*out = cache->newest; *out; *out = (*out)->next) {
        const clift_input_key held = (*out)->key;
        if (held.kind != key.kind || strcmp(held.path, key.path) != 0)
            continue;
        if (held.length == key.length && held.reach == key.reach)
            return CLIFT_OK;
        if (is_pipe(key.path))
            return clift_fail(err, CLIFT_EINVAL,
                              "%s is a pipe, but it must be read again for a model with another "
                              "input or output length; save it to a file first",
                              key.path);
    }
    if (!(*out = calloc(1, sizeof **out)))
        return clift_out_of_memory(err);
    (*out)->key = key;
    (*out)->next = cache->newest;
    cache->newest = *out;
    return CLIFT_OK;
}

clift_status clift_input_cache_genome(clift_input_cache *cache, const char *path,
                                      const clift_observer *observer, clift_genome **out,
                                      clift_error *err)
{
    clift_cached_input *entry;
    clift_status status = clift_input_cache_find(
        cache, (clift_input_key){CLIFT_CACHED_GENOME, .path = path}, &entry, err);

    if (!status && !entry->genome)
        status = clift_genome_open(path, observer, &entry->genome, err);
    *out = status ? NULL : entry->genome;
    return status;
}

clift_status clift_input_cache_motifs(clift_input_cache *cache, const char *path,
                                      const clift_observer *observer, clift_motif_set *out,
                                      clift_error *err)
{
    clift_cached_input *entry;
    clift_status status = clift_input_cache_find(
        cache, (clift_input_key){CLIFT_CACHED_MOTIFS, .path = path}, &entry, err);

    if (!status && !entry->motifs.count &&
        (status = clift_motif_set_read(path, observer, &entry->motifs, err)))
        clift_motif_set_release(&entry->motifs);
    *out = status ? (clift_motif_set){0} : entry->motifs;
    return status;
}

static void remove_entry(clift_cached_input **link)
{
    clift_cached_input *entry = *link;

    *link = entry->next;
    clift_motif_set_release(&entry->motifs);
    clift_variant_peaks_release(&entry->peaks);
    clift_variant_set_release(&entry->variants);
    clift_samples_close(entry->samples);
    clift_genome_close(entry->genome);
    free(entry);
}

void clift_input_cache_forget(clift_input_cache *cache, const char *path)
{
    for (clift_cached_input **link = &cache->newest; path && *link;)
        if (!(*link)->genome && strcmp((*link)->key.path, path) == 0)
            remove_entry(link);
        else
            link = &(*link)->next;
}

void clift_input_cache_release(clift_input_cache *cache)
{
    while (cache->newest)
        remove_entry(&cache->newest);
}
