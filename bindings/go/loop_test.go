package gyre_test

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gyre"
)

func TestVersionIsTheCrates(t *testing.T) {
	if !strings.Contains(string(must(os.ReadFile("../../Cargo.toml"))), `version = "`+gyre.Version()+`"`) {
		t.Errorf("Cargo.toml does not have version %q", gyre.Version())
	}
}

func TestCallbacksStayOnOneThread(t *testing.T) {
	loop := newLoop(t)
	threads, calls := map[int]bool{}, 0
	must(loop.Every(time.Microsecond, func() {
		runtime.Gosched()
		threads[syscall.Gettid()] = true
		if calls++; calls == 100 {
			loop.Stop()
		}
	}))
	ok(loop.Run(background))
	wantEqual(t, len(threads), 1)
}

func TestContextEndsRun(t *testing.T) {
	loop := newLoop(t)
	timer := must(loop.After(time.Hour, never))
	ctx, cancel := context.WithTimeout(background, 5*time.Millisecond)
	defer cancel()
	wantError(t, loop.Run(ctx), context.DeadlineExceeded)
	wantError(t, loop.Run(ctx), context.DeadlineExceeded)

	must(loop.After(time.Millisecond, func() { ok(timer.Stop()) }))
	ok(loop.Run(background))
	wantError(t, timer.Ref(), gyre.ErrClosed)
}

func TestContextEndsAnEndlessChainOfTicks(t *testing.T) {
	loop := newLoop(t)
	ctx, cancel := context.WithCancel(background)
	var again func()
	again = func() {
		cancel()
		must(loop.NextTick(again))
	}
	must(loop.NextTick(again))
	wantError(t, loop.Run(ctx), context.Canceled)
}

func TestStopBeforeRun(t *testing.T) {
	loop := newLoop(t)
	must(loop.After(time.Hour, never))
	loop.Stop()
	wantError(t, loop.Run(background), nil)
}

func TestPanicComesBackFromRun(t *testing.T) {
	for name, schedule := range map[string]func(*gyre.Loop, func()){
		"timer": func(l *gyre.Loop, fn func()) { must(l.After(0, fn)) },
		"tick":  func(l *gyre.Loop, fn func()) { must(l.NextTick(fn)) },
		"post":  func(l *gyre.Loop, fn func()) { ok(l.Post(fn)) },
		"file":  func(l *gyre.Loop, fn func()) { ok(l.ReadFile(background, os.DevNull, func([]byte, error) { fn() })) },
	} {
		t.Run(name, func(t *testing.T) {
			loop := newLoop(t)
			release := must(loop.Hold())
			schedule(loop, func() { panic(io.ErrShortWrite) })
			err := loop.Run(background)
			wantError(t, err, io.ErrShortWrite)
			var panicked *gyre.PanicError
			if !errors.As(err, &panicked) || !strings.Contains(string(panicked.Stack), "loop_test.go") {
				t.Errorf("no stack in %v", err)
			}
			must(loop.After(0, release))
			wantError(t, loop.Run(background), nil)
		})
	}
}

func TestGoexitInACallbackAbandonsTheLoop(t *testing.T) {
	loop := newLoop(t)
	must(loop.After(0, runtime.Goexit))
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		t.Errorf("Run returned %v", loop.Run(background))
	}()
	<-exited
	wantError(t, loop.Run(background), gyre.ErrClosed)
}

func TestOnlyCallbacksMayUseARunningLoop(t *testing.T) {
	loop := newLoop(t)
	timer := must(loop.After(time.Hour, never))
	running, result := make(chan struct{}), make(chan error)
	must(loop.SetImmediate(func() {
		wantError(t, loop.Run(background), gyre.ErrRunning)
		wantError(t, loop.Close(), gyre.ErrRunning)
		close(running)
	}))
	go func() { result <- loop.Run(background) }()
	<-running
	for _, err := range []error{errorOf(loop.NextTick(never)), timer.Stop(), loop.Run(background), loop.Close()} {
		wantError(t, err, gyre.ErrWrongGoroutine)
	}
	ok(loop.Post(func() { ok(timer.Stop()) }))
	wantError(t, <-result, nil)
}

func TestPostsKeepEachSendersOrder(t *testing.T) {
	const senders, posts = 4, 2000
	loop := newLoop(t)
	var received [senders]int
	for sender := range received {
		count, release := &received[sender], must(loop.Hold())
		go func() {
			defer release()
			for i := 0; i < posts; i++ {
				i := i
				ok(loop.Post(func() {
					wantEqual(t, *count, i)
					*count++
				}))
			}
		}()
	}
	ok(loop.Run(background))
	wantEqual(t, received, [senders]int{posts, posts, posts, posts})
}

func TestEveryAcceptedPostRunsDespiteClose(t *testing.T) {
	loop := newLoop(t)
	accepted, ran := 0, 0
	var sender sync.WaitGroup
	sender.Add(1)
	go func() {
		defer sender.Done()
		for loop.Post(func() { ran++; loop.Stop() }) == nil {
			accepted++
			runtime.Gosched()
		}
	}()
	must(loop.Hold())
	ok(loop.Run(background))
	ok(loop.Close())
	sender.Wait()
	wantEqual(t, ran, accepted)
}

func TestAClosedLoopRefusesWork(t *testing.T) {
	loop := newLoop(t)
	timer, task := must(loop.After(0, never)), must(loop.NextTick(never))
	ok(loop.Close())
	loop.Stop()
	for _, err := range []error{loop.Run(background), loop.Post(never), errorOf(loop.After(0, never)), timer.Unref()} {
		wantError(t, err, gyre.ErrClosed)
	}
	wantError(t, errors.Join(timer.Stop(), task.Cancel(), loop.Close()), nil)
}

func TestCloseLeavesNoDescriptor(t *testing.T) {
	descriptorsAfterUse := func() int {
		loop := newLoop(t)
		listener := must(loop.Listen("127.0.0.1:0", func(*gyre.Conn, error) {}))
		ok(loop.Dial(background, listener.Addr().String(), func(*gyre.Conn, error) { loop.Stop() }))
		ok(loop.ReadFile(background, "/dev/zero", expectResult[[]byte](t, gyre.ErrClosed)))
		ok(loop.Run(background))
		ok(loop.Close())
		return len(must(os.ReadDir("/proc/self/fd")))
	}
	first := descriptorsAfterUse()
	wantEqual(t, descriptorsAfterUse(), first)
}

func TestBadArguments(t *testing.T) {
	loop := newLoop(t)
	for _, err := range []error{
		loop.Post(nil), errorOf(loop.After(0, nil)), errorOf(loop.NextTick(nil)), errorOf(loop.Every(0, never)),
		loop.ReadFile(background, "x", nil), loop.WriteFile(background, "x", nil, 0, nil),
		loop.Dial(background, "127.0.0.1:1", nil), errorOf(loop.Listen("127.0.0.1:0", nil)),
		gyre.QueueWork[int](background, loop, nil, nil), gyre.SetPoolSize(0), gyre.SetPoolSize(-1),
		gyre.SetPoolSize(1<<32 + 1), errorOf(loop.MonitorDelay(-time.Second)),
		loop.ReadFile(background, "a\x00b", func([]byte, error) { never() }),
	} {
		wantError(t, err, syscall.EINVAL)
	}
}
