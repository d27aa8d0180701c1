command: cargo run 2>&1
agent: command:cargo fix --allow-dirty --allow-no-vcs
grader:
  - exit_code
  # These two run as WASI components.
  - text: {contains: 11 words, not_contains: "warning:"}
  - changes: {allowed: src, not_added: ['allow\(']}
