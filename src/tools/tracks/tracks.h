/* Browser tracks are made from finished results, so they show exactly what those files hold, and a
 * failure to make them loses nothing. */
#ifndef CLIFT_TOOLS_TRACKS_TRACKS_H
#define CLIFT_TOOLS_TRACKS_TRACKS_H

#include "clift/observer.h"
#include "run/workspace.h"

/** The predictions that shap and ism save for the report to draw. It gets no track. */
#define CLIFT_PREDICTED "predicted.h5"

/** Writes the tracks of the results beside a workspace, unless they are there. All parts must be
 *  locked. */
CLIFT_NODISCARD clift_status clift_add_missing_tracks(const clift_workspace *space,
                                                      const clift_observer *observer, int threads,
                                                      clift_error *err);

#endif
