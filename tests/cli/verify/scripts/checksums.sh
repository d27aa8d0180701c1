#!/bin/bash
set -e
cd dist
sha256sum --check --quiet SHA256SUMS
