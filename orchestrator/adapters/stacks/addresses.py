"""Points the addresses in variables, commands and files at a tree's own ports.

CI's localhost:5432 is a throwaway server. Here it is the user's own database.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from orchestrator.adapters.ci.jobs import CiService
from orchestrator.adapters.service_command import HOST, port_variable
from orchestrator.adapters.services import ServiceKind

Target = ServiceKind | Literal["other", "app", "remote"]
"""Another kind of server, the project's own web server, or a database on another machine."""

USUAL_PORTS: dict[ServiceKind, str] = {"postgres": "5432", "mysql": "3306", "redis": "6379"}
_KINDS: dict[ServiceKind, str] = {
    "postgres": r"postg(?:res|is)|pgvector|timescale|p(?:g|)sql|^pg",
    "mysql": r"mysql|mariadb|percona|trilogy",
    "redis": r"redis|valkey",
}
_OTHER_SERVERS = r"mongo|amqp|rabbit|elastic|opensearch|memcache|kafka|nats|smtp|mssql|sqlserver"
_OTHER_PORTS = ("27017", "5672", "9200", "11211", "9092", "4222", "1433", "9000", "4566", "7700")
_LOCAL = r"localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal"
_OWN_PORT = re.compile(r"(\$\{COMPOUND_\w+\})")
_HOST_NAME = re.compile(r"(.*?)(?:HOST(?:NAME)?|SERVER|ADDR(?:ESS)?)")
_ENV_LINE = re.compile(r"""[ \t]*(?:export +)?(\w+) *= *(["']?)(.*?)\2(?: +#.*)?\s*""")
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Redirected:
    text: str
    targets: frozenset[Target] = frozenset()


def kind_named(name: str) -> ServiceKind | None:
    """By an image, a URL's scheme or a variable's name."""
    return next((kind for kind, rule in _KINDS.items() if re.search(rule, name.lower())), None)


def own_port(target: Target) -> str:
    return f"${{{port_variable(target) if target in USUAL_PORTS else 'COMPOUND_PORT'}}}"


def double_quoted(text: str, expanding: re.Pattern[str] = _OWN_PORT) -> str:
    """One word in which the shell fills in only what the pattern's group matches."""
    parts = expanding.split(text)
    if len(parts) == 1:
        return shlex.quote(text)
    parts[::2] = [re.sub(r'["$`\\]', r"\\\g<0>", part) for part in parts[::2]]
    return f'"{"".join(parts)}"'


def env_file_values(text: str) -> dict[str, str]:
    lines = (_ENV_LINE.fullmatch(line[:_LONGEST_LINE]) for line in text.splitlines())
    return {line[1]: line[3] for line in lines if line}


