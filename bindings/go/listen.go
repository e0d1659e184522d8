package gyre

// #include "bridge.h"
import "C"

import (
	"context"
	"net/netip"
	"slices"
)

// A Listener accepts TCP connections.
type Listener struct {
	socket
	address netip.AddrPort
}

// Listen calls accept for each connection to address, which is "host:port". An empty host means every
// IPv4 interface, and port 0 any free port. A host name is looked up before Listen returns, IPv4 first.
func (l *Loop) Listen(address string, accept func(*Conn, error)) (*Listener, error) {
	if accept == nil {
		return nil, errNilCallback
	}
	addresses, err := resolve(context.Background(), address, "0.0.0.0")
	if err != nil {
		return nil, netError("listen", netip.AddrPort{}, err)
	}
	chosen := addresses[max(0, slices.IndexFunc(addresses, func(a netip.AddrPort) bool { return a.Addr().Is4() }))]
	listener := new(Listener)
	err = l.use(func() error {
		if err := listener.openTCP(l); err != nil {
			return err
		}
		l.callbacks[listener.c] = func(result int) {
			conn, err := listener.accept(result)
			accept(conn, netError("accept", listener.address, err))
		}
		err := listener.listen(chosen)
		if err != nil {
			listener.release()
		}
		return err
	})
	if err != nil {
		return nil, netError("listen", chosen, err)
	}
	return listener, nil
}

// Addr returns the address that the listener is bound to.
func (s *Listener) Addr() netip.AddrPort {
	return s.address
}

func (s *Listener) listen(address netip.AddrPort) (err error) {
	var local sockaddr
	if err := check(local.set(address)); err != nil {
		return err
	}
	if err := check(C.uv_tcp_bind(s.tcp(), local.generic(), 0)); err != nil {
		return err
	}
	if err := check(C.uv_listen(s.stream(), C.SOMAXCONN, C.uv_connection_cb(C.bridge_on_connection))); err != nil {
		return err
	}
	s.address, err = s.localAddress()
	return err
}

func (s *Listener) accept(result int) (*Conn, error) {
	if err := check(result); err != nil {
		return nil, err
	}
	conn := new(Conn)
	if err := conn.openTCP(s.loop); err != nil {
		return nil, err
	}
	if err := check(C.uv_accept(s.stream(), conn.stream())); err != nil {
		conn.release()
		return nil, err
	}
	conn.established()
	return conn, nil
}
