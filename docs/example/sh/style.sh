# shellcheck shell=bash
rule() {
    echo "===================="
}
