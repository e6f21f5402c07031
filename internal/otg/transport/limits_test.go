package transport

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/otg/command"
)

func TestA65thHTTPSConnectionClosesTheQuietest(t *testing.T) {
	s := serve(t, command.Options{})
	var conns [65]net.Conn
	for i := range conns {
		conn, err := net.Dial("tcp", s.https.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		conns[i] = conn
	}
	// The limit on the greeting would close it later anyway.
	_ = conns[0].SetDeadline(time.Now().Add(greetingLimit - time.Second))
	if _, err := conns[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the first was not closed: %v", err)
	}
}
