package gyre

// #include "bridge.h"
import "C"

import (
	"io"
	"net/netip"
	"unsafe"
)

// A Conn is a TCP connection. It stays open, even after an error, until it or its loop is closed.
type Conn struct {
	socket
	local, remote netip.AddrPort
}

// established turns Nagle's algorithm off, as the net package does. Like it, it leaves the discovery
// of a connection that has been reset already to the first read or write.
func (c *Conn) established() {
	C.uv_tcp_nodelay(c.tcp(), 1)
	if address, err := c.localAddress(); err == nil {
		c.local = address
	}
	if address, err := c.remoteAddress(); err == nil {
		c.remote = address
	}
}

// LocalAddr returns the address of this end.
func (c *Conn) LocalAddr() netip.AddrPort { return c.local }

// RemoteAddr returns the address of the other end.
func (c *Conn) RemoteAddr() netip.AddrPort { return c.remote }

// StartReading calls receive with data as it arrives, which receive may keep.
// The last call has an error instead: [io.EOF] when the peer has finished writing.
func (c *Conn) StartReading(receive func(data []byte, err error)) error {
	if receive == nil {
		return errNilCallback
	}
	return c.use(func() error {
		result := C.uv_read_start(c.stream(), C.uv_alloc_cb(C.bridge_on_alloc), C.uv_read_cb(C.bridge_on_read))
		if err := check(result); err != nil {
			return netError("read", c.remote, err)
		}
		c.loop.callbacks[c.c] = func(length int) {
			switch err := check(length); err {
			case nil:
				receive(C.GoBytes(unsafe.Pointer(&c.loop.c.read_buffer), C.int(length)), nil)
			case io.EOF:
				receive(nil, err)
			default:
				receive(nil, netError("read", c.remote, err))
			}
		}
		return nil
	})
}

// StopReading pauses reading, so that the peer is held back, until the next StartReading.
func (c *Conn) StopReading() error {
	return c.use(func() error { return check(C.uv_read_stop(c.stream())) })
}

// Write queues a copy of data. It calls done, which may be nil, once the kernel has taken all of it.
func (c *Conn) Write(data []byte, done func(error)) error {
	return c.send("write", C.sizeof_uv_write_t+C.size_t(len(data)), done, func(request unsafe.Pointer) C.int {
		payload := unsafe.Add(request, C.sizeof_uv_write_t)
		copy(unsafe.Slice((*byte)(payload), len(data)), data)
		buffer := C.uv_buf_t{base: (*C.char)(payload), len: C.size_t(len(data))}
		return C.uv_write((*C.uv_write_t)(request), c.stream(), &buffer, 1, C.uv_write_cb(C.bridge_after_write))
	})
}

// CloseWrite ends the writing side after the queued writes, then calls done, which may be nil.
func (c *Conn) CloseWrite(done func(error)) error {
	return c.send("shutdown", C.sizeof_uv_shutdown_t, done, func(request unsafe.Pointer) C.int {
		return C.uv_shutdown((*C.uv_shutdown_t)(request), c.stream(), C.uv_shutdown_cb(C.bridge_after_shutdown))
	})
}

// Buffered returns the number of bytes that are queued and that the kernel has not yet taken.
func (c *Conn) Buffered() (bytes int, err error) {
	err = c.use(func() error {
		bytes = int(C.uv_stream_get_write_queue_size(c.stream()))
		return nil
	})
	return bytes, err
}

func (c *Conn) send(name string, size C.size_t, done func(error), start func(unsafe.Pointer) C.int) error {
	return c.use(func() error {
		return netError(name, c.remote, c.loop.submit(size, start, func(result int) {
			if done != nil {
				done(netError(name, c.remote, check(result)))
			}
		}))
	})
}
