"""The Luigi options that make a bare command work, for those that the user has not set."""

import logging
import sys

from luigi.configuration import get_config

from runtime.errors import InputError

_DEFAULTS = {
    "core": {"log_level": "WARNING", "no_lock": "true"},  # stages have their own locks
    "worker": {"check_unfulfilled_deps": "false"},  # and read their inputs by key
    "retcode": {
        "task_failed": "1",
        "scheduling_error": "1",
        "missing_data": "1",
        "already_running": "3",
        "not_run": "3",
    },
}


def apply_luigi_defaults() -> None:
    config = get_config()
    core = config.options("core") if config.has_section("core") else []
    named = [word.replace("-", "_") for word in (*core, *sys.argv)]
    central = any(f"scheduler_{p}" in word for word in named for p in ("host", "port", "url"))
    scheduling = {
        "core": {"local_scheduler": str(not central)},
        "worker": {"keep_alive": str(central), "wait_jitter": "1"},
    }
    for section, options in (*_DEFAULTS.items(), *scheduling.items()):
        for option, value in options.items():
            if not config.has_option(section, option):
                config.set(section, option, value)
    logging.getLogger("luigi-interface").addFilter(_is_unexpected)


def _is_unexpected(record: logging.LogRecord) -> bool:
    """A stage prints an InputError itself, without the traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], InputError))
