# Times whole runs of clift shap. A case is "MODEL METHOD PRECISION".
# shellcheck shell=bash

MODELS=(bpnet chrombpnet cherimoya)
MOST_REGIONS=8000 REGION_STEP=7 FIRST_REGION=1100 # these fit in the demo's first contig
RUN_SECONDS=5    # of work in a run, unless time is short
PEER_SECONDS=35  # are kept for PyTorch
SPARE_SECONDS=30 # for runs that take longer than their steps foretell

genome=$root/share/clift/demo/genome.fa
methods=() precisions=() shuffles=20 length=''
start_up=0 # the seconds that the last run took besides its work

# By case.
declare -A step_lines=() # from bench --steps --json
declare -A step_rates=() batches=() signatures=() twins=()
declare -A step_jobs=() run_jobs=() comparison_jobs=()
declare -A regions=() process_seconds=() rates=()
declare -A peer_results=() # by model: regions, seconds, rate and error

# member KEY JSON_TEXT sets `value` to the first member of that name, without quotes.
member() {
    local pattern="\"$1\": (\"([^\"]*)\"|([^,}[:space:]]*))"
    value=''
    [[ $2 =~ $pattern ]] && value=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
}

# clift_on MODEL METHOD COMMAND sets `words` to the start of a command line.
clift_on() {
    words=(env CLIFT_CUDA_METHOD="$2" "$clift" "$3" --device "$device")
    case $1 in
    cherimoya) words+=(-m "$scratch/models/$1.torch" --input-length "$length") ;;
    *) words+=(-m "$scratch/models/$1.h5") ;;
    esac
}

# read_steps MODEL METHOD reads what bench --steps --json printed.
read_steps() {
    local line case=''
    while IFS= read -r line; do
        if member batch_rows "$line"; then
            local batch=$value microseconds
            member precision "$line" && case="$1 $2 $value" batches[$case]=$batch
            member microseconds "$line" && microseconds=$((${value%.*} + 1))
            [[ $device == cuda ]] || microseconds=$((microseconds / threads + 1)) # one was timed
            step_rates[$case]=$((10 ** 9 / microseconds)) # regions in 1,000 seconds
            signatures[$case]=$batch step_jobs[$case]=$job
        elif [[ $case ]] && member method "$line"; then
            step_lines[$case]+=$line$'\n' signatures[$case]+=/$value
        fi
    done
}

# time_steps MODEL METHOD
time_steps() {
    local options=(--seconds 0.2) precision
    ! $quick || options=(--seconds 0.001 --rows 1)
    [[ $device == cuda ]] || options+=(--precision exact)
    clift_on "$1" "$2" bench
    run "$1, $2: steps" "${words[@]}" --steps --json --job shap "${options[@]}"
    read_steps "$1" "$2" <"$(output_of $job)"
    for precision in "${precisions[@]}"; do
        [[ ${step_lines[$1 $2 $precision]-} || ${outcomes[job]} != passed ]] ||
            record FAILED "$1, $2, $precision: bench printed no steps" "$(output_of $job)"
    done
}

# A forced method may leave every step as an earlier case has it, and then is that case again.
find_twin() {
    local method other
    for method in "${methods[@]}"; do
        other="$1 $method $3"
        [[ $method != "$2" ]] || return 1
        [[ ${signatures[$other]-} == "${signatures[$*]}" && ! ${twins[$other]-} &&
            ${outcomes[${step_jobs[$other]}]} == passed ]] && twins[$*]=$method && return
    done
}

write_regions() {
    local i
    for ((i = FIRST_REGION; i < FIRST_REGION + $1 * REGION_STEP; i += REGION_STEP)); do
        printf 'chr1\t%d\t%d\n' $i $((i + 1))
    done >"$scratch/regions.bed"
}

