// SPDX-License-Identifier: MIT

package mea

import (
	"context"
	"io"
	"os"
	"syscall"
	"unsafe"

	"example.org/mea/internal/abi"
)

// Receiver is a receiving endpoint. Goroutines that share one share its
// messages, so each that wants all of a multicast needs its own.
type Receiver struct{ endpoint }

func asReceiver(c channelFile, err error) (*Receiver, error) {
	if err != nil {
		return nil, err
	}
	return &Receiver{asEndpoint(c)}, nil
}

// OpenReceiver returns a new receiver of a named channel.
func OpenReceiver(name string) (*Receiver, error) {
	return asReceiver(openEndpoint(name, syscall.O_RDONLY, abi.ROLE_RECEIVER))
}

// ReceiverFromFile returns the receiver that f is, such as an inherited one.
// Closing one does not close the other, so close f when this has returned.
func ReceiverFromFile(f *os.File) (*Receiver, error) {
	return asReceiver(inheritEndpoint(f, abi.ROLE_RECEIVER))
}

const recvFlags = abi.RECV_NONBLOCK | abi.RECV_STOP_AT_LAG

// nothingReceived explains a RECV that moved no message.
func nothingReceived(err error, first *abi.Msg) error {
	switch err {
	case nil:
		return io.EOF
	case syscall.EOVERFLOW:
		return &LagError{first.Lag}
	}
	return err
}

// Recv waits for the next message. It returns io.EOF when nothing is left and no
// sender can come, and a [*LagError] once for each gap in a [BroadcastOverflow].
//
// With Ack, the message stays in flight until [Receiver.Ack]. It might yet
// return to the queue, so until then no receiver gets io.EOF.
func (r *Receiver) Recv(ctx context.Context) (m Message, err error) {
	err = r.await(ctx, "receive", syscall.EPOLLIN, func() (err error) {
		m, err = r.fetchOne(0)
		return err
	})
	return m, err
}

// Peek waits for the next message and leaves it in the channel. On a [Watch] it
// returns the current value, even if this receiver has had it.
func (r *Receiver) Peek(ctx context.Context) (m Message, err error) {
	err = r.useUnlessDone(ctx, "peek", func() error {
		// It takes nothing, so it need not wait for its turn.
		return r.repeat(ctx, syscall.EPOLLIN, func() (err error) {
			m, err = r.fetchOne(abi.RECV_PEEK)
			return err
		})
	})
	return m, err
}

// TryRecv is Recv that fails with [ErrWouldBlock] rather than wait.
func (r *Receiver) TryRecv() (m Message, err error) {
	err = r.use("receive", func() (err error) {
		m, err = r.fetchOne(0)
		return err
	})
	return m, err
}

func (r *Receiver) fetchOne(flags uint32) (Message, error) {
	var one [1]Message
	_, err := r.fetch(one[:0], 1, flags)
	return one[0], err
}

// RecvInto is Recv that overwrites m, and reuses the array of m.Data if that is
// large enough. So a loop need not allocate. If it fails, m.Data is unspecified.
func (r *Receiver) RecvInto(ctx context.Context, m *Message) error {
	if ctx.Err() == nil && r.receiveQuickly(m) {
		return nil
	}
	return r.await(ctx, "receive", syscall.EPOLLIN, func() error { return r.take(m) })
}

// take makes one attempt to receive into m.
func (r *Receiver) take(m *Message) error {
	args := abi.RecvArgs{Count: 1, Flags: recvFlags}
	var extra *abi.Extra
	if r.hasExtras() {
		extra, args.ExtraSize = new(abi.Extra), uint32(unsafe.Sizeof(*extra))
	}
	for {
		msg := abi.Msg{Size: narrow(cap(m.Data))}
		n, err := ioctl(r.fd, abi.IOC_RECV, unsafe.Pointer(&args), link{&args.Msgs, unsafe.Pointer(&msg)},
			link{&msg.Data, start(m.Data)}, link{&args.Extras, unsafe.Pointer(extra)})
		if n == 1 {
			*m = Message{Data: m.Data[:msg.Len], Seq: msg.Seq, Lag: msg.Lag}
			if extra != nil {
				r.describe(m, extra, true)
			}
			return nil
		}
		if err != syscall.EMSGSIZE {
			return nothingReceived(err, &msg)
		}
		m.Data = append(m.Data[:0], make([]byte, msg.Len)...)
	}
}

