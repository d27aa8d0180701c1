"""Runs one turn of an SDK agent."""

import os
import sys
import traceback

import oz_host
import oz_plugin


def forget_work_directory(work: str) -> None:
    """Drop the import paths that an agent can write to, such as an editable install."""

    def is_under(path: str, folder: str) -> bool:
        real, top = os.path.realpath(path), os.path.realpath(folder)
        return os.path.commonpath([real, top]) == top

    # A virtual environment may lie in the project; edits to it are undone.
    own = [sys.prefix, sys.base_prefix, os.path.dirname(__file__)]
    own = [folder for folder in own if not is_under(work, folder)]
    sys.path[:] = [
        path
        for path in sys.path
        if not is_under(path, work) or any(is_under(path, folder) for folder in own)
    ]


def main() -> None:
    host = oz_host.Host(os.path.dirname(__file__))
    request = host.request
    forget_work_directory(request["work"])
    try:
        if request["sdk"] == "pydantic-ai":
            from oz_pydantic_ai import take_turn
        else:
            from oz_openai_agents import take_turn
        entrypoint = request["entrypoint"]
        answer = take_turn(host, oz_plugin.load(entrypoint) if entrypoint else None)
        host.report({"answered": answer})
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        host.report({"crashed": f"{type(error).__name__}: {error}"})
    sys.stdout.flush()
    sys.stderr.flush()
    # A thread that a tool left running must not hold up the turn.
    os._exit(0)


if __name__ == "__main__":
    main()
