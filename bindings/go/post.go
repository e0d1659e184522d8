package gyre

// #include "bridge.h"
import "C"

import "sync"

// A mailbox carries functions from any goroutine to the loop.
type mailbox struct {
	mutex  sync.Mutex
	wakeup *C.uv_async_t // Nil once closed. The mutex keeps it from being freed under a sender.
	posted []func()
}

// Post has the loop run fn. Any goroutine may call it, and each one's functions run in order.
// Unless it returns an error fn will run: in the current Run, the next, or Close.
func (l *Loop) Post(fn func()) error {
	if fn == nil {
		return errNilCallback
	}
	return l.mailbox.put(fn)
}

// Hold keeps Run from running out of work, so that it waits for posts, until release is called.
// Any goroutine may call release, any number of times.
func (l *Loop) Hold() (release func(), err error) {
	err = l.use(func() error {
		l.holds++
		C.uv_ref(l.wakeup())
		release = sync.OnceFunc(func() {
			_ = l.Post(l.dropHold) // A closed loop has no hold to drop.
		})
		return nil
	})
	return release, err
}

func (l *Loop) dropHold() {
	if l.holds--; l.holds == 0 {
		C.uv_unref(l.wakeup())
	}
}

func (l *Loop) deliver() {
	for _, fn := range l.mailbox.take() {
		l.protect(fn)
	}
}

func (m *mailbox) put(fn func()) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.wakeup == nil {
		return ErrClosed
	}
	if m.posted = append(m.posted, fn); len(m.posted) == 1 {
		C.uv_async_send(m.wakeup)
	}
	return nil
}

func (m *mailbox) wake() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.wakeup != nil {
		C.uv_async_send(m.wakeup)
	}
}

func (m *mailbox) take() []func() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	posted := m.posted
	m.posted = nil
	return posted
}

func (m *mailbox) isEmpty() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.posted) == 0
}

func (m *mailbox) close() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.wakeup = nil
}
