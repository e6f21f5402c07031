package httpapi

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/remote/far"
)

// pipes is a listener in memory, so that a test has a clock of its own.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return new(net.UnixAddr) }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dial returns once the server has done all that it can with the new connection.
func (p pipes) dial() net.Conn {
	client, served := net.Pipe()
	p <- served
	synctest.Wait()
	return client
}

func TestARequestHasTenSecondsToArrive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, began := make(pipes), time.Now()
		defer Serve(listener, nil, zap.NewNop())()
		conn := listener.dial()
		_, _ = io.WriteString(conn, "POST /v1/jobs HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n{")
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		if took := time.Since(began); answer.StatusCode != http.StatusBadRequest || took != 10*time.Second {
			t.Errorf("status %d after %s", answer.StatusCode, took)
		}
		_ = conn.Close()
		time.Sleep(time.Second) // the server lingers after a request that it has not read
	})
}

func TestOneConnectionTooManyClosesTheQuietest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := make(pipes)
		defer Serve(listener, nil, zap.NewNop())()
		first := listener.dial()
		for open := 2; open <= 1281; open++ {
			listener.dial()
			// A pipe refuses a deadline once either end is closed.
			if closed := first.SetDeadline(time.Time{}) != nil; closed != (open > 1280) {
				t.Fatalf("with %d connections, the first is closed: %t", open, closed)
			}
		}
	})
}

func TestASeventeenthTestBedIsRefused(t *testing.T) {
	// A recorder cannot be taken over, so a request that is admitted fails too.
	for open, refused := range map[int32]bool{15: false, 16: true} {
		s, answer, request := new(server), httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, far.Path, nil)
		s.testbeds.Store(open)
		request.Header.Set("Upgrade", far.Upgrade)
		s.dispatch(answer, request, routes[far.Path])
		if got := answer.Code == http.StatusTooManyRequests && strings.Contains(answer.Body.String(), "16 clients"); got != refused || s.testbeds.Load() != open {
			t.Errorf("with %d open: status %d, %s", open, answer.Code, answer.Body)
		}
	}
}
