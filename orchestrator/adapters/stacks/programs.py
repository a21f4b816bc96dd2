"""What well-known commands are for, and which of them a tree must never run."""

import posixpath
import re
from collections.abc import Sequence
from enum import Enum, IntEnum


class Purpose(IntEnum):
    """A line that does several things is for the last of them in this order."""

    NOTHING = 0
    """It prints, waits or tidies, and a tree does without it."""
    UNKNOWN = 1
    FILES = 2
    INSTALL = 3
    PREPARE = 4
    BUILD = 5
    LINT = 6
    TEST = 7


class Refusal(Enum):
    DEPLOYS = "it deploys, publishes or uploads"
    SYSTEM = "it needs sudo, or changes the system"
    DOCKER = "it needs Docker"
    GLOBAL = "it installs or writes outside the project"
    BROWSER = "it drives a browser, which needs its own install and a running app"
    SERVER = "it starts a server"
    NETWORK = "it depends on an outside server"
    HISTORY = "it compares with another branch, which a tree lacks"
    HOOKS = "it downloads its hooks and rewrites files"
    REMOVED = "setuptools no longer has that command"
    TOO_LONG = "its scripts are too long to read"

    @property
    def is_harmful(self) -> bool:
        """The others only make a poor check."""
        return self in (Refusal.DEPLOYS, Refusal.SYSTEM, Refusal.DOCKER, Refusal.GLOBAL)


def _starts(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})(?= |$)")


