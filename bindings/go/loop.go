package gyre

// #include "bridge.h"
import "C"

import (
	"context"
	"errors"
	"runtime"
	"runtime/cgo"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Loop is an event loop. Make one with [NewLoop], and release it with [Loop.Close].
type Loop struct {
	c        *C.bridge_loop
	mailbox  mailbox
	stopping atomic.Bool

	// The fields below belong to the runner, or, while there is none, to whoever holds idle.
	runner atomic.Uintptr // The thread that is inside Run or Close.
	idle   sync.Mutex

	callbacks map[unsafe.Pointer]func(result int) // By the address of the C handle, request or task.
	resources map[resource]struct{}
	panics    []error
	holds     int
	closed    bool
}

// A resource is something that Close must end.
type resource interface{ release() }

// NewLoop makes a loop.
func NewLoop() (*Loop, error) {
	c := (*C.bridge_loop)(C.malloc(C.sizeof_bridge_loop))
	if err := check(C.uv_loop_init(&c.uv)); err != nil {
		C.free(unsafe.Pointer(c))
		return nil, err
	}
	if err := check(C.uv_async_init(&c.uv, &c.wakeup, C.uv_async_cb(C.bridge_on_wakeup))); err != nil {
		C.uv_loop_close(&c.uv)
		C.free(unsafe.Pointer(c))
		return nil, err
	}
	l := &Loop{c: c, mailbox: mailbox{wakeup: &c.wakeup}, resources: map[resource]struct{}{}}
	l.callbacks = map[unsafe.Pointer]func(int){unsafe.Pointer(&c.wakeup): func(int) { l.deliver() }}
	c.owner = C.uintptr_t(cgo.NewHandle(l))
	C.uv_unref(l.wakeup())
	return l, nil
}

// Run runs callbacks, with the calling goroutine locked to its thread, until nothing keeps the loop alive
// or Stop is called. If ctx ends first it returns the cause, and if a callback panics, a [*PanicError].
// In every case the loop can be run again.
func (l *Loop) Run(ctx context.Context) error {
	return l.drive(func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		stopped := make(chan struct{})
		unwatch := context.AfterFunc(ctx, func() {
			l.Stop()
			close(stopped)
		})
		for more := true; more; more = !l.stopping.Load() && !l.mailbox.isEmpty() {
			l.deliver()
			if l.stopping.Load() {
				l.halt()
			}
			C.uv_run(&l.c.uv, C.UV_RUN_DEFAULT)
		}
		if !unwatch() {
			<-stopped // Or that Stop could end the next Run.
		}
		if l.stopping.Swap(false) {
			C.gyre_set_tick_budget(&l.c.uv, 0)
			return context.Cause(ctx)
		}
		return nil
	})
}

// Stop makes Run return at the end of the current iteration, or the next Run return at once.
// Any goroutine may call it.
func (l *Loop) Stop() {
	l.stopping.Store(true)
	l.mailbox.wake()
}

// halt acts on a request to stop. The budget makes even an endless chain of ticks give way.
func (l *Loop) halt() {
	C.uv_stop(&l.c.uv)
	C.gyre_set_tick_budget(&l.c.uv, 1)
}

// Close closes every handle, drops queued tasks, cancels what is in flight, and waits for running jobs.
// Outstanding completion callbacks and posted functions run before it returns. Closing twice is harmless.
func (l *Loop) Close() error {
	err := l.drive(func() error {
		l.closed = true
		l.mailbox.close()
		// Queued jobs go first, or one could start on the thread that a cancelled job has just left.
		for r := range l.resources {
			if op, isOperation := r.(*operation); isOperation {
				op.interrupt()
			}
		}
		for r := range l.resources {
			r.release()
		}
		l.deliver()
		C.uv_close(l.wakeup(), nil)
		for C.uv_run(&l.c.uv, C.UV_RUN_DEFAULT) != 0 {
		}
		if err := check(C.uv_loop_close(&l.c.uv)); err != nil {
			return err
		}
		cgo.Handle(l.c.owner).Delete()
		C.free(unsafe.Pointer(l.c))
		return nil
	})
	if err == ErrClosed {
		return nil
	}
	return err
}

// drive makes this thread the runner for the length of body, which may run callbacks.
func (l *Loop) drive(body func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := l.use(func() error {
		if !l.runner.CompareAndSwap(0, currentThread()) {
			return ErrRunning
		}
		return nil
	})
	if err != nil {
		return err
	}
	returned := false
	defer func() {
		if !returned { // runtime.Goexit skipped the rest of uv_run, so C's state cannot be trusted.
			l.closed = true
			l.mailbox.close()
		}
		l.runner.Store(0)
	}()
	err = body()
	returned = true
	if panics := l.panics; panics != nil {
		l.panics = nil
		return errors.Join(panics...)
	}
	return err
}

// use runs fn with the loop to itself. Every exported method that touches the loop goes through it.
func (l *Loop) use(fn func() error) error {
	if !l.isRunner() {
		l.idle.Lock()
		defer l.idle.Unlock()
		if l.runner.Load() != 0 {
			return ErrWrongGoroutine
		}
	}
	if l.closed {
		return ErrClosed
	}
	return fn()
}

// isRunner compares threads: no other goroutine runs on the one that the runner has locked.
func (l *Loop) isRunner() bool {
	runtime.LockOSThread() // Or this goroutine could leave its thread to a new runner between the two reads.
	defer runtime.UnlockOSThread()
	return l.runner.Load() == currentThread()
}

// end releases r, unless that has happened already.
func (l *Loop) end(r resource) error {
	err := l.use(func() error {
		if _, live := l.resources[r]; live {
			r.release()
		}
		return nil
	})
	if err == ErrClosed {
		return nil
	}
	return err
}

func (l *Loop) wakeup() *C.uv_handle_t {
	return (*C.uv_handle_t)(unsafe.Pointer(&l.c.wakeup))
}

func currentThread() uintptr {
	return uintptr(C.pthread_self())
}
