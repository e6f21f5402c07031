package httpapi

import (
	"fmt"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/host/rt"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/service"
)

// maxTestbeds bounds the connections that have become test beds.
const maxTestbeds = 16

// takeover is what a handler returns in place of a document, to keep the connection.
type takeover func(http.ResponseWriter)

func postTestbed(s *server, r *http.Request, _ []byte) (int, any, error) {
	if !strings.EqualFold(r.Header.Get("Upgrade"), far.Upgrade) {
		return 0, nil, refusal(http.StatusUpgradeRequired, `this path is for pfcd's own programs, which send "Upgrade: %s"; start a test at /v1/jobs`, far.Upgrade)
	}
	return http.StatusSwitchingProtocols, takeover(func(w http.ResponseWriter) { s.serveTestbed(w, r) }), nil
}

func (s *server) serveTestbed(w http.ResponseWriter, r *http.Request) {
	defer s.testbeds.Add(-1)
	if s.testbeds.Add(1) > maxTestbeds {
		refuse(w, refusal(http.StatusTooManyRequests, "%d clients use the service as a test bed already, which is the limit; try again later", maxTestbeds))
		return
	}
	// The client sends nothing before it is greeted, so the buffer is empty.
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		refuse(w, err)
		return
	}
	// A client that has gone shows at the first read.
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", far.Upgrade)
	if err := far.Serve(r.Context(), rt.Clock{}, conn, s.Testbed(r.Context(), service.TestbedOptions{Restricted: r.URL.Path == far.RestrictedPath})); err != nil {
		s.log.Warn("a test bed has lost its client", zap.Error(err))
	}
}
