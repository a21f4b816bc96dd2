"""What an install reads besides the manifests. In doubt, it reads everything."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from orchestrator.adapters.stacks.installs import Install
from orchestrator.adapters.stacks.manifests import parse, table

EVERYTHING = "."
Exists = Callable[[str], bool]

_LIFECYCLE = re.compile(r"(?:pre|post)?(?:install|prepare)|prepublish|dependencies|pnpm:.*")
_READS_ONLY_MANIFESTS = re.compile(
    r"(?:npx (?:-y )?)?(?:husky(?: install)?|patch-package|only-allow \w+|is-ci|true)"
)
_NODE_SETTINGS = (".yarn", "patches", "bunfig.toml")
_NODE_HOOKS = ("binding.gyp", ".pnpmfile.cjs", ".pnpmfile.mjs", "yarn.config.cjs")
_NPMRC_HOOK = re.compile(r"node-options|script-shell|pnpmfile|yarn-?path(?!\W+\.yarn/)", re.I)
_LOCAL_PACKAGE = re.compile(r"""\b(?:file|link|portal):([^"'\n]+)|"([^":\n]+\.(?:tgz|patch))\"""")
_PYTHON_HOOKS = ("pdm_build.py", "hatch.toml")
_PLAIN_BACKENDS = re.compile(r"setuptools\.|hatchling\.|flit_core\.|poetry\.|pdm\.|uv_build")
_BUILD_HOOK = re.compile(
    r"""\b(?:backend-path|cmdclass|ext-modules)\b|\battr\s*[=:]|\.hooks\b(?!\.vcs)"""
    r"""|source\s*=\s*["'](?:code|call)["']|^(?:build|script)\s*=\s*["']|\bfile:/|:uri\}""",
    re.M,
)
_LOCKED_FOLDER = re.compile(r"""\b(?:directory|path) = "|type = "(?:file|directory)"|"path":""")
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[ =]*(\S+)")
_FROM_AN_INDEX = re.compile(
    r"#.*|--(?:hash|index-url|extra-index-url|trusted-host)[ =](?!file:).*|-e \.(?:\[.*\])?|"
    r"|(?!.*(?:file:|\.whl|\.zip|\.tar\.gz))\w[^/]*(?:https?://.*)?"
)


def further_inputs(
    installs: Sequence[Install], manifests: Mapping[str, str], exists: Exists
) -> set[str]:
    """Paths from the repository's root, which may lead out of it. `manifests` holds their texts."""
    paths: set[str] = set()
    if any(install.is_node for install in installs):
        paths.update(_of_node(manifests, exists))
    if any(install.is_python for install in installs) and (
        _builds_with_own_code(installs, manifests, exists)
        or not _all_from_an_index(installs, manifests)
    ):
        paths.add(EVERYTHING)
    return paths


def _of_node(manifests: Mapping[str, str], exists: Exists) -> Iterator[str]:
    for path, text in manifests.items():
        folder, name = posixpath.split(path)
        if name in (".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml"):
            yield from [EVERYTHING] if _NPMRC_HOOK.search(text) else []
        if name in ("package.json", "pnpm-workspace.yaml"):
            yield from (_joined(folder, "".join(found)) for found in _LOCAL_PACKAGE.findall(text))
        if name == "package.json":
            # Their absence is an input too: the next commit may add one.
            yield from (_joined(folder, other) for other in (*_NODE_SETTINGS, *_NODE_HOOKS))
            if _has_own_scripts(text) or any(exists(_joined(folder, hook)) for hook in _NODE_HOOKS):
                yield EVERYTHING


def _has_own_scripts(package: str) -> bool:
    return not all(
        _READS_ONLY_MANIFESTS.fullmatch(command.strip())
        for name, script in table(parse("package.json", package), "scripts").items()
        if _LIFECYCLE.fullmatch(name)
        for command in re.split(r"&&|\|\|", str(script))
    )


def _builds_with_own_code(
    installs: Sequence[Install], manifests: Mapping[str, str], exists: Exists
) -> bool:
    folders = {install.folder for install in installs}
    for path, text in manifests.items():
        folder, name = posixpath.split(path)
        is_module = exists(_joined(folder, "__init__.py")) and (folder or ".") not in folders
        if name == "setup.py" and not is_module:
            return True
        if name in ("pyproject.toml", "setup.cfg") and _BUILD_HOOK.search(text):
            return True
        if name == "pyproject.toml":
            pyproject = parse(name, text)
            backend = str(table(pyproject, "build-system").get("build-backend", "setuptools."))
            dynamic = repr(table(pyproject, "project").get("dynamic", ""))
            imports_the_package = backend.startswith("flit") and "version" in dynamic
            if not _PLAIN_BACKENDS.match(backend) or imports_the_package:
                return True
            if "dependencies" in dynamic or any(exists(_joined(folder, n)) for n in _PYTHON_HOOKS):
                return True
    return False


def _all_from_an_index(installs: Sequence[Install], manifests: Mapping[str, str]) -> bool:
    locks = (path for path in manifests if re.search(r"(?:uv|poetry|pdm|Pipfile)\.lock$", path))
    if any(_LOCKED_FOLDER.search(manifests[path]) for path in locks):
        return False
    options = ("-r", "--requirement", "-c", "--constraint")
    files = [_joined(one.folder, name) for one in installs for name in one.values_of(*options)]
    for path in files:  # It grows as includes are found.
        if path not in manifests:
            return False
        for line in map(str.strip, manifests[path].splitlines()):
            if include := _INCLUDE.match(line):
                included = _joined(posixpath.dirname(path), include[1])
                files += [] if included in files else [included]
            elif not _FROM_AN_INDEX.fullmatch(line.partition(" #")[0].strip()):
                return False
    return True


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
