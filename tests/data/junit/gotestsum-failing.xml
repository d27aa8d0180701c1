<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" errors="0" time="3.176235">
	<testsuite tests="4" failures="2" time="0.049000" name="example.com/calc" timestamp="2026-12-25T19:02:08Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/calc" name="TestAdd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestAdd&#xA;    calc_test.go:4: want 3&#xA;--- FAIL: TestAdd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/calc" name="TestAdd" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestAdd&#xA;    calc_test.go:4: want 3&#xA;--- FAIL: TestAdd (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/calc" name="TestSlow" time="0.000000">
			<skipped message="=== RUN   TestSlow&#xA;    calc_test.go:5: slow&#xA;--- SKIP: TestSlow (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/calc" name="TestZero" time="0.000000"></testcase>
	</testsuite>
</testsuites>