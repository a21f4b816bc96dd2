# Source this from a `verify`. It serves site/ on the tree's own port, and opens it in a browser.

python3 -m http.server "${COMPOUND_PORT:?}" --bind 127.0.0.1 --directory site >/dev/null 2>&1 &
server=$!
trap 'agent-browser close >/dev/null 2>&1; kill "$server"' EXIT

# The browser asks nothing of the outside: no name with a dot in it resolves.
export AGENT_BROWSER_ARGS="--disable-background-networking,--no-proxy-server,--host-resolver-rules=MAP *.* ~NOTFOUND"
if [ "$(id -u)" = 0 ]; then
    AGENT_BROWSER_ARGS="$AGENT_BROWSER_ARGS,--no-sandbox" # Chromium's sandbox refuses root.
fi
if [ -z "${AGENT_BROWSER_EXECUTABLE_PATH:-}" ] && command -v chromium >/dev/null; then
    export AGENT_BROWSER_EXECUTABLE_PATH="$(command -v chromium)"
fi

# expect WANTED ARGUMENT…: fails, and says what it saw, unless agent-browser prints WANTED.
expect() {
    wanted=$1
    shift
    seen=$(agent-browser "$@") && [ "$seen" = "$wanted" ] && return
    echo "agent-browser $*: expected '$wanted', but saw '$seen'"
    return 1
}

# `agent-browser errors` exits 0 whatever it finds, and only its JSON holds the messages.
no_page_errors() {
    seen=$(agent-browser errors --json)
    case $seen in *'"errors":[]'*) ;; *) echo "The page has errors: $seen" && return 1 ;; esac
}

url="http://localhost:$COMPOUND_PORT"
curl -sf --noproxy localhost --retry 30 --retry-delay 1 --retry-connrefused "$url" >/dev/null &&
    agent-browser open "$url"
