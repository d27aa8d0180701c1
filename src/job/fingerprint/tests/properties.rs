use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::super::{fingerprint, headline};

/// Everything about a run that says nothing about its failures.
#[derive(Clone, Debug)]
struct Noise {
    directory: String,
    timestamp: String,
    scratch: String,
    pid: u32,
    address: u64,
    millis: u32,
    line: u32,
    first: Index,
    coloured: bool,
}

prop_compose! {
    fn noise()(
        directory in "/srv/[a-z]{4,8}/round-[1-9]",
        timestamp in "20[2-3][0-9]-0[1-9]-1[0-9]T1[0-9]:[0-5][0-9]:[0-5][0-9]\\.[0-9]{3}Z",
        scratch in "/tmp/tmp\\.[a-zA-Z0-9]{10}",
        pid in 2..4_000_000_u32,
        address in 0x5500_0000_0000..0x7fff_ffff_ffff_u64,
        millis in 0..100_000_u32,
        line in 1..5000_u32,
        first in any::<Index>(),
        coloured in any::<bool>(),
    ) -> Noise {
        Noise { directory, timestamp, scratch, pid, address, millis, line, first, coloured }
    }
}

/// Actual values, many of them shaped like noise.
fn value() -> impl Strategy<Value = String> {
    prop_oneof![
        "-?[0-9]{1,6}",
        "[0-9]{1,3}\\.[0-9]{1,3}(s|ms)",
        "1[0-9]:[0-5][0-9]:[0-5][0-9]",
        "0x[0-9a-f]{2,16}",
        "[a-z]{1,8}\\.py:[1-9][0-9]",
        "\"[a-z ]{0,12}\"",
    ]
}

fn fingerprint_of(values: &[String], noise: &Noise) -> String {
    let Noise { directory, timestamp, scratch, pid, address, millis, line, .. } = noise;
    let status = if noise.coloured { "\x1b[31mFAIL\x1b[0m" } else { "FAIL" };
    let report = |(case, value)| {
        format!(
            "{timestamp} [pid {pid}] opened <Store at {address:#x}> in {scratch}\n\
             {status} case_{case} ({millis} ms)\n  expected 0, got {value}\n    \
             at {directory}/shop.js:{line}:7\n"
        )
    };
    let mut reports: Vec<String> = values.iter().enumerate().map(report).collect();
    reports.rotate_left(noise.first.index(values.len()));
    fingerprint(&["exit 1", &reports.concat()], &[directory])
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\r",
        "\t",
        " ",
        "\x1b[",
        "^[",
        "é",
        "│",
        "|",
        "^",
        "/tmp",
        "/",
        ".",
        ":",
        "(",
        ")",
        "[",
        "%]",
        "'",
        "1",
        "0x",
        "µs",
        "a.py",
        "error",
        "2026-01-02T03:04:06Z",
        "\u{feff}",
    ];
    vec(select(pieces), 0..120).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn noise_never_changes_a_fingerprint(values in vec(value(), 1..5), a in noise(), b in noise()) {
        prop_assert_eq!(fingerprint_of(&values, &a), fingerprint_of(&values, &b));
    }

    #[test]
    fn a_changed_value_does(values in vec(value(), 1..5), new in value(), noise in noise()) {
        prop_assume!(values[0] != new);
        let mut changed = values.clone();
        changed[0] = new;
        prop_assert_ne!(fingerprint_of(&values, &noise), fingerprint_of(&changed, &noise));
    }

    #[test]
    fn one_failure_fewer_does(values in vec(value(), 2..5), noise in noise()) {
        let fewer = &values[..values.len() - 1];
        prop_assert_ne!(fingerprint_of(&values, &noise), fingerprint_of(fewer, &noise));
    }

    #[test]
    fn any_text_has_a_fingerprint_and_a_printable_headline(text in awkward_text()) {
        prop_assert_eq!(fingerprint(&[&text], &["", "/", "/tmp/é"]).len(), 64);
        let line = headline(&text).unwrap_or_default();
        prop_assert!(line.chars().count() <= 200 && !line.contains(char::is_control));
    }
}
