name: acme-reviewed
description: The writer without Python, held to every kind of check.
runtime: chat
model:
  use: smart
instructions: prompts/acme-writer.md
outcome:
  verify_file: checks/layout.sh
  graders:
    - text: {max_words: 250, not_contains: [TODO, TBD]}
  reviewer: agents/acme-editor.yaml
  judge: judge
  rubric_file: rubrics/release-notes.md
  max_rounds: 4
