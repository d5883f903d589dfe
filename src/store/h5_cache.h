#ifndef CLIFT_STORE_H5_CACHE_H
#define CLIFT_STORE_H5_CACHE_H

#include <hdf5.h>
#include <stdbool.h>

/** Stops HDF5 printing errors. The setting is per thread, so every entry point sets it. */
static inline void clift_h5_silence(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/** Fixes the size of a file's metadata cache, which HDF5 would let grow with the rows. */
static inline bool clift_h5_limit_cache(hid_t access, size_t bytes)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (H5Pget_mdc_config(access, &cache) < 0)
        return false;
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = bytes;
    return H5Pset_mdc_config(access, &cache) >= 0;
}

#endif
