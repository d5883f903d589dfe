# Finds the device, and notes what the page says about the machine.
# shellcheck shell=bash

TOOL_SECONDS=20
MOST_SLOTS=12 GIB_FOR_A_SLOT=3

facts=() # names and values, in turn
device_line='' simulated=false threads=1

note() { [[ ! $2 ]] || facts+=("$1" "$2"); }

is_usable() { [[ $device_line && $device_line != *unusable:* ]]; }

list_devices() {
    ask "$limit" "$clift" devices
    devices_status=$? devices=$answer
    device_line=$(grep -m 1 "^$device" <<<"$devices")
}

# clift finds the libraries of an active environment or a CUDA installation, but asks no Python.
find_pip_libraries() {
    ask "$TOOL_SECONDS" "${python:-python3}" -W ignore -c 'import os, sys
print(":".join(p for p in sys.path if os.path.isdir(os.path.join(p, "nvidia"))))' &&
        [[ $answer ]] && export CLIFT_CUDA_LIBRARIES=$answer
}

# Each check is a process with its own context on the GPU, which some clusters allow only one of.
choose_slots() {
    local most=$MOST_SLOTS
    if [[ $device_line =~ ([0-9]+)\.[0-9]\ GiB ]]; then
        most=$((BASH_REMATCH[1] / GIB_FOR_A_SLOT < most ? BASH_REMATCH[1] / GIB_FOR_A_SLOT : most))
    fi
    [[ $1 != *Exclusive* ]] && ((most)) || most=1
    : "${slots:=$((threads < most ? threads : most))}"
}

look_at_machine() {
    local cards=''
    list_devices
    if [[ $device == cuda && ! ${CLIFT_CUDA_LIBRARIES-} ]] && ! is_usable && find_pip_libraries; then
        list_devices
    fi
    [[ $device_line != *simulated* ]] || simulated=true
    [[ ! $devices =~ cpu\ \([^,]*,\ ([0-9]+) ]] || threads=${BASH_REMATCH[1]}
    if [[ $device == cuda ]] && ask "$TOOL_SECONDS" nvidia-smi --format=csv \
        --query-gpu=name,driver_version,compute_mode,power.limit,memory.used,utilization.gpu; then
        cards=$answer
    fi
    choose_slots "$cards"

    ask "$TOOL_SECONDS" "$clift" --version
    note Version "$answer"
    note Devices "$devices"
    note nvidia-smi "$cards"
    note Processor "$(grep -m 1 '^model name' /proc/cpuinfo | cut -d : -f 2- | cut -c 2-)"
    note System "$(uname -srm)"
    note "Files written to" "$(dirname "$scratch") ($(stat -f -c %T "$scratch"))"
    note Environment "$(env | grep -E '^(CLIFT_[A-Z_]*|CUDA_VISIBLE_DEVICES|NVIDIA_TF32_OVERRIDE)=')"
    printf '%s: %s\n' "${facts[@]}" >"$logs/devices.log"
}

check_device() {
    [[ $device == cpu || ! ${CLIFT_CUDA_LIBRARIES-} ]] ||
        say "Using: export CLIFT_CUDA_LIBRARIES=${CLIFT_CUDA_LIBRARIES@Q}"
    printf '%s\n' "$devices" >"$scratch/devices"
    if ! is_usable || ((devices_status)); then
        [[ $device_line || ! -f $root/REQUIREMENTS ]] || cat "$root/REQUIREMENTS" >>"$scratch/devices"
        ((devices_status != 124)) || device_line="clift devices was not done in time"
        record FAILED "${device_line:-$(tail -n 1 <<<"$devices")}" "$scratch/devices"
        [[ $device_line || ! -f $root/REQUIREMENTS ]] || say "$(<"$root/REQUIREMENTS")"
        return 1
    elif grep -qE "$WARNINGS" "$scratch/devices"; then
        record FAILED "a device warns of wrong numbers" "$scratch/devices"
    else
        record passed "$device_line"
    fi
}
