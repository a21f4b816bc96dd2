#!/bin/sh
# An agentCommand that hands each call to whoever watches a folder: through_files.sh EXCHANGE
#
# A call makes EXCHANGE/ID, with the prompt in prompt.md. The file `tree` appears last, and has the
# working directory and the PATH to use there. Finish all work in the tree, and then write
# answer.md. compound's agentTimeoutMinutes bounds the wait.
set -eu
mkdir -p "${1:?Name the folder for prompts and answers.}"
call=$(mktemp -d "$1/XXXXXXXX")
cat > "$call/prompt.md"
printf '%s\nPATH=%s\n' "$PWD" "$PATH" > "$call/.tree"
mv "$call/.tree" "$call/tree"
until [ -s "$call/answer.md" ]; do sleep 2; done
sleep 1 # The answer may still be being written.
cat "$call/answer.md"
