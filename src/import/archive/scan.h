/* One search for models: in an archive, in a folder, or among the names of a folder's files. */
#ifndef CLIFT_IMPORT_ARCHIVE_SCAN_H
#define CLIFT_IMPORT_ARCHIVE_SCAN_H

#include "import/archive/unpack.h"

#define CLIFT_CLASS_NAMES "_output_classes.tsv"
#define CLIFT_ARCHIVE_NAMES "*.@(tar|tar.gz|tgz|zip)"

/** Set the first three members, and release it whether or not the search succeeds. */
typedef struct {
    clift_unpacked *found;
    const char *pattern; /* null for the default */
    bool copies;         /* what may be chosen from an archive goes into the spool */
    bool no_bias_seen;
    json_t *folders; /* a folder's name -> its number */
    json_t *numbers; /* a model's name, with a slash if it is a folder -> its place in `found` */
    int files;       /* in archives */
    clift_fold_traces traces;
    bool is_archive; /* the path that was given */
} clift_scan;

CLIFT_NODISCARD clift_status clift_scan_path(const char *path, clift_scan *s, clift_error *err);
/** For files that are not on disk yet. */
CLIFT_NODISCARD clift_status clift_scan_names(const char *const *names, size_t count, clift_scan *s,
                                              clift_error *err);
/** Chooses among the models that were found. */
CLIFT_NODISCARD clift_status clift_scan_choose(clift_scan *s, clift_error *err);
void clift_scan_release(clift_scan *s);

/** How the exporters end the name of an ONNX model's data file. */
#define CLIFT_ONNX_DATA ".onnx[._]data"

#endif
