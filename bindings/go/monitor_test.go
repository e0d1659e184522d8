package gyre_test

import (
	"syscall"
	"testing"
	"time"

	"gyre"
)

func TestMonitorSeesAStall(t *testing.T) {
	const stall = 40 * time.Millisecond
	loop := newLoop(t)
	monitor := must(loop.MonitorDelay(time.Millisecond))
	during := make(chan gyre.Delay)
	must(loop.After(5*time.Millisecond, func() {
		time.Sleep(stall)
		go func() { during <- must(monitor.Delay()) }()
		if delay := <-during; delay.Max < stall/2 {
			t.Errorf("during the stall: %+v", delay)
		}
		must(loop.After(5*time.Millisecond, func() {}))
	}))
	ok(loop.Run(background))
	if share := must(loop.Utilization()); share <= 0 || share > 1 {
		t.Errorf("utilization is %v", share)
	}

	delay := must(monitor.Delay())
	if delay.Samples == 0 || delay.Max < stall/2 || delay.P50 > delay.P99 || delay.Mean < delay.Min {
		t.Errorf("after the stall: %+v", delay)
	}
	if worst := must(monitor.Percentile(100)); worst < stall/2 {
		t.Errorf("the worst delay is %v", worst)
	}
	wantError(t, errorOf(monitor.Percentile(101)), syscall.EINVAL)
	ok(monitor.Close())
	wantError(t, monitor.Reset(), gyre.ErrClosed)
}

func TestMonitorReset(t *testing.T) {
	loop := newLoop(t)
	monitor := must(loop.MonitorDelay(time.Millisecond))
	must(loop.After(200*time.Millisecond, func() {}))
	ok(loop.Run(background))
	before := must(monitor.Delay()).Samples
	ok(monitor.Reset())
	if after := must(monitor.Delay()).Samples; after >= before {
		t.Errorf("%d samples before, %d after", before, after)
	}
}

func TestReadingAMonitorWhileItsLoopCloses(t *testing.T) {
	loop := newLoop(t)
	monitor := must(loop.MonitorDelay(0))
	closed := make(chan error)
	go func() { closed <- loop.Close() }()
	var err error
	for err == nil {
		_, err = monitor.Delay()
	}
	wantError(t, err, gyre.ErrClosed)
	ok(<-closed)
}
