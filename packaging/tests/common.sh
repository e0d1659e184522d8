# What the installation tests share. They work in $scratch, with Gyre installed in $prefix.

prefix="$scratch/my prefix"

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
