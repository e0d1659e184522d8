//go:build !gyre_static

package gyre

// #cgo pkg-config: gyre
import "C"
