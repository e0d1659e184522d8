package gyre

// #include "bridge.h"
import "C"

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unsafe"
)

// How much one system call reads or writes. It bounds both the copying on the loop and the wait to cancel.
const chunkSize = 256 << 10

// ReadFile reads a whole file without blocking the loop, and gives it to done.
// Errors are [*fs.PathError], as from [os.ReadFile].
func (l *Loop) ReadFile(ctx context.Context, path string, done func([]byte, error)) error {
	if done == nil {
		return errNilCallback
	}
	t := &transfer{path: path}
	t.next = t.read
	t.done = func(err error) {
		if err != nil {
			t.data = nil
		}
		done(t.data, err)
	}
	return t.start(ctx, l, os.O_RDONLY, 0)
}

// WriteFile replaces a file's contents with a copy of data, creating it with perm if need be.
// If it fails or is cancelled, the file may hold only part of the data.
func (l *Loop) WriteFile(ctx context.Context, path string, data []byte, perm fs.FileMode, done func(error)) error {
	return l.writeFile(ctx, path, data, os.O_TRUNC, perm, done)
}

// AppendFile is like WriteFile, but adds to the end of the file.
func (l *Loop) AppendFile(ctx context.Context, path string, data []byte, perm fs.FileMode, done func(error)) error {
	return l.writeFile(ctx, path, data, os.O_APPEND, perm, done)
}

func (l *Loop) writeFile(
	ctx context.Context, path string, data []byte, flag int, perm fs.FileMode, done func(error),
) error {
	if done == nil {
		return errNilCallback
	}
	t := &transfer{path: path, data: bytes.Clone(data), done: done}
	t.next = t.write
	return t.start(ctx, l, os.O_WRONLY|os.O_CREATE|flag, perm)
}

// A transfer opens a file, calls next to read or write all of it, and closes it.
type transfer struct {
	*operation
	path  string
	data  []byte // Read so far, or to be written.
	next  func()
	done  func(error)
	file  C.uv_file
	chunk unsafe.Pointer
}

var afterFS = C.uv_fs_cb(C.bridge_after_fs)

func (t *transfer) start(ctx context.Context, l *Loop, flags int, perm fs.FileMode) error {
	if strings.ContainsRune(t.path, 0) {
		return t.failure("open", syscall.EINVAL)
	}
	path := C.CString(t.path)
	defer C.free(unsafe.Pointer(path))
	open := func(request *C.uv_fs_t) C.int {
		return C.uv_fs_open(&l.c.uv, request, path, C.int(flags), C.int(perm.Perm()), afterFS)
	}
	return l.use(func() error {
		return l.begin(ctx, func(op *operation) error {
			t.operation = op
			return t.failure("open", t.request(open, t.opened))
		})
	})
}

func (t *transfer) opened(file int, err error) {
	if err != nil {
		t.finish()
		t.done(t.failure("open", err))
		return
	}
	t.file = C.uv_file(file)
	t.next()
}

func (t *transfer) read() {
	if t.chunk == nil {
		t.chunk = C.malloc(chunkSize)
	}
	buffer := C.uv_buf_t{base: (*C.char)(t.chunk), len: chunkSize}
	start := func(request *C.uv_fs_t) C.int {
		return C.uv_fs_read(&t.loop.c.uv, request, t.file, &buffer, 1, -1, afterFS)
	}
	err := t.err()
	if err == nil {
		err = t.request(start, func(length int, err error) {
			if err != nil || length == 0 {
				t.close(t.failure("read", err))
				return
			}
			t.data = append(t.data, unsafe.Slice((*byte)(t.chunk), length)...)
			t.read()
		})
	}
	if err != nil {
		t.close(t.failure("read", err))
	}
}

// write is Go code on the pool, not uv_fs_write: Go dies of a SIGPIPE that is raised on a thread that is
// not running Go.
func (t *transfer) write() {
	written := func(err error) { t.close(t.failure("write", err)) }
	err := t.onPool(func() error {
		for rest := t.data; len(rest) > 0; {
			if err := t.err(); err != nil {
				return err
			}
			length, err := syscall.Write(int(t.file), rest[:min(len(rest), chunkSize)])
			if err != nil && err != syscall.EINTR {
				return err
			}
			rest = rest[max(length, 0):]
		}
		return nil
	}, written)
	if err != nil {
		written(err)
	}
}

// close cannot be cancelled, or the descriptor would leak.
func (t *transfer) close(outcome error) {
	C.free(t.chunk)
	t.finish()
	closed := func(_ int, err error) {
		if outcome == nil {
			outcome = t.failure("close", err)
		}
		t.done(outcome)
	}
	start := func(request *C.uv_fs_t) C.int { return C.uv_fs_close(&t.loop.c.uv, request, t.file, afterFS) }
	if t.request(start, closed) != nil {
		closed(0, syscall.Close(int(t.file)))
	}
	t.abort = nil
}

func (t *transfer) request(start func(*C.uv_fs_t) C.int, done func(result int, err error)) error {
	return t.loop.submit(C.sizeof_uv_fs_t,
		func(request unsafe.Pointer) C.int {
			t.abort = func() { C.uv_cancel((*C.uv_req_t)(request)) }
			return start((*C.uv_fs_t)(request))
		},
		func(result int) {
			t.abort = nil
			if cause := t.err(); result == C.UV_ECANCELED && cause != nil {
				done(result, cause)
			} else {
				done(result, check(result))
			}
		})
}

func (t *transfer) failure(name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: name, Path: t.path, Err: err}
}
