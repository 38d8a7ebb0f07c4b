"""Generates small programs, and judges whether the evaluator's answer allows for what CPython computes."""

import itertools
import re
from textwrap import indent

from dagdocs.evaluator.values import Maybe, OneOf, Text, Unknown

# A template's capital letters stand for: an Integer, Text, a List, a Dict, a Condition, a Block, a loop's Body
# (which may jump), and a Function's body (which may return). The first two of each kind end the recursion.
GRAMMAR = {
    "I": """i ; j ; 0 ; 1 ; 3 ; ($I + $I) ; ($I - $I) ; ($I % 3) ; (6 // $I) ; len($L) ; len($D) ; len($T) ; $L[0]
        ; $L[-1] ; $L[$I] ; $D[$T] ; $D.get($T, $I) ; ($I if $C else $I) ; ($I or $I) ; ($I and $I) ; sum($L)
        ; max($L, default=0) ; int($C) ; next(iter($L), 7) ; $L.count($I) ; box.n ; (lambda a, b=2: a * b)($I)
        ; (lambda *a: len(a))(*$L)""",
    "T": """s ; 'a' ; 'b' ; '' ; str($I) ; ($T + $T) ; '{}_{}'.format($T, $I) ; ('%s' % $I) ; $T.upper() ; $T[:1]
        ; '-'.join(map(str, $L)) ; ($T if $C else $T) ; ($T or $T) ; $T.replace('a', 'b') ; f'{s}{i}' ; $T.strip()""",
    "L": """xs ; ys ; [] ; [$I, $I] ; ($L + $L) ; $L[1:] ; list(range($I % 4)) ; [k + 1 for k in $L]
        ; [k for k in $L if $C] ; sorted($L) ; list(reversed($L)) ; list($D.values()) ; ($L if $C else $L)
        ; ($L or $L) ; [*$L, $I] ; sorted(set($L)) ; [a + b for a, b in zip($L, $L)] ; [a for a, _ in enumerate($L)]
        ; list(filter(None, $L)) ; $L.copy()""",
    "D": """d ; {} ; {$T: $I} ; {'a': $I, 'b': $I} ; {**$D, **$D} ; {str(k): k for k in $L} ; ($D if $C else $D)
        ; dict($D, c=$I) ; ($D | $D) ; {k: v for k, v in $D.items() if $C}""",
    "C": """p ; q ; p ; q ; (not $C) ; ($C and $C) ; ($C or $C) ; ($I < $I) ; ($I == $I) ; ($T == $T) ; ($I in $L)
        ; ($T in $D) ; bool($L) ; bool($T) ; bool($D) ; ($L == $L) ; any($L) ; all($L) ; ($I < $I <= $I)
        ; $T.startswith('a') ; ($D.get($T) is None)""",
}
SIMPLE = """i = $I ; j += 1 ; j = $I ; s = $T ; xs = $L ; ys = $L ; d = $D ; xs.append($I) ; ys.append($I)
        ; ys += list($L) ; d[$T] = $I ; d.pop($T, 0) ; d.update($D) ; d.setdefault($T, $I) ; i, j = j, $I
        ; box.n = $I ; xs.sort() ; j = xs.pop() ; xs.insert($I, $I) ; xs[0] = $I ; ys.clear() ; xs.remove($I)
        ; del d[$T] ; i, *ys = $L ; assert $C ; xs.reverse()"""
COMPOUND = [
    "if $C:\n$B",
    "if $C:\n$B\nelse:\n$B",
    "if $C:\n$B\nelif $C:\n$B\nelse:\n$B",
    "for i in list($L):\n$Y",
    "for j in range(3):\n$Y\nelse:\n$B",
    "for s, j in list($D.items()):\n$Y",
    "n@ = 0\nwhile n@ < 2 and $C:\n    n@ += 1\n$Y",
    "try:\n$B\nexcept Caught:\n$B",
    "try:\n$B\n    if $C:\n        raise Stop\n$B\nexcept Stop:\n$B\nelse:\n$B",
    "try:\n$B\nfinally:\n    j += 1",
    "with box:\n$B",
    "match $I:\n    case 0 | 1:\n        i = $I\n    case 3 if $C:\n        xs.append($I)\n    case _:\n        s = $T",
    "def f@():\n    global i, j, s, xs, ys, d\n$F\n    return $I\ni = f@()",
    "def g@():\n    for k in list($L):\n        if $C:\n            yield k\n    yield $I\nys = list(g@())",
]
START = """\
class Stop(Exception):
    pass
Caught = Exception
class Box:
    n = 0
    def __enter__(self):
        self.n += 1
    def __exit__(self, *error):
        self.n += 10
box, i, j, s, xs, d = Box(), 1, 2, "a", [1, 0], {"a": 1}
"""
INPUTS = 'import os\np, q = os.environ["P"], os.environ["Q"] == "1"\nys = [int(k) for k in os.environ["YS"].split()]\n'
WORLDS = [{"P": p, "Q": q, "YS": ys} for p, q, ys in itertools.product(("", "x"), ("0", "1"), ("", "3", "0 1 1"))]


def _expand(random, template, depth, jumps):
    def fill(match):
        kind = match[1]
        if kind in GRAMMAR:
            choices = [choice.strip() for choice in GRAMMAR[kind].split(";")]
            return _expand(
                random, random.choice(choices if random.random() < depth / 3 else choices[:3]), depth - 1, ()
            )
        allowed = {"B": jumps, "Y": (*jumps, "break", "continue"), "F": ("return $I",)}[kind]
        return indent(_block(random, depth - 1, allowed, random.randint(1, 2)), "    ")

    return re.sub(r"\$([A-Z])", fill, template.replace("@", str(random.randrange(10**6))))


def _block(random, depth, jumps, size):
    def statement():
        if jumps and random.random() < 0.3:
            jump = random.choice(jumps)
            return _expand(random, random.choice([f"if $C:\n    {jump}", jump]), 1, ())
        if depth > 0 and random.random() < 0.6:
            return _expand(random, random.choice(COMPOUND), depth, jumps)
        return _expand(random, random.choice(SIMPLE.split(";")).strip(), 2, ())

    return "\n".join(statement() for _ in range(size))


def program(random, size=3):
    return f"{START}{INPUTS}{_block(random, 2, (), size)}\nresult = (i, j, s, xs, ys, d, box.n)\n"


def allows(claim, actual):
    """Whether a value that is perhaps partly unknown leaves room for the actual one."""
    if type(claim) is OneOf:
        return any(allows(option, actual) for option in claim.options)
    if type(claim) is Maybe:
        return allows(claim.value, actual)
    if isinstance(claim, Unknown):
        return claim.truthy in (None, bool(actual)) and (type(claim) is not Text or isinstance(actual, str))
    if isinstance(claim, dict) and isinstance(actual, dict):
        certain = {key for key, value in claim.items() if type(value) is not Maybe}
        entries = [(key, value) for key, value in claim.items()]
        return certain <= actual.keys() and all(
            any(allows(entry, item) for entry in entries) for item in actual.items()
        )
    if isinstance(claim, list | tuple) and type(claim) is type(actual):
        certain = [item for item in claim if type(item) is not Maybe]
        if len(certain) == len(claim):
            return len(claim) == len(actual) and all(map(allows, claim, actual))
        rest = iter(actual)
        in_order = all(any(allows(item, candidate) for candidate in rest) for item in certain)
        return in_order and all(any(allows(item, candidate) for item in claim) for candidate in actual)
    return claim == actual
