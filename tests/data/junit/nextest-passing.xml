<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="2" skipped="0" failures="0" errors="0" uuid="fa3d3e99-d598-45ad-8a61-135362716d1a" timestamp="2026-12-25T18:52:56.084+00:00" time="0.084">
    <testsuite name="calc" tests="2" skipped="0" errors="0" failures="0">
        <testcase name="zero" classname="calc" timestamp="2026-12-25T18:52:56.085+00:00" time="0.024"/>
        <testcase name="sums" classname="calc" timestamp="2026-12-25T18:52:56.091+00:00" time="0.077"/>
    </testsuite>
</testsuites>
