"""A pydantic-ai agent that can read the history of the project it is started in."""

import subprocess

from pydantic_ai import Agent

# The agent file gives it its model and instructions.
agent = Agent()


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments], capture_output=True, text=True, errors="replace", check=False
    )


@agent.tool_plain
def commits_since_last_release() -> str:
    """List the commits since the newest tag, or all of them if there is no tag."""
    tag = git("describe", "--tags", "--abbrev=0").stdout.strip()
    log = git("log", "--no-merges", "--format=- %B", f"{tag}..HEAD" if tag else "HEAD")
    if log.returncode != 0:
        raise RuntimeError(f"name a git repository with --dir: {log.stderr.strip()}")
    return log.stdout
