package gyre

// #include "bridge.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// gyreGoEvent is the way into Go for every callback on the loop's thread.
//
//export gyreGoEvent
func gyreGoEvent(owner C.uintptr_t, object unsafe.Pointer, result C.ssize_t) {
	l := cgo.Handle(owner).Value().(*Loop)
	l.protect(func() { l.callbacks[object](int(result)) })
	if l.stopping.Load() {
		l.halt()
	}
}

//export gyreGoWork
func gyreGoWork(owner C.uintptr_t) {
	cgo.Handle(owner).Value().(func())()
}

// protect runs fn. If it panics, the loop stops and Run returns the panic.
func (l *Loop) protect(fn func()) {
	if err := catch(fn); err != nil {
		l.panics = append(l.panics, err)
		l.stopping.Store(true)
	}
}

// submit starts a request in `size` bytes of C memory, which last until it completes.
func (l *Loop) submit(size C.size_t, start func(request unsafe.Pointer) C.int, done func(result int)) error {
	request := C.malloc(size)
	if err := check(start(request)); err != nil {
		C.free(request)
		return err
	}
	l.callbacks[request] = func(result int) {
		delete(l.callbacks, request)
		C.free(request)
		done(result)
	}
	return nil
}
