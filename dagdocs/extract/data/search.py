"""Applies the rules to one task, and follows its SQL, its commands and its dbt selections."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from dagdocs.extract import shell, sql
from dagdocs.extract.data import commands, connections, names, rules
from dagdocs.extract.data.gaps import Gaps
from dagdocs.extract.data.patterns import MAX_TEXTS, Filler, Text, argument, chain, result_of
from dagdocs.extract.data.rules import Rule
from dagdocs.extract.data.surroundings import Surroundings
from dagdocs.extract.records import Found
from dagdocs.extract.templates import File
from dagdocs.extract.values import Alternatives, Call, TextWithHoles, parts
from dagdocs.model import Data, Place, Via, Work

Way = Literal["reads", "writes"]
MAX_NESTING = 20  # of scripts and shells that start each other

_HOLE = re.compile(r"\{([^{}]*)\}")
_START_OF_HOLE = re.compile(r"(?<=\{)(?!(?:var|env)\.)[\w-]+")
_SHELLS = ("bash", "sh", "zsh", "source", ".")
_SCRIPTS = (".sh", ".bash", ".py")
_ENVIRONMENTS = {  # by the argument that each path starts with
    path.partition(".")[0]: path
    for path in ("env", "env_vars", "environment", "environment_variables", "overrides.containerOverrides.environment")
}
_DBT_FLAGS = {
    "--select": "<select|models>",
    "--exclude": "<exclude>",
    "--selector": "<selector|selector_name>",
    "--target": "<target>",
    "--profiles-dir": "<profiles_dir|@.settings.profiles_dir>",
    "--project-dir": "<project_dir|dir|@.settings.project_dir>",
}


class Origin(Struct, frozen=True, gc=False):
    """Where something was met."""

    call: Call
    place: Place | None
    via: Via
    is_sure: bool = True

    def of(self, text: Text, via: Via | None = None) -> Origin:
        return Origin(self.call, self.place, via or self.via, self.is_sure and text.is_sure)


class Search:
    def __init__(self, surroundings: Surroundings, known: Mapping[str, Any], place: Place | None) -> None:
        """`known` has the values that the task's templates can name."""
        self.surroundings, self.place = surroundings, place
        self.loader = surroundings.loader
        self.gaps = Gaps(place)
        self.filler = Filler(known, self.loader, self.gaps)
        self.runs: dict[Work, None] = {}
        self.dbt_files: tuple[tuple[str, str], ...] = ()
        self.data: dict[tuple[Way, str, str | None], Data] = {}
        self.temporary: set[str] = set()
        self.environment: dict[str, str] = {}
        self.command_lines: list[list[str]] = []
        self.scripts: set[str] = set()  # each is followed once
        self.originals: dict[str, str] = {}  # by the path of each local copy, which the repository lacks
        self.nesting = 0

    def found(self) -> Found:
        if self.filler.was_cut:
            self.gaps.add("limit", f"an argument gives more than {MAX_TEXTS:,} names")
        sides: dict[Way, list[Data]] = {"reads": [], "writes": []}
        for (way, _, _), data in self.data.items():
            if data.name.lower() not in self.temporary:
                sides[way].append(data)
        return Found(
            tuple(self.runs), tuple(sides["reads"]), tuple(sides["writes"]), self.gaps.listed(), self.dbt_files
        )

    def add(self, way: Way, text: str, origin: Origin, connection: str | None = None) -> None:
        kind, name = names.spelled(self._with_symbols(text))
        if name.startswith("file://"):
            return
        if not names.tells_something(name):
            self.gaps.add("unknown", "the name of a table or object is only known at run time", origin.place)
            return
        key = way, name, connection
        earlier = self.data.get(key)
        if earlier is None or (earlier.uncertain and origin.is_sure):
            self.data[key] = Data(kind, name, origin.via, connection, origin.place, not origin.is_sure)

    def _with_symbols(self, text: str) -> str:
        symbols = self.surroundings.symbols() if "{" in text else None
        return _START_OF_HOLE.sub(lambda label: symbols.get(label[0], label[0]), text) if symbols else text

    def apply(self, rule: Rule, origin: Origin) -> bool:
        """Whether any of the rule's patterns found its arguments."""
        call, filler = origin.call, self.filler
        applied = False
        for way, patterns, takes_tables in self._sides(rule, call):
            for text in (text for pattern in patterns for text in filler.fill(pattern, call)):
                applied = True
                name = names.as_uri(text.text)
                if names.is_object(name) or (takes_tables and names.is_table(name)):
                    self._add_by(rule, way, name, origin.of(text))
                elif takes_tables and not rule.sql and "://" not in name:
                    self.gaps.add("unknown", "what it gives as a table is no table's name", origin.place)
                elif text.text.startswith("{"):
                    self.gaps.add("unknown", "the start of a path is only known at run time", origin.place)
        builders = _builders(call) if rule.sql else []
        for builder, its_rule in builders:
            applied |= self.apply(its_rule, replace(origin, call=builder))
        for pattern in () if builders else rule.sql:
            applied |= self._queries(rule, filler.fill(pattern, call), origin)
        if rule.script or rule.words or rule.dbt:
            applied |= self._commands(rule, origin)
        for reason in rule.unseen:
            self.gaps.add("unseen", reason, origin.place)
        return applied or bool(rule.unseen)

    def apply_in_full(self, rule: Rule, origin: Origin) -> None:
        """For what surely touches data if its rule can name any."""
        if not self.apply(rule, origin) and rule.names_data:
            self.gaps.add("unknown", "its arguments do not show which data it touches", origin.place)

    def _sides(self, rule: Rule, call: Call) -> Iterator[tuple[Way, rules.Patterns, bool]]:
        if rule.reads or rule.writes:
            yield from (("reads", rule.reads, True), ("writes", rule.writes, True))
        if rule.loads or rule.saves:
            yield from (("reads", rule.loads, False), ("writes", rule.saves, False))
        if rule.opens:
            mode = self.filler.one(rule.mode, call) or "r"
            yield "writes" if mode[0] in "wax" else "reads", rule.opens, False

    def _add_by(self, rule: Rule, way: Way, name: str, origin: Origin) -> None:
        call = origin.call
        if not names.is_object(name):
            name = names.qualified(name, self.filler.one(rule.schema, call), self.filler.one(rule.database, call))
        self.add(way, name, origin, self._connection(rule, way, name, call))

    def _connection(self, rule: Rule, way: Way, name: str, call: Call) -> str | None:
        if listed := rule.source if way == "reads" else rule.target:
            return self.filler.one(listed, call) or None
        return connections.connection(call, way, name)

    # SQL

    def _queries(self, rule: Rule, texts: list[Text], origin: Origin) -> bool:
        inline = []
        for text in texts:
            if text.text.endswith((".sql", ".hql")) and "\n" not in text.text:
                if file := self._file("sql", text.text, origin):
                    self._sql(rule, self.filler.rendered(file.text, Place(file.path, 1)), origin.of(text), file)
            elif text.text.lstrip().startswith("{"):
                self.gaps.add("unknown", "its SQL is only known at run time", origin.place)
            elif origin.via == "argument" or "hook()" in origin.call.path.lower() or sql.looks_like_sql(text.text):
                inline.append(text)  # other methods named `execute` or `query` may take any language
        if inline:
            self._sql(rule, inline, origin, None)
        return bool(texts)

    def _sql(self, rule: Rule, texts: list[Text], origin: Origin, file: File | None) -> None:
        connection = self._connection(rule, "reads", "", origin.call)
        dialects = connections.dialects(origin.call, connection, self.surroundings.settings)
        found = {text: self.surroundings.mentions(text.text, dialects) for text in texts}
        options = [{each[:2] for each in mentions} for text, mentions in found.items() if not text.is_sure]
        in_all = set.intersection(*options) if len(options) > 1 else set()
        for text, mentions in found.items():
            for each in mentions:
                place = Place(file.path, _line_in(file, text.text, each)) if file else origin.place
                is_sure = origin.is_sure and (text.is_sure or each[:2] in in_all)
                if isinstance(each, sql.Missed):
                    self.gaps.add(each.kind, each.reason, place)
                elif each.role == "temporary":
                    self.temporary.add(each.name.lower())
                elif each.name.lower() in self.temporary:
                    continue
                elif names.is_object(name := names.as_uri(each.name)) or "://" not in name:
                    self._add_by(rule, each.role, name, Origin(origin.call, place, "sql", is_sure))
            if included := [name for name in sql.included(text.text) if name not in self.scripts]:
                self.scripts.update(included)
                including = replace(origin.of(text), place=Place(file.path, 1) if file else origin.place)
                self._queries(rule, list(map(Text, included)), including)

    def _file(self, kind: Literal["sql", "script"], written: str, origin: Origin) -> File | None:
        """An unknown start of its path is taken for a folder of the deployment."""
        path = re.sub(r"^.*\}/", "/", written.strip())
        if "{" in path:
            self.gaps.add("unknown", "the name of a file that it runs is only known at run time", origin.place)
        elif file := self.loader.load_path(path) or self._beside_its_script(path, origin):
            self.runs[Work(kind, file.path, Place(file.path, 1))] = None
            return file
        else:
            self.gaps.add("absent", "a file that it runs is not in the repository", origin.place)
        return None

    def _beside_its_script(self, path: str, origin: Origin) -> File | None:
        """A script often finds its files by its own folder."""
        if origin.place is None or origin.place.file.endswith(".py"):
            return None
        return self.loader.load_path(posixpath.join(posixpath.dirname(origin.place.file), path.lstrip("/")))

    # Commands

    def _commands(self, rule: Rule, origin: Origin) -> bool:
        call = origin.call
        self.environment = self._environment(call)
        image = self.filler.one(rule.image, call)
        if image:
            self.runs[Work("image", self._with_symbols(image))] = None
            self.gaps.add("container", "the work happens inside a container", origin.place)
        if rule.dbt:
            return self._dbt_call(rule, origin)
        scripts = [text for pattern in rule.script for text in self.filler.fill(pattern, call)]
        given = [value for path in rule.words if (value := argument(call, path))]
        if len(given) == 1 and not isinstance(given[0], list):
            scripts += self.filler.texts(given.pop(), "command")
        for script in scripts:
            self.script(script.text, origin.of(script, "command"))
        if words := given and list(self._words(given)):
            is_sure = origin.is_sure and all(word.is_sure for word in words)
            line = [word.text for word in words]
            starts_dbt = image and "dbt" in image and commands.start_of_dbt(line) is None and line[0].isalpha()
            command = shell.Simple(["dbt", *line] if starts_dbt and line[0] not in _SHELLS else line)
            self._command(command, Origin(call, origin.place, "command", is_sure))
        elif image and not scripts:
            self._by_flags([], replace(origin, via="command"))
        return bool(image or scripts or words)

    def _dbt_call(self, rule: Rule, origin: Origin) -> bool:
        """The first word may be a whole command line."""
        call = origin.call
        given = [text for pattern in rule.dbt for text in self.filler.fill(pattern, call)] or [Text("{command}")]
        words = [*given[0].text.split(), *(each.text for each in given[1:])]
        for flag, name in _DBT_FLAGS.items():
            words += [word for each in self.filler.fill(name, call) for word in (flag, each.text)]
        is_sure = origin.is_sure and all(each.is_sure for each in given)
        return self._dbt(words, "", replace(origin, is_sure=is_sure))

    def _environment(self, call: Call) -> dict[str, str]:
        environment = {}
        for key, path in _ENVIRONMENTS.items():
            if key in call.kwargs:
                for name, value in _variables(argument(call, path)):
                    if isinstance(name, str) and len(texts := self.filler.texts(value, name)) == 1:
                        environment[name] = texts[0].text
        return environment

    def _words(self, given: Iterable[Any]) -> Iterator[Text]:
        """Of alternatives, the first is followed."""
        for value in given:
            if isinstance(value, list):
                yield from self._words(value)
            elif isinstance(value, Alternatives):
                options = [option for option in value.options if option is not None]
                yield from (Text(word.text, len(options) == 1) for word in self._words(options[:1]))
            else:
                yield from self.filler.texts(value, "value")[:1]

    def script(self, text: str, origin: Origin) -> None:
        if text in self.scripts:
            return
        if self.nesting >= MAX_NESTING:
            self.gaps.add("limit", f"its scripts are nested more than {MAX_NESTING} deep", origin.place)
            return
        self.scripts.add(text)
        try:
            found = shell.simple_commands(text, self.environment)
        except ValueError:
            self.gaps.add("unparsed", "its shell command could not be split into words", origin.place)
            return
        self.nesting += 1
        for command in found:
            self._command(command, origin)
        self.nesting -= 1

    def _command(self, command: shell.Simple, origin: Origin) -> None:
        words = command.words
        self.command_lines.append(words)
        name = words[0].rpartition("/")[2]
        if name in ("cp", "ln", "rsync") and len(paths := [word for word in words[1:] if word[:1] != "-"]) == 2:
            self.originals[paths[1].removesuffix("/")] = paths[0].removesuffix("*")
        if program := rules.programs().get(name):
            if not program.commands:
                return
            if applicable := commands.of_program(program, command):
                self.apply_in_full(applicable[0], replace(origin, call=applicable[1]))
                return
        if name in _SHELLS and (flag := next((word for word in words if re.fullmatch(r"-\w*c\w*", word)), None)):
            for inner in words[words.index(flag) + 1 :][:1]:
                self.script(inner, origin)
            return
        if (start := commands.start_of_dbt(words)) is not None:
            folder = posixpath.join(
                self.filler.one(("<cwd|project_dir|working_dir>",), origin.call) or "", command.folder
            )
            if self._dbt(words[start:], self.environment.get("DBT_PROJECT_DIR", folder), origin):
                return
        self._by_flags(words, origin)
        if self.runs and any(work.kind == "image" for work in self.runs):
            return  # its files are the image's, and a gap says so already
        implied = (posixpath.join(command.folder, each) for each in commands.implied_scripts(words))
        path = next((posixpath.join(command.folder, word) for word in words[:3] if word.endswith(_SCRIPTS)), None)
        path = path or next(filter(self.loader.load_path, implied), None)
        file = self._file("script", path, origin) if path else None
        if file and file.path.endswith((".sh", ".bash")):
            for text in self.filler.texts(file.text, "script"):
                self.script(text.text, replace(origin.of(text), place=Place(file.path, 1)))
        elif name.startswith("{") and not file:
            self.gaps.add("unknown", "its command is only known at run time", origin.place)
        else:
            self.gaps.add("unseen", "its command starts a program that dagdocs does not follow", origin.place)

    def by_names(self, origin: Origin) -> None:
        """For an operator that has no rule: arguments such as `output_path` and `--input`, at any depth."""
        for part in parts(origin.call):
            given = part.kwargs if isinstance(part, Call) else part
            if isinstance(given, list) and all(isinstance(item, str | TextWithHoles) for item in given):
                named = commands.named_by([word.text for word in self._words(given)], {})
            elif isinstance(given, dict):
                telling = {key: value for key, value in given.items() if commands.tells_a_way(str(key))}
                texts = {str(key): self.filler.texts(value, "value") for key, value in telling.items()}
                named = commands.named_by([], {key: each[0].text for key, each in texts.items() if len(each) == 1})
            else:
                continue
            for each in named:
                if each.is_sure:
                    self.add(each.way, each.name, origin)

    def _by_flags(self, words: list[str], origin: Origin) -> None:
        for named in commands.named_by(words, self.environment):
            self.add(named.way, named.name, origin.of(Text(named.name, named.is_sure)))

    def _dbt(self, words: list[str], folder: str, origin: Origin) -> bool:
        """Whether the words are a command of dbt."""
        from dagdocs.extract.data.selections import expand  # dbt's reader is slow to import

        place = origin.place or Place(self.loader.file, 1)
        found = expand(words, folder, self.loader, self.surroundings.projects, place)
        if found and self.originals and any(gap.kind == "absent" for gap in found.gaps):  # it may run in a copy
            folder, *words = (self.originals.get(word.removesuffix("/"), word) for word in (folder, *words))
            found = expand(words, folder, self.loader, self.surroundings.projects, place)
        if found is not None:
            self.take(found, origin)
        return found is not None

    def take(self, found: Found, origin: Origin) -> None:
        self.runs |= dict.fromkeys(found.runs)
        self.dbt_files += found.dbt_files
        for gap in found.gaps:
            self.gaps.add(gap.kind, gap.reason, gap.place)
        sides: dict[Way, tuple[Data, ...]] = {"reads": found.reads, "writes": found.writes}
        for way, listed in sides.items():
            for data in listed:
                is_sure = origin.is_sure and not data.uncertain
                self.add(way, data.name, Origin(origin.call, data.place, data.via, is_sure))

    # The setting `data_rules`

    def apply_own_rules(self, classes: Sequence[str], call: Call) -> bool:
        """Whether any applied. What they name replaces what was guessed from the task's flags."""
        flags = {flag: values for line in self.command_lines for flag, values in commands.as_call(line).kwargs.items()}
        environment = {f"${name}": value for name, value in self._environment(call).items()}
        call = replace(call, kwargs=call.kwargs | flags | environment)
        image = self.filler.one(("<image>",), call) or ""
        own = [
            Rule(reads=rule.reads, writes=rule.writes)
            for rule in self.surroundings.settings.data_rules
            if any(fnmatchcase(name, rule.operator or "*") for name in classes)
            and fnmatchcase(image, rule.image or "*")
        ]
        before, self.data = self.data, {}
        applied = [self.apply(rule, Origin(call, self.place, "setting")) for rule in own]
        if any(applied):
            before = {key: data for key, data in before.items() if not (data.via == "command" and data.uncertain)}
            self.gaps.drop("container", "unseen")
        self.data = before | self.data
        return any(applied)


