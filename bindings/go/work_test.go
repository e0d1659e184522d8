package gyre_test

import (
	"context"
	"io"
	"syscall"
	"testing"

	"gyre"
)

func TestWorkRunsOnThePoolAndCompletesOnTheLoop(t *testing.T) {
	loop := newLoop(t)
	completed := 0
	for i := 0; i < 200; i++ {
		ok(gyre.QueueWork(background, loop,
			func(context.Context) (int, error) { return syscall.Gettid(), nil },
			func(thread int, err error) {
				ok(err)
				if thread != syscall.Gettid() {
					completed++
				}
			}))
	}
	ok(loop.Run(background))
	wantEqual(t, completed, 200)
}

func TestAJobsFailureReachesItsCallback(t *testing.T) {
	loop := newLoop(t)
	for _, work := range []func(context.Context) (int, error){
		func(context.Context) (int, error) { return 0, io.ErrNoProgress },
		func(context.Context) (int, error) { panic(io.ErrNoProgress) },
	} {
		ok(gyre.QueueWork(background, loop, work, expectResult[int](t, io.ErrNoProgress)))
	}
	ok(loop.Run(background))
}

// occupyPool keeps every thread busy until the loop is closed.
func occupyPool(t *testing.T, loop *gyre.Loop) {
	for i := 0; i < gyre.PoolSize(); i++ {
		started := make(chan struct{})
		ok(gyre.QueueWork(background, loop, func(ctx context.Context) (int, error) {
			close(started)
			<-ctx.Done()
			return 0, context.Cause(ctx)
		}, expectResult[int](t, gyre.ErrClosed)))
		<-started
	}
}

func neverWork(context.Context) (int, error) { panic("this job must not start") }

func TestCancellingAQueuedJobNeedsNoFreeThread(t *testing.T) {
	loop := newLoop(t)
	occupyPool(t, loop)
	ctx, cancel := context.WithCancel(background)
	done := expect(t, context.Canceled)
	ok(gyre.QueueWork(ctx, loop, neverWork, func(_ int, err error) {
		done(err)
		loop.Stop()
	}))
	cancel()
	ok(loop.Run(background))
	wantError(t, gyre.QueueWork(ctx, loop, neverWork, func(int, error) { never() }), context.Canceled)
	ok(loop.Close())
}

// A context reaches its children one by one, and the loop may act on the first before the last has heard.
func TestNoJobOfACancelledBatchReportsSuccess(t *testing.T) {
	const jobs = 20000
	loop := newLoop(t)
	occupyPool(t, loop)
	ctx, cancel := context.WithCancel(background)
	outcomes := map[error]int{}
	for i := 0; i < jobs; i++ {
		ok(gyre.QueueWork(ctx, loop, neverWork, func(_ int, err error) {
			if outcomes[err]++; outcomes[nil]+outcomes[context.Canceled] == jobs {
				loop.Stop()
			}
		}))
	}
	must(loop.SetImmediate(func() { go cancel() }))
	ok(loop.Run(background))
	wantEqual(t, outcomes, map[error]int{context.Canceled: jobs})
	ok(loop.Close())
}

func TestCloseCancelsJobs(t *testing.T) {
	loop := newLoop(t)
	occupyPool(t, loop)
	for i := 0; i < 50; i++ {
		ok(gyre.QueueWork(background, loop, neverWork, expectResult[int](t, gyre.ErrClosed)))
	}
	ok(loop.Close())
}

func TestPoolSize(t *testing.T) {
	usual := gyre.PoolSize()
	ok(gyre.SetPoolSize(usual + 1))
	wantEqual(t, gyre.PoolSize(), usual+1)
	ok(gyre.SetPoolSize(usual))
}
