<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="0" errors="0" time="2.736">
  <testsuite name="add" errors="0" failures="0" skipped="1" timestamp="2026-12-25T18:52:49" time="1.567" tests="3">
    <testcase classname="add zero" name="add zero" time="0.017">
    </testcase>
    <testcase classname="add sums" name="add sums" time="0.009">
    </testcase>
    <testcase classname="add slow" name="add slow" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-25T18:52:51" time="0.394" tests="1">
    <testcase classname=" joins" name=" joins" time="0.02">
    </testcase>
  </testsuite>
</testsuites>