;; The fields that every test module starts with. Addresses below 64 are for these functions.

(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
(import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_filestat_set_size" (func $set_size (param i32 i64) (result i32)))
(import "wasi_snapshot_preview1" "path_open"
  (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_create_directory" (func $mkdir (param i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_unlink_file" (func $unlink (param i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_rename" (func $rename (param i32 i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_symlink" (func $symlink (param i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_link" (func $link (param i32 i32 i32 i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "path_filestat_set_times"
  (func $set_times (param i32 i32 i32 i32 i64 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ_sizes_get (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "environ_get" (func $environ_get (param i32 i32) (result i32)))

(memory (export "memory") 2)

;; Exits with WASI's error number, unless that is 0.
(func $check (param $error i32)
  (if (local.get $error) (then (call $exit (local.get $error)))))

;; Ignores errors, as a careless guest would.
(func $write (param $file i32) (param $start i32) (param $size i32)
  (i32.store (i32.const 0) (local.get $start))
  (i32.store (i32.const 4) (local.get $size))
  (drop (call $fd_write (local.get $file) (i32.const 0) (i32.const 1) (i32.const 8))))

(func $print (param $start i32) (param $size i32)
  (call $write (i32.const 1) (local.get $start) (local.get $size)))

;; In decimal, on a line of its own.
(func $print_number (param $number i64) (local $at i32)
  (i32.store8 (local.tee $at (i32.const 63)) (i32.const 10))
  (loop $digits
    (i64.store8 (local.tee $at (i32.sub (local.get $at) (i32.const 1)))
      (i64.add (i64.const 48) (i64.rem_u (local.get $number) (i64.const 10))))
    (br_if $digits (i64.ne (local.tee $number (i64.div_u (local.get $number) (i64.const 10))) (i64.const 0))))
  (call $print (local.get $at) (i32.sub (i32.const 64) (local.get $at))))

;; Opens a path under the first preopen for reading, and follows symlinks.
(func $open (param $path i32) (param $size i32) (result i32)
  (call $check (call $path_open (i32.const 3) (i32.const 1) (local.get $path) (local.get $size)
    (i32.const 0) (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 12)))
  (i32.load (i32.const 12)))

;; Prints what one read of a file gives.
(func $copy (param $file i32)
  (i32.store (i32.const 0) (i32.const 65536))
  (i32.store (i32.const 4) (i32.const 4096))
  (call $check (call $fd_read (local.get $file) (i32.const 0) (i32.const 1) (i32.const 8)))
  (call $print (i32.const 65536) (i32.load (i32.const 8))))

;; Clock 0 is the wall clock, and 1 the monotonic one.
(func $now (param $clock i32) (result i64)
  (call $check (call $clock (local.get $clock) (i64.const 1) (i32.const 16)))
  (i64.load (i32.const 16)))

(func $sleep (param $nanoseconds i64)
  (i32.store (i32.const 1040) (i32.const 1))
  (i64.store (i32.const 1048) (local.get $nanoseconds))
  (call $check (call $poll (i32.const 1024) (i32.const 1088) (i32.const 1) (i32.const 8))))
