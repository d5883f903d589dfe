#include "import/network.h"

#include <stdlib.h>

#include "base/buffer.h"

clift_status clift_network_add_file(clift_network *network, const clift_spool *spool,
                                    const char *path, clift_error *err)
{
    if (!CLIFT_GROW(network->files, network->file_count))
        return clift_out_of_memory(err);
    network->files[network->file_count++] =
        (clift_file_location){spool, clift_allocate_text(&network->names, "%s", path)};
    return network->names.failed ? clift_out_of_memory(err) : CLIFT_OK;
}

clift_status clift_network_add_bundle(clift_network *network, const clift_bundle *bundle,
                                      clift_error *err)
{
    clift_status status = CLIFT_OK;
    for (int i = 0; !status && clift_bundle_path(bundle, i); i++)
        status = clift_network_add_file(network, clift_bundle_spool(bundle),
                                        clift_bundle_path(bundle, i), err);
    return status;
}

clift_status clift_network_add_layer(clift_network *network, const char *name,
                                     const char *class_name, clift_network_layer row,
                                     clift_error *err)
{
    if (!CLIFT_GROW(network->layers, network->layer_count))
        return clift_out_of_memory(err);
    row.name = clift_allocate_text(&network->names, "%s", name);
    row.class_name = clift_allocate_text(&network->names, "%s", class_name);
    network->layers[network->layer_count++] = row;
    return row.name && row.class_name ? CLIFT_OK : clift_out_of_memory(err);
}

void clift_network_release(clift_network *network)
{
    clift_allocations_release(&network->names);
    free(network->layers);
    free(network->files);
    clift_graph_release(&network->graph);
    *network = (clift_network){0};
}