// Ack says that messages of a queue with Ack are done, so that they never
// return. It stops at the first that is not in flight, with [ErrNotInFlight].
func (r *Receiver) Ack(messages ...Message) error { return r.settle("ack", messages, 0) }

// Nack hands messages back to the front of their queue, and fails as Ack does.
func (r *Receiver) Nack(messages ...Message) error { return r.settle("nack", messages, abi.ACK_RETURN) }

func (r *Receiver) settle(op string, messages []Message, flags uint32) error {
	return r.use(op, func() error {
		seqs := make([]uint64, 0, 8)
		for i := 0; i < len(messages) && messages[i].delivery.claim(r.file); i++ {
			seqs = append(seqs, messages[i].Seq)
		}
		for left := seqs; len(left) > 0; {
			args := abi.AckArgs{Count: uint32(least(len(left), abi.MAX_BATCH)), Flags: flags}
			n, err := ioctl(r.fd, abi.IOC_ACK, unsafe.Pointer(&args), link{&args.Seqs, start(left)})
			if err != nil {
				for _, m := range messages[len(seqs)-len(left) : len(seqs)] {
					m.delivery.settled.Store(false)
				}
				return notInFlight(err)
			}
			left = left[n:]
		}
		if len(seqs) < len(messages) {
			return ErrNotInFlight
		}
		return nil
	})
}

func notInFlight(err error) error {
	if err == syscall.ENOENT {
		return ErrNotInFlight
	}
	return err
}

// Browse copies up to limit messages of a queue or a [BroadcastOverflow], from a
// sequence number on, and takes none. Those in flight are among them. It may
// return fewer than there are, and returns none only at the end.
func (r *Receiver) Browse(from uint64, limit int) ([]Message, error) { return r.browse(from, limit) }

// SeekTo makes a receiver of a [BroadcastOverflow] go on at a sequence number.
// What is gone from there on is lag.
func (r *Receiver) SeekTo(seq uint64) error { return r.seek(abi.SeekArgs{Seq: seq}) }

// SeekLast makes a receiver of a [BroadcastOverflow] go on with its newest count messages.
func (r *Receiver) SeekLast(count uint64) error {
	return r.seek(abi.SeekArgs{Seq: count, Flags: abi.SEEK_FROM_END})
}

func (r *Receiver) seek(args abi.SeekArgs) error {
	_, err := r.control("seek", abi.IOC_SEEK, unsafe.Pointer(&args))
	return err
}

// Leave announces the Close of a queue's receiver, and returns how many messages
// that would lose. If there are any, sending has been shut down, and receiving
// until io.EOF saves them. It speaks for every process that shares the endpoint.
func (r *Receiver) Leave() (int, error) { return r.control("leave", abi.IOC_LEAVE, nil) }

// Clone returns another receiver; on a multicast, at the same position.
func (r *Receiver) Clone() (*Receiver, error) {
	return asReceiver(r.derive("clone", abi.IOC_CLONE, 0, abi.ROLE_RECEIVER))
}

// Follow returns a new receiver of a disruptor, which gets a message only after
// r and up to 15 others have received it.
func (r *Receiver) Follow(others ...*Receiver) (*Receiver, error) {
	var leaders []syscall.Conn
	for _, other := range others {
		leaders = append(leaders, other)
	}
	var fd int
	if err := r.use("follow", func() error {
		return withDescriptors([]int32{int32(r.fd)}, leaders, func(fds []int32) (err error) {
			args := abi.OpenArgs{Flags: abi.FD_CLOEXEC, NrLeaders: narrow(len(fds))}
			copy(args.Leaders[:], fds)
			fd, err = ioctl(r.fd, abi.IOC_SUBSCRIBE, unsafe.Pointer(&args))
			return err
		})
	}); err != nil {
		return nil, err
	}
	return asReceiver(newEndpoint(fd, r.name, abi.ROLE_RECEIVER))
}

// SetSkipLag makes receiving pass over a gap without a [*LagError]. The next
// message tells its size in Lag.
func (r *Receiver) SetSkipLag(on bool) error { return r.set(abi.SET_SKIP_LAG, on) }

// SetPerProcess decides when a message in flight returns to its queue: with the
// process that took it, as it does by default, or else only once every process
// that shares the endpoint has closed it. [ReceiverFromFile] turns it on again,
// for all of them.
func (r *Receiver) SetPerProcess(on bool) error { return r.set(abi.SET_PER_PROCESS, on) }
