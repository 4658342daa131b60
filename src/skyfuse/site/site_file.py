"""Reads a site file. An error names its line, and never repeats a value, which may be secret."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from charset_normalizer import from_bytes
from pydantic import ValidationError
from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, YAMLError

from skyfuse.site.addresses import is_path, name_of
from skyfuse.site.settings import SITE_VERSION, Site
from skyfuse.vocabulary import BACKGROUND, VERIFIER_MODES, SkyfuseError

LARGEST_BYTES = 2**20
_MOST_VALUES = 100_000
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_QUOTED = re.compile(r"""['"].*['"]""")
_WORDS = {"extra_forbidden": "there is no such setting", "missing": "it is missing"}
_WORDS |= dict.fromkeys(("model_type", "dict_type"), "it must hold settings, as `name: value`")
Place = tuple[str | int, ...]


class SiteFile:
    """Paths in it start from its own folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Place, int] = {(): 1}
        content = self._plain(self._parsed(), ())
        if not isinstance(content, dict):
            raise self.error((), "it must hold settings, such as `sources:`")
        if str(content.pop("version", SITE_VERSION)) != str(SITE_VERSION):
            raise self.error(("version",), f"this skyfuse reads version {SITE_VERSION}: upgrade it")
        try:
            self.site = Site.model_validate(self._rooted({"store": "skyfuse-store"} | content))
        except ValidationError as error:
            faults = (
                self.error(each["loc"], _WORDS.get(each["type"], each["msg"]))
                for each in error.errors()
            )
            raise SkyfuseError("\n".join(map(str, faults)).replace("Value error, ", "")) from None
        for place, fault in _clashes(self.site):
            raise self.error(place, fault)

    def check_labels(self, classes: Sequence[str]) -> None:
        flying = [each for each in classes if each != BACKGROUND]
        named: dict[Place, str] = {
            ("sources", name, "thresholds", label): label
            for name, source in self.site.sources.items()
            for label in source.thresholds
        }
        named |= {("alerts", "labels", n): each for n, each in enumerate(self.site.alerts.labels)}
        for place, label in named.items():
            if label not in flying:
                raise self.error(place, f"the model's flying classes are {', '.join(flying)}")

    def error(self, place: Place, fault: str) -> SkyfuseError:
        known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines)
        # A line that lacks its colon makes a secret part of a name.
        names = [each for each in place if isinstance(each, str) and not re.search("[@=: ]", each)]
        what = f"{'.'.join(names)}: " if names else ""
        return SkyfuseError(f"{self._path}, line {self._lines[known]}: {what}{fault}")

    def _parsed(self) -> Node:
        if self._path.stat().st_size > LARGEST_BYTES:
            raise SkyfuseError(f"{self._path} is too large to be a site file")
        text = from_bytes(
            self._path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        try:
            node = YAML(typ="base", pure=True).compose(str(text or ""))
        except (YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or ""
            hint = (
                "indent with spaces, not tabs"
                if "'\\t'" in problem
                else _QUOTED.sub("...", problem)
            )
            line = mark.line + 1 if mark else 1
            raise SkyfuseError(f"{self._path}, line {line}: this is not YAML: {hint}") from None
        if node is None:
            raise self.error((), "it is empty")
        return node

    def _plain(self, node: Node, place: Place) -> Any:
        """Every value stays text until its setting reads it, so a password of 0123 is not 123."""
        if len(self._lines) > _MOST_VALUES or len(place) > 10:
            raise self.error(place[:1], "it is nested too deeply")
        if isinstance(node, ScalarNode):
            if str(node.tag).startswith("!") or (node.anchor and not node.value):
                raise self.error(place, "put a value that starts with ! or & in quotes")
            try:
                return _expanded(node.value)
            except SkyfuseError as error:
                raise self.error(place, str(error)) from None
        if not isinstance(node, MappingNode):
            self._lines |= {(*place, n): v.start_mark.line + 1 for n, v in enumerate(node.value)}
            return [self._plain(each, (*place, n)) for n, each in enumerate(node.value)]
        settings = {}
        for key, value in node.value:
            name = str(key.value)
            twice = (*place, name) in self._lines
            self._lines[*place, name] = key.start_mark.line + 1
            if twice:
                raise self.error((*place, name), "it is given twice")
            if value.value != "" or value.style or value.anchor or str(value.tag)[0] == "!":
                settings[name] = self._plain(value, (*place, name))
            elif place == ("sources",):
                raise self.error((*place, name), "it needs a url")
        return settings

    def _rooted(self, content: dict[str, Any]) -> dict[str, Any]:
        def rooted(path: Any) -> Any:
            if not (isinstance(path, str) and path and is_path(path, self._path.parent)):
                return path
            return str(self._path.absolute().parent / Path(path).expanduser())

        content |= {name: rooted(content[name]) for name in ("store", "model") if name in content}
        if content.get("verifier", "off") not in VERIFIER_MODES:
            content["verifier"] = rooted(content["verifier"])
        if isinstance(alerts := content.get("alerts"), dict) and "ca_file" in alerts:
            alerts["ca_file"] = rooted(alerts["ca_file"])
        sources = content["sources"] if isinstance(content.get("sources"), dict) else {}
        for name, source in sources.items():
            sources[name] = source = {"url": source} if isinstance(source, str) else source
            if isinstance(source, dict) and "url" in source:
                source["url"] = rooted(source["url"])
        return content


def site_of(addresses: Sequence[str], together: bool, **settings: Any) -> Site:
    """For sources that are given on the command line."""
    sources: dict[str, dict[str, Any]] = {}
    for given in addresses:
        address = given if os.path.lexists(given) else _expanded(given)
        name = name_of(address)
        names = (name if n == 1 else f"{name}-{n}" for n in range(1, len(addresses) + 1))
        own = {"url": address, "sky": "sky" if together else None} | settings
        sources[next(each for each in names if each not in sources)] = own
    try:
        site = Site.model_validate({"sources": sources})
    except ValidationError as error:
        raise SkyfuseError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    for _, fault in _clashes(site):
        raise SkyfuseError(fault)
    return site


def _expanded(text: str) -> str:
    """With each ${NAME} taken from the environment, and escaped if it is in an address's login."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise SkyfuseError(f"the environment has no {match[1]}")
        before, after = text[: match.start()], text[match.end() :]
        is_login = re.search(r"://[^/@]*$", before) and re.match(r"[^/]*@", after)
        return quote(os.environ[match[1]], safe="") if is_login else os.environ[match[1]]

    return _VARIABLE.sub(value, text)


def _clashes(site: Site) -> Iterator[tuple[Place, str]]:
    for name in [name for name, source in site.sources.items() if source.address == "-"][1:]:
        yield ("sources", name), "only one source can be standard input"
    for names in site.skies.values():
        for name in names:
            if len(names) > 1 and site.sources[name].kind == "folder":
                yield ("sources", name, "sky"), "a folder's files come late, so it shares no sky"
