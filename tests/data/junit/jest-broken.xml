<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="1" failures="0" errors="1" time="1.716">
  <testsuite name="math.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="math.test.js" time="0">
      <error>  ● Test suite failed to run

    broken
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="math.test.js" time="0">
      <failure>{}</failure>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-25T18:52:37" time="0.321" tests="1">
    <testcase classname=" joins" name=" joins" time="0.02">
    </testcase>
  </testsuite>
</testsuites>