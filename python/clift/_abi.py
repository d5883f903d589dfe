"""The part of clift.h that the package uses, as ctypes. A test holds it to the headers."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)
from typing import Any

OK, EINVAL, EFORMAT, EIO, ENOMEM, EDEVICE, ESTOPPED, ESHAPE = range(8)
PRECISIONS = {"exact": 0, "fast": 1}
PREDICT, DEEPSHAP, MUTAGENESIS, RUN, GRADIENT = range(5)
SHAP_RULES = {"auto": 0, "bpnet": 1, "bpnet-lite": 2, "cherimoya": 3}
SHUFFLES, SEED, NULL_SEED = 20, 20210304, 1234
ONE_HOT_INDEX = 2
NOTE, WARNING = range(2)
EDGES = {"skip": 0, "pad": 1, "error": 2}
CENTRES = {"auto": 0, "summit": 1, "midpoint": 2}
SCHEMAS = {"auto": 0, "chrombpnet": 1, "original": 2, "plink": 3, "plink2": 4, "bed": 5}


class clift_error(Structure):
    _fields_ = [("message", c_char * 1024)]


MESSAGE = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
PROGRESS = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_size_t, c_size_t)


class clift_observer(Structure):
    _fields_ = [("message", MESSAGE), ("progress", PROGRESS), ("context", c_void_p)]


class clift_model_options(Structure):
    _fields_ = [
        ("json", c_char_p),
        ("member", c_char_p),
        ("image_size", c_int),
        ("has_proj_selector", c_bool),
        ("proj_selector", c_int),
    ]


class clift_input_shape(Structure):
    _fields_ = [("name", c_char_p), ("rank", c_int), ("shape", c_int * 3)]


class clift_load_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("model", clift_model_options),
        ("input_length", c_int),
        ("input_shapes", POINTER(clift_input_shape)),
    ]


class clift_task_info(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("first_track", c_int),
        ("tracks", c_int),
        ("first_count", c_int),
        ("counts", c_int),
        ("pseudocount", c_int),
        ("profile_output", c_int),
        ("counts_output", c_int),
    ]


class clift_model_roles(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("sequence_input", c_char_p),
        ("profile_output", c_char_p),
        ("counts_output", c_char_p),
        ("tasks", c_int),
        ("no_profile", c_bool),
    ]


class clift_tensor_info(Structure):
    _fields_ = [("name", c_char_p), ("rank", c_int), ("shape", c_int * 3), ("size", c_size_t)]


class clift_model_info(Structure):
    _fields_ = [
        ("path", c_char_p),
        ("format", c_char_p),
        ("member", c_char_p),
        ("name", c_char_p),
        ("kind", c_int),
        ("kind_name", c_char_p),
        ("inputs", POINTER(clift_tensor_info)),
        ("outputs", POINTER(clift_tensor_info)),
        ("layers", c_void_p),
        ("input_count", c_int),
        ("output_count", c_int),
        ("layer_count", c_int),
        ("parameters", c_size_t),
        ("flops", c_double),
        ("variant", c_char_p),
        ("global_step", c_int64),
        ("image_size", c_int),
        ("proj_selector", c_int),
        ("image_size_origin", c_int),
        ("proj_selector_origin", c_int),
        ("classes", c_int),
        ("fold_count", c_int),
        ("sequence_length", c_int),
        ("control_length", c_int),
        ("control_channels", c_int),
        ("logits_output", c_int),
        ("logcounts_output", c_int),
        ("profile_length", c_int),
        ("tasks", c_int),
        ("tracks_per_task", c_int),
        ("counts_per_task", c_int),
    ]


class clift_device_options(Structure):
    _fields_ = [("name", c_char_p), ("threads", c_int), ("precision", c_int)]


class clift_engine_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("method", c_int),
        ("samples", c_size_t),
        ("outputs", POINTER(c_char_p)),
        ("heads", c_char_p),
        ("task", c_int),
        ("per_strand", c_bool),
        ("weighted_output", c_char_p),
        ("weighted_heads", c_int),
        ("shuffles", c_int),
        ("seed", c_uint32),
        ("window", c_int),
        ("full", c_bool),
        ("shap_rule", c_int),
        ("logits", c_bool),
        ("window_shift", c_int),
        ("standard_errors", c_bool),
        ("each_fold", c_bool),
    ]


class clift_port_info(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", c_int * 3),
        ("bytes", c_size_t),
        ("is_integer", c_bool),
        ("channels_first", c_bool),
    ]


class clift_input_binding(Structure):
    _fields_ = [("port", c_char_p), ("data", c_void_p), ("bytes", c_size_t)]


class clift_output_binding(Structure):
    _fields_ = [("port", c_char_p), ("data", c_void_p), ("bytes", c_size_t)]


class clift_control(Structure):
    _fields_ = [("path", c_char_p), ("sigma", c_double), ("width", c_int)]


class clift_job(Structure):
    _fields_ = [
        ("model", c_void_p),
        ("device", c_void_p),
        ("genome", c_char_p),
        ("regions", c_char_p),
        ("fasta", c_char_p),
        ("edge", c_int),
        ("tile", c_bool),
        ("controls", POINTER(clift_control)),
        ("control_count", c_size_t),
        ("input_data", c_char_p),
        ("no_control", c_bool),
        ("output", c_char_p),
        ("bigwig", c_bool),
        ("shard", c_int),
        ("shard_count", c_int),
        ("overwrite", c_bool),
        ("arguments", c_void_p),
        ("observer", clift_observer),
    ]


class clift_windows_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("centre", c_int),
        ("stranded", c_bool),
        ("tile", c_int),
        ("for_deepshap", c_bool),
    ]


class clift_window_info(Structure):
    _fields_ = [
        ("contig", c_char_p),
        ("start", c_int64),
        ("row", c_size_t),
        ("is_reversed", c_bool),
    ]


class clift_shap_options(Structure):
    _fields_ = [
        ("heads", c_char_p),
        ("task", c_int),
        ("per_strand", c_bool),
        ("shuffles", c_int),
        ("seed", c_uint32),
    ]


class clift_variants_options(Structure):
    _fields_ = [
        ("variants", c_char_p),
        ("schema", c_int),
        ("allow_mismatch", c_bool),
        ("chromosome", c_char_p),
        ("chrom_sizes", c_char_p),
        ("forward_only", c_bool),
        ("null_each", c_size_t),
        ("null_total", c_size_t),
        ("seed", c_uint32),
        ("peaks", c_char_p),
        ("max_peaks", c_size_t),
        ("peak_genome", c_char_p),
        ("peak_chrom_sizes", c_char_p),
        ("profiles", c_bool),
        ("explain", c_bool),
        ("shap", clift_shap_options),
        ("float32", c_bool),
        ("legacy_layout", c_bool),
    ]


class clift_footprint_job_options(Structure):
    _fields_ = [("motifs", c_char_p)]


class clift_marginalize_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("motifs", c_char_p),
        ("heads", c_char_p),
        ("task", c_int),
        ("per_strand", c_bool),
        ("rc_average", c_bool),
        ("full", c_bool),
        ("pair", c_char_p),
        ("first_gap", c_int),
        ("last_gap", c_int),
    ]


class clift_extra_input(Structure):
    _fields_ = [("name", c_char_p), ("path", c_char_p)]


class clift_run_options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("predict", c_void_p),
        ("shap", c_void_p),
        ("ism", c_void_p),
        ("variants", POINTER(clift_variants_options)),
        ("footprint", POINTER(clift_footprint_job_options)),
        ("eval", c_void_p),
        ("centre", c_int),
        ("columns", c_char_p),
        ("shap_rule", c_int),
        ("logits", c_bool),
        ("rc_average", c_bool),
        ("extra_inputs", POINTER(clift_extra_input)),
        ("extra_input_count", c_size_t),
        ("marginalize", POINTER(clift_marginalize_options)),
        ("stranded", c_bool),
        ("keep", c_char_p),
        ("explain_top", c_int),
        ("motifs", c_char_p),
    ]


_HANDLE, _NEW_HANDLE, _ERROR = c_void_p, POINTER(c_void_p), POINTER(clift_error)

# The result, then the arguments.
FUNCTIONS: dict[str, list[Any]] = {
    "clift_version": [c_char_p],
    "clift_model_open": [
        c_int,
        POINTER(c_char_p),
        c_size_t,
        POINTER(clift_load_options),
        _NEW_HANDLE,
        _ERROR,
    ],
    "clift_choose_files": [c_int, POINTER(c_char_p), c_size_t, c_char_p, c_void_p, _ERROR],
    "clift_model_set_roles": [c_int, _HANDLE, POINTER(clift_model_roles), _ERROR],
    "clift_model_free": [None, _HANDLE],
    "clift_model_task": [POINTER(clift_task_info), _HANDLE, c_int],
    "clift_model_describe": [POINTER(clift_model_info), _HANDLE],
    "clift_model_digest": [c_char_p, _HANDLE, c_int],
    "clift_model_class_name": [c_char_p, _HANDLE, c_int],
    "clift_model_sequence_input": [c_int, _HANDLE],
    "clift_model_control_input": [c_int, _HANDLE, c_int, c_bool],
    "clift_model_track_axis": [c_int, _HANDLE, c_int],
    "clift_model_average_strands": [c_int, _HANDLE, c_int, c_size_t, c_void_p, c_void_p, _ERROR],
    "clift_model_advise": [None, _HANDLE, POINTER(clift_observer)],
    "clift_model_advise_on_scores": [None, _HANDLE, POINTER(clift_observer)],
    "clift_device_open": [c_int, POINTER(clift_device_options), _NEW_HANDLE, _ERROR],
    "clift_device_close": [None, _HANDLE],
    "clift_device_set_observer": [None, _HANDLE, POINTER(clift_observer)],
    "clift_device_describe": [c_char_p, _HANDLE],
    "clift_engine_create": [
        c_int,
        _HANDLE,
        _HANDLE,
        POINTER(clift_engine_options),
        _NEW_HANDLE,
        _ERROR,
    ],
    "clift_engine_close": [None, _HANDLE],
    "clift_engine_batch_rows": [c_size_t, _HANDLE],
    "clift_engine_head_count": [c_int, _HANDLE],
    "clift_engine_head_name": [c_char_p, _HANDLE, c_int],
    "clift_engine_unshuffled_count": [c_size_t, _HANDLE],
    "clift_engine_bad_sum_count": [c_size_t, _HANDLE],
    "clift_engine_head_values": [c_int, _HANDLE, c_int, c_void_p],
    "clift_engine_input": [POINTER(clift_port_info), _HANDLE, c_int],
    "clift_engine_output": [POINTER(clift_port_info), _HANDLE, c_int],
    "clift_engine_run_ports": [
        c_int,
        _HANDLE,
        c_size_t,
        POINTER(clift_input_binding),
        POINTER(clift_output_binding),
        _ERROR,
    ],
    "clift_windows_open": [
        c_int,
        POINTER(clift_job),
        POINTER(clift_windows_options),
        _NEW_HANDLE,
        _ERROR,
    ],
    "clift_windows_close": [None, _HANDLE],
    "clift_windows_count": [c_size_t, _HANDLE],
    "clift_windows_describe": [None, _HANDLE, c_size_t, POINTER(clift_window_info)],
    "clift_windows_read": [c_int, _HANDLE, c_bool, POINTER(c_void_p), _ERROR],
    "clift_run_job": [c_int, POINTER(clift_job), POINTER(clift_run_options), _ERROR],
}
