use super::super::fingerprint;

fn of(text: &str) -> String {
    fingerprint(&[text], &["/srv/shop", "/srv/run/tmp"])
}

#[test]
fn values_that_look_like_noise_still_count() {
    for (before, after) in [
        ("expected 30s, got 45s", "expected 30s, got 40s"),
        ("p99 is 120.5ms, which exceeds 100ms", "p99 is 101.5ms, which exceeds 100ms"),
        ("FAIL: too slow: 3.2s (limit 1s)", "FAIL: too slow: 1.2s (limit 1s)"),
        ("FAIL: took 3.2s, expected under 1s", "FAIL: took 1.2s, expected under 1s"),
        ("ValueError: 10:00:00", "ValueError: 11:00:00"),
        ("10:00:00 != 12:00:00", "11:00:00 != 12:00:00"),
        ("Received: main.c:3:7", "Received: main.c:4:7"),
        ("db.example.com:5432: refused", "db.example.com:5433: refused"),
        ("localhost:8080 refused", "localhost:8081 refused"),
        ("rows.csv:17: bad price", "rows.csv:42: bad price"),
        ("mismatch at line 3", "mismatch at line 7"),
        ("mask is 0x1f40", "mask is 0x1f80"),
        ("d41d8cd98f00b204e9800998ecf8427e", "0cc175b9c0f1b6a831c399e269772661"),
        ("no /tmp/cache/a.db", "no /tmp/cache/b.db"),
        ("no /srv/shop/v1/a.py", "no /srv/shop/v2/a.py"),
        ("FAIL (3/5) checks", "FAIL (4/5) checks"),
        ("FAIL coverage (61%)", "FAIL coverage (74%)"),
        ("error: balance -3", "error: balance 3"),
        ("1 | ann | 30", "1 | ann | 31"),
        ("Checking users", "Checking users\nChecking orders"),
        ("error: x\nerror: x", "error: x"),
        ("pear\napple", "apple\npear"),
        ("FAIL\n+ pear\n+ apple", "FAIL\n+ apple\n+ pear"),
        ("FAIL\n-  indented", "FAIL\n-    indented"),
        ("failed to process 120 rows", "failed to process 110 rows"),
        ("rows[130]: null", "rows[170]: null"),
        ("calc.add(3,4) failed", "calc.add(3,5) failed"),
        ("distance 1.5m", "distance 2.5m"),
        ("Installing a v1.2 failed", "Installing b v1.2 failed"),
        ("no http://db.example:5432/a", "no http://db.example:5433/a"),
        (r#"{"ts":1,"msg":"got 3"}"#, r#"{"ts":1,"msg":"got 4"}"#),
        ("..F.F", "..F.."),
    ] {
        assert_ne!(of(before), of(after), "{before}");
    }
}

#[test]
fn what_varies_between_runs_does_not_count() {
    for (before, after) in [
        ("10%\r55%\rerror: x\r\n", "80%\rerror: x\n"),
        ("   Compiling shop v0.1.0\nerror: x", "error: x"),
        ("[ 50%] Building C object a.o\nerror: x", "error: x"),
        ("@@ -3,7 +3,8 @@\n+ x", "@@ -12,7 +12,8 @@\n+ x"),
        ("✓ loads (3 ms)", "✓ loads"),
        ("real\t0m1.204s", "real\t1m0.010s"),
        ("ERROR 2026-01-02 03:04:05 no disk", "ERROR 2026-01-03 09:00:00 no disk"),
        (r#"{"time":"2026-01-02T03:04:05Z"}"#, r#"{"time":"2026-01-02T03:09:00Z"}"#),
        ("no /srv/run/tmp/job-aB3xQz/a", "no /srv/run/tmp/job-9kLmn2/a"),
        ("error: x\n1) a\n2) b", "error: x\n1) b\n2) a"),
    ] {
        assert_eq!(of(before), of(after), "{before}");
    }
}

#[test]
fn parts_do_not_run_together() {
    assert_ne!(fingerprint(&["1", "x", ""], &[]), fingerprint(&["1", "", "x"], &[]));
    assert_ne!(fingerprint(&["exit 1"], &[]), fingerprint(&["exit 2"], &[]));
}

#[test]
fn ci_logs_match_across_runs_and_gh_versions() {
    let old = "linux\tTest\t\u{feff}2026-01-02T03:04:06.1234567Z \x1b[31mgot 3\x1b[0m";
    let new = "linux\tTest\t2026-01-05T10:00:00.7654321Z ^[[31mgot 3^[[0m";
    assert_eq!(of(old), of(new));
    assert_ne!(of(new), of(&new.replace("got 3", "got 4")));
    assert_ne!(of(new), of(&new.replace("linux", "macos")));
}
