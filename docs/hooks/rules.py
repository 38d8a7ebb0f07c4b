"""A MkDocs hook that writes the rule reference from the text beside each rule's code."""

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.lint import RULES, Rule

SECTIONS = {"error": "Errors", "warning": "Warnings", "info": "Information", "policy": "House policy"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    files.append(File.generated(config, "rules/index.md", content=index()))
    for rule in RULES.values():
        files.append(File.generated(config, f"rules/{rule.id}.md", content=page(rule)))
    return files


def index() -> str:
    parts = ["# Lint rules", "[Linting](../guides/linting.md) says how to run, select and silence them."]
    for section, title in SECTIONS.items():
        rules = [rule for rule in RULES.values() if ("policy" if rule.policy else rule.level) == section]
        rows = [f"| [`{rule.id}`]({rule.id}.md) | {rule.summary} |" for rule in rules]
        parts += [f"## {title}", "\n".join(["| Rule | Finds |", "|---|---|", *rows])]
    return "\n\n".join(parts)


def page(rule: Rule) -> str:
    skipping = sorted({framework.title for framework in FRAMEWORKS.values() if rule.id in framework.skipped_rules})
    facts = f"Default level: **{rule.level}**." + (f" Not applied to {' or '.join(skipping)}." if skipping else "")
    setting = ["It is off until it is set:", _code("yaml", f"lint:\n  policy:\n    {rule.policy}")]
    changed = _changed_lines(rule)
    return "\n\n".join(
        [
            f"# {rule.id}",
            rule.summary,
            facts,
            *(setting if rule.policy else []),
            *("## Why it matters", rule.why),
            *("## Reported", _code("python", rule.bad)),
            *("## Accepted", _code(f'python hl_lines="{changed}"' if changed else "python", rule.good)),
            f"The examples leave out their imports. To silence one finding, add `# dagdocs: ignore[{rule.id}]`.",
            "[All rules](index.md)",
        ]
    )


def _changed_lines(rule: Rule) -> str:
    before = {line.strip(" ,") for line in rule.bad.splitlines()}
    lines = enumerate(rule.good.splitlines(), 1)
    return " ".join(str(number) for number, line in lines if line.strip(" ,") not in {*before, "", ")", "):"})


def _code(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"
