//go:build gyre_static

// This is a file of its own because Go's build cache does not notice a tag that only selects a #cgo line.

package gyre

// #cgo pkg-config: gyre-static
import "C"
