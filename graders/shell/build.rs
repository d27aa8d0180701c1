fn main() {
    // bashkit recurses for each nested command, and the linker's default is 1 MiB.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg-cdylib=-z");
        println!("cargo::rustc-link-arg-cdylib=stack-size={}", 16 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
