cases:
  - name: the expected ending passes
    answer: The capital is Paris
    data: {expected: Paris}
    expect: pass
  - name: another ending fails
    answer: The capital is Lyon
    data: {expected: Paris}
    expect: fail
    expect_reasons: [to end with Paris]
