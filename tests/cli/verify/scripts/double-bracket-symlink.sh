#!/bin/bash
[[ -L VERSION ]] || { echo "VERSION should be a link"; exit 1; }