_WRAPPER = _starts(
    r"(?:uv|poetry|pipenv|hatch|rye|pipx) run|(?:bundle|npm|pnpm|yarn|composer|mise) exec"
    r"|(?:pnpm|yarn) dlx|npx|bunx|bun x|uvx"
    r"|cross-env(?:-shell)?|dotenvx? run|dotenv|xvfb-run|c8|nyc"
    r"|timeout \d+\w?|coverage run|python[\d.]*(?: -[WX] ?\S+| -[a-ln-zA-Z]+)* -m|corepack(?= [np])"
)
_WRAPPERS_OPTIONS = re.compile(
    r"--(?:with|group|extra|python|package|project|directory|env-file|from|source|rcfile)|-[ep]"
)
_PIP = r"(?:pip3?|uv pip)(?: -\S+)* install"
_BUILD_TOOL = r"(?:mvnw?|gradlew?)(?: \S+)*?"
_INSTALLS_A_BROWSER = r"(?:playwright|cypress|puppeteer browsers) install\S*"
_CHECK_FLAG = r" (?:.* )?(?:--check(?:-only)?|--diff|--dry-run|--test|--list-different|-[cl])"
_PURPOSES = (
    (
        Purpose.NOTHING,
        None,
        rf".* (?:--version|--exit-zero|--help)|{_PIP}(?: -\S+| pip| wheel| setuptools)+$",
    ),
    (
        Purpose.NOTHING,
        None,
        r"echo|printf|ls|cat|pwd|set|unset|source|\.|sleep|exit|true|false|:|which",
    ),
    (
        Purpose.NOTHING,
        None,
        r"printenv|export|fi|done|esac|\}|\[\[?|test|\d|rm|rimraf|chmod|wait|\S+ -[vV]$",
    ),
    (
        Purpose.NOTHING,
        None,
        r"venv|virtualenv|uv venv|(?:poetry|bundle|composer|p?npm|yarn) config",
    ),
    (
        Purpose.NOTHING,
        None,
        r"coverage|git (?:diff|status|log|fetch|config)|pg_isready|mysqladmin ping",
    ),
    (Purpose.NOTHING, None, r"(?:pip3?|go|poetry|npm) (?:list|freeze|show|env|version|ls)"),
    (Purpose.FILES, None, r"mkdir|touch|cp|mv|ln|sed -i\S*|tar|unzip|gunzip"),
    (
        Purpose.INSTALL,
        "node",
        r"(?:p?npm|yarn|bun)(?: -\S+(?: (?!-)\S+)??)* (?:ci|install|i)|yarn(?: -\S+)*$",
    ),
    (
        Purpose.INSTALL,
        "python",
        rf"{_PIP}|uv sync|uv pip sync|(?:poetry|pdm|pipenv) (?:install|sync)",
    ),
    (Purpose.INSTALL, "ruby", r"bundle install|bundle$"),
    (Purpose.INSTALL, "php", r"composer (?:install|update)"),
    (Purpose.INSTALL, "go", r"go mod download"),
    (Purpose.INSTALL, "rust", r"cargo fetch"),
    (Purpose.INSTALL, "swift", r"swift package resolve"),
    (
        Purpose.BUILD,
        "jvm",
        rf"{_BUILD_TOOL} (?:-DskipTests(?:=true)?|-Dmaven.test.skip\S*|-x test)",
    ),
    (Purpose.TEST, "python", r"pytest|py\.test|unittest|nose2|tox|nox|behave|hatch test"),
    (Purpose.TEST, "python", r"(?:manage(?:\.py)?|django(?:-admin)?) test"),
    (
        Purpose.TEST,
        "node",
        r"jest|vitest|mocha|ava|tap|tape|uvu|jasmine|karma|(?:node|tsx) (?:.* )?--test",
    ),
    (Purpose.TEST, "node", r"(?:bun|deno|ng|react-scripts|craco|playwright) test|cypress run"),
    (Purpose.TEST, "go", r"go test|gotestsum|ginkgo"),
    (Purpose.TEST, "rust", r"cargo (?:\+\S+ )?(?:test|nextest)"),
    (
        Purpose.TEST,
        "ruby",
        r"rspec|cucumber|rake$" r"|(?:rails|rake)(?: \S+)*? (?:test|spec)(?::(?!prepare)\w+)?",
    ),
    (Purpose.TEST, "php", r"(?:simple-)?phpunit|pest|paratest|artisan test|codecept run|behat"),
    (
        Purpose.TEST,
        "jvm",
        rf"{_BUILD_TOOL} (?:\S*:)?(?:\w*[tT]est\w*|verify|check|build|package|install)",
    ),
    (Purpose.TEST, "swift", r"swift test"),
    (Purpose.TEST, None, r"(?:dotnet|mix|flutter|dart|zig build) test|ctest|bats"),
    (
        Purpose.LINT,
        "python",
        rf"(?:black|isort|ruff format){_CHECK_FLAG}|ruff(?! format)|flake8|pylint|mypy",
    ),
    (
        Purpose.LINT,
        "python",
        r"(?:based)?pyright|ty check|pyflakes|pycodestyle|bandit|codespell|yamllint",
    ),
    (
        Purpose.LINT,
        "python",
        r"lint-imports|compileall|manage(?:\.py)? (?:check|makemigrations .*--check)",
    ),
    (
        Purpose.LINT,
        "node",
        r"eslint|oxlint|stylelint|xo|standard|knip|svelte-check|biome (?:check|ci|lint)",
    ),
    (
        Purpose.LINT,
        "node",
        rf"(?:prettier|oxfmt){_CHECK_FLAG}|(?:vue-)?tsc (?:.* )?--noEmit|markdownlint\S*",
    ),
    (Purpose.LINT, "node", r"(?:next|ng|deno) lint|(?:astro|deno) check|nux[it] typecheck"),
    (Purpose.LINT, "go", r"go vet|golangci-lint run|staticcheck"),
    (Purpose.LINT, "rust", r"cargo (?:\+\S+ )?(?:clippy|check|fmt (?:.* )?--check)"),
    (Purpose.LINT, "ruby", r"rubocop|standardrb|brakeman|(?:haml|erb|slim)[-_]?lint"),
    (Purpose.LINT, "php", rf"phpstan|psalm|phpcs|(?:pint|php-cs-fixer|rector){_CHECK_FLAG}"),
    (Purpose.LINT, "jvm", rf"{_BUILD_TOOL} (?:\S*(?:Check|:check)|checkstyle\w*|detekt|lint\w*)"),
    (Purpose.LINT, None, r"swiftlint|shellcheck|mix (?:credo|format --check-formatted)"),
    (
        Purpose.NOTHING,
        None,
        r"black|isort|ruff format|prettier|pint|php-cs-fixer|gofmt|(?:go|cargo) fmt",
    ),
    (
        Purpose.BUILD,
        "node",
        r"(?:vite|next|nux[it]|astro|ng|react-scripts) build|(?:vue-)?tsc|webpack",
    ),
    (Purpose.BUILD, "go", r"go build"),
    (Purpose.BUILD, "rust", r"cargo build"),
    (Purpose.BUILD, "swift", r"swift build"),
    (Purpose.BUILD, "jvm", rf"{_BUILD_TOOL} (?:compile|assemble\w*)"),
    (
        Purpose.PREPARE,
        None,
        r"createdb|createuser|psql|mysql|go generate|svelte-kit sync|astro sync",
    ),
    (
        Purpose.PREPARE,
        None,
        r"prisma|drizzle-kit|knex|sequelize(?:-cli)?|alembic|flask db|nux[it] prepare",
    ),
    (
        Purpose.PREPARE,
        None,
        r"manage(?:\.py)?|artisan|rails|rake|console" r"|graphql-codegen|mix (?:deps|ecto)\S*",
    ),
)
_KNOWN = [(purpose, language, _starts(pattern)) for purpose, language, pattern in _PURPOSES]
_REFUSALS = {
    Refusal.SYSTEM: (
        r"sudo|doas|su|apt(?:-\w+)?|dpkg|apk|yum|dnf|pacman|brew|snap|systemctl|service|u?mount"
    ),
    Refusal.DOCKER: r"docker(?:-compose)?|podman(?:-compose)?|buildah|sail|supabase start|act",
    Refusal.DEPLOYS: (
        r"git (?:-\S+ \S+ )*push|gh|glab|aws|gcloud|gsutil"
        r"|az|kubectl|helm|terraform|pulumi|ansible\S*"
        r"|fly(?:ctl)?|heroku|vercel|netlify|surge|gh-pages|ssh|scp|sftp|rsync .*\S:\S*|cap|kamal"
        r"|twine|goreleaser|semantic-release|release-it|fastlane|sentry-cli|chromatic|percy|eas"
        r"|codecov\S*|coveralls|cc-test-reporter"
        r"|sonar-scanner|(?:npm|yarn|pnpm) (?:login|unpublish)"
        r"|curl .*(?:-X ?(?:POST|PUT|DELETE)|-[dFT]|--(?:data|form|upload)\S*)"
        rf"|{_BUILD_TOOL} (?:\S*:)?(?:deploy|publish|release:|upload|sonar|jib|coveralls)\S*"
    ),
    Refusal.GLOBAL: (
        r"(?:p?npm|bun) (?=(?:.* )?(?:i|install|add) )(?:.* )?(?:-g|--global|--location=global)"
        r"|(?:p?npm|yarn|bun) link|(?:yarn|composer) global|(?:pipx|uv tool|uv python) install"
        r"|(?:cargo|go|gem|mise|asdf|pyenv|rbenv|nvm|conda|mamba|pecl|dotnet tool)"
        r" (?:b?install|update)"
        r"|rustup|corepack|poetry self|git config --(?:global|system)"
        rf"|{_INSTALLS_A_BROWSER}"
        rf"|{_PIP} .*--(?:user|system|break-system-packages)|(?:p?npm|yarn) config set"
    ),
    Refusal.BROWSER: (
        r"playwright test|cypress run|wdio|nightwatch" r"|artisan dusk|lhci|rails .*test:system"
    ),
    Refusal.SERVER: (
        r"nohup|uvicorn|gunicorn|http\.server" r"|(?:manage(?:\.py)?|artisan|rails) (?:run)?server?"
    ),
    Refusal.NETWORK: (
        r"curl|wget|git clone|(?:p?npm|yarn(?: npm)?|bun|composer|cargo|bundle|importmap) audit"
        r"|(?:pip|bundler?)-audit|safety|snyk|govulncheck|trivy|cargo deny"
    ),
    Refusal.HISTORY: r"commitlint|nx affected\S*|.* \S*(?:origin/\S+|--affected|--since\S*)",
    Refusal.HOOKS: r"pre[-_]commit|prek|lefthook",
    Refusal.REMOVED: r"setup\.py (?:-\S+ )*test",
}
_REFUSED = [(refusal, _starts(pattern)) for refusal, pattern in _REFUSALS.items()]
_DEPLOYING = re.compile(r"(?<![a-z])(?:deploy|publish|release|upload|push)(?![a-z])", re.IGNORECASE)
_ONLY_SOUNDS_SO = re.compile(
    r"migrat\w*[ :]deploy|(?:db|kit|prisma)[ :](?:push|deploy)|vendor:publish"
)
_OUTSIDE = re.compile(r"(?:^|[ >=])(?:~|\$\{?HOME\b|/(?!dev/(?:null|std))\w)")
_BROWSERS = r"(?:chrom|firefox|safari|edge|browser|selenium)"
IN_A_BROWSER = re.compile(rf"e2e.*{_BROWSERS}|{_BROWSERS}.*e2e")
"""Matches a task's name."""
_NAMES = (
    (Purpose.INSTALL, r"install|deps|dependencies"),
    (
        Purpose.PREPARE,
        r"setup|prepare|bootstrap|init|gen(?:erate)?"
        r"|codegen|migrate|seed|db|schema|make|create",
    ),
    (Purpose.TEST, r"(?:run|unit)?tests?|specs?|unit|coverage"),
    (Purpose.LINT, r"\w*lint|\w*checks?|types|tsc|mypy|vet|verify|validate|analy[sz]e"),
    (Purpose.BUILD, r"build|compile"),
)
_LONGEST_COMMAND = 1000


