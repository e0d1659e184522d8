package gyre_test

import (
	"math"
	"runtime"
	"testing"
	"time"

	"gyre"
)

func TestOrderOfTasks(t *testing.T) {
	loop := newLoop(t)
	var order []string
	note := func(name string) func() { return func() { order = append(order, name) } }
	must(loop.After(0, func() {
		must(loop.SetImmediate(note("immediate")))
		must(loop.QueueMicrotask(note("microtask")))
		ok(must(loop.NextTick(never)).Cancel())
		must(loop.NextTick(note("tick")))
		note("timer")()
	}))
	ok(loop.Run(background))
	wantEqual(t, order, []string{"timer", "tick", "microtask", "immediate"})
}

func TestCancellingAFinishedTaskSparesItsSuccessor(t *testing.T) {
	loop := newLoop(t)
	runs := 0
	first := must(loop.NextTick(func() { runs++ }))
	ok(loop.Run(background))
	must(loop.NextTick(func() { runs++ })) // Likely at the same C address.
	ok(first.Cancel())
	ok(loop.Run(background))
	wantEqual(t, runs, 2)
}

func TestADroppedTimerFiresAndNeverEarly(t *testing.T) {
	const delay = 2500 * time.Microsecond
	loop := newLoop(t)
	var waited time.Duration
	start := time.Now()
	must(loop.After(delay, func() { waited = time.Since(start) }))
	runtime.GC()
	ok(loop.Run(background))
	if waited < delay {
		t.Errorf("fired after %v", waited)
	}
}

func TestATimerStopsItself(t *testing.T) {
	loop := newLoop(t)
	calls := 0
	var timer *gyre.Timer
	timer = must(loop.Every(time.Millisecond, func() {
		if calls++; calls == 3 {
			ok(timer.Stop())
		}
	}))
	ok(loop.Run(background))
	wantEqual(t, calls, 3)
}

func TestExtremeDelaysAndReferences(t *testing.T) {
	loop := newLoop(t)
	ok(must(loop.After(math.MaxInt64, never)).Unref())
	fired := false
	past := must(loop.After(-time.Hour, func() { fired = true }))
	ok(past.Unref())
	ok(past.Ref())
	ok(loop.Run(background))
	wantEqual(t, fired, true)
}
