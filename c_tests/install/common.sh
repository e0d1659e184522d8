# shellcheck shell=sh
# What the tests of the installation and of the packages share.

step() {
  printf '== %s\n' "$*"
}

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# same GOT WANTED
same() {
  [ "$1" = "$2" ] || fail "got '$1', wanted '$2'"
}

files_in() {
  (cd "$1" && find . ! -type d | sort)
}
