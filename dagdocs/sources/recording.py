"""Notes every question asked of a tree, failed lookups too: a result stays valid while the answers stay the same."""

from functools import lru_cache
from itertools import filterfalse

from dagdocs.sources.protocol import Kind, Sources, digest

Answers = dict[str, str]  # "read dags/a.py" -> a digest of its content

_digest_of_file = lru_cache(8)(digest)  # checks may read a file again for each of its tasks


class Recorder:
    """A tree that keeps its answers."""

    def __init__(self, sources: Sources) -> None:
        self.name = sources.name
        self.answers: Answers = {}
        self.sources = sources

    def read(self, path: str) -> bytes | None:
        content = self.sources.read(path)
        self._note(f"read {path}", "" if content is None else _digest_of_file(content))
        return content

    def kind(self, path: str) -> Kind | None:
        kind = self.sources.kind(path)
        self.answers[f"kind {path}"] = kind or ""
        return kind

    def names(self, path: str) -> tuple[str, ...] | None:
        names = self.sources.names(path)
        self._note(f"names {path}", "" if names is None else digest(ascii(names).encode()))
        return names

    def withheld(self, path: str) -> str | None:
        reason = self.sources.withheld(path)
        self.answers[f"withheld {path}"] = reason or ""
        return reason

    def answer(self, question: str) -> str | None:
        """The tree is asked only if it has not been yet."""
        verb, _, path = question.partition(" ")
        if question not in self.answers and verb in ("read", "kind", "names", "withheld"):
            getattr(self, verb)(path)
        return self.answers.get(question)

    def agrees(self, answers: Answers) -> bool:
        """Whether this tree gives the same answers."""
        for question in filterfalse(self.answers.__contains__, answers):
            self.answer(question)
        return answers.items() <= self.answers.items()

    def _note(self, question: str, answer: str) -> None:
        if self.answers.setdefault(question, answer) != answer:
            self.answers[question] = "changed while it was read"


def opened(answers: Answers, verb: str) -> dict[str, str]:
    """The paths for which `read`, or `names`, gave something, each with its digest."""
    prefix = f"{verb} "
    return {asked[len(prefix) :]: answer for asked, answer in answers.items() if answer and asked.startswith(prefix)}
