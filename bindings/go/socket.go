package gyre

// #include "bridge.h"
import "C"

import (
	"net"
	"net/netip"
	"unsafe"
)

// A socket is what a Listener and a Conn share.
type socket struct{ handle }

func (s *socket) openTCP(l *Loop) error {
	return s.open(l, C.sizeof_uv_tcp_t, func(c unsafe.Pointer) C.int {
		return C.uv_tcp_init(&l.c.uv, (*C.uv_tcp_t)(c))
	})
}

func (s *socket) tcp() *C.uv_tcp_t       { return (*C.uv_tcp_t)(s.c) }
func (s *socket) stream() *C.uv_stream_t { return (*C.uv_stream_t)(s.c) }

func (s *socket) localAddress() (netip.AddrPort, error) {
	var address sockaddr
	size := C.int(unsafe.Sizeof(address))
	err := check(C.uv_tcp_getsockname(s.tcp(), address.generic(), &size))
	return address.get(), err
}

func (s *socket) remoteAddress() (netip.AddrPort, error) {
	var address sockaddr
	size := C.int(unsafe.Sizeof(address))
	err := check(C.uv_tcp_getpeername(s.tcp(), address.generic(), &size))
	return address.get(), err
}

// Close closes the socket. Writes that are still queued fail with ECANCELED. Closing twice is harmless.
func (s *socket) Close() error {
	return s.loop.end(&s.handle)
}

// netError wraps err as the net package would.
func netError(name string, address netip.AddrPort, err error) error {
	if err == nil {
		return nil
	}
	wrapped := &net.OpError{Op: name, Net: "tcp", Err: err}
	if address.IsValid() {
		wrapped.Addr = net.TCPAddrFromAddrPort(address)
	}
	return wrapped
}
