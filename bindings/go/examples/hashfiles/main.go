// Hashfiles hashes files on the thread pool while a timer keeps ticking, then prints the loop's delay.
//
//	hashfiles FILE...
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"gyre"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: hashfiles FILE...")
	}
	if err := hashFiles(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func hashFiles(ctx context.Context, paths []string) error {
	loop, err := gyre.NewLoop()
	if err != nil {
		return err
	}
	defer loop.Close()

	monitor, err := loop.MonitorDelay(time.Millisecond)
	if err != nil {
		return err
	}
	ticks, left := 0, len(paths)
	_, err = loop.Every(time.Millisecond, func() {
		if ticks++; left == 0 {
			loop.Stop()
		}
	})
	if err != nil {
		return err
	}

	var failures []error
	for _, path := range paths {
		path := path
		work := func(context.Context) ([]byte, error) { return hashFile(path) }
		err := gyre.QueueWork(ctx, loop, work, func(sum []byte, err error) {
			if left--; err != nil {
				failures = append(failures, err)
			} else {
				fmt.Printf("%x  %s\n", sum, path)
			}
		})
		if err != nil {
			return err
		}
	}
	if err := loop.Run(ctx); err != nil {
		return err
	}

	delay, err := monitor.Delay()
	if err != nil {
		return err
	}
	fmt.Printf("%d ticks; loop delay: mean %v, p99 %v, max %v\n", ticks, delay.Mean, delay.P99, delay.Max)
	return errors.Join(failures...)
}

// hashFile runs on a pool thread, so it may block.
func hashFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
