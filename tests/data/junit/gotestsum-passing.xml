<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="0" errors="0" time="1.753168">
	<testsuite tests="3" failures="0" time="0.042000" name="example.com/calc" timestamp="2026-12-25T19:02:11Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/calc" name="TestSlow" time="0.000000">
			<skipped message="=== RUN   TestSlow&#xA;    calc_test.go:5: slow&#xA;--- SKIP: TestSlow (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/calc" name="TestZero" time="0.000000"></testcase>
		<testcase classname="example.com/calc" name="TestAdd" time="0.000000"></testcase>
	</testsuite>
</testsuites>