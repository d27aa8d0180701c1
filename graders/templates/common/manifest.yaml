# `outcome-loop grader build` puts this into grader.wasm, and `grader inspect` shows it.
description: The answer is a version that has a heading in the changelog.
options: # A JSON Schema. An option that it doesn't name is refused.
  properties:
    file: {description: "The changelog's path, by default CHANGELOG.md"}
