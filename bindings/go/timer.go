package gyre

// #include "bridge.h"
import "C"

import (
	"fmt"
	"syscall"
	"time"
	"unsafe"
)

// A Timer calls a function after a delay, or repeatedly.
type Timer struct{ handle }

// After calls fn once, no sooner than delay from now.
func (l *Loop) After(delay time.Duration, fn func()) (*Timer, error) {
	return l.startTimer(max(delay, 0), 0, fn)
}

// Every calls fn each time interval has passed, until the timer is stopped.
func (l *Loop) Every(interval time.Duration, fn func()) (*Timer, error) {
	if interval <= 0 {
		return nil, fmt.Errorf("gyre: interval %v is not positive: %w", interval, syscall.EINVAL)
	}
	return l.startTimer(interval, interval, fn)
}

// Stop ends the timer. It does nothing to one that has ended.
func (t *Timer) Stop() error {
	return t.loop.end(&t.handle)
}

func (l *Loop) startTimer(delay, interval time.Duration, fn func()) (*Timer, error) {
	if fn == nil {
		return nil, errNilCallback
	}
	t := new(Timer)
	err := l.use(func() error {
		init := func(c unsafe.Pointer) C.int { return C.uv_timer_init(&l.c.uv, (*C.uv_timer_t)(c)) }
		if err := t.open(l, C.sizeof_uv_timer_t, init); err != nil {
			return err
		}
		l.callbacks[t.c] = func(int) {
			if interval == 0 {
				t.release()
			}
			fn()
		}
		err := check(C.gyre_timer_start_ns((*C.uv_timer_t)(t.c), C.uv_timer_cb(C.bridge_on_timer),
			C.uint64_t(delay), C.uint64_t(interval)))
		if err != nil {
			t.release()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}