def unwrapped(words: Sequence[str]) -> list[str]:
    """The command that a launcher such as `uv run` or `npx` starts."""
    rest = list(words)
    while rest:
        spelled = " ".join([posixpath.basename(rest[0]), *rest[1:8]])
        wrapper = _WRAPPER.match(spelled) or re.match(r"\w+=\S*", spelled)
        if not wrapper:
            break
        rest = rest[len(wrapper[0].split()) :]
        while rest and rest[0].startswith("-"):
            rest = rest[2 if _WRAPPERS_OPTIONS.fullmatch(rest[0]) else 1 :]
    return rest


def spelled(words: Sequence[str]) -> str:
    """One spelling for `python manage.py test` and `./manage.py test`."""
    is_interpreter = re.fullmatch(
        r"python[\d.]*|php|ruby|(?:ba|z)?sh", posixpath.basename(words[0])
    )
    if is_interpreter and words[1:] and not words[1].startswith("-"):
        words = words[1:]
    program = re.sub(r"(?<=.)@.*", "", posixpath.basename(words[0]))
    return " ".join([program, *words[1:]])[:_LONGEST_COMMAND]


def purpose_of(command: str) -> tuple[Purpose, str | None]:
    """Also its language, where the program belongs to one."""
    if re.match(r"(?:echo|printf|cat) .*>>? *(?!/dev/|\$\{?GITHUB_|&)[\w./$~]", command):
        return Purpose.FILES, None
    rake = re.match(r"(?:rake|rails) (\S+)", command)
    if rake and (by_name := purpose_by_name(rake[1])) >= Purpose.LINT:
        return by_name, "ruby"  # A Rakefile is a program, so only a task's name can tell.
    known = ((purpose, language) for purpose, language, rule in _KNOWN if rule.match(command))
    return next(known, (Purpose.UNKNOWN, None))


