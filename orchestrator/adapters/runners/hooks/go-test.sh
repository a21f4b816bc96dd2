#!/usr/bin/env bash
# `go test` runs each package's test program through this, in the package's folder.
set +eu
program=$1
shift
if [[ $COMPOUND_INSIDE_RUNNER || ! -d $COMPOUND_RECORDING || $program != *.test ||
    " $*" == *" -test.list="* || " $*" == *" -test.fuzz="* ]]; then
    exec "$program" "$@"
fi
export COMPOUND_INSIDE_RUNNER=1
folder=$(pwd -P)

words=()
if [[ -f $COMPOUND_RECORDING/go-patterns ]]; then
    while IFS=$'\t' read -r selected pattern; do
        [[ $selected == "$folder" ]] && words=("-test.run=$pattern")
    done <"$COMPOUND_RECORDING/go-patterns"
    ((${#words[@]})) || exit 0
fi
for word; do
    case $word in
    -test.v=false | -test.failfast*) ;;
    -test.v*) is_verbose=1 words+=("$word") ;;
    *) words+=("$word") ;;
    esac
done

# A file rather than a pipe, which a process that a test left behind would keep open.
log=$COMPOUND_RECORDING/go-$$.log
echo "$folder" >"$log" || exec "$program" "$@"
"$program" -test.v=true "${words[@]}" >>"$log" 2>&1
status=$?
if [[ $is_verbose ]]; then
    tail -n +2 "$log"
else
    tail -n +2 "$log" | grep -avE '^(=== (RUN|PAUSE|CONT|NAME) | *--- (PASS|SKIP): )'
fi
exit $status
