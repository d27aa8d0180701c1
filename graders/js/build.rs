fn main() {
    // QuickJS throws at `MAX_STACK` of src/engine.rs, and needs room beyond that to do so.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-z");
        println!("cargo::rustc-link-arg-cdylib=stack-size={}", 3 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
