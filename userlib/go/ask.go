// SPDX-License-Identifier: MIT

package mea

import (
	"context"
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"example.org/mea/internal/abi"
)

// Ask sends a request to a queue with Ack, and waits for a worker's
// [Receiver.Answer]. If the worker dies, the next one gets the request. It fails
// with [ErrNoReply] if the request leaves the queue unanswered. If ctx ends after
// the request was sent, it may still be served.
//
// The module cannot be polled for an answer. So unlike [Sender.Call], each Ask
// holds a thread, and needs SIGURG not to be ignored in order to be interrupted.
func (s *Sender) Ask(ctx context.Context, request []byte) ([]byte, error) {
	a := ask{request: request, answer: make([]byte, least(256, int(s.config.MaxSize)))}
	err := s.useUnlessDone(ctx, "ask", func() error {
		if s.config.Options&abi.OPT_ACK == 0 {
			return fmt.Errorf("the channel needs Ack: %w", syscall.EINVAL)
		}
		return s.ask(ctx, &a)
	})
	if err != nil {
		return nil, err
	}
	return a.answer, nil
}

type ask struct {
	args            abi.AskArgs
	request, answer []byte
}

// run sends the request unless it is pending, and blocks for the answer.
func (a *ask) run(fd int) error {
	for {
		a.args.RequestLen, a.args.AnswerSize = narrow(len(a.request)), narrow(len(a.answer))
		n, err := slowIoctl(fd, abi.IOC_ASK, unsafe.Pointer(&a.args),
			link{&a.args.Request, start(a.request)}, link{&a.args.Answer, start(a.answer)})
		switch {
		case err == syscall.EMSGSIZE && a.args.State == abi.ASK_PENDING:
			a.answer = make([]byte, a.args.AnswerLen)
		case err != nil:
			return err
		case n == 0:
			return ErrNoReply
		default:
			a.answer = a.answer[:n]
			return nil
		}
	}
}

// A signal alone does not end an ASK, since the runtime's handlers restart system
// calls. So it runs on a descriptor of its own. To interrupt it, another file is
// put in that place before the signal, and the restarted call fails.
func (s *Sender) ask(ctx context.Context, a *ask) error {
	other, err := thePoller.open()
	if err != nil {
		return err
	}
	fd, err := duplicate(s.fd)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)

	thread, done := make(chan int, 1), make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		thread <- syscall.Gettid()
		done <- a.run(fd)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	case <-s.closing:
	}

	if syscall.Dup3(other, fd, syscall.O_CLOEXEC) == nil {
		// This fails only if the thread has gone, and the call with it.
		_ = syscall.Tgkill(syscall.Getpid(), <-thread, syscall.SIGURG)
	}
	if err = <-done; a.args.State == abi.ASK_PENDING {
		// With a deadline in the past, this takes an answer or ends the ask.
		a.args.DeadlineNs = 1
		err = a.run(s.fd)
	}
	if err == nil {
		return nil
	}
	return s.interrupted(ctx)
}

// Answer acknowledges m and, in the same step, gives data to its [Sender.Ask].
// It reports whether anyone was waiting for that.
func (r *Receiver) Answer(m Message, data []byte) (awaited bool, err error) {
	err = r.use("answer", func() error {
		if !m.delivery.claim(r.file) {
			return ErrNotInFlight
		}
		args := abi.AnswerArgs{Seq: m.Seq, Len: narrow(len(data))}
		n, err := ioctl(r.fd, abi.IOC_ANSWER, unsafe.Pointer(&args), link{&args.Data, start(data)})
		awaited = n == 1
		m.delivery.settled.Store(err == nil)
		return notInFlight(err)
	})
	return awaited, err
}
