/* A set of images, each with a name and perhaps a label, to be loaded as a network's input. */
#ifndef CLIFT_IMAGE_IMAGES_H
#define CLIFT_IMAGE_IMAGES_H

#include <stdbool.h>
#include <stdio.h>

#include "clift/observer.h"

enum { CLIFT_NO_LABEL = -1, CLIFT_MAX_CLASSES = 100000 };

/** Immutable once open, so threads may share it. Its strings last as long as it does. */
typedef struct clift_images clift_images;

/** Lists the images, at least one, in the byte order of their names. None is decoded or kept.
 *  @param path class folders, a flat folder, one image, a TFDS folder, or TFRecords.
 *  @param split null unless the user named one: "test" is then read from a path that has splits.
 *  Naming one for a path that has none is an error. */
CLIFT_NODISCARD clift_status clift_images_open(const char *path, const char *split,
                                               clift_images **out, clift_error *err);
/** The same, but a TFDS folder's split `preferred`, if it has one, comes before "test".
 *  @param observer of the progress of listing, and of writing a catalogue; may be null. */
CLIFT_NODISCARD clift_status clift_images_open_preferring(const char *path, const char *split,
                                                          const char *preferred,
                                                          const clift_observer *observer,
                                                          clift_images **out, clift_error *err);
/** As clift_images_open, but with "train" in the place of "test". */
CLIFT_NODISCARD clift_status clift_images_open_training(const char *path, const char *split,
                                                        const clift_observer *observer,
                                                        clift_images **out, clift_error *err);
void clift_images_close(clift_images *images);

size_t clift_images_count(const clift_images *images);
/** A path within the folder, or a record's name. It may hold any byte, tabs included. */
const char *clift_images_name(const clift_images *images, size_t index);
/** Below the class count, or CLIFT_NO_LABEL. */
int clift_images_label(const clift_images *images, size_t index);

/** What a TFDS folder declares, or else one more than the largest label; 0 without labels. */
int clift_images_class_count(const clift_images *images);
/** Null for a class that has no name, and for any label outside the count. */
const char *clift_images_class_name(const clift_images *images, int label);

/** The split of a TFDS folder that was read; null for any other path. */
const char *clift_images_split(const clift_images *images);
bool clift_images_have_labels(const clift_images *images);
/** If that split has no labels, the names of those that do, parted by commas; otherwise empty. */
const char *clift_images_labelled_splits(const clift_images *images);

/** Lines for the user, such as how labels were given. Null for an index past the last. */
const char *clift_images_notice(const clift_images *images, int index);

/** Writes the names, labels and classes, and the images' sizes, which tell one set from another. */
CLIFT_NODISCARD clift_status clift_images_write_catalogue(const clift_images *images, FILE *file,
                                                          clift_error *err);
/** Makes a set of them, from which nothing can be loaded. Sets *out even on failure. */
CLIFT_NODISCARD clift_status clift_images_read_catalogue(FILE *file, clift_images **out,
                                                         clift_error *err);

typedef enum {
    CLIFT_BICUBIC_LEGACY,    /* TensorFlow 1 */
    CLIFT_BICUBIC_HALF_PIXEL /* TensorFlow 2 */
} clift_bicubic;

/** A worker's buffers. One thread at a time; it serves any number of sets. */
typedef struct clift_image_loader clift_image_loader;

/** @param size the side of the network's input. */
CLIFT_NODISCARD clift_status clift_image_loader_open(int size, clift_bicubic bicubic,
                                                     clift_image_loader **out, clift_error *err);
void clift_image_loader_close(clift_image_loader *loader);

/** Decodes, crops and resizes an image into `input`, (size, size, 3) values from 0 to 1.
 *  An image that cannot be read is not a failure: `input` is then zeros, and `*unreadable`,
 * otherwise null, is the reason. It is one line without tabs or the name, and lasts until the next
 * load. */
CLIFT_NODISCARD clift_status clift_image_load(clift_image_loader *loader,
                                              const clift_images *images, size_t index,
                                              float *input, const char **unreadable,
                                              clift_error *err);

#endif
