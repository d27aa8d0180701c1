name: acme-writer
runtime: pydantic-ai
model:
  use: smart
instructions: prompts/acme-writer.md
outcome:
  judge: judge            # an alias, or <provider>/<model>
  rubric_file: rubrics/release-notes.md
  max_rounds: 3           # verdicts per job, the first answer's included
