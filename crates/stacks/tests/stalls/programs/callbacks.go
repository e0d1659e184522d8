// Go callbacks that compute, wait in the scheduler, and wait in a system call.
package main

import (
	"context"
	"log"
	"syscall"
	"time"

	"gyre"
)

const stall = 400 * time.Millisecond

func rebuildIndex() {
	for end := time.Now().Add(stall); time.Now().Before(end); { // expect: rebuildIndex
	}
}

func waitForLock() {
	time.Sleep(stall) // expect: waitForLock blocked
}

func readReply() {
	var pipe [2]int
	if err := syscall.Pipe(pipe[:]); err != nil {
		log.Fatal(err)
	}
	time.AfterFunc(stall, func() { syscall.Close(pipe[1]) })
	syscall.Read(pipe[0], make([]byte, 1)) // expect: readReply blocked
}

func runInTurn(loop *gyre.Loop, steps ...func()) {
	if len(steps) > 0 {
		loop.After(40*time.Millisecond, func() {
			steps[0]()
			loop.After(0, func() { runInTurn(loop, steps[1:]...) })
		})
	}
}

func main() {
	loop, err := gyre.NewLoop()
	if err != nil {
		log.Fatal(err)
	}
	defer loop.Close()
	runInTurn(loop, rebuildIndex, waitForLock, readReply)
	if err := loop.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
