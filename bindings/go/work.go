package gyre

// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"runtime/cgo"
	"syscall"
	"unsafe"
)

// QueueWork calls work on a pool thread, then done on the loop with what it returned.
// A panic in work reaches done as a [*PanicError].
//
// When ctx ends or the loop is closed, a job that has not started never does, and done gets the cause.
// One that has started sees its own context end. The work must not call runtime.Goexit.
func QueueWork[T any](
	ctx context.Context, l *Loop, work func(context.Context) (T, error), done func(T, error),
) error {
	if work == nil || done == nil {
		return errNilCallback
	}
	return l.use(func() error {
		return l.begin(ctx, func(op *operation) error {
			var value T
			return op.onPool(
				func() (err error) {
					value, err = work(op.ctx)
					return err
				},
				func(err error) {
					op.finish()
					done(value, err)
				})
		})
	})
}

// onPool runs one step of the operation on a pool thread.
func (op *operation) onPool(work func() error, done func(error)) error {
	var outcome error
	job := cgo.NewHandle(func() {
		if outcome = op.err(); outcome != nil {
			return
		}
		if panicked := catch(func() { outcome = work() }); panicked != nil {
			outcome = panicked
		}
	})
	start := func(request unsafe.Pointer) C.int {
		(*C.bridge_job)(request).owner = C.uintptr_t(job)
		op.abort = func() { C.uv_cancel((*C.uv_req_t)(request)) }
		return C.uv_queue_work(&op.loop.c.uv, (*C.uv_work_t)(request),
			C.uv_work_cb(C.bridge_on_work), C.uv_after_work_cb(C.bridge_after_work))
	}
	err := op.loop.submit(C.sizeof_bridge_job, start, func(result int) {
		op.abort = nil
		job.Delete()
		if result == C.UV_ECANCELED {
			outcome = op.err()
		}
		done(outcome)
	})
	if err != nil {
		job.Delete()
	}
	return err
}

// PoolSize returns the number of threads in the pool, which all loops share.
func PoolSize() int {
	return int(C.gyre_pool_size())
}

// SetPoolSize sets that number, from 1 to 1024, at any time and from any goroutine.
func SetPoolSize(threads int) error {
	err := error(syscall.EINVAL)
	if int(C.uint(threads)) == threads {
		err = check(C.gyre_pool_set_size(C.uint(threads)))
	}
	if err != nil {
		return fmt.Errorf("gyre: pool size %d: %w", threads, err)
	}
	return nil
}
