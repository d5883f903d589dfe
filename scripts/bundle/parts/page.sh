# Writes the page. All text that is not its own goes through `tag`.
# shellcheck shell=bash

shopt -u patsub_replacement 2>/dev/null # since bash 5.2, & in a replacement is the match

declare -A MODEL_NAMES=([bpnet]="BPNet" [chrombpnet]="ChromBPNet" [cherimoya]="Cherimoya")
MOST_EXCERPTS=20

# tag NAME TEXT. The name may have attributes.
tag() {
    local text=${2//&/&amp;}
    text=${text//</&lt;}
    text=${text//>/&gt;}
    printf '<%s>%s</%s>' "$1" "${text//[$'\001'-$'\010'$'\013'-$'\037'$'\177']/?}" "${1%% *}"
}

# row td|th CELL...
row() {
    local cell
    printf '<tr>'
    for cell in "${@:2}"; do
        case $cell in
        *FAILED) tag "$1 class=FAILED" "$cell" ;;
        +([0-9.e%+-])) tag "$1 class=number" "$cell" ;;
        *) tag "$1" "$cell" ;;
        esac
    done
    echo '</tr>'
}

# figure FORMAT [NUMBER]
figure() {
    # shellcheck disable=SC2059 # the caller's format
    [[ ! ${2-} ]] || printf "$1" "$2"
}

# marked JOB TEXT
marked() {
    if [[ ${outcomes[$1]-} == passed ]]; then echo "$2"; else echo "${2:+$2 }FAILED"; fi
}

write_remarks() {
    local outcome i shown=0
    for outcome in FAILED skipped; do
        [[ ${counts[$outcome]} != 0 ]] || continue
        if [[ $outcome == FAILED ]]; then tag h2 Failures; else tag h2 Skipped; fi
        echo '<ul>'
        for i in "${!remarks[@]}"; do
            [[ ${remarks[i]} == "$outcome"* ]] || continue
            printf '<li>'
            tag span "${remarks[i]##"$outcome"+( )}"
            [[ ! ${excerpts[i]} ]] || ((shown++ >= MOST_EXCERPTS)) || tag pre "${excerpts[i]}"
            echo '</li>'
        done
        echo '</ul>'
    done
    ((shown <= MOST_EXCERPTS)) || tag p "The rest of the output is in the logs beside this page."
}

write_facts() {
    local i
    tag h2 Machine
    echo '<table>'
    for ((i = 0; i < ${#facts[@]}; i += 2)); do
        row td "${facts[@]:i:2}"
    done
    row td Command "clift-check $arguments"
    row td Date "$(date -u '+%F %R UTC')"
    echo '</table>'
}

# Such as "8 cublas, 24 fused".
count_methods() {
    local count method list=''
    while read -r count method; do
        list+="${list:+, }$count $method"
    done < <(grep '"step": "conv ' <<<"${step_lines[$1]-}" | grep -o '"method": "[^"]*' |
        cut -d '"' -f 4 | sort | uniq -c)
    echo "$list"
}

largest_error() {
    grep -aoE '[^ ]+ +[0-9.]+e-[0-9]+  (ok|FAILED)$' "$(output_of "$1")" | cut -d ' ' -f 1 |
        sort -g | tail -n 1
}

# case_row MODEL METHOD PRECISION
case_row() {
    local rate="not timed" error="not checked" ran='' steps_rate=${step_rates[$*]-}
    local run=${run_jobs[$*]-} comparison=${comparison_jobs[$*]-} probe=${step_jobs[$*]-}
    [[ ! ${twins[$*]-} ]] || rate="as ${twins[$*]}"
    [[ ! $run ]] || rate=$(marked "$run" "$(figure %.4g "${rates[$*]-}")")
    [[ ! $comparison ]] || error=$(marked "$comparison" "$(largest_error "$comparison")")
    [[ ! $probe ]] || ran=$(marked "$probe" "$(count_methods "$*")")
    row td "${MODEL_NAMES[$1]}" "$3" "$2" "$rate" "$(figure %.4g "${steps_rate:+${steps_rate}e-3}")" \
        "$error" "${regions[$*]-}" "$(figure %.1f "${process_seconds[$*]-}")" "$ran"
}

peer_row() {
    local count seconds rate error
    read -r count seconds rate error <<<"${peer_results[$1]}"
    row td "${MODEL_NAMES[$1]}" float32 "lean PyTorch" "$(figure %.4g "$rate")" "" "$error" \
        "$count" "$(figure %.1f "$seconds")" ""
}

write_timings() {
    local model precision method
    local sizes="The BPNet has 64 filters, the ChromBPNet 512 and the Cherimoya 128."
    ! $quick || sizes="The models are miniatures, so these rates mean nothing."
    sizes+=" Their weights are random."
    ! $simulated || sizes+=" The device is simulated on the CPU: none of this is a GPU's speed."
    tag h2 "clift shap: both heads, $shuffles references, $length bases"
    tag p "$sizes"
    echo '<table>'
    row th Model Precision Method "Regions a second" "Steps alone" "Error against the CPU" Regions \
        Seconds "Convolutions by method"
    for model in "${MODELS[@]}"; do
        for precision in "${precisions[@]}"; do
            for method in "${methods[@]}"; do
                case_row "$model" "$method" "$precision"
            done
        done
        [[ ! ${peer_results[$model]-} ]] || peer_row "$model"
    done
    echo '</table>'
    tag p "Regions a second covers reading, shuffling, computing and writing the files; Seconds adds \
starting the process. Steps alone is the rate that the steps' own times add up to. A method is not \
timed if it computes every step as an earlier one does. PyTorch neither shuffles nor writes."
}

write_steps() {
    local line key cells
    printf '<details>'
    tag summary "${MODEL_NAMES[$1]}, $2, in batches of ${batches[$1 auto $2]}"
    echo '<table>'
    row th Stage Runs Method "Microseconds a region" Share GFLOP/s GB/s Step
    while IFS= read -r line; do
        cells=()
        for key in stage runs method microseconds share gflops gigabytes_per_second step; do
            member $key "$line"
            case $key in
            microseconds) printf -v value %.2f "$value" ;;
            share) printf -v value %.1f%% "${value:-0}e2" ;;
            g*) printf -v value %.1f "$value" ;;
            esac
            cells+=("$value")
        done
        [[ $line != *'"chained": true'* ]] || cells=("${cells[@]:0:3}" chained '' '' '' "${cells[7]}")
        row td "${cells[@]}"
    done <<<"${step_lines[$1 auto $2]%$'\n'}"
    echo '</table></details>'
}

write_page() {
    local model precision
    cat <<'END'
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>clift-check</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #ddd; padding: 0.15em 0.7em; text-align: left; vertical-align: top }
td, pre { white-space: pre-wrap }
pre { background: #f4f4f4; padding: 0.5em; overflow-wrap: anywhere }
.number { text-align: right; font-variant-numeric: tabular-nums }
.PASSED { color: #176b2c }
.FAILED { color: #b3261e; font-weight: bold }
</style>
END
    tag "h1 class=$verdict" "$verdict: $title"
    tag p "$tally."
    write_remarks
    write_facts
    if ((${#methods[@]})); then
        write_timings
        tag h2 "Steps of the default method"
        for model in "${MODELS[@]}"; do
            for precision in "${precisions[@]}"; do
                [[ ! ${step_lines[$model auto $precision]-} ]] || write_steps "$model" "$precision"
            done
        done
    fi
    echo '</html>'
}
