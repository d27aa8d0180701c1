;; The least component of outcome:grader. As it stands, it passes with one empty reason.
;;
;; Its result lies at address 0:
;;    0  1 for an error, whose text's address and length are then at 8 and 12
;;    8  passed
;;   16  1 if there is a score, which is at 24
;;   32  the address and the length of the reasons; the first one's are at 64
;;   40  1 if there is a criterion, whose address and length are at 44
;;   52  1 if there are details, whose address and length are at 56
(component
  (import "outcome:grader/types@1.0.0" (instance $types
    (export "submission" (type (sub resource)))
    (type $verdict (record
      (field "passed" bool)
      (field "score" (option f64))
      (field "reasons" (list string))
      (field "criterion" (option string))
      (field "details" (option string))))
    (export "verdict" (type (eq $verdict)))))
  (alias export $types "submission" (type $submission))
  (alias export $types "verdict" (type $verdict))

  (import "wasi:io/poll@0.2.0" (instance $poll
    (export "pollable" (type $pollable (sub resource)))
    (export "[method]pollable.block" (func (param "self" (borrow $pollable))))))
  (alias export $poll "pollable" (type $pollable))
  (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
    (export "pollable" (type $timer (eq $pollable)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $timer))))))
  (core func $timer (canon lower (func $clock "subscribe-duration")))
  (core func $wait (canon lower (func $poll "[method]pollable.block")))

  (core module $main
    (import "host" "timer" (func $timer (param i64) (result i32)))
    (import "host" "wait" (func $wait (param i32)))
    (memory (export "memory") 1)
    (;data;)
    (func $grade (export "grade") (param i32) (result i32)
      (i32.store8 (i32.const 8) (i32.const 1))
      (i32.store (i32.const 32) (i32.const 64))
      (i32.store (i32.const 36) (i32.const 1))
      (i32.store (i32.const 64) (i32.const 4096))
      (i32.store (i32.const 68) (i32.const (;length;) 0))
      (;body;)
      (i32.const 0)))
  (core instance $main (instantiate $main
    (with "host" (instance (export "timer" (func $timer)) (export "wait" (func $wait))))))

  (func $grade (param "submission" (own $submission)) (result (result $verdict (error string)))
    (canon lift (core func $main "grade") (memory (core memory $main "memory"))))
  (instance $check (export "grade" (func $grade)))
  (export "outcome:grader/check@1.0.0" (instance $check)))
