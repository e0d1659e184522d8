package gyre

// #include "bridge.h"
import "C"

import (
	"context"
	"net/netip"
	"unsafe"
)

// Dial connects to address, which is "host:port", and gives the connection to done.
// A host name is looked up on the pool, and its addresses are tried in turn.
// ctx covers the attempt only, not the connection.
func (l *Loop) Dial(ctx context.Context, address string, done func(*Conn, error)) error {
	if done == nil {
		return errNilCallback
	}
	return l.use(func() error {
		return l.begin(ctx, func(op *operation) error {
			d := &dialer{operation: op, done: done}
			if numeric, err := netip.ParseAddrPort(address); err == nil {
				d.current = numeric
				return netError("dial", numeric, d.connect())
			}
			return op.onPool(func() (err error) {
				d.untried, err = resolve(op.ctx, address, "localhost")
				return err
			}, d.tryNext)
		})
	})
}

type dialer struct {
	*operation
	current netip.AddrPort
	untried []netip.AddrPort
	done    func(*Conn, error)
}

// tryNext moves on to the next address, or fails with err if there is none.
func (d *dialer) tryNext(err error) {
	for len(d.untried) > 0 && d.err() == nil {
		d.current, d.untried = d.untried[0], d.untried[1:]
		if err = d.connect(); err == nil {
			return
		}
	}
	if cause := d.err(); cause != nil {
		err = cause
	}
	d.finish()
	d.done(nil, netError("dial", d.current, err))
}

func (d *dialer) connect() error {
	var remote sockaddr
	if err := check(remote.set(d.current)); err != nil {
		return err
	}
	conn := new(Conn)
	if err := conn.openTCP(d.loop); err != nil {
		return err
	}
	discard := func() {
		if conn.c != nil {
			conn.release()
		}
	}
	d.abort = discard
	start := func(request unsafe.Pointer) C.int {
		return C.uv_tcp_connect((*C.uv_connect_t)(request), conn.tcp(), remote.generic(),
			C.uv_connect_cb(C.bridge_after_connect))
	}
	err := d.loop.submit(C.sizeof_uv_connect_t, start, func(result int) {
		if err := check(result); err != nil || d.err() != nil {
			discard()
			d.tryNext(err)
			return
		}
		d.finish()
		conn.established()
		d.done(conn, nil)
	})
	if err != nil {
		discard()
	}
	return err
}
