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

// How much one request reads or writes. It bounds both the copying on the loop and the wait to cancel.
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

// A transfer opens a file, calls next until all is read or written, and closes it.
type transfer struct {
	*operation
	path  string
	data  []byte // Read so far, or left to write.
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
	t.file, t.chunk = C.uv_file(file), C.malloc(chunkSize)
	t.next()
}

func (t *transfer) read() {
	buffer := C.uv_buf_t{base: (*C.char)(t.chunk), len: chunkSize}
	t.step("read",
		func(request *C.uv_fs_t) C.int {
			return C.uv_fs_read(&t.loop.c.uv, request, t.file, &buffer, 1, -1, afterFS)
		},
		func(length int) bool {
			t.data = append(t.data, unsafe.Slice((*byte)(t.chunk), length)...)
			return length > 0
		})
}

func (t *transfer) write() {
	length := copy(unsafe.Slice((*byte)(t.chunk), chunkSize), t.data)
	buffer := C.uv_buf_t{base: (*C.char)(t.chunk), len: C.size_t(length)}
	t.step("write",
		func(request *C.uv_fs_t) C.int {
			return C.uv_fs_write(&t.loop.c.uv, request, t.file, &buffer, 1, -1, afterFS)
		},
		func(length int) bool {
			t.data = t.data[length:]
			return len(t.data) > 0
		})
}

// step moves one chunk. advance is told how many bytes that was, and says whether more are to come.
func (t *transfer) step(name string, start func(*C.uv_fs_t) C.int, advance func(length int) bool) {
	err := t.err()
	if err == nil {
		err = t.request(start, func(length int, err error) {
			if err == nil && advance(length) {
				t.next()
			} else {
				t.close(t.failure(name, err))
			}
		})
	}
	if err != nil {
		t.close(t.failure(name, err))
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