# time_run MODEL METHOD PRECISION SECONDS runs about that much work.
time_run() {
    local case="$1 $2 $3" output=$scratch/scores began milliseconds json
    local count=$((${step_rates[$case]} * $4 / 1000)) batch=${batches[$case]}
    count=$((count > MOST_REGIONS ? MOST_REGIONS : count))
    count=$((count > batch ? count - count % batch : count > 0 ? count : 1))
    ! $quick || count=1
    write_regions $count

    clift_on "$1" "$2" shap
    began=$(date +%s%3N)
    run "$1, $2, $3: shap" "${words[@]}" --precision "$3" --shuffles "$shuffles" -g "$genome" \
        -r "$scratch/regions.bed" -o "$output"
    milliseconds=$(($(date +%s%3N) - began))
    run_jobs[$case]=$job
    if [[ -f $output/run.json ]]; then
        json=$(<"$output/run.json")
        member rows "$json" && regions[$case]=$value
        member rows_per_second "$json" && rates[$case]=$value
        member seconds "$json" && start_up=$((milliseconds / 1000 - ${value%.*}))
        process_seconds[$case]=${milliseconds}e-3
    fi
    if [[ ${outcomes[job]} == passed && ! ${rates[$case]-} ]]; then
        outcomes[job]=FAILED
        record FAILED "$1, $2, $3: shap wrote no timing" "$(output_of $job)"
    fi
    rm -rf "$output"
}

# time_methods PLANNED_END METHOD... shares out the time that is left until then.
time_methods() {
    local model method precision cases=() i seconds limit=$timing_limit
    for method in "${@:2}"; do
        for model in "${MODELS[@]}"; do
            time_steps "$model" "$method"
            for precision in "${precisions[@]}"; do
                [[ ! ${step_lines[$model $method $precision]-} ]] ||
                    find_twin "$model" "$method" "$precision" ||
                    cases+=("$model $method $precision")
            done
        done
    done
    for i in "${!cases[@]}"; do
        seconds=$((($1 - SECONDS) / (${#cases[@]} - i) - start_up))
        # shellcheck disable=SC2086 # three words
        time_run ${cases[i]} $((seconds > RUN_SECONDS ? RUN_SECONDS : seconds > 0 ? seconds : 1))
    done
}

# Sets `peer`, if it finds one.
find_pytorch() {
    local program
    for program in python3 python; do
        ask "$TOOL_SECONDS" $program -c 'import importlib.util as u; assert u.find_spec("torch")' &&
            peer=$program && return
    done
}

# PyTorch's faults are not clift's, so they fail the check only if it was asked for.
time_peer() {
    local seconds=2 on_fault=skipped word model result
    ! $quick || seconds=0
    [[ ! $python ]] || on_fault=FAILED
    run "lean PyTorch" "$1" -B "$parts/time_lean.py" "$device" $seconds "$shuffles" \
        "$scratch"/models/{bpnet,chrombpnet}.weights
    while read -r word model result; do
        [[ $word != timed ]] || peer_results[$model]=$result
        [[ $word != PyTorch || $result ]] || note PyTorch "$model"
    done <"$(output_of $job)"
}

# time_models SECONDS plans to be done by then.
time_models() {
    local size=full planned=$(($1 - SPARE_SECONDS)) peer=$python
    ! $quick || size=small shuffles=2
    run "writing the models" "$root/libexec/write-models" $size "$scratch/models" || return
    length=$(<"$(output_of $job)")

    methods=(auto) precisions=(exact)
    [[ $device == cpu ]] || methods+=(fused split cublas cudnn) precisions+=(fast)
    [[ $peer ]] || find_pytorch
    [[ ! $peer ]] || planned=$((planned - PEER_SECONDS))
    time_methods $planned auto
    time_methods $planned "${methods[@]:1}"
    if [[ $peer ]]; then
        time_peer "$peer"
    else
        record skipped "lean PyTorch: no Python on the PATH has it"
    fi
}

# Further references would run the same kernels again. The CPU is compared with the ops' scalar
# definitions, which are slow.
start_comparisons() {
    local model method precision rows=2
    [[ $device == cuda ]] && ! $quick || rows=1
    for method in "${methods[@]}"; do
        for model in "${MODELS[@]}"; do
            for precision in "${precisions[@]}"; do
                clift_on "$model" "$method" validate
                start "$model, $method, $precision: against the CPU" "${words[@]}" --expected cpu \
                    --precision "$precision" --rows $rows --shuffles $rows
                comparison_jobs[$model $method $precision]=$job
            done
        done
    done
}
