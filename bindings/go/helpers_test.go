package gyre_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"gyre"
)

var background = context.Background()

func newLoop(t *testing.T) *gyre.Loop {
	loop := must(gyre.NewLoop())
	t.Cleanup(func() { wantError(t, loop.Close(), nil) })
	return loop
}

// must and ok panic, because t.Fatal does not belong in a callback. Run hands the panic to the test.
func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// expect returns a completion callback that must be called exactly once, with want.
func expect(t *testing.T, want error) func(error) {
	t.Helper()
	var got []error
	t.Cleanup(func() {
		t.Helper()
		if len(got) != 1 || !errors.Is(got[0], want) {
			t.Errorf("completed with %v, want once with %v", got, want)
		}
	})
	return func(err error) { got = append(got, err) }
}

// expectResult is expect for a callback that also takes a result.
func expectResult[T any](t *testing.T, want error) func(T, error) {
	t.Helper()
	done := expect(t, want)
	return func(_ T, err error) { done(err) }
}

func never() { panic("this callback must not run") }

// pattern returns bytes whose period is no power of two, so that a misplaced chunk shows.
func pattern(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i % 251)
	}
	return data
}
