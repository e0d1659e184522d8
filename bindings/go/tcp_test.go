package gyre_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"testing"

	"gyre"
)

// serveOne hands the first connection to serve, and stops listening.
func serveOne(loop *gyre.Loop, address string, serve func(*gyre.Conn)) *gyre.Listener {
	var listener *gyre.Listener
	listener = must(loop.Listen(address, func(conn *gyre.Conn, err error) {
		ok(listener.Close())
		serve(must(conn, err))
	}))
	return listener
}

func echo(conn *gyre.Conn) {
	ok(conn.StartReading(func(data []byte, err error) {
		if err == io.EOF {
			ok(conn.CloseWrite(func(err error) { ok(errors.Join(err, conn.Close())) }))
		} else {
			ok(conn.Write(must(data, err), nil))
		}
	}))
}

func TestEcho(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "localhost", "[::1]"} {
		t.Run(host, func(t *testing.T) {
			probe, err := net.Listen("tcp", host+":0")
			if err != nil {
				t.Skip(err)
			}
			ok(probe.Close())

			loop := newLoop(t)
			address := serveOne(loop, host+":0", echo).Addr()
			var chunks [][]byte
			ok(loop.Dial(background, fmt.Sprint(host, ":", address.Port()), func(conn *gyre.Conn, err error) {
				wantEqual(t, must(conn, err).RemoteAddr(), address)
				sent := pattern(1 << 20)
				ok(conn.Write(nil, expect(t, nil)))
				ok(conn.Write(sent, expect(t, nil)))
				clear(sent)
				ok(conn.CloseWrite(nil))
				ok(conn.StartReading(func(data []byte, err error) {
					if chunks = append(chunks, data); err != nil {
						wantError(t, err, io.EOF)
					}
				}))
			}))
			ok(loop.Run(background))
			wantEqual(t, bytes.Equal(bytes.Join(chunks, nil), pattern(1<<20)), true)
		})
	}
}

// acceptPeer returns both ends of a connection from the net package.
func acceptPeer(t *testing.T, loop *gyre.Loop) (conn *gyre.Conn, peer *net.TCPConn) {
	listener := serveOne(loop, "127.0.0.1:0", func(accepted *gyre.Conn) { conn = accepted })
	peer = must(net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(listener.Addr())))
	t.Cleanup(func() { peer.Close() })
	ok(loop.Run(background))
	return conn, peer
}

func TestAddressesAndPausing(t *testing.T) {
	loop := newLoop(t)
	conn, peer := acceptPeer(t, loop)
	wantEqual(t, conn.RemoteAddr().String(), peer.LocalAddr().String())
	wantEqual(t, conn.LocalAddr().String(), peer.RemoteAddr().String())
	for _, message := range []string{"a", "b"} {
		var received string
		must(peer.Write([]byte(message)))
		ok(conn.StartReading(func(data []byte, err error) {
			received = string(must(data, err))
			ok(conn.StopReading())
		}))
		wantError(t, conn.StartReading(func([]byte, error) { never() }), syscall.EALREADY)
		ok(loop.Run(background))
		wantEqual(t, received, message)
	}
}

func TestCloseCancelsQueuedWrites(t *testing.T) {
	loop := newLoop(t)
	conn, _ := acceptPeer(t, loop)
	for must(conn.Buffered()) == 0 {
		ok(conn.Write(make([]byte, 1<<20), nil))
	}
	ok(conn.Write([]byte("last"), expect(t, syscall.ECANCELED)))
	ok(conn.Close())
	wantError(t, conn.Write(nil, nil), gyre.ErrClosed)
	ok(loop.Run(background))
}

func TestWritingToAVanishedPeerIsAnErrorNotASignal(t *testing.T) {
	loop := newLoop(t)
	conn, peer := acceptPeer(t, loop)
	ok(peer.Close())
	var failure error
	for failure == nil {
		ok(conn.Write([]byte("x"), func(err error) { failure = err }))
		ok(loop.Run(background))
	}
	wantError(t, failure, syscall.EPIPE)
}

func TestAResetEndsReading(t *testing.T) {
	loop := newLoop(t)
	conn, peer := acceptPeer(t, loop)
	ok(peer.SetLinger(0))
	ok(peer.Close())
	ok(conn.StartReading(expectResult[[]byte](t, syscall.ECONNRESET)))
	ok(loop.Run(background))
}

func TestListenAndDialErrors(t *testing.T) {
	loop := newLoop(t)
	refuse := func(*gyre.Conn, error) { never() }
	listener := must(loop.Listen("127.0.0.1:0", refuse))
	wantError(t, errorOf(loop.Listen(listener.Addr().String(), refuse)), syscall.EADDRINUSE)
	ok(listener.Close())
	ok(loop.Dial(background, listener.Addr().String(), expectResult[*gyre.Conn](t, syscall.ECONNREFUSED)))

	var failures []error
	for _, address := range []string{"127.0.0.1", "127.0.0.1:65536"} {
		failures = append(failures, errorOf(loop.Listen(address, refuse)))
		ok(loop.Dial(background, address, func(_ *gyre.Conn, err error) { failures = append(failures, err) }))
	}
	ok(loop.Run(background))
	wantEqual(t, len(failures), 4)
	for _, err := range failures {
		if !errors.As(err, new(*net.AddrError)) {
			t.Errorf("got %v, want an AddrError", err)
		}
	}
}

func TestCancellingADial(t *testing.T) {
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	defer server.Close()
	loop := newLoop(t)
	ctx, cancel := context.WithCancel(background)
	ok(loop.Dial(ctx, server.Addr().String(), expectResult[*gyre.Conn](t, context.Canceled)))
	cancel()
	ok(loop.Run(background))
	ok(loop.Dial(background, server.Addr().String(), expectResult[*gyre.Conn](t, gyre.ErrClosed)))
	ok(loop.Close())
}
