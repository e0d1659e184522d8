//go:build !cgo

package gyre

// Without cgo, Go silently leaves out every other file. This line fails to compile, and so prints the reason.
var _ int = "gyre needs cgo: install a C compiler and set CGO_ENABLED=1"
