<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="1" failures="0" errors="0" time="3.271">
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-25T18:52:31" time="0.432" tests="1">
    <testcase classname=" joins" name=" joins" time="0.039">
    </testcase>
  </testsuite>
</testsuites>