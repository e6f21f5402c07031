//go:build long

package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
)

// This comes before TestMain, and keeps the build from the short tests.
func init() { labtest.BuildOTG() }

// One XOFF lasts 335 ms at this speed, so 50 a second are a hold.
const otgStorm = `{"ports": [{"name": "a", "location": %q}, {"name": "b", "location": %q}], "flows": [
{"name": "data", "tx_rx": {"choice": "port", "port": {"tx_name": "a", "rx_names": ["b"]}}, "metrics": {"enable": true, "loss": true},
 "packet": [{"choice": "ethernet", "ethernet": {"src": {"choice": "value", "value": "02:00:00:00:00:0a"}, "dst": {"choice": "value", "value": "02:00:00:00:00:0b"}}},
   {"choice": "ipv4", "ipv4": {}}, {"choice": "udp", "udp": {}}],
 "size": {"choice": "fixed", "fixed": 1000}, "rate": {"choice": "pps", "pps": "100"}},
{"name": "storm", "tx_rx": {"choice": "port", "port": {"tx_name": "b"}}, "rate": {"choice": "pps", "pps": "50"},
 "packet": [{"choice": "pfcpause", "pfcpause": {"class_enable_vector": {"choice": "value", "value": 8}, "pause_class_3": {"choice": "value", "value": 65535}}}]}]}`

// generator is a pfcd-otg and its service, with traffic running.
type generator struct {
	*rig
	server  *process
	service *service
	address string
	client  *http.Client
}

func (r *rig) generate() *generator {
	g := &generator{rig: r, service: r.service(""), address: freeAddress()}
	// The server makes its own certificate at each start.
	g.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}, Timeout: hangLimit}
	r.Cleanup(g.client.CloseIdleConnections)
	g.server = command(r.T, "--control %s --grpc off --https %s", g.service.control, g.address)
	g.server.Path = os.Getenv(labtest.OTGVariable)
	g.server.launch().awaitLog(g.address)
	g.call(http.StatusOK, "config", fmt.Sprintf(otgStorm, r.ours[0], r.ours[1]))
	g.transmit("start")
	r.awaitHold()
	g.sendMore()
	return g
}

func (g *generator) call(status int, path, body string) string {
	g.Helper()
	request, err := http.NewRequestWithContext(g.Context(), http.MethodPost, "https://"+g.address+"/"+path, strings.NewReader(body))
	labtest.Must(g, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	labtest.Must(g, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if g.Logf("%s: %s", path, answer); err != nil || response.StatusCode != status {
		g.Fatalf("status %d, want %d: %v\n%s", response.StatusCode, status, err, &g.server.stderr)
	}
	return string(answer)
}

func (g *generator) transmit(state string) (answer string) {
	g.Helper()
	return g.call(http.StatusOK, "control/state", `{"choice": "traffic", "traffic": {"choice": "flow_transmit", "flow_transmit": {"state": "`+state+`"}}}`)
}

func (g *generator) metrics(status int) string {
	g.Helper()
	return g.call(status, "monitor/metrics", `{"choice": "flow", "flow": {"flow_names": ["data"]}}`)
}

func (g *generator) sendMore() {
	g.Helper()
	enough := len(g.taps[1].stormPauses()) + 20
	labtest.Eventually(g, "more pauses", func() bool { return len(g.taps[1].stormPauses()) >= enough })
}

// stop checks the counts against the taps, and returns the warnings.
func (g *generator) stop() stringer {
	g.Helper()
	g.sendMore()
	warnings := g.transmit("stop")
	g.awaitXON()
	m := decode[struct {
		Flows []struct {
			Tx uint64 `json:"frames_tx,string"`
			Rx uint64 `json:"frames_rx,string"`
		} `json:"flow_metrics"`
	}](g.T, g.metrics(http.StatusOK)).Flows[0]
	entered, left := g.taps[0].allPackets(), g.taps[1].allPackets()
	if excused := strings.Contains(warnings, "may not be the device's") || strings.Contains(warnings, "link"); !excused && (m.Tx != entered || m.Rx != left) || m.Rx > left {
		g.Errorf("the metrics are %+v, and the taps have %d and %d frames", m, entered, left)
	}
	return stringer(warnings)
}

func TestLongOutagesOfOTGTraffic(t *testing.T) {
	t.Parallel()
	together(t, onRig(roomy, map[string]func(*rig){
		"pfcd-otg killed": func(r *rig) {
			r.generate().server.signal(unix.SIGKILL).exit(-1)
			r.awaitXON()
		},
		"pfcd-otg stalls": func(r *rig) {
			g := r.generate()
			r.stall(g.server.Process)
			g.stop()
		},
		"pfcd-otg falls silent": func(r *rig) {
			g := r.generate()
			g.server.signal(unix.SIGSTOP)
			r.awaitXON()
			g.server.signal(unix.SIGCONT)
			g.metrics(http.StatusInternalServerError)
		},
		"service killed": func(r *rig) {
			g := r.generate()
			g.service.signal(unix.SIGKILL).exit(-1)
			g.metrics(http.StatusInternalServerError)
		},
		"service stalls": func(r *rig) {
			g := r.generate()
			r.stall(g.service.Process)
			wantText(r.T, g.stop(), "let its pause run out")
		},
		"held link flaps": func(r *rig) {
			g := r.generate()
			r.flap(1)
			wantText(r.T, g.stop(), "link")
		},
	}))
}
