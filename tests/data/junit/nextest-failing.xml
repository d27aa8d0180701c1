<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="2" skipped="0" failures="1" errors="0" uuid="ba548532-7ca6-4fd6-81da-5ec851e3fb40" timestamp="2026-12-25T18:52:54.548+00:00" time="0.099">
    <testsuite name="calc" tests="2" skipped="0" errors="0" failures="1">
        <testcase name="zero" classname="calc" timestamp="2026-12-25T18:52:54.567+00:00" time="0.045"/>
        <testcase name="sums" classname="calc" timestamp="2026-12-25T18:52:54.568+00:00" time="0.076">
            <failure message="thread &apos;sums&apos; (15692) panicked at src/lib.rs:3:21" type="test failure with exit code 101">thread &apos;sums&apos; (15692) panicked at src/lib.rs:3:21:
assertion `left == right` failed
  left: -1
 right: 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test sums ... FAILED

failures:

failures:
    sums

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;sums&apos; (15692) panicked at src/lib.rs:3:21:
assertion `left == right` failed
  left: -1
 right: 3
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
