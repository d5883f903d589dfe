# The checks that run side by side: the GPU's test suites, and models against TensorFlow's results.
# shellcheck shell=bash

# validate LABEL MODEL EXPECTED
validate() {
    local precision rows=()
    ! $quick || rows=(--rows 1)
    for precision in exact fast; do
        start "$1, $precision" "$clift" validate -m "$2" --expected "$3" --device "$device" \
            --precision $precision "${rows[@]}"
    done
}

# validate_folder LABEL FOLDER. A model may be there in more than one format.
validate_folder() {
    local expected name model found
    for expected in "$2"/expected/*.h5; do
        name=$(basename "$expected" .h5) found=false
        for model in "$name"{,.h5,.model.h5,_savedmodel}; do
            [[ -e $2/models/$model ]] || continue
            validate "$1 $model" "$2/models/$model" "$expected"
            found=true
        done
        $found || record FAILED "$1 $name: no such model in $2/models"
    done
    for expected in "$2"/simclr/expected-*.h5; do
        name=$(basename "$expected" .h5)
        name=${name#expected-}
        validate "$1 $name" "$2/simclr/${name%-size*}" "$expected"
    done
}

start_validation() {
    if [[ $reference ]]; then
        validate_folder reference "$reference"
    else
        record skipped "reference models: no --reference"
    fi
    validate_folder fixture "$root/share/clift/tests/fixtures"
}

# Only what the user left out may be skipped: the GPU, or the reference models.
start_gpu_tests() {
    local suite sanitizer runner=() options=(--gpu)
    ! $simulated || options=()
    if $sanitize && [[ $device == cuda ]]; then
        if sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin type -P compute-sanitizer); then
            # cuDNN and cuBLAS make calls that are meant to fail.
            runner=("$sanitizer" --error-exitcode 1 --report-api-errors no)
        else
            record FAILED "compute-sanitizer: not in PATH or CUDA_HOME"
        fi
    fi
    # The suites look for a folder that is named "reference".
    [[ ! $reference ]] || ln -sfn "$reference" "$scratch/reference"
    for suite in commands ops batches methods fixtures reference; do
        if [[ $device == cpu ]]; then
            record skipped "gpu/$suite: needs a GPU"
        elif [[ $suite == reference && ! $reference ]]; then
            record skipped "gpu/$suite: no --reference"
        elif [[ ! -x $root/libexec/test_cuda_$suite ]]; then
            record FAILED "gpu/$suite: this bundle was built without the tests"
        else
            start "gpu/$suite${runner:+ under compute-sanitizer}" env CLIFT="$clift" \
                CLIFT_SOURCE_DIR="$root/share/clift" CLIFT_SHARED_DIR="$scratch" \
                "${runner[@]}" "$root/libexec/test_cuda_$suite" "${options[@]}"
        fi
    done
}
