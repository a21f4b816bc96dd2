#!/usr/bin/env bash
# Stands first on PATH under a program's name. It readies the recording and becomes that program.
set +eu
name=${0##*/} launchers=${0%/*} hooks=${0%/*/*}

others=:$PATH:
while [[ $others == *":$launchers:"* ]]; do others=${others/":$launchers:"/:}; done
others=${others#:} others=${others%:}
program=$(PATH=$others; type -P "$name") || { echo "$name: command not found" >&2; exit 127; }

# A version manager that looks further along PATH finds this file again, in the same process.
if [[ $COMPOUND_LAUNCHED == "$name $$" || $COMPOUND_INSIDE_RUNNER || ! -d $COMPOUND_RECORDING ]]; then
    PATH=$others exec "$program" "$@"
fi
export COMPOUND_LAUNCHED="$name $$"

start_runner() {
    export COMPOUND_INSIDE_RUNNER=1 PATH=$others
}

go_test() {
    local flags
    flags=$("$program" env GOFLAGS)
    # Tests for another system already run through a program of their own.
    [[ $flags == *-exec* || $GOOS$GOARCH == *wasm* ]] && return
    export GOFLAGS="$flags \"-exec='$hooks/go-test.sh'\"" PATH=$others
}

cargo_test() {
    local own=() harness=() word is_harness filters
    for word; do
        case $word in
        -q | --quiet) ;; # It would hide the tests' names.
        --) [[ $is_harness ]] && harness+=(--); is_harness=1 ;;
        --no-fail-fast) ;;
        *) if [[ $is_harness ]]; then harness+=("$word"); else own+=("$word"); fi ;;
        esac
    done
    if [[ -f $COMPOUND_RECORDING/cargo-filters && " $* " != *" --exact "* ]]; then
        read -ra filters <"$COMPOUND_RECORDING/cargo-filters"
        ((${#filters[@]})) || exit 0
        harness+=("${filters[@]}")
    fi
    start_runner
    exec "$program" "${own[@]}" --no-fail-fast -- "${harness[@]}"
}

bun_test() {
    local words=() word previous own report status
    report=$COMPOUND_RECORDING/bun-$$.xml
    own=$(sed -n "s/^[a-z. ]*junit *= *[\"']\(.*\)[\"'].*/\1/p" bunfig.toml 2>/dev/null)
    for word in "${@:2}"; do
        [[ $previous == --reporter-outfile ]] && own=$word
        [[ $word == --reporter-outfile=* ]] && own=${word#*=}
        [[ $word == --bail=* ]] || words+=("$word")
        previous=$word
    done
    [[ $own ]] || words=(--reporter=junit "--reporter-outfile=$report" "${words[@]}")
    [[ $(<"$COMPOUND_RECORDING/selection.json") == null ]] ||
        words=("--preload=$hooks/node/for-bun.cjs" "${words[@]}")
    pwd -P >"${report%.xml}.folder"
    start_runner
    "$program" test "${words[@]}"
    status=$?
    [[ $own && ! $own -ot ${report%.xml}.folder ]] && cp -- "$own" "$report" 2>/dev/null
    exit $status
}

case $name in
go) [[ $1 == test || ($1 == -C && $3 == test) ]] && go_test ;;
cargo) [[ $1 == test || $1 == t || ($1 == [+-]* && $2 == test) ]] && cargo_test "$@" ;;
bun) [[ $1 == test ]] && bun_test "$@" ;;
node)
    # Scripts often set these variables rather than add to them.
    preload="--require \"$hooks/node/preload.cjs\""
    NODE_OPTIONS=${NODE_OPTIONS/"$preload"/}
    # Under the permission model Node could not read the hook, and would not start.
    [[ " $* $NODE_OPTIONS " == *-permission\ * ]] || NODE_OPTIONS="$preload ${NODE_OPTIONS# }"
    export NODE_OPTIONS
    ;;
*) [[ $PYTHONPATH: == "$hooks/python:"* ]] || export PYTHONPATH=$hooks/python${PYTHONPATH:+:$PYTHONPATH} ;;
esac
exec "$program" "$@"
