# Runs commands within the time that is left, and records how they end.
# shellcheck shell=bash

GRACE_SECONDS=5 # between asking a command to stop and killing it
EXIT_SKIPPED=77
# These fail a command, although it goes on and exits with 0.
WARNINGS='gives wrong numbers|sums are off by more than rounding'

declare -A counts=([passed]=0 [FAILED]=0 [skipped]=0)
# Of everything that did not pass: its line in the summary, and the end of its output.
remarks=() excerpts=()
# By job. `processes` has only those that are yet to finish.
processes=() steps=() labels=() commands=() allowances=() outcomes=()
job=0 on_fault=FAILED

say() { printf '%s\n' "$*" | tee -a "$logs/summary.txt"; }

# record passed|FAILED|skipped WHAT [OUTPUT_FILE]
record() {
    local line
    printf -v line '%-8s %-9s %s' "$1" "$step" "$2"
    counts[$1]=$((counts[$1] + 1))
    say "$line"
    [[ $1 != passed ]] || return 0
    remarks+=("$line")
    excerpts+=("$([[ ! ${3-} ]] || excerpt "$3")")
}

# Warnings come first, since they may be far from the end.
excerpt() {
    {
        grep -aE -m 3 "$WARNINGS" "$1"
        grep -avE "$WARNINGS|^ +\{\"" "$1" | tail -n 12
    } | cut -c 1-400 | tr -d '\000'
}

# seconds_allowed [MOST]
seconds_allowed() {
    local allowed=${1:-$limit}
    [[ ! $ends_at ]] || allowed=$((ends_at - SECONDS < allowed ? ends_at - SECONDS : allowed))
    echo $((allowed > 0 ? allowed : 0))
}

# interruptibly COMMAND... is the only place where SIGTERM is not ignored. The command must not
# expand a $(...): bash 5.2 cannot parse a trap that comes due then, and gives up on both.
interruptibly() {
    local status
    # shellcheck disable=SC2064 # it is empty once the check is stopping
    trap "$on_signal" TERM
    "$@"
    status=$?
    trap '' TERM
    return $status
}

# launch SECONDS OUTPUT_FILE COMMAND... runs it in the background, as the next job. timeout stops
# the command's children too.
launch() {
    job=$((job + 1))
    commands[job]=${*:3} allowances[job]=$1
    : >"$2"
    (($1 == 0)) || interruptibly spawn "$@" # or the command would ignore SIGTERM too
}

spawn() {
    timeout --kill-after $GRACE_SECONDS "$1" "${@:3}" >"$2" 2>&1 </dev/null &
    processes[job]=$!
}

# await JOB gives its exit status, or timeout's if it had no time to start.
await() {
    local status=124
    if [[ ${processes[$1]-} ]]; then
        interruptibly wait "${processes[$1]}" 2>/dev/null
        status=$?
        unset "processes[$1]"
    fi
    return $status
}

# ask SECONDS COMMAND... sets `answer` to its output. It is no check, and is not recorded.
ask() {
    local status
    launch "$(seconds_allowed "$1")" "$scratch/answer" "${@:2}"
    await $job
    status=$?
    answer=$(<"$scratch/answer")
    return $status
}

output_of() { echo "$scratch/$1.out"; }

# start WHAT COMMAND... begins a check as soon as a slot is free, and sets `job` to its number.
start() {
    finish_until $((slots - 1))
    launch "$(seconds_allowed)" "$(output_of $((job + 1)))" "${@:2}"
    steps[job]=$step labels[job]=$1
    [[ ${processes[job]-} ]] || finish $job
}

# finish JOB. A caller may set `on_fault` to skipped.
finish() {
    local step=${steps[$1]} output fault=''
    output=$(output_of "$1")
    await "$1"
    case $? in
    0) ! grep -aqE "$WARNINGS" "$output" || fault="it warns of wrong numbers" ;;
    "$EXIT_SKIPPED") fault="it skipped itself, and so proves nothing" ;;
    124) fault="not done in ${allowances[$1]} s" ;;
    137) fault="killed, or not done in ${allowances[$1]} s" ;;
    *) fault="exit status $?, see $step.log" ;;
    esac
    ((allowances[$1])) || fault="not started, since time ran out; raise --deadline"
    { printf '\n== %s\n$ %s\n' "${labels[$1]}" "${commands[$1]}" && cat "$output"; } \
        >>"$logs/$step.log"
    outcomes[$1]=passed
    [[ ! $fault ]] || outcomes[$1]=$on_fault
    record "${outcomes[$1]}" "${labels[$1]}${fault:+: $fault}" "$output"
}

# run WHAT COMMAND... is a check that nothing runs beside.
run() {
    start "$@"
    [[ ${outcomes[job]-} ]] || finish $job
    [[ ${outcomes[job]} == passed ]]
}

# finish_until COUNT waits until only that many are running. bash 4 cannot say which one ended.
finish_until() {
    local number
    while ((${#processes[@]} > $1)); do
        { interruptibly sleep 0.02; } 2>/dev/null # where bash would announce a killed job
        for number in "${!processes[@]}"; do
            kill -0 "${processes[number]}" 2>/dev/null || finish "$number"
        done
    done
}

finish_all() { finish_until 0; }

stop_all() {
    local number
    for number in "${!processes[@]}"; do
        kill "${processes[number]}" 2>/dev/null
    done
    for number in "${!processes[@]}"; do
        if [[ ${steps[number]-} ]]; then finish "$number"; else await "$number"; fi
    done
}
