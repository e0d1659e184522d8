package gyre

// #include "bridge.h"
import "C"

import (
	"syscall"
	"unsafe"
)

// A Task is a queued tick, microtask or immediate.
type Task struct {
	loop *Loop
	c    *C.gyre_task_t
}

// NextTick calls fn as soon as the current callback returns, before any microtask or event.
func (l *Loop) NextTick(fn func()) (*Task, error) {
	return l.queueTask(C.BRIDGE_TICK, fn)
}

// QueueMicrotask calls fn once no tick is left, before any event.
func (l *Loop) QueueMicrotask(fn func()) (*Task, error) {
	return l.queueTask(C.BRIDGE_MICROTASK, fn)
}

// SetImmediate calls fn after the loop has next polled for I/O.
func (l *Loop) SetImmediate(fn func()) (*Task, error) {
	return l.queueTask(C.BRIDGE_IMMEDIATE, fn)
}

// Cancel keeps the task from running. It does nothing to one that has run.
func (t *Task) Cancel() error {
	return t.loop.end(t)
}

func (l *Loop) queueTask(queue C.bridge_queue, fn func()) (task *Task, err error) {
	if fn == nil {
		return nil, errNilCallback
	}
	err = l.use(func() error {
		c := C.bridge_queue_task(&l.c.uv, queue)
		if c == nil {
			return syscall.ENOMEM
		}
		t := &Task{l, c}
		l.resources[t] = struct{}{}
		l.callbacks[unsafe.Pointer(c)] = func(int) {
			t.forget()
			fn()
		}
		task = t
		return nil
	})
	return task, err
}

func (t *Task) forget() {
	delete(t.loop.resources, t)
	delete(t.loop.callbacks, unsafe.Pointer(t.c))
}

func (t *Task) release() {
	t.forget()
	C.gyre_task_cancel(t.c)
	C.free(unsafe.Pointer(t.c))
}
