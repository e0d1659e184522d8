// Package gyre runs an event loop on Gyre, the libuv written in Rust.
//
// Callbacks run one at a time on the goroutine that called [Loop.Run]. While it runs, only those callbacks
// may use the loop and its handles. Other goroutines get [ErrWrongGoroutine], and use [Loop.Post] instead.
//
// A function that takes a completion callback either returns an error, or calls it exactly once, later.
package gyre

// #include "bridge.h"
import "C"

// Version returns the version of the Gyre library in use, such as "0.1.0".
func Version() string {
	return C.GoString(C.gyre_version())
}
