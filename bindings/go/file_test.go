package gyre_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFileRoundTrip(t *testing.T) {
	loop := newLoop(t)
	path := filepath.Join(t.TempDir(), "né e\xff")
	for _, size := range []int{1<<20 + 7, 256 << 10, 1, 0} {
		data := pattern(size)
		ok(loop.WriteFile(background, path, data, 0o600, expect(t, nil)))
		clear(data)
		ok(loop.Run(background))
		ok(loop.AppendFile(background, path, []byte("end"), 0o600, expect(t, nil)))
		ok(loop.Run(background))

		var read []byte
		ok(loop.ReadFile(background, path, func(data []byte, err error) { read = must(data, err) }))
		ok(loop.Run(background))
		want := append(pattern(size), "end"...)
		if !bytes.Equal(read, want) || !bytes.Equal(must(os.ReadFile(path)), want) {
			t.Errorf("%d bytes did not survive", size)
		}
	}
	wantEqual(t, must(os.Stat(path)).Mode(), 0o600)
}

func TestFileErrors(t *testing.T) {
	loop := newLoop(t)
	missing := filepath.Join(t.TempDir(), "missing")
	var failure error
	ok(loop.ReadFile(background, missing, func(_ []byte, err error) { failure = err }))
	ok(loop.ReadFile(background, t.TempDir(), expectResult[[]byte](t, syscall.EISDIR)))
	ok(loop.WriteFile(background, missing+"/file", nil, 0o600, expect(t, fs.ErrNotExist)))
	ok(loop.WriteFile(background, "/dev/full", []byte("x"), 0o600, expect(t, syscall.ENOSPC)))
	ok(loop.Run(background))
	wantEqual(t, failure, errorOf(os.ReadFile(missing)))
}

func TestCancellingAnEndlessRead(t *testing.T) {
	loop := newLoop(t)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	ok(loop.ReadFile(ctx, "/dev/zero", expectResult[[]byte](t, context.Canceled)))
	must(loop.SetImmediate(cancel))
	ok(loop.Run(background))
}

func TestWritingToAnAbandonedFIFOIsAnErrorNotASignal(t *testing.T) {
	loop := newLoop(t)
	path := filepath.Join(t.TempDir(), "fifo")
	ok(syscall.Mkfifo(path, 0o600))
	go func() { ok(must(os.Open(path)).Close()) }()
	ok(loop.WriteFile(background, path, make([]byte, 4<<20), 0, expect(t, syscall.EPIPE)))
	ok(loop.Run(background))
}
