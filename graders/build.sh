#!/usr/bin/env bash
# Builds the built-in graders into graders/dist.
#
#   graders/build.sh --notices     (only writes NOTICES.md again)
#   graders/build.sh [text|json|changes|junit|shortcuts|inline_tests|shell|js]...     (default: all)
#
# Needs cargo, jq, zstd and the wasm32-wasip2 target, or else rust-src and wasi-libc.
# `js` also needs a C compiler for WASI, and Node.js: apt-get install clang llvm wasi-libc nodejs
set -euo pipefail
export LC_ALL=C

cd "$(dirname "${BASH_SOURCE[0]}")/.."
readonly root=$PWD
readonly dist=graders/dist
readonly all_names=(text json changes junit shortcuts inline_tests shell js)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target/guests}

die() {
  echo "graders/build.sh: $*" >&2
  exit 1
}

workspace_of() {
  if [[ $1 == shell || $1 == js ]]; then echo "graders/$1"; else echo graders/checks; fi
}

package_of() {
  if [[ $1 == shell || $1 == js ]]; then echo "outcome-$1"; else echo "check-${1//_/-}"; fi
}

# Sets target, cargo_flags and rust_flags.
choose_toolchain() {
  local sysroot registry
  sysroot=$(rustc --print sysroot)
  if [[ -d $sysroot/lib/rustlib/wasm32-wasip2 ]]; then
    target=wasm32-wasip2
    cargo_flags=(--target "$target")
    rust_flags=()
  else
    local libc=${WASI_LIBC:-/usr/lib/wasm32-wasi}
    [[ -d $sysroot/lib/rustlib/src/rust && -d $libc ]] ||
      die "no WASI toolchain; run: rustup target add wasm32-wasip2"
    # This libc finds no preopened folder under wasip2, so the linker adapts a wasip1 module.
    target=wasm32-wasip1
    cargo_flags=(--target "$target" "-Zbuild-std=std,panic_abort")
    rust_flags=(-L "native=$libc" -C linker=wasm-component-ld)
    export RUSTC_BOOTSTRAP=1
  fi

  # Panic messages hold source paths. The last prefix that matches wins.
  rust_flags+=("--remap-path-prefix=$root=/outcome-loop" "--remap-path-prefix=$sysroot=/rust")
  if [[ -d $sysroot/lib/rustlib/src ]]; then
    rust_flags+=("--remap-path-prefix=$(cd "$sysroot/lib/rustlib/src" && pwd -P)=/rust")
  fi
  for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    rust_flags+=("--remap-path-prefix=$registry=/crates")
  done
}

# QuickJS is C. Without these settings, its crate would download a compiler.
choose_c_compiler() {
  local headers=${WASI_HEADERS:-/usr/include/wasm32-wasi}
  if ! hash clang llvm-ar node || [[ ! -d $headers ]]; then
    die "js needs a C compiler for WASI, and Node.js; run: apt-get install clang llvm wasi-libc nodejs"
  fi
  export RQUICKJS_SYS_NO_WASI_SDK=1 TARGET_CC=clang TARGET_AR=llvm-ar
  export TARGET_CFLAGS="--target=wasm32-wasi -nostdlibinc -isystem $headers \
    -mbulk-memory -mnontrapping-fptoint -msign-ext"
}

source_hash() {
  find wit graders/sdk/src "$(workspace_of "$1")" \
    -type d \( -name target -o -name tests -o -name examples \) -prune -o \
    -type f \( -name '*.rs' -o -name '*.wit' -o -name '*.js' -o -name Cargo.toml -o -name Cargo.lock \) \
    -print0 | sort -z | xargs -0 sha256sum | sha256sum | cut -d ' ' -f 1
}

