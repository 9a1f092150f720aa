// SPDX-License-Identifier: MIT

// Usage: deadline NODE
//
// A node is an ordinary os.File. Go's poller takes it, so a goroutine that
// waits holds no thread, and deadlines work.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"time"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func receive(rx *os.File, patience time.Duration) {
	// As large as max_size, so that one Read is one whole message.
	buf := make([]byte, 64<<10)

	check(rx.SetReadDeadline(time.Now().Add(patience)))
	n, err := rx.Read(buf)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		fmt.Println("nothing came in time")
		return
	}
	check(err)
	fmt.Printf("received %s\n", buf[:n])
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: deadline NODE")
	}
	rx, err := os.Open(os.Args[1])
	check(err)
	tx, err := os.OpenFile(os.Args[1], os.O_WRONLY, 0)
	check(err)

	receive(rx, 50*time.Millisecond)

	time.AfterFunc(50*time.Millisecond, func() {
		for _, text := range []string{"one", "two"} {
			_, err := tx.WriteString(text)
			check(err)
		}
	})
	receive(rx, time.Minute)
	receive(rx, time.Minute)
}
