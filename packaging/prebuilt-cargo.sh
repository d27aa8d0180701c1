#!/usr/bin/env bash
# maturin can't be handed a binary. As its cargo, this reports $PREBUILT instead of compiling.
set -euo pipefail
unset CARGO

[[ $1 == rustc ]] || exec cargo "$@"
cargo metadata --no-deps --format-version 1 | python -c '
import json, os, sys

package = json.load(sys.stdin)["packages"][0]
binary = os.environ["PREBUILT"]
print(json.dumps({
    "reason": "compiler-artifact",
    "package_id": package["id"],
    "manifest_path": package["manifest_path"],
    "target": next(target for target in package["targets"] if target["kind"] == ["bin"]),
    "profile": {"opt_level": "0", "debug_assertions": True, "overflow_checks": True, "test": False},
    "features": [],
    "filenames": [binary],
    "executable": binary,
    "fresh": True,
}))'