# One package at a time, so that no component gets the crate features of another. Only the cdylib,
# because cargo turns LTO off when it also builds an rlib.
build() {
  local name=$1 package hash built
  package=$(package_of "$name")
  hash=$(source_hash "$name")
  if [[ $name == js ]]; then choose_c_compiler; fi
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${rust_flags[*]}") \
    cargo rustc --lib --crate-type cdylib --release --locked "${cargo_flags[@]}" \
    --manifest-path "$(workspace_of "$name")/Cargo.toml" --package "$package"
  built=$CARGO_TARGET_DIR/$target/release/${package//-/_}.wasm
  if [[ $name == js ]]; then
    node graders/js/snapshot.js "$built" "$CARGO_TARGET_DIR/js.wasm"
    built=$CARGO_TARGET_DIR/js.wasm
  fi
  zstd -19 --quiet --force "$built" -o "$CARGO_TARGET_DIR/$name.wasm.zst"
  chmod 644 "$CARGO_TARGET_DIR/$name.wasm.zst"
  mv "$CARGO_TARGET_DIR/$name.wasm.zst" "$dist/"
  echo "$hash" >"$dist/$name.source"
}

# Prints name, version, licence and folder of each third-party crate in a component.
linked_crates() {
  local manifest linked
  manifest=$(workspace_of "$1")/Cargo.toml
  linked=$(cargo tree --locked --manifest-path "$manifest" --package "$(package_of "$1")" \
    --target "$target" --edges normal,no-proc-macro --prefix none --format '{p}' | cut -d ' ' -f 1,2)
  cargo metadata --locked --format-version 1 --manifest-path "$manifest" --filter-platform "$target" |
    jq --raw-output --arg linked "$linked" '
      .packages[]
      | select(.source != null and ("\(.name) v\(.version)" | IN($linked | split("\n")[])))
      | [.name, .version, .license // "see its text", (.manifest_path | rtrimstr("/Cargo.toml"))]
      | @tsv'
}

# Covers every component in dist, also those that this run did not build.
notices() {
  local crates name version licence folder file digest links index texts=()
  local -A number_of
  crates=$(for name in "${all_names[@]}"; do
    if [[ -f $dist/$name.wasm.zst ]]; then linked_crates "$name" || exit; fi
  done | sort -u)

  cat <<'END'
# Third-party notices

The components in this folder hold the Rust standard library (MIT OR Apache-2.0), wasi-libc
(Apache-2.0 WITH LLVM-exception OR Apache-2.0 OR MIT), the WASI preview 1 adapter of Wasmtime
(Apache-2.0 WITH LLVM-exception) and the crates below. `graders/build.sh` writes this file.

| Crate | Version | Licence | Texts |
|---|---|---|---|
END
  while IFS=$'\t' read -r name version licence folder; do
    links=
    # This crate holds QuickJS, whose licence lies beside its source.
    if [[ $name == rquickjs-sys ]]; then folder+=/quickjs; fi
    while IFS= read -r file; do
      # Copies of one licence often differ only in their line breaks.
      digest=$(tr -d '[:space:]' <"$file" | sha256sum | cut -d ' ' -f 1)
      if [[ -z ${number_of[$digest]:-} ]]; then
        texts+=("$file")
        number_of[$digest]=${#texts[@]}
      fi
      links+="${links:+, }[${number_of[$digest]}](#text-${number_of[$digest]})"
    done < <(find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' \
      -o -iname 'copyright*' -o -iname 'notice*' -o -iname 'unlicense*' \) | sort)
    echo "| $name | $version | $licence | ${links:-none in the crate} |"
  done <<<"$crates"

  for index in "${!texts[@]}"; do
    # shellcheck disable=SC2016 # The backticks are Markdown.
    printf '\n## Text %d\n\n````text\n%s\n````\n' "$((index + 1))" "$(tr -d '\r' <"${texts[index]}")"
  done
}

(($#)) || set -- "${all_names[@]}"
if [[ $* == --notices ]]; then set --; fi
for name in "$@"; do
  [[ " ${all_names[*]} " == *" $name "* ]] || die "unknown grader '$name'; choose from: ${all_names[*]}"
  # The registry's folder must exist before its path can be remapped.
  cargo fetch --locked --manifest-path "$(workspace_of "$name")/Cargo.toml"
done

choose_toolchain
mkdir -p "$dist" "$CARGO_TARGET_DIR"
for name in "$@"; do
  build "$name"
done
notices >"$CARGO_TARGET_DIR/NOTICES.md"
mv "$CARGO_TARGET_DIR/NOTICES.md" "$dist/"
