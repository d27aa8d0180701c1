<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="1" errors="0" time="2.536">
  <testsuite name="add" errors="0" failures="1" skipped="1" timestamp="2026-12-25T18:52:42" time="1.483" tests="3">
    <testcase classname="add zero" name="add zero" time="0.012">
    </testcase>
    <testcase classname="add sums" name="add sums" time="0.023">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 3
Received: -1
    at Object.toBe (math.test.js:4:40)
    at Promise.finally.completed (node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (node_modules/jest-runner/build/index.js:247:16)
    at runTest (node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="add slow" name="add slow" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-25T18:52:43" time="0.327" tests="1">
    <testcase classname=" joins" name=" joins" time="0.003">
    </testcase>
  </testsuite>
</testsuites>