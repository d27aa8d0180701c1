# `outcome-loop grader test` grades each case and compares the verdict with `expect`.
cases:
  - name: a version with a heading passes
    answer: "1.2.0\n"
    dir: cases/released # The grader sees this folder as /work.
    expect: pass

  - name: a version without a heading fails
    answer: "1.2"
    dir: cases/released
    expect: fail
    expect_reasons: ["CHANGELOG.md has no heading `## 1.2`"]

  - name: an option names another file
    answer: "0.9.0"
    options: {file: HISTORY.md}
    dir: cases/released
    expect: pass

  - name: a missing changelog fails
    answer: "1.2.0"
    expect: fail
    expect_reasons: [cannot read CHANGELOG.md]

  - name: an empty answer fails
    dir: cases/released
    expect: fail
    expect_reasons: [the answer is empty]
