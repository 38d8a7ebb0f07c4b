"""Logging and warnings, which do nothing with what they are given."""

import logging

from dagdocs.libraries.kit import Model, PerFile, delegated, each_of, exports, itself, nothing, unknowable

_MESSAGES = "critical debug error exception fatal info log pprint success trace warn warning"
_SET_UP = "add addFilter addHandler remove removeFilter removeHandler setFormatter setLevel __init__"

LOGGER = Model(
    "Logger",
    **each_of(f"{_MESSAGES} {_SET_UP}", nothing),
    **each_of("bind getChild opt", itself),
    **each_of("getEffectiveLevel hasHandlers isEnabledFor", unknowable("it depends on how logging is set up")),
)
_ROOT = PerFile(LOGGER.new)
_QUIET = Model("catch_warnings", __init__=nothing, __enter__=nothing, __exit__=nothing)

MEMBERS = {
    **exports(
        "logging absl.logging",
        delegated(logging, "CRITICAL DEBUG ERROR FATAL INFO NOTSET WARN WARNING")
        | each_of(f"{_MESSAGES} addLevelName basicConfig captureWarnings disable", nothing)
        | each_of("FileHandler Filter Formatter Handler Logger LoggerAdapter NullHandler StreamHandler", LOGGER),
        root=_ROOT,
    ),
    **exports("logging structlog", each_of("getLogger get_logger", lambda vm, /, *args, **kwargs: LOGGER.new(vm))),
    **exports("logging.config", each_of("dictConfig fileConfig", nothing)),
    **exports("loguru", logger=_ROOT),
    **exports("warnings", each_of("filterwarnings resetwarnings simplefilter warn", nothing), catch_warnings=_QUIET),
    **exports("traceback", each_of("print_exc print_exception print_stack", nothing)),
    **exports("pprint", each_of("pp pprint", nothing), PrettyPrinter=LOGGER),
}
