// SPDX-License-Identifier: MIT

package mea

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"example.org/mea/internal/abi"
)

// Message is a message that was received. A field is zero if the channel lacks
// its option.
type Message struct {
	Data []byte
	Seq  uint64 // its number in the channel, from 0
	Lag  uint64 // with SetSkipLag, or from Peek: how many were missed just before it

	// With Ack. So Deliveries - 1 - HandedBack receivers ended while they held it.
	Deliveries int // 1, plus the times that it has returned to the queue
	HandedBack int // those of them that were by Nack

	Time time.Time    // with Timestamps: when it was sent
	From *Credentials // with Credentials: who sent it

	// With Attachments: its files, which are yours to close. One that could not
	// be received is nil, and FilesErr says why. Peek and Browse give only nils.
	Files    []*os.File
	FilesErr error

	// From Browse
	InFlight  bool // it has been received and not yet acknowledged
	HolderPID int  // by this process

	delivery *delivery
}

// delivery is what the copies of a message in flight share. Once it is handed
// back, its number may come to name another goroutine's delivery.
type delivery struct {
	receiver *file
	settled  atomic.Bool
}

// claim reports whether the caller is the one to settle it on this receiver.
func (d *delivery) claim(receiver *file) bool {
	return d != nil && d.receiver == receiver && !d.settled.Swap(true)
}

// Credentials are those of a sending process, as the receiver's namespaces see them.
type Credentials struct {
	PID      int    // 0 if the process cannot be seen
	UID, GID uint32 // its real ones
}

// CloseFiles closes the attachments that are still open. A caller whose request
// has had no reply may then get [ErrNoReply].
func (m *Message) CloseFiles() {
	for _, f := range m.Files {
		if f != nil {
			f.Close()
		}
	}
}

// The options for which a receive needs an abi.Extra
const extraOptions = abi.OPT_ACK | abi.OPT_CREDENTIALS | abi.OPT_ATTACHMENTS | abi.OPT_TIMESTAMPS

func (c *channelFile) hasExtras() bool { return c.config.Options&extraOptions != 0 }

// describe adds extra to m, which has been taken or only looked at.
func (c *channelFile) describe(m *Message, extra *abi.Extra, taken bool) {
	if c.config.Options&abi.OPT_ACK != 0 {
		m.Deliveries, m.HandedBack = int(extra.Deliveries), int(extra.HandedBack)
		m.InFlight, m.HolderPID = extra.State&abi.EXTRA_IN_FLIGHT != 0, int(extra.HolderPid)
		if taken {
			m.delivery = &delivery{receiver: c.file}
		}
	}
	if c.config.Options&abi.OPT_TIMESTAMPS != 0 {
		m.Time = time.Unix(0, int64(extra.TimeNs))
	}
	if c.config.Options&abi.OPT_CREDENTIALS != 0 {
		m.From = &Credentials{int(extra.Pid), extra.Uid, extra.Gid}
	}
	for _, fd := range extra.Fds[:extra.NrFds] {
		var attached *os.File
		if fd >= 0 {
			attached = os.NewFile(uintptr(fd), "mea attachment")
		} else if taken {
			m.FilesErr = &Error{"receive attachment", c.name, syscall.Errno(-fd)}
		}
		m.Files = append(m.Files, attached)
	}
}
