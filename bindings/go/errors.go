package gyre

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"syscall"
)

var (
	// ErrClosed reports that the loop or the handle has been closed.
	ErrClosed = errors.New("gyre: use of a closed loop or handle")
	// ErrWrongGoroutine reports a call made while another goroutine is running the loop.
	ErrWrongGoroutine = errors.New("gyre: another goroutine is running the loop; use Post")
	// ErrRunning reports a call of Run or Close from one of the loop's own callbacks.
	ErrRunning = errors.New("gyre: Run or Close called from a callback; use Stop")

	errNilCallback = fmt.Errorf("gyre: nil callback: %w", syscall.EINVAL)
)

// A PanicError is a panic that was recovered from a callback or a job.
type PanicError struct {
	Value any    // What was passed to panic.
	Stack []byte // Where it happened.
}

func (p *PanicError) Error() string {
	return fmt.Sprintf("gyre: panic: %v\n\n%s", p.Value, p.Stack)
}

// Unwrap returns the panic's value if that is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// catch keeps a panic from unwinding through C frames.
func catch(fn func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{value, debug.Stack()}
		}
	}()
	fn()
	return nil
}

// check turns a libuv result into an error. Its codes are negated errno values.
func check[Result C.int | int](result Result) error {
	switch {
	case result >= 0:
		return nil
	case result == C.UV_EOF:
		return io.EOF
	default:
		return syscall.Errno(-result)
	}
}
