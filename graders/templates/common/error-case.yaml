
  - name: a bad option is an error, since the agent can't mend it
    answer: "1.2.0"
    options: {file: 7}
    expect: error
    expect_reasons: ["`file` must be a path"]
