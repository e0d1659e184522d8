package gyre

// #include "bridge.h"
import "C"

import (
	"fmt"
	"sync"
	"time"
)

// A DelayMonitor records how late the loop would be for a regular timer. It never keeps the loop alive.
// Any goroutine may call Delay, Percentile and Reset, even while the loop is stalled.
type DelayMonitor struct {
	loop  *Loop
	mutex sync.RWMutex    // Keeps c from being freed under a reader.
	c     *C.gyre_delay_t // Nil once closed.
}

// Delay sums up a monitor's samples. Every field is zero while there is none.
type Delay struct {
	Samples                uint64
	Min, Max, Mean, StdDev time.Duration
	P50, P90, P99          time.Duration
}

// MonitorDelay starts taking a sample every resolution: from 1 µs to an hour, or zero for 10 ms.
func (l *Loop) MonitorDelay(resolution time.Duration) (*DelayMonitor, error) {
	m := &DelayMonitor{loop: l}
	err := l.use(func() error {
		var c *C.gyre_delay_t
		if err := check(C.gyre_delay_create(&l.c.uv, C.uint64_t(resolution), &c)); err != nil {
			return fmt.Errorf("gyre: monitor with resolution %v: %w", resolution, err)
		}
		if err := check(C.gyre_delay_enable(c)); err != nil {
			C.gyre_delay_free(c)
			return err
		}
		m.c = c
		l.resources[m] = struct{}{}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Delay returns the figures so far. They count a stall that is still going on.
func (m *DelayMonitor) Delay() (delay Delay, err error) {
	err = m.withSnapshot(func(c *C.gyre_delay_t) (err error) {
		delay = Delay{
			Samples: uint64(C.gyre_delay_count(c)),
			Min:     time.Duration(C.gyre_delay_min(c)),
			Max:     time.Duration(C.gyre_delay_max(c)),
			Mean:    time.Duration(C.gyre_delay_mean(c)),
			StdDev:  time.Duration(C.gyre_delay_stddev(c)),
		}
		for percent, field := range map[float64]*time.Duration{50: &delay.P50, 90: &delay.P90, 99: &delay.P99} {
			if *field, err = percentile(c, percent); err != nil {
				return err
			}
		}
		return nil
	})
	return delay, err
}

// Percentile returns the delay that percent of the samples, from 0 to 100, do not exceed.
func (m *DelayMonitor) Percentile(percent float64) (delay time.Duration, err error) {
	err = m.withSnapshot(func(c *C.gyre_delay_t) (err error) {
		delay, err = percentile(c, percent)
		return err
	})
	return delay, err
}

// Reset forgets the samples so far.
func (m *DelayMonitor) Reset() error {
	return m.whileOpen(func() error { return check(C.gyre_delay_reset(m.c)) })
}

// Close ends the monitor, as closing its loop does.
func (m *DelayMonitor) Close() error {
	return m.loop.end(m)
}

func (m *DelayMonitor) release() {
	delete(m.loop.resources, m)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	C.gyre_delay_free(m.c)
	m.c = nil
}

func (m *DelayMonitor) whileOpen(fn func() error) error {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if m.c == nil {
		return ErrClosed
	}
	return fn()
}

func (m *DelayMonitor) withSnapshot(read func(*C.gyre_delay_t) error) error {
	var snapshot *C.gyre_delay_t
	if err := m.whileOpen(func() error { return check(C.gyre_delay_snapshot(m.c, &snapshot)) }); err != nil {
		return err
	}
	defer C.gyre_delay_free(snapshot)
	return read(snapshot)
}

func percentile(c *C.gyre_delay_t, percent float64) (time.Duration, error) {
	var nanoseconds C.uint64_t
	if err := check(C.gyre_delay_percentile(c, C.double(percent), &nanoseconds)); err != nil {
		return 0, fmt.Errorf("gyre: percentile %v: %w", percent, err)
	}
	return time.Duration(nanoseconds), nil
}

// Utilization returns the share of its running time, from 0 to 1, that the loop has spent not waiting.
// It is measured only while the loop has a DelayMonitor.
func (l *Loop) Utilization() (share float64, err error) {
	err = l.use(func() error {
		var stats C.gyre_loop_stats_t
		err := check(C.gyre_loop_stats(&l.c.uv, &stats))
		if stats.active_time > 0 {
			share = float64(stats.active_time) / float64(stats.active_time+stats.idle_time)
		}
		return err
	})
	return share, err
}
