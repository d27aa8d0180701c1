name: acme-editor
description: The reviewer of acme-reviewed.
runtime: chat
model:
  use: smart
instructions: prompts/acme-editor.md