def purpose_by_name(name: str) -> Purpose:
    """Of a task or a script, such as "test:unit" or "make_fixtures.py"."""
    parts = re.split(r"[\W_]+", name.lower())
    named = (purpose for purpose, pattern in _NAMES if any(re.fullmatch(pattern, p) for p in parts))
    return next(named, Purpose.UNKNOWN)


def installs_a_browser(command: str) -> bool:
    return bool(re.match(_INSTALLS_A_BROWSER, command))


def sounds_like_deploying(name: str) -> bool:
    return bool(_DEPLOYING.search(_ONLY_SOUNDS_SO.sub("", name)))


def refusal_of(command: str, purpose: Purpose) -> Refusal | None:
    if refusal := next((refusal for refusal, rule in _REFUSED if rule.match(command)), None):
        return refusal
    # The text that echo and sed are given may look like a path.
    paths = command.rpartition(" ")[2] if re.match("echo|printf|sed", command) else command
    if (purpose is Purpose.FILES or command.startswith("rm ")) and _OUTSIDE.search(paths):
        return Refusal.GLOBAL
    # A test may be about uploads, and a build may be for release.
    named = " ".join(word for word in command.split() if not word.startswith("-"))
    is_open_ended = purpose in (Purpose.UNKNOWN, Purpose.PREPARE)
    return Refusal.DEPLOYS if is_open_ended and sounds_like_deploying(named) else None