class Addresses:
    def __init__(self, services: Sequence[CiService]) -> None:
        self._by_port: dict[str, Target] = dict.fromkeys(_OTHER_PORTS, "other")
        self._by_port |= {port: kind for kind, port in USUAL_PORTS.items()}
        self._by_host: dict[str, Target] = {}
        for service in services:
            target: Target = kind_named(service.image) or "other"
            self._by_port |= dict.fromkeys(service.ports, target)
            self._by_host |= dict.fromkeys(filter(None, service.hosts), target)
        sql = (kind_named(service.image) for service in services)
        self._database: Target = next((k for k in sql if k and k != "redis"), "postgres")
        self._hosts = "|".join([_LOCAL, *map(re.escape, self._by_host)])
        self._address = re.compile(
            r"(?<![\w+.-])(?P<scheme>[a-z][\w+.-]{0,30})://(?P<login>[^\s/'\"]{0,200}@)?"
            r"(?P<host>\[::1\]|[\w.-]*+)(?::(?P<port>\d+))?(?![$:{<])"
            rf"|(?<![\w./-])(?P<bare>{self._hosts}):(?P<bare_port>\d{{2,5}})(?![\w.@])"
            r"|(?P<port_flag>(?i:port)[\"']?[=: ] *[\"']?|(?<!\S)-[pP] ?)(?P<flag_port>\d+)\b"
            rf"|(?P<host_flag>\b(?i:host)[=: ] *[\"']?|(?<!\S)-h ?)(?P<flag_host>{self._hosts})"
            r"(?![\w.:-])"
        )

    def in_text(self, text: str) -> Redirected:
        targets: set[Target] = set()

        def replace(match: re.Match[str]) -> str:
            target, address = self._replacement(match)
            targets.update([target] if target else [])
            return address if target and target != "remote" else match[0]

        return Redirected(self._address.sub(replace, text), frozenset(targets))

    def in_command(self, line: str) -> Redirected:
        """Between single quotes, a port's variable needs quotes of its own."""
        found = self.in_text(line)

        def opened(quoted: re.Match[str]) -> str:
            return _OWN_PORT.sub(r"""'"\1"'""", quoted[0]) if quoted[0][0] == "'" else quoted[0]

        text = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""", opened, found.text)
        return Redirected(text, found.targets)

    def in_variables(self, variables: Mapping[str, str]) -> dict[str, Redirected]:
        """A host gets a port beside it, since the port's default is the user's server."""
        found = {name: self.in_text(value) for name, value in variables.items()}
        for name, value in variables.items():
            if name.endswith("PORT") and value.isdigit():
                is_the_apps = any(f":{value}" in variables[n] for n in found if found[n].targets)
                target = self._by_port.get(value) or self._by_name(name.removesuffix("PORT"))
                if target := target or ("app" if is_the_apps else None):
                    found[name] = Redirected(own_port(target), frozenset([target]))
        for name, value in variables.items():
            host = _HOST_NAME.fullmatch(name)
            if host and re.fullmatch(self._hosts, value):
                port = found.get(f"{host[1]}PORT", Redirected(""))
                target = self._by_host.get(value) or next(iter(port.targets), None)
                if target := target or self._by_name(host[1]):
                    found[name] = Redirected(HOST, frozenset([target]))
                    found[f"{host[1]}PORT"] = Redirected(own_port(target), frozenset([target]))
            elif host and "." in value and self._by_name(host[1]) and not found[name].targets:
                found[name] = Redirected(value, frozenset(["remote"]))
        return found

    def copying(self, source: str, target: str, text: str) -> str | None:
        """A command that copies the file with its addresses redirected, if it has any."""
        edits, added = [], []
        if re.search(r"(?:^|[/.])env\b[^/]*$", target):
            values = env_file_values(text)
            for name, value in self.in_variables(values).items():
                line = f"{name}={value.text}"
                if name not in values:
                    added.append(line)
                elif value.text != values[name]:
                    line = f'{name}="{value.text}"' if re.search(r"[\s#&]", line) else line
                    edits.append(f"s|^[a-z ]*{name} *=.*|{_for_sed(line, '&')}|")
        else:
            for line in dict.fromkeys(line.strip() for line in text.splitlines()):
                if len(line) < _LONGEST_LINE and (new := self.in_text(line).text) != line:
                    edits.append(f"s|{_for_sed(line, '].*^$[')}|{_for_sed(new, '&')}|")
        if not (edits or added):
            return None
        file, copy = shlex.quote(source), shlex.quote(target)
        scripts = " ".join(f"-e {double_quoted(edit)}" for edit in edits)
        first = f"sed {scripts} {file} > {copy}" if edits else f"cp {file} {copy}"
        words = " ".join(map(double_quoted, added))
        return f"{first} && printf '\\n%s\\n' {words} >> {copy}" if added else first

    def _by_name(self, prefix: str) -> Target | None:
        if re.search(_OTHER_SERVERS, prefix.lower()):
            return "other"
        is_database = re.search(r"(?:^|_)(?:DB|DATABASE|SQL)_?$", prefix)
        return kind_named(prefix) or (self._database if is_database else None)

    def _replacement(self, match: re.Match[str]) -> tuple[Target | None, str]:
        target: Target | None
        if match["port_flag"]:
            target = self._by_port.get(match["flag_port"])
            return target, f"{match['port_flag']}{own_port(target or 'app')}"
        if match["host_flag"]:
            # MySQL takes "localhost" for its socket, whatever the port.
            is_mysql = self._database == "mysql"
            target = self._by_host.get(match["flag_host"], "mysql" if is_mysql else None)
            return target, f"{match['host_flag']}{HOST}"
        host, port = match["host"] or match["bare"] or "", match["port"] or match["bare_port"]
        scheme = match["scheme"] or ""
        target = kind_named(scheme) or ("other" if re.search(_OTHER_SERVERS, scheme) else None)
        if re.fullmatch(self._hosts, host):
            target = target or self._by_host.get(host) or self._by_port.get(port)
            target = target or ("app" if port else None)
        elif target and "." in host:
            target = "remote"
        start = f"{scheme}://{match['login'] or ''}" if scheme else ""
        host = host if target == "app" else HOST
        return target, f"{start}{host}:{own_port(target or 'app')}"


def _for_sed(text: str, special: str) -> str:
    return "".join(f"\\{sign}" if sign in f"\\|{special}" else sign for sign in text)
