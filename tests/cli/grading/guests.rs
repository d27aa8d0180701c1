//! Small guests, written as WebAssembly text.

use std::fmt::Write;

/// Where a guest finds the text that it was built with.
pub const TEXT: u32 = 4096;

/// The preopen of `/work`, when the guest starts at the project's root.
pub const WORK: u32 = 3;

const MODULE_PARTS: &str = include_str!("guests/module.wat");

/// A WASI p1 module whose `_start` has this body. It can use all that is in `guests/module.wat`,
/// and `$length` is that of `text`.
pub fn module(body: &str, text: &str) -> Vec<u8> {
    module_with("", body, text)
}

pub fn module_with(definitions: &str, body: &str, text: &str) -> Vec<u8> {
    let (data, length) = (data(text), text.len());
    let source = format!(
        r#"(module {MODULE_PARTS} {definitions} {data}
            (global $length i32 (i32.const {length}))
            (func $start (export "_start") (local $i i32) {body}))"#
    );
    wat::parse_str(source).unwrap()
}

/// Prints `text` and exits with `code`.
pub fn printing(text: &str, code: u8) -> Vec<u8> {
    let print = format!("(call $print (i32.const {TEXT}) (global.get $length))");
    module(&format!("{print} (call $exit (i32.const {code}))"), text)
}

/// Prints the start of a file under `/work`, or exits with the error's number.
pub fn reading(path: &str) -> Vec<u8> {
    let open = format!("(call $open (i32.const {TEXT}) (global.get $length))");
    module(&format!("(call $copy {open})"), path)
}

/// Prints its environment.
pub fn showing_environment() -> Vec<u8> {
    let body = "(drop (call $environ_sizes_get (i32.const 64) (i32.const 68)))
        (drop (call $environ_get (i32.const 128) (i32.const 8192)))
        (call $print (i32.const 8192) (i32.load (i32.const 68)))";
    module(body, "")
}

pub fn endless() -> Vec<u8> {
    module("(loop $again (br $again))", "")
}

/// Small, but each of its locals is live in each of its nested loops.
pub fn slow_to_compile() -> Vec<u8> {
    let (locals, depth) = (2000, 2000);
    let step = |n| format!("local.get {n} local.get {} i32.add local.set {n} ", (n + 1) % locals);
    let source = format!(
        r#"(module (func (export "_start") (local {}) {} {} {}))"#,
        "i32 ".repeat(locals),
        "loop ".repeat(depth),
        (0..locals).map(step).collect::<String>(),
        "local.get 0 br_if 0 end ".repeat(depth),
    );
    wat::parse_str(source).unwrap()
}

/// A component of our world, which passes with `text` as its reason once `body` has run. The body
/// may change the verdict, whose layout is in `guests/component.wat`.
pub fn component(body: &str, text: &str) -> Vec<u8> {
    let source = include_str!("guests/component.wat")
        .replace("(;data;)", &data(text))
        .replace("(;length;) 0", &text.len().to_string())
        .replace("(;body;)", body);
    wat::parse_str(source).unwrap()
}

/// A WASI p2 command that does nothing, but may import more.
pub fn command(imports: &str, succeeds: bool) -> Vec<u8> {
    let source = format!(
        r#"(component {imports}
            (core module $main (func (export "run") (result i32) (i32.const {})))
            (core instance $main (instantiate $main))
            (func $run (result (result)) (canon lift (core func $main "run")))
            (instance $run (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $run)))"#,
        u8::from(!succeeds)
    );
    wat::parse_str(source).unwrap()
}

fn data(text: &str) -> String {
    let mut escaped = String::new();
    text.bytes().for_each(|byte| write!(escaped, "\\{byte:02x}").unwrap());
    format!(r#"(data (i32.const {TEXT}) "{escaped}")"#)
}
