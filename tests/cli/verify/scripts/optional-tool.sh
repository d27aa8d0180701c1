#!/bin/bash
if command -v perl >/dev/null 2>&1; then perl -e 'exit 1'; fi
# refused
