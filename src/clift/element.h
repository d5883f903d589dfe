/* The types of values in tensors. Part of clift.h. */
#ifndef CLIFT_API_ELEMENT_H
#define CLIFT_API_ELEMENT_H

typedef enum {
    CLIFT_FLOAT32,
    CLIFT_FLOAT64,
    /** A byte for each position of a one-hot sequence: the channel that is 1, or the number of
     *  channels if none is. For DNA that is 0 to 3 for A, C, G and T, and 4 if unknown. */
    CLIFT_ONE_HOT_INDEX
} clift_element_type;

#endif
