//go:build cgo

package gyre

import "context"

// An operation is work in flight that its context, or closing the loop, can cut short.
type operation struct {
	loop    *Loop
	ctx     context.Context
	cancel  context.CancelCauseFunc
	unwatch func() bool
	abort   func() // Hurries the current step to its callback. May be nil.
}

// begin calls start with a new operation. Unless start fails, it must see to it that finish is called.
func (l *Loop) begin(parent context.Context, start func(*operation) error) error {
	if parent.Err() != nil {
		return context.Cause(parent)
	}
	op := &operation{loop: l}
	op.ctx, op.cancel = context.WithCancelCause(parent)
	// Not parent, which may get here before it has told op.ctx: the interrupted step would find no cause.
	op.unwatch = context.AfterFunc(op.ctx, func() {
		_ = l.Post(op.interrupt) // A closed loop has interrupted it already.
	})
	l.resources[op] = struct{}{}
	err := start(op)
	if err != nil {
		op.finish()
	}
	return err
}

// err says why the operation should go no further, if there is a reason.
func (op *operation) err() error {
	return context.Cause(op.ctx)
}

func (op *operation) interrupt() {
	if abort := op.abort; abort != nil {
		op.abort = nil
		abort()
	}
}

func (op *operation) release() {
	op.cancel(ErrClosed)
	op.interrupt()
}

func (op *operation) finish() {
	delete(op.loop.resources, op)
	op.abort = nil
	op.unwatch()
	op.cancel(nil)
}
