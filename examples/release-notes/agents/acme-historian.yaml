name: acme-historian
description: A writer whose tool reads the commits since the last tag.
runtime: pydantic-ai
entrypoint: tools/historian.py:agent
model:
  use: smart
instructions: prompts/acme-historian.md
outcome:
  verify_file: checks/layout.sh
  judge: judge
  rubric_file: rubrics/release-notes.md
