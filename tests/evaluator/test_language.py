import pytest

from tests.evaluator.running import cpython, value_of

SNIPPETS = {
    "arithmetic": "result = [1 + 2 * 3, 7 // 2, 7 % 3, 2 ** 5, -3, ~4, 1 << 3, 6 & 3, 7 / 2, 1 < 2 <= 2, not 0]",
    "strings": """
        name = "a-b"
        result = [f"{name!r:>8}|{3.14159:.2f}", "%s:%03d" % (name, 7), "{}/{k[0]}".format(1, k=[2]), name.split("-"),
                  name.upper().replace("-", "_"), "_".join(reversed(name)), name[::-1], "%(a)s" % {"a": 1}, f"{name=}"]
    """,
    "unpacking": "a, (b, *c), d = 1, (2, 3, 4), 5\nresult = [a, b, c, d, [*c, *'xy'], {**{'a': 1}, 'b': 2}]",
    "comprehensions": """
        result = [[x * y for x in range(3) if x for y in (1, 2)], {k: v for k, v in zip("ab", (1, 2))},
                  sorted({x % 3 for x in range(9)}), sum(x for x in range(4)), [z := 4, z]]
    """,
    "lazy generator expression": "result = next(1 // x for x in (1, 0))",
    "loops": """
        result = []
        for i in range(6):
            if i == 1:
                continue
            if i == 4:
                break
            result.append(i)
        else:
            result.append("never")
        while len(result) < 5:
            result += [0]
        else:
            result.insert(0, "done")
    """,
    "arguments": """
        def f(a, b=2, /, c=3, *rest, d, e=5, **more):
            return a, b, c, rest, d, e, more
        result = [f(1, d=4), f(1, 2, 3, 4, d=0, a=9), f(*[1, 2], **{"d": 1})]
    """,
    "closures": """
        def counter():
            n = 0
            def step():
                nonlocal n
                global total
                n += 1
                total = n
                return n
            return step
        step = counter()
        result = [step(), step(), total, [f() for f in [lambda i=i: i for i in range(2)]]]
    """,
    "decorators": """
        def twice(f):
            return lambda x: f(f(x))
        @twice
        def add(x):
            "Adds."
            return x + 1
        result = add(1), twice.__name__, twice.__doc__
    """,
    "inheritance": """
        class A:
            tag = "a"
            def who(self): return ["A", self.__secret()]
            def __secret(self): return 1
        class B(A):
            def who(self): return ["B", *super().who()]
            def __secret(self): return 2
        class C(A):
            tag = "c"
            def who(self): return ["C", *super(C, self).who()]
        class D(B, C): pass
        result = D().who(), D.tag, isinstance(D(), C), issubclass(B, C), type(D()).__name__, D().__class__.__name__
    """,
    "descriptors": """
        class A:
            def __init__(self): self._x = 1
            @property
            def x(self): return self._x
            @x.setter
            def x(self, value): self._x = value * 2
            @staticmethod
            def s(): return "s"
            @classmethod
            def c(cls): return cls.__name__
        a = A()
        a.x += 2
        result = a.x, a.s(), A.c(), a.c(), hasattr(a, "y"), getattr(a, "y", 0), vars(a)
    """,
    "special methods": """
        class V:
            def __init__(self, n): self.n = n
            def __add__(self, other): return V(self.n + other.n)
            def __rmul__(self, other): return other * self.n
            def __eq__(self, other): return self.n == other.n
            def __lt__(self, other): return self.n < other.n
            def __hash__(self): return self.n
            def __len__(self): return self.n
            def __getitem__(self, i): return range(self.n)[i]
            def __call__(self): return self.n
            def __repr__(self): return f"V{self.n}"
            def __getattr__(self, name): return name
        result = [str(V(1) + V(2)), 2 * V(3), V(1) != V(1), repr(sorted([V(2), V(1)])), bool(V(0)), list(V(2)),
                  1 in V(2), {V(1): 2}[V(1)], V(4)(), V(1).anything]
    """,
    "built-in bases": """
        class Name(str):
            def shout(self): return self.upper()
        class Table(dict):
            def __missing__(self, key): return key
        class Steps(list):
            def __init__(self, n): super().__init__(range(n))
        t = Table(a=1)
        t["b"] = 2
        result = Name("a").shout(), Name("a") + "b", f"{Name('a')}", t["z"], {**t}, len(Steps(3)), Steps(2) + [5]
    """,
    "metaclasses": """
        class Single(type):
            made = {}
            def __call__(cls, *args):
                if cls not in cls.made:
                    cls.made[cls] = super().__call__(*args)
                return cls.made[cls]
        class Base(metaclass=Single):
            seen = []
            def __init_subclass__(cls, tag=None): cls.seen.append(tag)
        class A(Base, tag="a"): pass
        result = A() is A(), Base.seen, [c.__name__ for c in Base.__subclasses__()], type("T", (), {"x": 1}).x
    """,
    "exceptions": """
        class Bad(ValueError): pass
        result = []
        for make in (lambda: {}["k"], lambda: [][0], lambda: int("x"), lambda: None.x, lambda: undefined, lambda: 1):
            try:
                make()
                raise Bad("own")
            except (LookupError, NameError) as error:
                result.append(type(error).__name__)
            except Bad as error:
                result.append(str(error))
            except Exception:
                result.append("other")
            finally:
                result.append(".")
    """,
    "context managers": """
        result = []
        class Block:
            def __enter__(self): result.append("in"); return 1
            def __exit__(self, kind, error, trace): result.append(kind and kind.__name__); return True
        with Block() as a, Block() as b:
            result.append(a + b)
            1 / 0
    """,
    "generators": """
        log = []
        def numbers():
            n = 0
            while True:
                log.append(n)
                yield n
                n += 1
        def both():
            yield from "ab"
            yield 1
        endless = numbers()
        result = next(endless), next(endless), log, list(both()), dict(zip(both(), numbers()))
    """,
    "match": """
        class P:
            __match_args__ = ("x",)
            def __init__(self, x): self.x = x
        def kind(v):
            match v:
                case 1 | 2: return "small"
                case [a, *rest]: return a, rest
                case {"k": k, **rest}: return k, rest
                case P(x) if x > 1: return x
                case str() as s: return s
                case None: return "none"
                case _: return "other"
        result = [kind(v) for v in (2, (1, 2), {"k": 1, "j": 2}, P(3), P(0), "s", None)]
    """,
    "dicts and sets": """
        d = dict(a=1, b=2)
        d.update({"c": 3}, d=4)
        d.setdefault("e", []).append(1)
        del d["a"]
        s = {1, 2} | {3}
        s.discard(1)
        result = d.pop("b"), d.get("x", 0), list(d.items()), sorted(d.keys() & {"c"}), d | {"c": 0}, sorted(s - {2})
    """,
    "built-ins": """
        result = [list(map(str, filter(None, [0, 1]))), list(enumerate("ab", 1)), max([1, 3], key=lambda n: -n),
                  any([]), all([1]), sorted("bca", reverse=True), isinstance(1, int | str), callable(len), min(2, 1)]
    """,
    "locals of a function": """
        def f(self, b):
            spec = locals()
            del spec["self"]
            spec["b"] = 0
            late = 1
            return self, b, sorted(spec)
        def g():
            for n in "ab":
                locals()[f"x_{n}"] = n
            return locals()["x_a"] + vars()["x_b"]
        locals()["made"] = 3
        result = f(1, 2), g(), made
    """,
    "globals": "for n in 'ab':\n    globals()[f'x_{n}'] = n\nresult = x_a + x_b",
    "a long chain": "result = " + " + ".join(["1"] * 900),
}


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_snippet_gives_cpythons_result(tmp_path, name):
    assert value_of(tmp_path, SNIPPETS[name]) == cpython(SNIPPETS[name])
