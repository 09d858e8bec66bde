#!/bin/bash
# Prints its argument between two rules.
set -eu
# shellcheck source-path=SCRIPTDIR source=style.sh
source "$(dirname "$(readlink -f "$0")")/style.sh"
printf '%s\n' "$(rule)" "$1" "$(rule)"
