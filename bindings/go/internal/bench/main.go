// Bench times a chain of callbacks, each of which schedules the next, for `make bench-go`.
// It takes the name of a case and BENCH_MS, and prints what benches/harness/harness.h describes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	"gyre"
)

var schedulers = map[string]func(*gyre.Loop, func()) error{
	"tick":      func(l *gyre.Loop, next func()) error { return errorOf(l.NextTick(next)) },
	"immediate": func(l *gyre.Loop, next func()) error { return errorOf(l.SetImmediate(next)) },
	"timer":     func(l *gyre.Loop, next func()) error { return errorOf(l.After(0, next)) },
	"job": func(l *gyre.Loop, next func()) error {
		work := func(context.Context) (int, error) { return 0, nil }
		return gyre.QueueWork(context.Background(), l, work, func(_ int, err error) {
			must(err)
			next()
		})
	},
}

func main() {
	if len(os.Args) != 2 || schedulers[os.Args[1]] == nil {
		log.Fatal("usage: BENCH_MS=250 bench tick|immediate|timer|job")
	}
	schedule := schedulers[os.Args[1]]
	period, err := time.ParseDuration(os.Getenv("BENCH_MS") + "ms")
	must(err)
	loop, err := gyre.NewLoop()
	must(err)

	calls, start, cpuAtStart := 0, time.Now(), cpuTime()
	var next func()
	next = func() {
		if calls++; calls%64 != 0 || time.Since(start) < period {
			must(schedule(loop, next))
		}
	}
	must(schedule(loop, next))
	must(loop.Run(context.Background()))
	fmt.Printf(`{"ops": %d, "seconds": %f, "cpu_seconds": %f}`+"\n",
		calls, time.Since(start).Seconds(), (cpuTime() - cpuAtStart).Seconds())
	must(loop.Close())
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func errorOf[T any](_ T, err error) error { return err }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
