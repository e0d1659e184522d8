package gyre

// #include "bridge.h"
import "C"

import "unsafe"

// A handle owns a libuv handle in C memory. The loop keeps it reachable until it is released.
type handle struct {
	loop *Loop
	c    unsafe.Pointer // Nil once released.
}

// open allocates the C handle and has init set it up.
func (h *handle) open(l *Loop, size C.size_t, init func(c unsafe.Pointer) C.int) error {
	c := C.malloc(size)
	if err := check(init(c)); err != nil {
		C.free(c)
		return err
	}
	h.loop, h.c = l, c
	l.resources[h] = struct{}{}
	return nil
}

func (h *handle) release() {
	delete(h.loop.resources, h)
	delete(h.loop.callbacks, h.c)
	C.uv_close((*C.uv_handle_t)(h.c), C.uv_close_cb(C.bridge_on_close))
	h.c = nil
}

// use is Loop.use for a handle that must still be open.
func (h *handle) use(fn func() error) error {
	return h.loop.use(func() error {
		if h.c == nil {
			return ErrClosed
		}
		return fn()
	})
}

// Unref lets Run return even though this handle is active.
func (h *handle) Unref() error {
	return h.use(func() error {
		C.uv_unref((*C.uv_handle_t)(h.c))
		return nil
	})
}

// Ref undoes Unref.
func (h *handle) Ref() error {
	return h.use(func() error {
		C.uv_ref((*C.uv_handle_t)(h.c))
		return nil
	})
}
