/* clift: prediction and DeepSHAP from Keras, TensorFlow, PyTorch and ONNX model files.
 *
 * Load a model, open a device, then either run a job from files to files, or open an engine and
 * run it on arrays. Nothing here prints or exits. A call that fails returns a status, writes its
 * `err`, and sets any handle that it makes to null. Every destructor accepts null.
 *
 * Loading models and running jobs enter HDF5: do either on one thread at a time.
 * A struct that begins with `size` may gain members, for which zero changes nothing: initialise it
 * by name. The other structs never change. */
#ifndef CLIFT_H
#define CLIFT_H

#ifdef __cplusplus
extern "C" {
#endif

#include "clift/arrays.h"
#include "clift/check.h"
#include "clift/device.h"
#include "clift/engine.h"
#include "clift/eval.h"
#include "clift/footprint.h"
#include "clift/ism.h"
#include "clift/job.h"
#include "clift/legacy.h"
#include "clift/model.h"
#include "clift/ports.h"
#include "clift/report.h"
#include "clift/run.h"
#include "clift/status.h"
#include "clift/study.h"
#include "clift/tasks.h"
#include "clift/variants.h"
#include "clift/windows.h"

#ifdef __cplusplus
}
#endif

#endif
