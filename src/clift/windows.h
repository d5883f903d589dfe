/* A job's windows as arrays, for an engine. Part of clift.h. */
#ifndef CLIFT_API_WINDOWS_H
#define CLIFT_API_WINDOWS_H

#include "run.h"

typedef struct clift_windows clift_windows;

typedef struct {
    size_t size;         /* sizeof(clift_windows_options) */
    clift_centre centre; /* these two are as in clift_run_options */
    bool stranded;
    int tile;          /* the central bases that a tile covers; 0 for those of the model's output */
    bool for_deepshap; /* a smoothed control has the count 0, as in a shap job */
} clift_windows_options;

typedef struct {
    const char *contig;
    int64_t start;    /* from 0; negative if it is padded */
    size_t row;       /* of its region among all, from 0 */
    bool is_reversed; /* its inputs are those of the minus strand */
} clift_window_info;

/** Of the job it uses the model, the genome, the regions, `edge`, `tile`, the controls and the
 *  observer, which is warned of windows that are skipped. The model must outlive the windows. */
CLIFT_API CLIFT_NODISCARD clift_status clift_windows_open(const clift_job *job,
                                                          const clift_windows_options *options,
                                                          clift_windows **out, clift_error *err);
CLIFT_API void clift_windows_close(clift_windows *windows);

CLIFT_API size_t clift_windows_count(const clift_windows *windows);
/** Its `contig` lasts as long as the windows. */
CLIFT_API void clift_windows_describe(const clift_windows *windows, size_t index,
                                      clift_window_info *info);

/** Fills an array of all windows for the bases and, if the job has tracks, for each control input.
 *  @param inputs by the model's inputs. Controls have their channels last.
 *  @param other_strand gives the reverse complements, with their controls. */
CLIFT_API CLIFT_NODISCARD clift_status clift_windows_read(const clift_windows *windows,
                                                          bool other_strand, void **inputs,
                                                          clift_error *err);

#endif