def _variables(given: Any) -> Iterable[tuple[Any, Any]]:
    """The names and values in a mapping, or in a list as Kubernetes has it."""
    if isinstance(given, list):
        items = [item for each in given for item in (each if isinstance(each, list) else [each])]
        return [(argument(item, "name"), argument(item, "value")) for item in items]
    return given.items() if isinstance(given, dict) else ()


def _builders(call: Call) -> list[tuple[Call, Rule]]:
    """The calls that name the tables of a built statement, as in `execute(insert(Order).values(…))`."""
    links = chain(result_of(call.args[0])) if call.args else ()
    ruled = ((each, rules.of_call(each.path)) for each in links if each.path.startswith(("sqlalchemy", "sqlmodel")))
    return [(each, rule) for each, rule in ruled if rule and (rule.reads or rule.writes) and not rule.sql]


def _line_in(file: File, rendered: str, found: sql.Mention | sql.Missed) -> int:
    """Loops and includes move lines, so the file's line that has the name is taken, as near as there is one."""
    lines = file.text.split("\n")
    if rendered != file.text and isinstance(found, sql.Mention):
        word = _HOLE.sub(" ", found.name).rpartition(".")[2].strip().partition(" ")[0]
        holding = [number for number, line in enumerate(lines, 1) if word and word in line]
        if holding:
            return min(holding, key=lambda number: abs(number - found.line))
    return min(found.line, len(lines))
