#!/usr/bin/env bash
# sample.sh [flawed]: fills the current folder with the project that the scripts and snippets check.
set -euo pipefail
umask 022

put() {
  mkdir -p "$(dirname "$1")"
  cat >"$1"
}

put VERSION <<<2.7.1
put README.md <<'END'
# Lantern

Counts ships — by night, too. Read the [manual](docs/manual.md) and the [reference](docs/api.md).

## Install

```sh
pip install lantern==2.7.1
```
END
put CHANGELOG.md <<'END'
# Changes

## [2.7.1] - 2026-05-20
- Keep the lamp lit after a restart (#212)

## [2.7.0] - 2026-04-11
- Count sails (#198)
- Log the tide (#203)

## [2.6.10] - 2026-02-02
- Ignore gulls (#177)
END
put Cargo.toml <<'END'
[package]
name = "lantern"
version = "2.7.1"
license = "MIT"

[dependencies]
tide = { version = "0.3", features = ["moon"] }
END
put package.json <<'END'
{
  "name": "lantern",
  "version": "2.7.1",
  "private": false,
  "scripts": {"lint": "eslint .", "test": "vitest run"},
  "dependencies": {"beam": "4.1.0", "fog": "0.9.2"}
}
END
put .gitignore <<<$'.env\n*.pyc'
put .github/workflows/ci.yml <<'END'
on: [push]
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@0123456789abcdef0123456789abcdef01234567
      - run: make test
END
put Dockerfile <<<$'FROM python:3.12-slim\nCOPY . /app\nUSER keeper\nCMD ["lantern"]'
put Makefile <<<$'.PHONY: all test\nall: test\n\ntest:\n\tpytest -q'
put config/app.env <<<$'# The harbour office\nHOST=harbour.test\nPORT=7443\n\nDEBUG=no'
put config/deploy.yaml <<<$'name: lantern\nimage: lantern:2.7.1\nreplicas: 2\nlimits:\n  memory: 256Mi'
put src/main.py <<'END'
"""Counts ships."""
from util.tally import count


def watch(log):
    # TODO(mia): skip the ferry
    return count(log)


def main():
    return watch([])
END
put src/util/tally.py <<<$'"""Sums."""\n\n\ndef count(ships):\n    return len(ships)'
put tests/test_main.py <<<$'def test_watch():\n    assert watch([]) == 0'
put tests/test_tally.py <<<$'def test_count():\n    assert count([7]) == 1'
put docs/api.md <<<$'---\ntitle: Reference\n---\n# Reference\n\n`watch`, `main` and `count`.'
put docs/manual.md <<<$'---\ntitle: Manual\n---\n# Manual\n\nLight the lamp. See [the reference](api.md#reference).'
put 'docs/first steps.md' <<<$'---\ntitle: First steps\n---\n# First steps\n\nZoë climbs the stairs.'
put data/ships.csv <<<$'id,keeper,tons\n1,mia,40.75\n2,ned,112.00\n3,oz,8.50\n4,pia,8.25'
put data/windows.csv <<<$'id,keeper\r\n7,mia\r'
printf 'Zo\xeb \xe0 bord\n' >data/latin1.txt
put expected/summary.txt <<<$'barge 2\nketch 1\nsloop 2'
put expected/summary-v2.txt <<<$'barge 2\nketch 6\nsloop 2\nyawl 1'
put out/summary.txt <expected/summary.txt
put out/report.json <<'END'
{"status": "green", "coverage": 91.25, "errors": [],
 "tests": [{"id": 1, "name": "watch", "result": "pass", "ms": 41},
           {"id": 2, "name": "count", "result": "pass", "ms": 7},
           {"id": 3, "name": "fog", "result": "pass", "ms": 130}],
 "meta": {"commit": "b41e07d", "built": "2026-05-20T21:15:00Z", "owner": null}}
END
put out/events.jsonl <<<$'{"level":"info","at":1}\n{"level":"warn","at":2}\n{"level":"info","at":5}'
put out/broken.json <<<'{"ships": [4 5]}'
put out/empty.json </dev/null
put out/junit.xml <<'END'
<testsuite name="lantern" tests="2" failures="0" errors="0" skipped="0">
  <testcase name="watch" time="0.041"/>
  <testcase name="count" time="0.007"/>
</testsuite>
END
put out/lcov.info <<<$'SF:src/main.py\nLF:20\nLH:19\nend_of_record\nSF:src/util/tally.py\nLF:4\nLH:4\nend_of_record'
put locales/en.json <<<'{"lamp": "Lamp", "seen": "{count} ships", "menu": {"quit": "Quit"}}'
put locales/fr.json <<<'{"lamp": "Lampe", "seen": "{count} navires", "menu": {"quit": "Arrêter"}}'
put logs/build.log <<'END'
2026-05-20T21:14:51Z INFO polishing the lens
2026-05-20T21:14:55Z WARN wick is short
2026-05-20T21:15:00Z INFO finished in 9s, 0 errors
END
put migrations/0001_ships.sql <<<$'BEGIN;\nCREATE TABLE ships (id int);\nCOMMIT;'
put migrations/0002_tides.sql <<<$'BEGIN;\nCREATE TABLE tides (id int);\nCOMMIT;'
put migrations/0003_keys.sql <<<$'BEGIN;\nCREATE INDEX ON ships (id);\nCOMMIT;'
put scripts/build.sh <<<$'#!/bin/sh\necho "lantern $(cat VERSION)"'
chmod +x scripts/build.sh
put scripts/lib.sh <<<$'fail() { echo "not ok: $1"; exit 1; }\nneed() { test -f "$1" || fail "no $1"; }'
put dist/app.js <<<'export const version = "2.7.1";'
printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe\x80' >dist/logo.png
tar -czf dist/lantern.tar.gz README.md VERSION src/main.py
(cd dist && sha256sum app.js logo.png lantern.tar.gz >SHA256SUMS)

[[ ${1:-} == flawed ]] || exit 0
sed -i 's/2\.7\.1/2.7.0/; s/"0\.9\.2"/"^0.9.2"/' package.json
sed -i '/^license/d' Cargo.toml
sed -i 's/ - 2026-05-20/ - soon/; s/ (#203)//; s/2\.6\.10/2.8.0/' CHANGELOG.md
sed -i 's/@0123[0-9a-f]*/@v4/' .github/workflows/ci.yml
sed -i 's/:3\.12-slim/:latest/; /^USER/d' Dockerfile
sed -i 's/^\t/    /' Makefile
sed -i 's/7443/74430/; s/=no/=true/' config/app.env
sed -i 's/:2\.7\.1/:latest/; s/replicas: 2/replicas: 1/' config/deploy.yaml
sed -i 's/"pass", "ms": 130/"fail", "ms": 1300/; s/91\.25/79.9/; s/green/red/' out/report.json
sed -i 's/failures="0"/failures="1"/' out/junit.xml
sed -i 's/LH:19/LH:9/' out/lcov.info
sed -i 's/{count} navires/{n} navires/; s/"lamp": "Lampe", //' locales/fr.json
sed -i 's/$/\r/' out/summary.txt
sed -i '/^title/d' docs/api.md
printf '%s\n' '<<<<<<< HEAD' 'See the [chart](docs/chart.md). ' '```' >>README.md
printf 'def Spare(x):\n\tprint(x)  # TODO\n\tAPI_KEY = "%s"' "$(printf 'k%.0s' {1..90})" >src/spareParts.py
echo '4,quin,heavy,extra' >>data/ships.csv
echo '{"level":"error","at":3}' >>out/events.jsonl
echo '2026-05-20T21:14:59Z ERROR lamp fell' >>logs/build.log
echo 'DROP TABLE ships;' >migrations/0005_oops.sql
echo 'debugger;' >>dist/app.js
chmod -x scripts/build.sh
ln -s nowhere docs/old.md
touch .env src/main.py.orig
