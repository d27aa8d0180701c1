//! A full disk: a small tmpfs in a mount namespace of the test's own.

use crate::support::Run;
use crate::support::jobs::{ADD_ONE, COUNT_TO_TWO, project, unshared};

/// `$DISK` is the small disk, `fill [KiB]` takes all of it but that much, and `free` gives it back.
/// `exits CODE ARGUMENTS…` runs the binary.
const PRELUDE: &str = r#"export DISK=$OUTSIDE/disk
mkdir $DISK && mount -t tmpfs -o size=4m tmpfs $DISK
fill() { cat /dev/zero > $DISK/filler 2>/dev/null || truncate -s -${1:-0}K $DISK/filler; }
export -f fill
free() { rm $DISK/filler; }
exits() { local code=0; "$LOOP" "${@:2}" || code=$?; [ $code = $1 ] || { echo "exit $code, not $1: ${*:2}"; exit 1; }; }
"#;

#[track_caller]
fn on_a_small_disk(script: &str) -> Run {
    let project =
        project(&[("count", "0\n")]).with_env("CHECK", COUNT_TO_TWO).with_env("ADD_ONE", ADD_ONE);
    unshared(&project, &format!("{PRELUDE}{script}")).exits(0).never_says("panicked")
}

#[test]
#[ignore = "needs user namespaces"]
fn a_store_that_fills_up_keeps_its_rounds_and_the_job_goes_on_once_there_is_room() {
    on_a_small_disk(
        r#"export OUTCOME_LOOP_HOME=$DISK/store
        agent='if grep -q 1 count && mkdir $OUTSIDE/once; then fill; fi; '$ADD_ONE
        exits 4 "$CHECK" --agent "command:$agent"
        grep -q 0 count
        "$LOOP" job get last --json | grep -Eq '"rounds": ?2'
        "$LOOP" job diff last | grep -q '^+1'
        free
        exits 0 job resume last
        grep -q 2 count"#,
    )
    .says("No space left on device");
}

#[test]
#[ignore = "needs user namespaces"]
fn however_little_room_is_left_a_job_passes_for_real_or_can_be_finished_later() {
    on_a_small_disk(
        r#"for room in $(seq 0 40 800); do
          export OUTCOME_LOOP_HOME=$DISK/store
          fill $room
          code=0; "$LOOP" "$CHECK" --agent "command:$ADD_ONE" || code=$?
          free
          case $code in
            0) ;;
            4) grep -q 0 count; stopped=yes
               if "$LOOP" job list --json | grep -q '"job"'; then exits 0 job resume last
               else exits 0 "$CHECK" --agent "command:$ADD_ONE"; fi ;;
            *) echo "exit $code with $room KiB"; exit 1 ;;
          esac
          grep -q 2 count
          git checkout -q .; rm -r $OUTCOME_LOOP_HOME
        done
        test -n "$stopped""#,
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_store_on_a_full_disk_can_be_read_and_pruned() {
    on_a_small_disk(
        r#"export OUTCOME_LOOP_HOME=$DISK/store
        exits 0 'head -c 500000 /dev/urandom > big' --agent none --no-apply
        fill
        "$LOOP" job list | grep -q passed
        exits 0 job prune --older-than 0s
        head -c 400000 /dev/zero > $DISK/room"#,
    )
    .says("Removed 1 job");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_store_with_room_to_open_but_not_to_write_can_be_pruned() {
    on_a_small_disk(
        r#"export OUTCOME_LOOP_HOME=$DISK/store
        for room in $(seq 24 8 96); do
          exits 0 'head -c 500000 /dev/urandom > big' --agent none --no-apply
          fill $room
          "$LOOP" job prune --older-than 0s | grep 'Removed 1 job'
          free
        done"#,
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_checkout_gets_nothing_until_job_apply_has_room() {
    on_a_small_disk(
        r#"cp -a . $DISK/project && cd $DISK/project
        fill 100
        exits 7 "$CHECK" --agent 'command:echo 2 > count; head -c 500000 /dev/urandom > large'
        test "$(ls -A | xargs; cat count)" = $'.git count\n0'
        free
        exits 0 job apply last
        grep -q 2 count && test $(wc -c < large) = 500000"#,
    )
    .says("No space left on device");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_temp_folder_is_an_error_that_can_be_resumed() {
    on_a_small_disk(
        r#"export TMPDIR=$DISK
        head -c 500000 /dev/urandom > large
        fill 100
        exits 4 "$CHECK" --agent "command:$ADD_ONE"
        free
        exits 0 job resume last
        grep -q 2 count"#,
    )
    .says("No space left on device");
}
