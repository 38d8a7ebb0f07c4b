"""`packaging`: versions, and the specifiers that compare them."""

from packaging import specifiers, version

from dagdocs.evaluator.gate import allow, exception_type, pure
from dagdocs.libraries.kit import exports

MEMBERS = {
    **exports(
        "packaging.version",
        Version=allow(version.Version, "*"),
        parse=pure(version.parse),
        InvalidVersion=exception_type(version.InvalidVersion),
    ),
    **exports(
        "packaging.specifiers",
        Specifier=allow(specifiers.Specifier, "contains filter operator version"),
        SpecifierSet=allow(specifiers.SpecifierSet, "contains filter"),
    ),
}
